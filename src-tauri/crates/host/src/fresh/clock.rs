//! Whether two times are the same moment of two runs.
//!
//! Times cannot simply be one to one: two events may share a second in one run and not in the other. So a time that
//! already has a partner may take another only if one and the same call could have made both.

use std::collections::HashMap;

use chrono::{Local, Offset};

use super::times::{DAY, MINUTE, SECOND, Time};

/// How long before a server's start its files and fixtures may have been made.
const LEAD: i64 = 10 * MINUTE;
/// How far a remote server's clock may be from ours.
const SKEW: i64 = 2 * SECOND;
const HALF_HOUR: i64 = 30 * MINUTE;
const RECORDED: usize = 0;
const REPLAYED: usize = 1;

/// In microseconds since 1970.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub start: i64,
    pub end: i64,
}

#[derive(Default)]
pub(super) struct Clock {
    /// Each start of a server and each call, in both runs.
    windows: Vec<[Window; 2]>,
    /// For each run, its times with their partners.
    partners: [HashMap<String, Vec<String>>; 2],
}

impl Window {
    /// Whether a time that stands for `step` from `at` could have been made in it.
    fn holds(self, at: i64, step: i64) -> bool {
        let margin = if step < SECOND { 0 } else { SKEW };
        self.start - margin < at + step && at <= self.end + margin
    }

    /// The moment nearest to it that lies a whole number of `period`s from `at`.
    fn nearest(self, at: i64, period: i64) -> i64 {
        at + (self.start - at + period / 2).div_euclid(period) * period
    }

    /// Whether a later time is a round span from it, as the end of a lifetime is.
    fn leads_to(self, at: i64, step: i64) -> bool {
        let (least, most) = (at - self.end, at + step - self.start);
        least > 0 && (least < 10 * MINUTE || most / MINUTE * MINUTE >= least)
    }
}

impl Clock {
    pub fn pass(&mut self, recorded: Window, replayed: Window) {
        self.windows.push([recorded, replayed]);
    }

    /// Whether a time is from well before the recording.
    pub fn is_long_ago(&self, at: i64) -> bool {
        self.windows.first().is_some_and(|[first, _]| at < first.start - LEAD)
    }

    /// Whether so many milliseconds lie between the two runs of some call.
    pub fn is_gap(&self, millis: i64) -> bool {
        self.windows.iter().rev().any(|[call, again]| {
            ((again.start - call.end) / 1000 - 1..=(again.end - call.start) / 1000 + 1).contains(&millis)
        })
    }

    pub fn has_paired(&self, recorded: &str, replayed: &str) -> bool {
        self.partners[RECORDED].get(recorded).is_some_and(|known| known.iter().any(|it| it == replayed))
    }

    /// Makes them a pair, if they can be one.
    pub fn pair(&mut self, (old, recorded): (&Time, &str), (new, replayed): (&Time, &str)) -> bool {
        let is_taken =
            self.partners[RECORDED].contains_key(recorded) || self.partners[REPLAYED].contains_key(replayed);
        let fits = old.has_form_of(new) && self.fits(old, new, is_taken) == Some(true);
        if fits {
            self.join(recorded, replayed);
        }
        fits
    }

    /// A time of the replay as the recording would have had it. `None` if it is no time of this run.
    pub fn move_back(&mut self, time: &Time, text: &str) -> Option<String> {
        if let Some(partner) = self.partners[REPLAYED].get(text).and_then(|known| known.first()) {
            return Some(partner.clone());
        }
        let moved = zones(time, 0).into_iter().find_map(|zone| {
            let at = match time.is_time_of_day() {
                true => self.windows.iter().rev().find_map(|[_, again]| {
                    Some(again.nearest(time.at - zone, DAY)).filter(|at| again.holds(*at, time.step))
                })?,
                false => time.at - zone,
            };
            Some(self.moved(at, time.step)? + zone)
        });
        let written = time.written(text, moved?)?;
        self.join(&written, text);
        Some(written)
    }

    fn join(&mut self, recorded: &str, replayed: &str) {
        self.partners[RECORDED].entry(recorded.into()).or_default().push(replayed.into());
        self.partners[REPLAYED].entry(replayed.into()).or_default().push(recorded.into());
    }

    fn fits(&self, old: &Time, new: &Time, is_taken: bool) -> Option<bool> {
        let ([first, first_again], [last, last_again]) = (*self.windows.first()?, *self.windows.last()?);
        if old.step == DAY {
            let is_today = |day: i64, now: i64, zone: i64| (day..day + DAY).contains(&(now + zone));
            let is_pair =
                |zone| is_today(old.at, last.start, zone) && is_today(new.at, last_again.start, zone);
            return Some(zones(new, 0).into_iter().any(is_pair));
        }
        if old.is_time_of_day() {
            // It says so little that it has to be the time of one call in both runs.
            let is_pair = |[call, other]: &[Window; 2]| {
                let at = call.nearest(old.at, HALF_HOUR);
                let holds = |zone| other.holds(other.nearest(new.at - zone, DAY), new.step);
                call.holds(at, old.step) && zones(new, old.at - at).into_iter().any(holds)
            };
            return Some(self.windows.iter().rev().any(is_pair));
        }
        // The recording's machine may have been in any zone.
        let zone = (old.at - last.start + HALF_HOUR / 2).div_euclid(HALF_HOUR) * HALF_HOUR;
        let zone = if old.offset.is_none() && zone.abs() <= 28 * HALF_HOUR { zone } else { 0 };
        let step = old.step;
        let fits = |(at, again): (i64, i64)| {
            let is_before = at <= first.start && again <= first_again.start;
            let is_lifetime = |[call, call_again]: &[Window; 2]| {
                let moved =
                    Window { start: at + call_again.start - call.end, end: at + call_again.end - call.start };
                call.leads_to(at, step) && moved.start - step <= again && again <= moved.end + step
            };
            if is_before {
                at >= first.start - LEAD && again >= first_again.start - LEAD
            } else if at + step + SKEW <= first.start {
                false
            } else if at <= last.end + SKEW
                && (first_again.start - step - SKEW..=last_again.end + SKEW).contains(&again)
            {
                !is_taken
                    || self
                        .windows
                        .iter()
                        .rev()
                        .any(|[call, other]| call.holds(at, step) && other.holds(again, step))
            } else {
                (!is_taken || step >= SECOND) && self.windows.iter().rev().any(is_lifetime)
            }
        };
        let readings =
            [0, zone].into_iter().flat_map(|zone| zones(new, zone).map(|own| (old.at - zone, new.at - own)));
        Some(readings.into_iter().any(fits))
    }

    fn moved(&self, at: i64, step: i64) -> Option<i64> {
        let ([first, first_again], [last, last_again]) = (*self.windows.first()?, *self.windows.last()?);
        if step == DAY {
            return (at..at + DAY).contains(&last_again.start).then_some(last.start);
        }
        if at > last_again.end + SKEW {
            // An appointment is on the minute, and a lifetime's end hardly ever.
            let made =
                self.windows.iter().rev().find(|[_, again]| at % MINUTE != 0 && again.leads_to(at, step));
            let [call, again] = made?;
            let unit = if at - again.end < 10 * MINUTE { SECOND } else { MINUTE };
            return Some(call.start.midpoint(call.end) + (at + step - again.start) / unit * unit);
        }
        match self.windows.iter().rev().find(|[_, again]| again.start < at + step) {
            Some([call, again]) => Some((call.start + (at - again.start).max(0)).min(call.end)),
            None => (at >= first_again.start - LEAD).then(|| first.start - (first_again.start - at)),
        }
    }
}

/// The offsets that a time of the replay may have been written with.
fn zones(time: &Time, recorded: i64) -> [i64; 3] {
    match time.offset {
        Some(_) => [0; 3],
        None => [0, recorded, i64::from(Local::now().offset().fix().local_minus_utc()) * SECOND],
    }
}
