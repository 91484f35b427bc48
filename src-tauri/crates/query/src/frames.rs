use chrono::{DateTime, Utc};
use rusqlite::OptionalExtension;
use scry_db::{
    Db, Error, Where,
    body::{Body, FRAME_TEXT},
    columns::{self, Word, time},
};
use scry_wire::{Direction, Role};
use serde::Serialize;

/// Longer lines of output are shown cut. [`text`] has all that was stored.
const MAX_LINE: usize = 4000;

/// A frame without its text, which may be megabytes.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Frame {
    pub id: i64,
    pub direction: Direction,
    pub role: Role,
    pub at: DateTime<Utc>,
    /// Bytes on the wire.
    pub size: i64,
    pub cut: bool,
    /// It was one item of a JSON-RPC batch.
    pub batched: bool,
}

/// A line that belongs to no call: stderr, stray text on stdout, a notification or an unmatched reply.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct OutputLine {
    pub id: i64,
    pub direction: Direction,
    pub role: Role,
    pub at: DateTime<Utc>,
    pub text: String,
    pub cut: bool,
}

pub fn of_call(db: &Db, call: i64) -> Result<Vec<Frame>, Error> {
    let sql = "SELECT id, direction, role, at, size, cut, batched FROM frames
               WHERE call_id = ? AND role != 'received' ORDER BY id";
    Ok(columns::all(db, sql, [call], |row| {
        let (id, Word(direction), Word(role), at, size, cut, batched) = row.try_into()?;
        Ok(Frame { id, direction, role, at: time(at), size, cut, batched })
    })?)
}

/// As it was sent, but for redaction.
pub fn text(db: &Db, id: i64) -> Result<String, Error> {
    let body = db
        .prepare_cached(&format!("SELECT {FRAME_TEXT} FROM frames WHERE id = ?"))?
        .query_row([id], |row| row.get(0));
    body.optional()?.map(|Body(text)| text).ok_or(Error::NotFound { what: "frame", id })
}

/// As [`output`], and whether there are earlier lines.
pub fn output_tail(
    db: &Db,
    connection: i64,
    clause: Where,
    limit: usize,
) -> Result<(Vec<OutputLine>, bool), Error> {
    let mut lines = output(db, connection, clause, limit + 1)?;
    let is_cut = lines.drain(..lines.len().saturating_sub(limit)).count() > 0;
    Ok((lines, is_cut))
}

/// A connection's last `limit` lines that meet `clause`, oldest first.
pub fn output(db: &Db, connection: i64, clause: Where, limit: usize) -> Result<Vec<OutputLine>, Error> {
    let clause = clause.and("call_id IS NULL AND connection_id = ?", connection);
    let sql = format!(
        "SELECT id, direction, role, at, {FRAME_TEXT}, cut FROM frames INDEXED BY frames_without_call
         WHERE {} ORDER BY id DESC LIMIT {limit}",
        clause.sql()
    );
    let mut lines = columns::all(db, &sql, clause.params(), |row| {
        let (id, Word(direction), Word(role), at, Body::<String>(text), cut) = row.try_into()?;
        let shown = text[..text.floor_char_boundary(MAX_LINE)].to_owned();
        Ok(OutputLine {
            id,
            direction,
            role,
            at: time(at),
            cut: cut || shown.len() < text.len(),
            text: shown,
        })
    })?;
    lines.reverse();
    Ok(lines)
}

pub fn stderr() -> Where {
    Where::default().and("role = ?", "stderr".to_owned())
}
