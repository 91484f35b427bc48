//! Where a number or a length becomes too much, or too little.

use std::{collections::BTreeSet, ops::RangeInclusive, sync::LazyLock};

use regex::Regex;

use super::{MIN_SESSIONS, Sample, columns::Calls, condition::Measure};

const MESSAGES_READ: usize = 8;
/// Such a figure in an error is more often its status.
const HTTP_REFUSALS: RangeInclusive<f64> = 400.0..=431.0;

pub struct Cut {
    /// Those beyond it.
    pub calls: Calls,
    pub limit: f64,
    /// The limit itself is beyond.
    pub refused: bool,
    /// How many cuts it was chosen from.
    pub tries: f64,
    /// The errors beyond it give the limit, and no others do.
    pub is_stated: bool,
}

/// Each call's measure, the furthest first. A lower limit is an upper one with the `sign` turned.
struct Sorted<'a> {
    samples: &'a [Sample<'a>],
    calls: Vec<(f64, u32)>,
    sign: f64,
}

/// At the limit that the errors state, or else where most failures and fewest successes lie beyond.
pub fn cut(samples: &[Sample], measured: &[(f64, u32)], measure: Measure) -> Option<Cut> {
    let sign = if measure == Measure::Low { -1.0 } else { 1.0 };
    let mut calls = Vec::from_iter(measured.iter().map(|(value, call)| (value * sign, *call)));
    calls.sort_unstable_by(|one, other| other.0.total_cmp(&one.0));
    let sorted = Sorted { samples, calls, sign };

    let (stated, (best, cuts)) = (sorted.stated(), sorted.best());
    let (beyond, within) = sorted.calls.split_at(stated.map_or(best, |limit| sorted.beyond(limit)));
    let (least, most) = (beyond.last()?.0, within.first()?.0);
    let is_only_filling = most == 0.0 && matches!(measure, Measure::Characters | Measure::Items);
    // A figure that only some errors give is believed if it lies where the calls say that the limit must.
    let mentioned = || {
        let nearest = beyond.iter().rev().take(MESSAGES_READ);
        let figures = nearest.flat_map(|call| figures(sorted.sample(call)));
        sorted.furthest(figures.filter(|it| (most..least).contains(&(it * sign))))
    };
    let limit = match stated.or_else(mentioned) {
        _ if is_only_filling => 1.0,
        Some(limit) => limit,
        None => roundest(most, least) * sign + 0.0,
    };
    Some(Cut {
        calls: Calls(BTreeSet::from_iter(beyond.iter().map(|(_, call)| *call)).into_iter().collect()),
        limit,
        refused: is_only_filling,
        tries: f64::from(cuts.ilog2()),
        is_stated: stated.is_some(),
    })
}

impl Sorted<'_> {
    fn sample(&self, (_, call): &(f64, u32)) -> &Sample<'_> {
        &self.samples[*call as usize]
    }

    fn beyond(&self, limit: f64) -> usize {
        self.calls.partition_point(|(value, _)| *value > limit * self.sign)
    }

    /// How many calls lie beyond the best cut, and how many cuts there are.
    fn best(&self) -> (usize, u32) {
        let (mut best, mut gain, mut taken, mut cuts) = ((0, 0), 0, 0, 0);
        for equal in self.calls.chunk_by(|one, other| one.0 == other.0) {
            gain += equal.iter().map(|it| if self.sample(it).failed { 1 } else { -2 }).sum::<i64>();
            (taken, cuts) = (taken + equal.len(), cuts + 1);
            if gain > best.0 && taken < self.calls.len() {
                best = (gain, taken);
            }
        }
        (best.1, cuts)
    }

    /// The figure that calls were told if they went beyond it, and only then. Calls near a limit may well fail for other
    /// reasons, which would draw the best cut away from it.
    fn stated(&self) -> Option<f64> {
        let told = figures(self.sample(self.calls.first()?)).filter(|it| !HTTP_REFUSALS.contains(it));
        self.furthest(told.filter(|limit| {
            let (beyond, within) = self.calls.split_at(self.beyond(*limit));
            let is_told = |call| figures(self.sample(call)).any(|it| it == *limit);
            let sessions = beyond.iter().map(|call| self.sample(call).call.session);
            beyond.iter().all(is_told)
                && BTreeSet::from_iter(sessions).len() >= MIN_SESSIONS
                && within.iter().any(|call| !self.sample(call).failed)
                && !within.iter().any(is_told)
        }))
    }

    /// Of "between 1 and 100", both may fit the calls.
    fn furthest(&self, limits: impl Iterator<Item = f64>) -> Option<f64> {
        limits.max_by(|one, other| (one * self.sign).total_cmp(&(other * self.sign)))
    }
}

/// The numbers in its error, but for those in an address or a word, and those that give a place in a text.
fn figures(sample: &Sample) -> impl Iterator<Item = f64> {
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
        let skipped = r"://\S*|(?i-u:line|column|position) [0-9]+";
        // The comma in `[1,100]` parts two numbers.
        let figure = r"\[([0-9]+),|(?-u:\b)([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:\.[0-9]+)?)";
        Regex::new(&format!("{skipped}|{figure}")).expect("it is valid")
    });
    let found = FIGURE.captures_iter(sample.call.message.as_deref().unwrap_or_default());
    found.filter_map(|it| it.get(1).or(it.get(2))?.as_str().replace(',', "").parse().ok())
}

/// Limits are round. Of the numbers from `worked` up to just under `failed` that have the fewest digits, the first.
fn roundest(worked: f64, failed: f64) -> f64 {
    let mut rounded_up = (-6..=18).rev().map(|power: i32| match 10_f64.powi(power.abs()) {
        step if power >= 0 => (worked / step).ceil() * step,
        parts => (worked * parts).ceil() / parts,
    });
    rounded_up.find(|it| (worked..failed).contains(it)).unwrap_or(worked)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_limit_is_the_roundest_number_that_the_calls_allow() {
        for (worked, failed, limit) in [
            (100.0, 150.0, 100.0),
            (93.0, 104.0, 100.0),
            (0.7, 1.2, 1.0),
            (0.25, 0.3, 0.25),
            (-3.0, 1.0, 0.0),
        ] {
            assert_eq!(super::roundest(worked, failed), limit);
        }
    }
}
