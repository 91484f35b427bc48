//! Numbers and times as a table shows them.

use chrono::{DateTime, Local, Utc};
use scry_api::calls::Source;

pub fn duration(ms: f64) -> String {
    match ms {
        ..9.95 => format!("{ms:.1} ms"),
        ..999.5 => format!("{ms:.0} ms"),
        ..60_000.0 => format!("{:.2} s", ms / 1000.0),
        _ => format!("{:.1} min", ms / 60_000.0),
    }
}

pub fn size(bytes: i64) -> String {
    match bytes {
        ..1000 => format!("{bytes} B"),
        1000..999_950 => format!("{:.1} kB", bytes as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// `950`, `12.3k`, `4.1M`.
pub fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..999_950 => format!("{:.1}k", count as f64 / 1e3),
        999_950..999_950_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.1}B", count as f64 / 1e9),
    }
}

/// Local time, with the date unless it is today.
pub fn time(at: DateTime<Utc>) -> String {
    let at = at.with_timezone(&Local);
    let today = at.date_naive() == Local::now().date_naive();
    at.format(if today { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" }).to_string()
}

/// An enum as the word that it has in JSON and in filters.
pub fn word(value: impl serde::Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// `1 call`, `2 calls`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Explains the mark that [`timing`] puts on some times.
pub const TRANSCRIPT_TIMING: &str = "≤ is timed from a transcript, and can include a wait for permission";

pub fn timing(ms: Option<f64>, source: Source) -> String {
    let mark = if source == Source::Transcript { "≤ " } else { "" };
    ms.map_or(String::new(), |ms| format!("{mark}{}", duration(ms)))
}

pub fn or_unknown(name: &Option<String>) -> String {
    name.clone().unwrap_or_else(|| "unknown".to_owned())
}
