//! Which of the user's turns a sub-agent's call belongs to, for as long as no transcript says so.
//!
//! A client with threads names the sub-agent's own turn on the wire, and not the user's. So such a call goes to the turn
//! that the session's main thread was in.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension};
use scry_db::{Source, calls::CallRow, columns};
use scry_transcripts::Client;
use scry_wire::CallId;

use super::{attribution, drafts::Origin};

/// The sessions whose turns have changed, each with its client and the time from which they have.
#[derive(Default)]
pub(crate) struct Sessions(HashMap<(&'static str, String), i64>);

impl Sessions {
    pub fn add(&mut self, client: &'static Client, session: &str, since: i64) {
        if client.has_threads() {
            let earliest = self.0.entry((client.wire_name, session.to_owned())).or_insert(since);
            *earliest = since.min(*earliest);
        }
    }

    pub fn add_call(&mut self, call: &CallRow) {
        if let Some(session) = call.session_id.as_ref().filter(|_| call.source.0 == Source::Wire)
            && let Some(client) = call.client.as_deref().and_then(Client::by_wire_name)
        {
            self.add(client, session, call.started_at);
        }
    }

    pub fn regroup(self, db: &Connection) -> rusqlite::Result<()> {
        // A turn that has just become known began before its first call.
        let sql = "SELECT c.id, connection_id, c.started_at, turn_id FROM turns t CROSS JOIN calls c ON turn_id = t.id
            WHERE t.session_id = ?1 AND t.client = ?2 AND c.source = 'wire' AND agent_id != ?1 AND origin_id IS NULL
            AND c.started_at >= coalesce((SELECT max(started_at) FROM turns WHERE session_id = ?1 AND started_at <= ?3), 0)
            AND NOT EXISTS (SELECT 1 FROM tool_uses WHERE tool_use_id = c.tool_use_id AND turn_id = t.id)
            AND NOT EXISTS (SELECT 1 FROM tool_uses WHERE call_id = c.id)";
        for ((client, session), since) in self.0 {
            for call in columns::all(db, sql, (&session, client, since), |row| row.try_into())? {
                place(db, &session, call)?;
            }
        }
        Ok(())
    }
}

fn place(
    db: &Connection,
    session: &str,
    (call, connection, at, before): (CallId, i64, i64, i64),
) -> rusqlite::Result<()> {
    // If the servers of the main thread's last call have ended since, the client has, and this is a later prompt.
    let sql = "SELECT id, source = 'transcript' OR EXISTS (
            SELECT 1 FROM calls c JOIN connections run ON run.id = connection_id
            WHERE turn_id = turns.id AND coalesce(agent_id, ?1) = ?1 AND coalesce(ended_at, ?2) >= ?2)
        FROM turns WHERE session_id = ?1 AND started_at <= ?2
        AND (source = 'transcript' OR EXISTS (SELECT 1 FROM calls WHERE turn_id = turns.id AND coalesce(agent_id, ?1) = ?1))
        ORDER BY started_at DESC LIMIT 1";
    let latest: Option<(i64, bool)> =
        db.prepare_cached(sql)?.query_row((session, at), |row| row.try_into()).optional()?;
    let turn = match latest {
        Some((turn, true)) => turn,
        _ => {
            // Each thread starts the server anew, so the oldest copy that still runs stands for this run of the client.
            let sql = "SELECT other.journal_id FROM connections own JOIN connections other USING (server)
                WHERE own.id = ? AND other.client IS own.client AND other.project IS own.project
                AND other.started_at <= own.started_at AND (coalesce(other.ended_at, ?2) >= ?2 OR other.id = own.id)
                ORDER BY other.started_at LIMIT 1";
            let run: String = db.prepare_cached(sql)?.query_row([connection, at], |row| row.get(0))?;
            attribution::wire_turn(
                db,
                &Origin::of_connection(db, connection)?,
                session,
                Some(&run),
                (at, at),
            )?
        }
    };
    // The thread's id is exact, so its transcript names the agent even before it has this call.
    let sql = "UPDATE calls SET agent = a.type, evidence = 'transcript' FROM agents a
               WHERE calls.id = ? AND evidence IS NULL AND a.id = agent_id AND a.type IS NOT NULL";
    db.prepare_cached(sql)?.execute([call])?;
    if turn != before {
        db.prepare_cached("UPDATE calls SET turn_id = ? WHERE id = ?")?.execute([turn, call])?;
        db.prepare_cached("UPDATE turns SET ended_at = max(ended_at, ?) WHERE id = ?")?
            .execute([at, turn])?;
        attribution::drop_if_empty(db, Some(before))?;
    }
    Ok(())
}
