//! The edges of a chart's buckets. Times are microseconds since the Unix epoch.

use chrono::{Datelike, Days, NaiveTime, Offset, TimeDelta, TimeZone};
use scry_db::columns::time;
use scry_filter::calendar::instant;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400;
/// Bucket widths in seconds that read well on an axis.
const WIDTHS: &[i64] =
    &[1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY, 7 * DAY];
const MAX_BUCKETS: i64 = 100;

/// The usual width in seconds, and rising edges from at or before `from` to after `to`.
/// Wide buckets follow the local calendar, so a day on which the clocks change is still one bucket.
pub(crate) fn bucket_edges<Tz: TimeZone>(zone: &Tz, from: i64, to: i64) -> (i64, Vec<i64>) {
    let needed = ((to - from) / SECOND + MAX_BUCKETS - 1) / MAX_BUCKETS;
    let width =
        WIDTHS.iter().copied().find(|width| *width >= needed).unwrap_or((needed / (7 * DAY) + 1) * 7 * DAY);
    let start = time(from).with_timezone(zone);
    let edge = |index: i64| {
        if width <= 3600 {
            let offset = i64::from(start.offset().fix().local_minus_utc()) * SECOND;
            return from - (from + offset).rem_euclid(width * SECOND) + index * width * SECOND;
        }
        let weekday = if width > DAY { start.weekday().num_days_from_monday() } else { 0 };
        let midnight = (start.date_naive() - Days::new(weekday.into())).and_time(NaiveTime::MIN);
        let first = (start.naive_local() - midnight).num_seconds() / width;
        instant(zone, midnight + TimeDelta::seconds((first + index) * width))
    };
    let mut edges = vec![edge(0).min(from)];
    for index in 1.. {
        edges.push(edge(index));
        if edges[edges.len() - 1] > to {
            break;
        }
    }
    edges.dedup();
    (width, edges)
}
