//! Deleting traces, on request and by [`retention`], and giving their space back.
//!
//! [`rows`] knows which tables hold what. Work is done in batches under the index lock, so that indexing goes on
//! in between.

mod retention;
mod rows;

use std::fs;

use chrono::{DateTime, Utc};
pub use retention::Keeping;
pub(crate) use rows::delete_calls;
use rusqlite::{Connection, TransactionBehavior};
use serde::{Deserialize, Serialize};

use crate::{Error, Traces, columns::AsJson, index, rollup};

/// How many pages are moved at a time, which bounds the log.
const VACUUM_PAGES: u32 = 4096;

/// Only `Before` spares the calls that are pinned or still running.
#[derive(Debug, Clone, PartialEq, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case", tag = "of", content = "which")]
pub enum Deletion {
    Calls(Vec<i64>),
    Server(String),
    Before(DateTime<Utc>),
    Everything,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Deleted {
    pub calls: u64,
    pub freed_bytes: u64,
}

impl Traces {
    pub fn set_pinned(&self, calls: &[i64], pinned: bool) -> Result<(), Error> {
        calls.iter().try_for_each(|id| self.call(*id).map(drop))?;
        let sql =
            "UPDATE calls SET mark = iif(?, 'pinned', NULL) WHERE id IN (SELECT value FROM json_each(?))";
        self.edit(sql, (pinned, AsJson(calls))).map(drop)
    }

    /// How many calls [`Self::delete`] would delete.
    pub fn count_doomed(&self, deletion: &Deletion) -> Result<u64, Error> {
        let doomed = rows::calls_of(deletion);
        let sql = format!("SELECT count(*) FROM calls WHERE {}", doomed.sql());
        Ok(self.db.query_row(&sql, doomed.params(), |row| row.get::<_, i64>(0))? as u64)
    }

    /// Leaves nothing of the calls in the file, the search index included. What is not indexed yet stays.
    pub fn delete(&mut self, deletion: &Deletion) -> Result<Deleted, Error> {
        if let Deletion::Calls(ids) = deletion {
            ids.iter().try_for_each(|id| self.call(*id).map(drop))?;
        }
        if *deletion == Deletion::Everything {
            self.delete_set_aside()?;
        }
        self.measuring(|traces| {
            let calls = traces.delete_rows(deletion)?.unwrap_or(0);
            traces.compact(true)?;
            Ok(calls)
        })
    }

    /// The bytes that hold data.
    pub(crate) fn size(&self) -> Result<u64, Error> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.db.query_row(sql, [], |row| row.get::<_, i64>(0))? as u64)
    }

    fn measuring(&mut self, work: impl FnOnce(&mut Self) -> Result<u64, Error>) -> Result<Deleted, Error> {
        let before = self.size()?;
        Ok(Deleted { calls: work(self)?, freed_bytes: before.saturating_sub(self.size()?) })
    }

    /// How many calls went, or `None` if no row of any kind did.
    fn delete_rows(&mut self, deletion: &Deletion) -> Result<Option<u64>, Error> {
        let (changes, mut calls) = (self.db.total_changes(), 0);
        // Calls that arrive meanwhile were not meant.
        let doomed = rows::calls_of(deletion).and("+id <= ?", self.last_call()?);
        while let batch @ 1.. = self.locked(|db| rows::delete_some_calls(db, &doomed))? {
            calls += batch as u64;
        }
        while self.locked(|db| rows::delete_some_output(db, deletion))? > 0 {}
        self.locked(|db| rows::delete_surroundings(db, deletion))?;
        Ok((self.db.total_changes() > changes).then_some(calls))
    }

    /// The search index keeps a deleted call's words until that part of it is merged, which `thorough` forces.
    pub(crate) fn compact(&mut self, thorough: bool) -> Result<(), Error> {
        if thorough {
            self.locked(|db| db.execute("INSERT INTO search (search) VALUES ('optimize')", []))?;
        }
        self.locked(rollup::sweep)?;
        self.locked(crate::masking::sweep)?;
        let vacuum = |db: &Connection| {
            let mut step = db.prepare(&format!("PRAGMA incremental_vacuum({VACUUM_PAGES})"))?;
            step.query_map([], |_| Ok(()))?.try_fold(0, |moved, page| page.map(|()| moved + 1))
        };
        while self.locked(vacuum)? == VACUUM_PAGES {}
        // The file shrinks, and the log forgets, only at a checkpoint. Truncating waits for readers.
        let mode = if thorough { "TRUNCATE" } else { "PASSIVE" };
        Ok(self.db.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()))?)
    }

    /// A user's small write. It takes its turn with the indexers, since a batch can outlast SQLite's patience.
    pub(crate) fn edit(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize, Error> {
        let _lock = index::lock(&self.data)?;
        Ok(self.db.execute(sql, values)?)
    }

    pub(crate) fn locked<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let _lock = index::lock(&self.data)?;
        let transaction = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let done = work(&transaction)?;
        transaction.commit()?;
        Ok(done)
    }

    /// Databases that were set aside as corrupt hold traces too.
    fn delete_set_aside(&self) -> Result<(), Error> {
        let root = self.data.root();
        for entry in fs::read_dir(root).map_err(scry_home::Error::io("list", root))?.flatten() {
            if entry.file_name().to_string_lossy().starts_with("traces.db.corrupt-") {
                fs::remove_file(entry.path()).map_err(scry_home::Error::io("delete", entry.path()))?;
            }
        }
        Ok(())
    }
}
