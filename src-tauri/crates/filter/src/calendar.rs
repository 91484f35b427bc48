//! Local times as microseconds since the Unix epoch.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone};

/// A local time. One that a clock change skipped is the first moment after the change.
pub fn instant<Tz: TimeZone>(zone: &Tz, local: NaiveDateTime) -> i64 {
    let shifted =
        (0..=24 * 4).filter_map(|quarters| local.checked_add_signed(TimeDelta::minutes(15 * quarters)));
    let found = shifted.filter_map(|local| zone.from_local_datetime(&local).earliest()).next();
    found.map_or(local.and_utc().timestamp_micros(), |time| time.timestamp_micros())
}

pub(crate) fn day_start<Tz: TimeZone>(zone: &Tz, day: NaiveDate) -> i64 {
    instant(zone, day.and_time(NaiveTime::MIN))
}
