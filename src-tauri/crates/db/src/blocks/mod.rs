//! A packed copy of what charts, counts and pages need of each call, which reads a hundred times as fast as rows do.
//!
//! Calls are packed in blocks by id. Their names become numbers in [`labels`], and [`packing`] stores each column
//! in as few bytes as it needs. Nothing is summed or sampled, so a scan gives exactly what the rows would, for
//! any time zone and range. Triggers drop the block of a call that changes, and the indexer packs it again.

mod labels;
pub mod packing;

use std::ops::RangeInclusive;

pub use labels::{CONTEXTS, Caller, Context, Legend, Numbering, Outcome, Session, Subject, TABLES, Table};
use rusqlite::{Connection, Row};

/// The triggers repeat this.
pub const BLOCK_BITS: u32 = 10;

/// One call. `caller`, `subject`, `outcome` and `context` are places in a [`Legend`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub id: i64,
    pub at: i64,
    /// Negative if the call has none.
    pub duration: i64,
    /// Likewise.
    pub tokens: i64,
    pub caller: usize,
    pub subject: usize,
    pub outcome: usize,
    /// These two are details, which are unpacked only on request. The size is negative if the call has no reply.
    pub size: i64,
    pub context: usize,
}

impl Point {
    /// What [`Self::read`] needs of `calls`.
    pub fn columns() -> String {
        let labels =
            TABLES.iter().flat_map(|table| table.fields).map(|field| crate::calls::expression(*field));
        format!(
            "id, started_at, coalesce(duration_us, -1), coalesce(result_bytes, -1), coalesce(result_tokens, -1), {}",
            labels.collect::<Vec<_>>().join(", ")
        )
    }

    pub fn read(row: &Row, numbering: &mut Numbering) -> rusqlite::Result<Self> {
        let [caller, subject, outcome, context] = numbering.of(row, 5)?;
        let (id, at, duration, size, tokens) = row.try_into()?;
        Ok(Self { id, at, duration, tokens, caller, subject, outcome, size, context })
    }

    /// Its number in each of [`TABLES`].
    pub fn labels(&self) -> [usize; TABLES.len()] {
        [self.caller, self.subject, self.outcome, self.context]
    }
}

pub fn ids_of(block: i64) -> RangeInclusive<i64> {
    block << BLOCK_BITS..=((block + 1) << BLOCK_BITS) - 1
}

/// How many blocks have had all their ids handed out.
pub fn full_blocks(db: &Connection) -> rusqlite::Result<i64> {
    let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'calls'), 0) + 1";
    db.prepare_cached(sql)?.query_row([], |row| Ok(row.get::<_, i64>(0)? >> BLOCK_BITS))
}
