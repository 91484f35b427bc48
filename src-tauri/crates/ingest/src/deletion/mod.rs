//! Deleting traces, on request and by [`retention`], and giving their space back.
//!
//! [`rows`] knows which tables hold what, and [`echoes`] what else can repeat a call. [`space`] does the work in
//! batches, and removes the bytes. A request is stored before any of it is done, so that a kill only delays it.

mod clock;
mod echoes;
mod notices;
mod payloads;
mod retention;
mod rows;
mod space;

use chrono::{DateTime, Utc};
pub(crate) use echoes::was_deleted;
pub use payloads::KEPT_BYTES;
pub use retention::Keeping;
pub(crate) use rows::delete_calls;
use rusqlite::Connection;
use scry_db::columns::{self, AsJson};
use serde::{Deserialize, Serialize};
pub(crate) use space::owe_erasure;

use crate::{Error, Writer};

const BATCH_CALLS: usize = 2000;
const BATCH_FRAMES: usize = 20_000;
/// Of connections, turns and definitions.
const BATCH_OTHERS: usize = 500;

/// Only `Before` spares the calls that are pinned or still running.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, specta::Type)]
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
    /// Those whose large arguments or results were cut short.
    pub shortened_calls: u64,
    pub freed_bytes: u64,
}

impl std::ops::AddAssign for Deleted {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.shortened_calls += more.shortened_calls;
        self.freed_bytes += more.freed_bytes;
    }
}

impl Writer {
    pub fn set_pinned(&self, calls: &[i64], pinned: bool) -> Result<(), Error> {
        self.require_calls(calls)?;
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
            self.require_calls(ids)?;
        }
        if *deletion == Deletion::Everything {
            // They hold traces too, and make room for the rest.
            scry_store::damage::delete_set_aside(&self.data.traces_db())?;
        }
        let _lock = self.wait_to_delete()?;
        let (size, request) = (self.file_size()?, (AsJson(deletion), self.db.last_call()?));
        self.locked(|db| db.execute("INSERT INTO deletions (deletion, last_call) VALUES (?, ?)", request))?;
        let calls = self.carry_out_requests()?;
        self.erase_deleted_bytes()?;
        Ok(Deleted { calls, freed_bytes: size.saturating_sub(self.file_size()?), ..Deleted::default() })
    }

    /// Does what a process that was killed has left undone, and what was put off. It costs two reads if nothing is.
    pub(crate) fn finish_deleting(&mut self) -> Result<(), Error> {
        if !self.db.prepare_cached("SELECT 1 FROM deletions")?.exists([])? && !self.is_erasure_due()? {
            return Ok(());
        }
        let lock = self.deletion_lock()?;
        if lock.try_lock().is_err() {
            return Ok(());
        }
        self.carry_out_requests()?;
        if self.is_erasure_due()? { self.erase_deleted_bytes() } else { Ok(()) }
    }

    /// Returns how many calls went. The caller holds the deletion lock.
    fn carry_out_requests(&mut self) -> Result<u64, Error> {
        let (sql, mut calls) = ("SELECT id, deletion, last_call FROM deletions ORDER BY id", 0);
        for (id, request, last_call) in
            columns::all(&self.db, sql, [], |row| <(i64, String, i64)>::try_from(row))?
        {
            if let Ok(deletion) = serde_json::from_str(&request) {
                calls += self.delete_rows(&deletion, last_call, 0)?.unwrap_or(0);
            }
            self.locked(|db| db.execute("DELETE FROM deletions WHERE id = ?", [id]))?;
        }
        Ok(calls)
    }

    /// How many calls went, or `None` if no row of any kind did. Their bytes are to be erased at `erase_at`.
    fn delete_rows(
        &mut self,
        deletion: &Deletion,
        last_call: i64,
        erase_at: i64,
    ) -> Result<Option<u64>, Error> {
        let doomed = rows::calls_of(deletion).and("+id <= ?", last_call);
        let mut delete = |most, some: &dyn Fn(&Connection, usize) -> rusqlite::Result<usize>| {
            self.in_batches(most, |db, size| match some(db, size)? {
                0 => Ok(0),
                rows => space::owe_erasure_at(db, erase_at).map(|()| rows),
            })
        };
        let calls = delete(BATCH_CALLS, &|db, size| rows::delete_some_calls(db, deletion, &doomed, size))?;
        let others = delete(BATCH_FRAMES, &|db, size| rows::delete_some_output(db, deletion, size))?
            + delete(BATCH_OTHERS, &|db, size| rows::delete_some_surroundings(db, deletion, size))?;
        Ok((calls + others > 0).then_some(calls))
    }

    /// A call that cannot be read can still be deleted.
    fn require_calls(&self, ids: &[i64]) -> Result<(), Error> {
        let sql = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM calls WHERE calls.id = value) LIMIT 1";
        let missing = columns::all(&self.db, sql, [AsJson(ids)], |row| row.get(0))?.pop();
        missing.map_or(Ok(()), |id| Err(Error::Db(scry_db::Error::NotFound { what: "call", id })))
    }
}
