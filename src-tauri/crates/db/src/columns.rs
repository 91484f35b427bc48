//! How Rust values stand in columns.

use chrono::{DateTime, Utc};
pub use scry_store::columns::{AsJson, Word, all};
use scry_wire::Status;

pub fn time(micros: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_micros(micros).unwrap_or_default()
}

pub fn millis(micros: i64) -> f64 {
    micros as f64 / 1000.0
}

/// The condition for a call with one of these statuses.
pub fn status_in(statuses: &[Status]) -> String {
    format!("status IN ('{}')", Vec::from_iter(statuses.iter().map(|status| status.word())).join("', '"))
}

/// The condition for a call that failed.
pub fn failed() -> String {
    status_in(&Status::FAILURES)
}

/// Why a call failed, in words that calls which failed alike share.
pub const CAUSE: &str = "cause(status, error_type, error_message)";

/// Holds the store still for several reads, unless the caller already does.
pub fn snapshot(db: &rusqlite::Connection) -> rusqlite::Result<Option<rusqlite::Transaction<'_>>> {
    db.is_autocommit().then(|| db.unchecked_transaction()).transpose()
}

/// For `LIMIT`, where 0 stands for all.
pub fn limit(limit: u32) -> i64 {
    if limit == 0 { -1 } else { limit.into() }
}
