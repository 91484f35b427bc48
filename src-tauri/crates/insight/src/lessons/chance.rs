//! How likely so many failures are by chance.
//!
//! An agent repeats its mistake, and a server has bad days, so the calls of one session are not independent. Each
//! session therefore counts once, with the share of its calls that failed. The counts are then fractions.

use std::collections::BTreeMap;

use super::{MIN_RATE, MIN_SESSION_RATE, MIN_SESSIONS};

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
    fn a_session_counts_once_however_often_it_fails() {
        let all: Tally = [(0, true); 50].into_iter().chain([(1, false), (1, true)]).collect();
        let rest = all.share_without(all.share(), &[(1, true)].into_iter().collect());
        assert_eq!(
            (all.share().failed, all.share().sessions, rest.failed, rest.sessions),
            (1.5, 2.0, 1.0, 2.0)
        );
    }
}
