//! The text around a call that can repeat it: its server's output, and its turn's conversation.

use rusqlite::{Connection, OptionalExtension};
use scry_db::{
    body::{Body, FRAME_TEXT},
    columns::{self, AsJson},
    exchange::{self, STDERR_MARGIN_US},
};
use scry_transcripts::Client;
use serde_json::Value;

use crate::calls::matching;

/// A shorter value would be found by chance.
const SHORTEST_VALUE: usize = 6;
const MOST_VALUES: usize = 500;

/// From the request to the last message. An unanswered call has no end.
#[derive(Clone, Copy)]
struct Span(i64, i64);

impl Span {
    fn distance(self, at: i64) -> i64 {
        self.0.saturating_sub(at).max(at.saturating_sub(self.1)).max(0)
    }
}

/// Deletes the lines of stderr, and other messages of no call, that are shown with the call, unless they are nearer to
/// another and do not repeat this one. Later lines go if they repeat one of its arguments.
pub(super) fn delete_output(db: &Connection, call: i64) -> rusqlite::Result<()> {
    let sql = "SELECT connection_id, started_at, status IN ('pending', 'lost'),
                      coalesce((SELECT max(at) FROM frames WHERE call_id = calls.id), started_at)
               FROM calls WHERE id = ? AND connection_id IS NOT NULL";
    let found: Option<(i64, i64, bool, i64)> = db.query_row(sql, [call], |row| row.try_into()).optional()?;
    let Some((connection, started, is_unanswered, ended)) = found else { return Ok(()) };
    let (own, from) = (Span(started, ended), started - STDERR_MARGIN_US);
    let until = if is_unanswered { i64::MAX } else { ended + STDERR_MARGIN_US };
    let sql = "SELECT started_at, started_at + coalesce(duration_us, 0) AS ended_at FROM calls
               WHERE connection_id = ? AND id != ? AND ended_at >= ? AND started_at <= ?";
    let others =
        columns::all(db, sql, [connection, call, from, until], |row| Ok(Span(row.get(0)?, row.get(1)?)))?;
    let sql = format!(
        "SELECT role = 'request', {FRAME_TEXT} FROM frames WHERE call_id = ? AND role IN ('request', 'response', 'late')"
    );
    let (mut arguments, mut results) = (Vec::new(), Vec::new());
    for (is_request, Body::<String>(frame)) in
        columns::all(db, &sql, [call], |row| <(bool, _)>::try_from(row))?
    {
        let (text, values) = match is_request {
            true => (exchange::arguments(&frame), &mut arguments),
            false => (exchange::StoredAnswer::of(&frame).text, &mut results),
        };
        collect(&serde_json::from_str(&text).unwrap_or_default(), values);
    }
    let sql = format!(
        "SELECT id, at, {FRAME_TEXT} FROM frames INDEXED BY frames_without_call
         WHERE call_id IS NULL AND connection_id = ? AND at >= ?"
    );
    let lines = columns::all(db, &sql, [connection, from], |row| {
        let (id, at, Body::<String>(line)): (i64, i64, _) = row.try_into()?;
        let repeats = |values: &[String]| values.iter().any(|value| line.contains(value));
        let is_nearest = || others.iter().all(|other| own.distance(at) <= other.distance(at));
        Ok((repeats(&arguments) || (at <= until && (is_nearest() || repeats(&results)))).then_some(id))
    })?;
    let lines = Vec::from_iter(lines.into_iter().flatten());
    db.execute("DELETE FROM frames WHERE id IN (SELECT value FROM json_each(?))", [AsJson(lines)])?;
    let sql = "UPDATE connections SET http_error = NULL
               WHERE id = ? AND http_status = (SELECT http_status FROM calls WHERE id = ?)";
    db.execute(sql, [connection, call]).map(drop)
}

/// Each line of each value, since a log may wrap or escape them.
fn collect(value: &Value, found: &mut Vec<String>) {
    let text = match value {
        Value::Array(items) => return items.iter().for_each(|item| collect(item, found)),
        Value::Object(members) => return members.values().for_each(|member| collect(member, found)),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let lines = text.split(['\n', '"', '\\']).map(str::trim);
    let telling = lines.filter(|line| line.len() >= SHORTEST_VALUE && *line != scry_redact::MASK);
    found.extend(telling.take(MOST_VALUES - found.len()).map(str::to_owned));
}

/// What was asked, thought and answered in these turns, now and later. Their figures and their other calls stay.
pub(super) fn delete_conversation(db: &Connection, turns: &[i64]) -> rusqlite::Result<()> {
    let among = "IN (SELECT value FROM json_each(?))";
    for sql in [
        format!("UPDATE turns SET prompt = NULL, text_deleted = TRUE WHERE id {among}"),
        format!("UPDATE steps SET text = NULL WHERE text IS NOT NULL AND turn_id {among}"),
        format!("UPDATE tool_uses SET preview = NULL, error = NULL WHERE turn_id {among}"),
        format!(
            "UPDATE agents SET description = NULL WHERE id IN (SELECT agent_id FROM steps WHERE turn_id {among})"
        ),
    ] {
        db.prepare_cached(&sql)?.execute([AsJson(turns)])?;
    }
    Ok(())
}

/// For calls that are being deleted, and that no transcript has told of yet.
pub(super) fn remember_tool_uses(db: &Connection, calls: &[i64]) -> rusqlite::Result<()> {
    let sql = "SELECT tool_use_id, client, server, tool, started_at FROM calls
               WHERE id IN (SELECT value FROM json_each(?)) AND NOT EXISTS (SELECT 1 FROM tool_uses WHERE call_id = calls.id)";
    type Untold = (Option<String>, Option<String>, String, Option<String>, i64);
    for (id, client, server, tool, at) in columns::all(db, sql, [AsJson(calls)], |row| Untold::try_from(row))?
    {
        let client =
            client.as_deref().and_then(Client::by_wire_name).filter(|client| client.joins_by_content());
        if let Some(id) = id {
            db.execute("INSERT OR IGNORE INTO deleted_tool_uses VALUES (?)", [id])?;
        } else if let Some((client, tool)) = client.zip(tool) {
            db.execute(
                "INSERT INTO deleted_calls VALUES (?, ?)",
                [matching::subject(client, &server, &tool), at],
            )?;
        }
    }
    Ok(())
}

/// Whether the user has deleted the call that a transcript now tells of. If so, the text of its turn goes too.
pub(crate) fn was_deleted(db: &Connection, tool_use_id: &str, turn: i64) -> rusqlite::Result<bool> {
    let sql = "DELETE FROM deleted_tool_uses WHERE tool_use_id = ?";
    follow_deletion(db, db.prepare_cached(sql)?.execute([tool_use_id])? > 0, turn)
}

/// The same for a call without an id, which is known by its [`matching::subject`] and the time in which it was sent.
pub(crate) fn was_deleted_during(
    db: &Connection,
    subject: i64,
    (from, to): (i64, i64),
    turn: i64,
) -> rusqlite::Result<bool> {
    let sql = "DELETE FROM deleted_calls WHERE rowid = (SELECT rowid FROM deleted_calls WHERE subject = ? AND at BETWEEN ? AND ?)";
    follow_deletion(db, db.prepare_cached(sql)?.execute([subject, from, to])? > 0, turn)
}

fn follow_deletion(db: &Connection, was_deleted: bool, turn: i64) -> rusqlite::Result<bool> {
    if was_deleted {
        delete_conversation(db, &[turn])?;
        super::erasure::owe(db)?;
    }
    Ok(was_deleted)
}
