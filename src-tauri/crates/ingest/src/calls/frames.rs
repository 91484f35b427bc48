//! Storing a frame, from the wire, a transcript or a capture.

use rusqlite::{Connection, params};
use scry_db::{body, columns::Word};
use scry_journal::Moment;
use scry_wire::{Direction, Link, Role};

/// Where and when a frame was seen, and how large it was on the wire.
#[derive(Clone, Copy)]
pub(crate) struct FrameInfo {
    pub direction: Direction,
    pub at: Moment,
    pub size: u64,
    pub cut: bool,
    pub batched: bool,
    pub misencoded: bool,
    pub bom: bool,
}

impl FrameInfo {
    /// A whole frame of sound text, alone on its line.
    pub fn new(direction: Direction, at: Moment, size: u64) -> Self {
        Self { direction, at, size, cut: false, batched: false, misencoded: false, bom: false }
    }
}

pub(crate) fn store(
    db: &Connection,
    connection: Option<i64>,
    link: Link,
    seen: FrameInfo,
    text: &str,
) -> rusqlite::Result<()> {
    let shared =
        if matches!(link.role, Role::Response | Role::Delivered) { body::share(db, text)? } else { None };
    let sql = "INSERT INTO frames (connection_id, call_id, at, direction, role, size, cut, batched, own, result_id, result_at)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    db.prepare_cached(sql)?.execute(params![
        connection,
        link.call,
        seen.at.wall_us,
        Word(seen.direction),
        Word(link.role),
        seen.size as i64,
        seen.cut,
        seen.batched,
        body::Body(shared.as_ref().map_or(text, |shared| &shared.own)),
        shared.as_ref().map(|shared| shared.result_id),
        shared.as_ref().map(|shared| shared.result_at),
    ])?;
    Ok(())
}

/// A cut may fall inside a secret, which then no longer has its shape.
pub(crate) fn without_last_word(text: &str) -> &str {
    let shortest = text.floor_char_boundary(text.len().saturating_sub(1024));
    &text[..text[shortest..].rfind(['"', ' ']).map_or(shortest, |at| shortest + at + 1)]
}
