use std::process::ExitCode;

use chrono::{DateTime, Local, Utc};
use scry_api::{
    filter,
    retention::{Deleted, Deletion},
};
use scry_home::DataDir;

use super::delete::{open, report};
use crate::{terminal, units};

/// Delete old traces. Pinned calls and the library stay
///
/// Without a limit, applies the retention in Settings, as indexing does by itself.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry prune --older-than 30d")]
pub struct Args {
    /// A span such as 30d, or a date
    #[arg(long, value_name = "AGE", value_parser = cutoff)]
    older_than: Option<DateTime<Utc>>,
    /// Cut large payloads short, then delete the oldest calls, until the recording is no larger than this, such as 500mb
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_size: Option<u64>,
    /// Only count the calls that are older
    #[arg(long, requires = "older_than", conflicts_with = "max_size")]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn cutoff(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let now = Local::now();
    match filter::period(text, &now).map(|period| period.start) {
        Some(start) if start > now.timestamp_micros() => Err("it is in the future"),
        Some(start) => Ok(DateTime::from_timestamp_micros(start.max(0)).unwrap_or_default()),
        None => Err("give a span with its unit, such as 12h, 30d, 8w or 1y, or a date such as 2026-06-30"),
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    // A bare number would be bytes, and take everything.
    let bytes = filter::size(text).filter(|_| text.ends_with(char::is_alphabetic));
    bytes.map(|bytes| bytes as u64).ok_or("give a size with its unit, such as 500mb or 2gb")
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let mut deleter = open(data)?;
        let Some(time) = self.older_than.filter(|_| self.dry_run) else {
            return report(deleter.prune(self.older_than, self.max_size)?, self.json);
        };
        let calls = deleter.count(&Deletion::Before(time))?;
        match self.json {
            true => terminal::json(&Deleted { calls, ..Deleted::default() })?,
            false => terminal::say(format_args!("Would delete {}.", units::count(calls, "call")))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
