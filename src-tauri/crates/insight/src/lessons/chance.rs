//! How likely so many failures are by chance.
//!
//! An agent repeats its mistake, and a server has bad days, so the calls of one session are not independent. Each
//! session therefore counts once, with the share of its calls that failed. The counts are then fractions. A few sessions can
//! prove little that way, so [`Failures`] also compares the calls within each.

use std::collections::BTreeMap;

use super::{MIN_RATE, MIN_SESSION_RATE, MIN_SESSIONS, columns::Calls};

/// For each session, its failures and its calls.
#[derive(Debug, Clone, Default)]
pub struct Tally(BTreeMap<usize, (u32, u32)>);

/// Of `sessions`, the sum of their shares of failures.
#[derive(Debug, Clone, Copy, Default)]
pub struct Share {
    pub failed: f64,
    pub sessions: f64,
}

impl FromIterator<(usize, bool)> for Tally {
    fn from_iter<I: IntoIterator<Item = (usize, bool)>>(calls: I) -> Self {
        let mut tally = Self::default();
        for (session, failed) in calls {
            let counts = tally.0.entry(session).or_default();
            *counts = (counts.0 + u32::from(failed), counts.1 + 1);
        }
        tally
    }
}

impl Tally {
    pub fn share(&self) -> Share {
        Share { failed: self.0.values().map(|counts| rate(*counts)).sum(), sessions: self.0.len() as f64 }
    }

    /// The share among the calls that are not in `part`. `whole` is this tally's own.
    pub fn share_without(&self, mut whole: Share, part: &Self) -> Share {
        for (session, (failed, calls)) in &part.0 {
            let all = self.0[session];
            whole.failed += rate((all.0 - failed, all.1 - calls)) - rate(all);
            whole.sessions -= f64::from(all.1 == *calls);
        }
        Share { failed: whole.failed.clamp(0.0, whole.sessions), ..whole }
    }

    pub fn failing_sessions(&self) -> usize {
        self.0.values().filter(|(failed, _)| *failed > 0).count()
    }

    pub fn failures(&self) -> u32 {
        self.0.values().map(|(failed, _)| failed).sum()
    }

    /// Whether these calls fail often enough, and in enough sessions, to be warned of.
    pub fn mostly_fails(&self) -> bool {
        let calls = self.0.values().map(|(_, calls)| calls).sum();
        self.failing_sessions() >= MIN_SESSIONS
            && rate((self.failures(), calls)) >= MIN_RATE
            && self.share().rate() >= MIN_SESSION_RATE
    }
}

impl Share {
    pub fn rate(self) -> f64 {
        self.failed / self.sessions.max(1.0)
    }

    /// Fisher's exact test, one-sided: the chance that at least this many of all the failures fall on this side.
    pub fn against(self, rest: Self) -> f64 {
        let all = ln_choose(self.sessions + rest.sessions, self.failed + rest.failed);
        let steps = (self.sessions - self.failed).min(rest.failed) as u32;
        let table = |moved: f64| {
            ln_choose(self.sessions, self.failed + moved) + ln_choose(rest.sessions, rest.failed - moved)
                - all
        };
        (0..=steps).map(|moved| table(moved.into()).exp()).sum()
    }

    /// The chance of at least this many failures if each session fails at `rate`.
    pub fn at_rate(self, rate: f64) -> f64 {
        let exactly = |failed: f64| {
            ln_choose(self.sessions, failed) + failed * rate.ln() + (self.sessions - failed) * (-rate).ln_1p()
        };
        (0..=(self.sessions - self.failed) as u32)
            .map(|more| exactly(self.failed + f64::from(more)).exp())
            .sum()
    }
}

/// The failures among some calls, by session.
pub struct Failures(BTreeMap<usize, Vec<Failure>>);

struct Failure {
    call: u32,
    /// The call before it in its session, if that failed too.
    after: Option<u32>,
}

impl Failures {
    /// From each call with its session and whether it failed, oldest first.
    pub fn of(calls: impl Iterator<Item = (u32, (usize, bool))>) -> Self {
        let (mut failures, mut last) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (call, (session, failed)) in calls {
            let after = last.insert(session, failed.then_some(call)).flatten();
            if failed {
                failures.entry(session).or_default().push(Failure { call, after });
            }
        }
        Self(failures)
    }

    /// The chance that at least as many failures are among `calls`, were each session's spread over it at random.
    /// Failures in a row on one side count once. `met` is the tally of `calls`, and `all` that of every call.
    pub fn within_sessions(&self, calls: &Calls, met: &Tally, all: &Tally) -> f64 {
        // The chance of each number of failures among `calls`, in the sessions so far.
        let (mut chances, mut seen) = (vec![1.0], 0);
        for (session, (met_failed, met_calls)) in &met.0 {
            let Some(failures) = self.0.get(session) else { continue };
            let firsts = failures
                .iter()
                .filter(|it| it.after.is_none_or(|after| calls.has(after) != calls.has(it.call)));
            let (failed, inside) = (firsts.clone().count(), firsts.filter(|it| calls.has(it.call)).count());
            let worked = (all.0[session].1 - all.0[session].0) as usize;
            let drawn = inside + (met_calls - met_failed) as usize;
            let ways = |all: usize, some: usize| ln_choose(all as f64, some as f64);
            let mut next = vec![0.0; chances.len() + drawn.min(failed)];
            for hits in drawn.saturating_sub(worked)..=drawn.min(failed) {
                let chance =
                    (ways(failed, hits) + ways(worked, drawn - hits) - ways(failed + worked, drawn)).exp();
                next[hits..].iter_mut().zip(&chances).for_each(|(sum, before)| *sum += before * chance);
            }
            (chances, seen) = (next, seen + inside);
        }
        chances[seen..].iter().sum()
    }
}

fn rate((failed, calls): (u32, u32)) -> f64 {
    f64::from(failed) / f64::from(calls.max(1))
}

fn ln_choose(all: f64, some: f64) -> f64 {
    ln_factorial(all) - ln_factorial(some) - ln_factorial(all - some)
}

/// Stirling's series, taken 8 further on, where it is good to six digits.
fn ln_factorial(n: f64) -> f64 {
    let far = n + 8.0;
    let series = (far + 0.5) * far.ln() - far + 0.5 * std::f64::consts::TAU.ln() + 1.0 / (12.0 * far);
    series - (1..=8).map(|step| n + f64::from(step)).product::<f64>().ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_counts_give_the_textbook_values() {
        let share = |failed, sessions| Share { failed, sessions };
        for (found, exact) in [
            (share(4.0, 4.0).against(share(0.0, 4.0)), 1.0 / 70.0),
            (share(3.0, 4.0).against(share(1.0, 4.0)), 17.0 / 70.0),
            (share(8.0, 10.0).at_rate(0.5), 56.0 / 1024.0),
        ] {
            assert!((found / exact - 1.0).abs() < 1e-4, "{found} is not {exact}");
        }
    }

    #[test]
    fn within_sessions_failures_in_a_row_count_once_and_a_bad_session_says_nothing() {
        // A letter is a call, a capital if it failed, and the condition picks the `a`s.
        let chance = |sessions: &[&str]| {
            let letters =
                sessions.iter().enumerate().flat_map(|(at, calls)| calls.chars().map(move |it| (at, it)));
            let letters = Vec::from_iter(letters);
            let outcome = |call: u32| (letters[call as usize].0, letters[call as usize].1.is_uppercase());
            let all = Calls(Vec::from_iter(0..letters.len() as u32));
            let met = all.that(|call| letters[call as usize].1.eq_ignore_ascii_case(&'a'));
            let tally = |calls: &Calls| Tally::from_iter(calls.0.iter().copied().map(outcome));
            let failures = Failures::of(all.0.iter().map(|call| (*call, outcome(*call))));
            failures.within_sessions(&met, &tally(&met), &tally(&all))
        };
        for (sessions, exact) in [
            (&["AbAbb"][..], 1.0 / 10.0),
            (&["AbAbb", "bAAAAb"], 1.0 / 30.0),
            (&["AbAbb", "ABABA", "bbb"], 1.0 / 10.0),
            (&["AaBb"], 5.0 / 6.0),
        ] {
            assert!((chance(sessions) / exact - 1.0).abs() < 1e-4, "{sessions:?}: {}", chance(sessions));
        }
    }

    #[test]
    fn a_session_counts_once_however_often_it_fails() {
        let all: Tally = [(0, true); 50].into_iter().chain([(1, false), (1, true)]).collect();
        let rest = all.share_without(all.share(), &[(1, true)].into_iter().collect());
        assert_eq!(
            (all.share().failed, all.share().sessions, rest.failed, rest.sessions),
            (1.5, 2.0, 1.0, 2.0)
        );
    }
}
