//! The search index, which has the words of all of a call's frames under the call's id. It keeps no text.

use rusqlite::{Connection, params};
use scry_db::body::{Body, FRAME_TEXT};
use scry_wire::{CallId, words};

/// For a call that is not in the index yet.
pub(crate) fn add(db: &Connection, call: CallId, words: &str) -> rusqlite::Result<()> {
    db.prepare_cached("INSERT INTO search (rowid, words) VALUES (?, ?)")?
        .execute(params![call, words])
        .map(drop)
}

/// Makes a call searchable by what is stored of it now, and by nothing else.
pub(crate) fn rewrite(db: &Connection, call: CallId) -> rusqlite::Result<()> {
    db.prepare_cached("DELETE FROM search WHERE rowid = ?")?.execute([call])?;
    // A failure of the transport is in no frame, and a frame's content may have been dropped.
    let sql = "SELECT concat_ws(' ', tool, target, error_message, '') FROM calls WHERE id = ?";
    let Some(mut found): Option<String> = scry_db::columns::all(db, sql, [call], |row| row.get(0))?.pop()
    else {
        return Ok(());
    };
    let mut frames =
        db.prepare_cached("SELECT id FROM frames WHERE call_id = ? AND role != 'received' ORDER BY id")?;
    let mut text = db.prepare_cached(&format!("SELECT {FRAME_TEXT} FROM frames WHERE id = ?"))?;
    for frame in frames.query_map([call], |row| row.get::<_, i64>(0))? {
        match text.query_row([frame?], |row| row.get::<_, Body<String>>(0)) {
            Ok(Body(frame)) => words::collect(&frame, &mut found),
            Err(error) if scry_db::body::is_unreadable(&error) => {}
            Err(error) => return Err(error),
        }
    }
    add(db, call, &found)
}

/// Empties the index. Without its state, the masking fills it again when the store is next opened.
pub(crate) fn start_over(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("INSERT INTO search (search) VALUES ('delete-all'); DELETE FROM masking")
}

pub(crate) fn has_started_over(db: &Connection) -> rusqlite::Result<bool> {
    Ok(!db.prepare_cached("SELECT 1 FROM masking")?.exists([])?)
}
