//! Deleting traces, and giving their space back.
//!
//! `rows` knows which tables hold what, `related` what else can repeat a call, and `erasure` removes the bytes. A
//! request is stored before any of it is done, so that a kill only delays it.

pub(crate) mod erasure;
mod related;
mod rows;

use std::fs::File;

use chrono::{DateTime, Utc};
pub(crate) use related::{was_deleted, was_deleted_during};
pub(crate) use rows::{UNPROTECTED, delete_calls};
use rusqlite::Connection;
use scry_db::columns::{self, AsJson};
use scry_home::{DataDir, files};
use serde::{Deserialize, Serialize};

use crate::{Error, Writer, batches::file_size};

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

/// How many calls [`delete`] would delete.
pub fn count(db: &Connection, deletion: &Deletion) -> Result<u64, Error> {
    let calls = rows::calls_of(deletion);
    let sql = format!("SELECT count(*) FROM calls WHERE {}", calls.sql());
    Ok(db.query_row(&sql, calls.params(), |row| row.get::<_, i64>(0))? as u64)
}

/// Leaves nothing of the calls in the file, the search index included. What is not indexed yet stays.
pub fn delete(writer: &mut Writer, deletion: &Deletion) -> Result<Deleted, Error> {
    if let Deletion::Calls(ids) = deletion {
        require_calls(writer, ids)?;
    }
    if *deletion == Deletion::Everything {
        // They hold traces too, and make room for the rest.
        scry_store::damage::delete_set_aside(&writer.data().traces_db())?;
    }
    let _lock = lock(writer.data())?;
    let (size, request) = (file_size(writer)?, (AsJson(deletion), writer.last_call()?));
    writer.locked(|db| db.execute("INSERT INTO deletions (deletion, last_call) VALUES (?, ?)", request))?;
    let calls = carry_out_requests(writer)?;
    erasure::run(writer)?;
    Ok(Deleted { calls, freed_bytes: size.saturating_sub(file_size(writer)?), ..Deleted::default() })
}

/// Held throughout a deletion, so that no other process takes it for one that was killed, or deletes as much again.
pub(crate) fn lock(data: &DataDir) -> Result<File, Error> {
    crate::writer::lock(data, "delete")
}

/// Does what a process that was killed has left undone, and what was put off. It costs two reads if nothing is.
pub(crate) fn finish(writer: &mut Writer) -> Result<(), Error> {
    if !writer.prepare_cached("SELECT 1 FROM deletions")?.exists([])? && !erasure::is_due(writer)? {
        return Ok(());
    }
    let path = writer.data().lock_file("delete");
    let lock = files::open_lock(&path).map_err(scry_home::Error::io("lock", path))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    carry_out_requests(writer)?;
    if erasure::is_due(writer)? { erasure::run(writer) } else { Ok(()) }
}

/// Returns how many calls went. The caller holds the deletion lock.
fn carry_out_requests(writer: &mut Writer) -> Result<u64, Error> {
    let (sql, mut calls) = ("SELECT id, deletion, last_call FROM deletions ORDER BY id", 0);
    for (id, request, last_call) in columns::all(writer, sql, [], |row| <(i64, String, i64)>::try_from(row))?
    {
        match serde_json::from_str(&request) {
            Ok(deletion) => calls += delete_rows(writer, &deletion, last_call, 0)?.unwrap_or(0),
            Err(_) => tracing::error!("a request to delete cannot be read, and is dropped"),
        }
        writer.locked(|db| db.execute("DELETE FROM deletions WHERE id = ?", [id]))?;
    }
    Ok(calls)
}

/// How many calls went, or `None` if no row of any kind did. Their bytes are to be erased at `erase_at`.
pub(crate) fn delete_rows(
    writer: &mut Writer,
    deletion: &Deletion,
    last_call: i64,
    erase_at: i64,
) -> Result<Option<u64>, Error> {
    let chosen = rows::calls_of(deletion).and("+id <= ?", last_call);
    let mut delete = |most, some: &dyn Fn(&Connection, usize) -> rusqlite::Result<usize>| {
        writer.in_batches(most, |db, size| match some(db, size)? {
            0 => Ok(0),
            rows => erasure::owe_at(db, erase_at).map(|()| rows),
        })
    };
    let calls = delete(BATCH_CALLS, &|db, size| rows::delete_some_calls(db, deletion, &chosen, size))?;
    let others = delete(BATCH_FRAMES, &|db, size| rows::delete_some_output(db, deletion, size))?
        + delete(BATCH_OTHERS, &|db, size| rows::delete_some_surroundings(db, deletion, size))?;
    tracing::info!(calls, others, "deleted");
    Ok((calls + others > 0).then_some(calls))
}

/// A call that cannot be read can still be deleted or pinned.
pub(crate) fn require_calls(db: &Connection, ids: &[i64]) -> Result<(), Error> {
    let sql = "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM calls WHERE calls.id = value) LIMIT 1";
    let missing = columns::all(db, sql, [AsJson(ids)], |row| row.get(0))?.pop();
    missing.map_or(Ok(()), |id| Err(scry_db::Error::NotFound { what: "call", id }.into()))
}
