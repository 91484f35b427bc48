//! When the server has been at work on calls, to hold the time of a changed file against.

use std::{
    collections::VecDeque,
    time::{Duration, SystemTime},
};

const KEPT_SPANS: usize = 256;
/// A file's time may come from a clock that lags by a tick.
const CLOCK_LAG: Duration = Duration::from_millis(20);
/// What a server writes this soon after an answer may belong to the call.
const AFTER_CALL: Duration = Duration::from_secs(1);

/// The later, the likelier that what was written then is the server's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moment {
    Idle,
    AfterCall,
    /// Or just in it, by a clock that lags.
    BeforeCall,
    /// The call goes on, and may be long enough for anyone to write.
    InCall,
    /// The answer has come since, so it closely followed the write.
    AtAnswer,
}

#[derive(Default)]
pub struct Busy(VecDeque<(SystemTime, Option<SystemTime>)>);

impl Busy {
    pub fn note(&mut self, has_calls: bool, now: impl FnOnce() -> SystemTime) {
        match (self.0.front_mut(), has_calls) {
            (Some((_, end @ None)), false) => *end = Some(now()),
            (None | Some((_, Some(_))), true) => {
                self.0.truncate(KEPT_SPANS);
                self.0.push_front((now(), None));
            }
            _ => {}
        }
    }

    pub fn moment(&self, at: SystemTime) -> Moment {
        let moments = self.0.iter().map(|&(from, to)| match to {
            _ if at + CLOCK_LAG < from => Moment::Idle,
            _ if at < from => Moment::BeforeCall,
            None => Moment::InCall,
            Some(to) if at <= to => Moment::AtAnswer,
            Some(to) if at < to + AFTER_CALL => Moment::AfterCall,
            Some(_) => Moment::Idle,
        });
        moments.max().unwrap_or(Moment::Idle)
    }
}

#[cfg(test)]
mod tests {
    use super::{Moment::*, *};

    #[test]
    fn a_time_is_held_against_each_call() {
        let (time, mut busy) = (|ms| SystemTime::UNIX_EPOCH + Duration::from_millis(ms), Busy::default());
        for (has_calls, at) in [(false, 0), (true, 100), (true, 150), (false, 200), (true, 5000)] {
            busy.note(has_calls, || time(at));
        }
        let moments = [50, 95, 120, 201, 2000, 9000].map(|at| busy.moment(time(at)));
        assert_eq!(moments, [Idle, BeforeCall, AtAnswer, AfterCall, Idle, InCall]);
    }
}
