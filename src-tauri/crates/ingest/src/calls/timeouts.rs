//! Timeouts that pairing does not see: those that only a transcript tells of, and those that an earlier Scry
//! stored or exported as cancellations.

use rusqlite::Connection;
use scry_db::{
    body::{Body, FRAME_TEXT},
    columns,
};
use scry_wire::{CallId, Status, TIMEOUT, is_timeout, json::Object};

use crate::Error;

/// A client may give up without a word on the wire, or by closing a stream. Its transcript then has the reason.
/// A failure in the server's own words stands.
pub(crate) fn take_from_transcript(db: &Connection, call: CallId) -> rusqlite::Result<()> {
    let (failed, answered) = (columns::failed(), columns::status_in(&Status::ANSWERS));
    let sql = format!(
        "UPDATE calls SET status = 'lost', error_type = ?, result_tokens = NULL, error_message = coalesce(u.error, error_message)
         FROM tool_uses u WHERE calls.id = ? AND u.tool_use_id = calls.tool_use_id AND u.call_id = calls.id
         AND u.status = 'lost' AND NOT (calls.{failed} AND calls.{answered} AND source = 'wire')"
    );
    db.prepare_cached(&sql)?.execute((TIMEOUT, call)).map(drop)
}

/// Corrects a call that is stored as cancelled, if `frame` cancelled it for a timeout.
pub(crate) fn take_from_cancellation(db: &Connection, call: CallId, frame: &str) -> rusqlite::Result<()> {
    let params = Object::parse(frame).unwrap_or_default().object("params");
    // The probe cancels a call for no other reason, and did not use to give one.
    let sql = "UPDATE calls SET status = 'lost', error_type = ? WHERE id = ? AND status = 'cancelled'
               AND (? OR (SELECT probing FROM connections WHERE id = connection_id))";
    let says_so = params.string("reason").is_some_and(|reason| is_timeout(&reason));
    db.prepare_cached(sql)?.execute((TIMEOUT, call, says_so)).map(drop)
}

/// Goes once through the calls of a store from before timeouts were failures.
pub(crate) fn upgrade(db: &Connection) -> Result<(), Error> {
    if !db.prepare_cached("SELECT 1 FROM upgrades WHERE step = 'timeouts'")?.exists([])? {
        return Ok(());
    }
    let db = crate::writer::begin(db)?;
    let sql = format!(
        "SELECT call_id, {FRAME_TEXT} FROM calls CROSS JOIN frames ON call_id = calls.id
         WHERE status = 'cancelled' AND role = 'cancel'"
    );
    // A frame that cannot be read says nothing, and must not stop the indexer.
    let frames = columns::all(&db, &sql, [], |row| Ok((row.get(0)?, row.get::<_, Body<String>>(1).ok())))?;
    for (call, frame) in frames {
        take_from_cancellation(&db, call, &frame.map(|Body(text)| text).unwrap_or_default())?;
    }
    let sql = "SELECT id, call_id, error FROM tool_uses
               WHERE status = 'tool_error' AND call_id IS NOT NULL AND error IS NOT NULL";
    for (tool_use, call, error) in columns::all(&db, sql, [], |row| <(i64, CallId, String)>::try_from(row))? {
        let status = scry_transcripts::status_of_error(&error);
        if status == Status::ToolError {
            continue;
        }
        db.execute("UPDATE tool_uses SET status = ? WHERE id = ?", (status.word(), tool_use))?;
        if status == Status::Cancelled {
            let sql = "UPDATE calls SET status = 'cancelled', error_type = NULL WHERE id = ? AND source = 'transcript'";
            db.execute(sql, [call])?;
        }
        take_from_transcript(&db, call)?;
    }
    db.execute("DELETE FROM upgrades WHERE step = 'timeouts'", [])?;
    Ok(db.commit()?)
}
