//! Spans, sizes and times as people type them.

use std::ops::Range;

use chrono::{DateTime, Days, NaiveDate, NaiveDateTime, TimeZone};

use crate::calendar;

const SPAN_UNITS: &[(&[&str], f64)] = &[
    (&["us", "µs"], 1.0),
    (&["ms"], 1e3),
    (&["s", "sec"], 1e6),
    (&["m", "min"], 60e6),
    (&["h", "hr"], 3600e6),
    (&["d"], 86_400e6),
    (&["w"], 604_800e6),
    (&["y"], 365.0 * 86_400e6),
];

const SIZE_UNITS: &[(&[&str], f64)] = &[
    (&["", "b"], 1.0),
    (&["k", "kb"], 1e3),
    (&["m", "mb"], 1e6),
    (&["g", "gb"], 1e9),
    (&["kib"], 1024.0),
    (&["mib"], 1024.0 * 1024.0),
    (&["gib"], 1024.0 * 1024.0 * 1024.0),
];

/// In microseconds. Only zero needs no unit.
pub fn span(text: &str) -> Option<i64> {
    match text {
        "0" => Some(0),
        // Minutes or months?
        _ if text.ends_with('M') => None,
        _ => quantity(text, SPAN_UNITS),
    }
}

/// In bytes.
pub fn size(text: &str) -> Option<i64> {
    quantity(text, SIZE_UNITS)
}

pub fn count(text: &str) -> Option<i64> {
    quantity(text, &[(&[""], 1.0), (&["k"], 1e3), (&["m"], 1e6)])
}

fn quantity(text: &str, units: &[(&[&str], f64)]) -> Option<i64> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (_, factor) = units.iter().find(|(names, _)| names.contains(&unit.to_lowercase().as_str()))?;
    Some((number.parse::<f64>().ok()? * factor).round() as i64)
}

/// What a time stands for, in microseconds: a whole day, or else an instant.
pub fn period<Tz: TimeZone>(text: &str, now: &DateTime<Tz>) -> Option<Range<i64>> {
    let zone = now.timezone();
    let day = match text.to_lowercase().as_str() {
        "today" => Some(now.date_naive()),
        "yesterday" => now.date_naive().pred_opt(),
        date => NaiveDate::parse_from_str(date, "%Y-%m-%d").ok(),
    };
    if let Some(day) = day {
        return Some(
            calendar::day_start(&zone, day)..calendar::day_start(&zone, day.checked_add_days(Days::new(1))?),
        );
    }
    let local = |format| {
        let time = NaiveDateTime::parse_from_str(&text.replace(' ', "T"), format).ok()?;
        Some(calendar::instant(&zone, time))
    };
    let instant = span(text)
        .map(|ago| now.timestamp_micros().saturating_sub(ago))
        .or_else(|| text.eq_ignore_ascii_case("now").then(|| now.timestamp_micros()))
        .or_else(|| DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_micros()))
        .or_else(|| local("%Y-%m-%dT%H:%M:%S%.f"))
        .or_else(|| local("%Y-%m-%dT%H:%M"))?;
    Some(instant..instant)
}
