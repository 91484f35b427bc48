//! Finding the turn that an entry belongs to.

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::columns;
use scry_transcripts::{Client, Entry};
use serde::{Deserialize, Serialize};

use crate::calls::attribution::turn_key;

/// How the key starts of a turn that was made for a sub-agent whose session's transcript had not been read.
const STRAY: &str = "sub-agent ";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Turn {
    pub id: i64,
    /// As the transcript names it.
    pub key: String,
    pub session: Option<String>,
    pub project: Option<String>,
}

/// `step` is the key of the entry's first step.
pub(super) fn find_or_add(
    db: &Connection,
    client: &Client,
    entry: &Entry,
    step: i64,
    key: Option<&str>,
    project: Option<&str>,
) -> rusqlite::Result<Turn> {
    let read = |row: &rusqlite::Row| {
        let (id, session, project) = row.try_into()?;
        Ok(Turn { id, key: key.unwrap_or_default().to_owned(), session, project })
    };
    let copied =
        "SELECT id, session_id, project FROM turns WHERE id = (SELECT turn_id FROM steps WHERE key = ?)";
    if let Some(turn) = db.prepare_cached(copied)?.query_row([step], read).optional()? {
        return Ok(turn);
    }
    let ongoing = "SELECT id, session_id, project FROM turns WHERE session_id = ? AND started_at <= ? AND source = 'transcript'
                   AND instr(key, ?) != 1 ORDER BY started_at DESC";
    if key.is_none()
        && let Some(turn) =
            db.prepare_cached(ongoing)?.query_row(params![entry.session, entry.at, STRAY], read).optional()?
    {
        return Ok(turn);
    }
    let key = match (key, &entry.session) {
        // The wire may have told of it already.
        (Some(key), Some(session)) if client.has_threads() => {
            turn_key(Some(client.wire_name), session, Some(key))
        }
        (None, _) if entry.agent.is_some() => format!("{STRAY}{}", entry.uuid),
        (key, _) => key.unwrap_or(&entry.uuid).to_owned(),
    };
    db.prepare_cached(
        "INSERT INTO turns (key, source, session_id, client, project, started_at, ended_at) VALUES (?, 'transcript', ?, ?, ?4, ?5, ?5)
         ON CONFLICT DO UPDATE SET project = iif(source = 'wire', coalesce(?4, project), coalesce(project, ?4)), source = 'transcript'
         RETURNING id, session_id, project",
    )?
    .query_row(params![key, entry.session, client.wire_name, project, entry.at], read)
}

/// Moves the work of each such sub-agent to the turn that its session was in, if that is known by now.
pub(super) fn adopt_strays(db: &Connection) -> rusqlite::Result<()> {
    let sql = "SELECT id, (SELECT id FROM turns own WHERE own.session_id = stray.session_id AND own.started_at <= stray.started_at
                           AND source = 'transcript' AND instr(key, ?1) != 1 ORDER BY started_at DESC)
               FROM turns stray WHERE key > ?1 AND key < ?1 || char(0x10ffff)";
    for (stray, turn) in columns::all(db, sql, [STRAY], |row| <(i64, Option<i64>)>::try_from(row))? {
        let Some(turn) = turn else { continue };
        for sql in [
            "UPDATE steps SET turn_id = ?2 WHERE turn_id = ?1",
            // Another agent of that turn may have used the same id.
            "UPDATE tool_uses SET turn_id = ?2, tool_use_id = tool_use_id || iif(EXISTS (
                SELECT 1 FROM tool_uses other WHERE other.tool_use_id = tool_uses.tool_use_id AND other.turn_id = ?2), '#' || id, '')
             WHERE turn_id = ?1",
            "UPDATE calls SET turn_id = ?2, tool_use_id = iif(tool_use_id IS NULL, NULL,
                coalesce((SELECT tool_use_id FROM tool_uses WHERE call_id = calls.id), tool_use_id)) WHERE turn_id = ?1",
            "UPDATE turns SET ended_at = max(ended_at, (SELECT ended_at FROM turns WHERE id = ?1)) WHERE id = ?2",
            "UPDATE transcripts SET state = json_set(state, '$.place.turn.id', ?2)
             WHERE iif(json_valid(state), state ->> '$.place.turn.id', NULL) = ?1",
            "DELETE FROM turns WHERE id = ?1 AND id != ?2",
        ] {
            db.execute(sql, [stray, turn])?;
        }
    }
    Ok(())
}
