//! Which rows go with a deletion. The caller holds a write transaction.

use rusqlite::{Connection, named_params};
use scry_db::{
    Where,
    columns::{self, AsJson},
};

use super::{Deletion, related};

/// A batch of large calls ends when it has this many bytes for each call that it may have.
const BYTES_PER_CALL: usize = 8 << 10;

/// The calls that retention may take.
pub(crate) const UNPROTECTED: &str =
    "mark IS NULL AND (status != 'pending' OR connection_id IS NULL OR origin_id IS NOT NULL)";

pub(super) fn calls_of(deletion: &Deletion) -> Where {
    let all = Where::default();
    match deletion {
        Deletion::Calls(ids) => all.and(
            "id IN (SELECT value FROM json_each(?))",
            serde_json::Value::from(ids.as_slice()).to_string(),
        ),
        Deletion::Server(name) => all.and("server = ?", name.clone()),
        Deletion::Before(time) => {
            all.and(&format!("started_at < ? AND {UNPROTECTED}"), time.timestamp_micros())
        }
        Deletion::Everything => all,
    }
}

/// Returns how many.
pub(super) fn delete_some_calls(
    db: &Connection,
    deletion: &Deletion,
    chosen: &Where,
    most: usize,
) -> rusqlite::Result<usize> {
    let sql = format!(
        "SELECT id, request_bytes + coalesce(result_bytes, 0) FROM calls WHERE {} LIMIT {most}",
        chosen.sql()
    );
    let (mut ids, mut room) = (Vec::new(), (most * BYTES_PER_CALL) as i64);
    for (id, bytes) in columns::all(db, &sql, chosen.params(), |row| <(i64, i64)>::try_from(row))? {
        if room > 0 {
            ids.push(id);
            room -= bytes;
        }
    }
    let turns: Vec<i64> = columns::all(
        db,
        "SELECT turn_id FROM calls WHERE id IN (SELECT value FROM json_each(?1)) AND turn_id IS NOT NULL
         UNION SELECT turn_id FROM tool_uses WHERE call_id IN (SELECT value FROM json_each(?1))",
        [AsJson(&ids)],
        |row| row.get(0),
    )?;
    // By age, and with everything, output and turns go in their own time.
    if let Deletion::Calls(_) = deletion {
        ids.iter().try_for_each(|id| related::delete_output(db, *id))?;
        related::remember_tool_uses(db, &ids)?;
    }
    if let Deletion::Calls(_) | Deletion::Server(_) = deletion {
        related::delete_conversation(db, &turns)?;
    }
    delete_calls(db, &ids)?;
    // A turn that only the wire told of is nothing but its calls.
    let sql = "DELETE FROM turns WHERE id IN (SELECT value FROM json_each(?)) AND source = 'wire'
               AND NOT EXISTS (SELECT 1 FROM calls WHERE turn_id = turns.id)";
    db.prepare_cached(sql)?.execute([AsJson(turns)])?;
    Ok(ids.len())
}

/// Also what has been stored for these ids since their calls went.
pub(crate) fn delete_calls(db: &Connection, ids: &[i64]) -> rusqlite::Result<()> {
    let among = "IN (SELECT value FROM json_each(?1))";
    let findings = format!("SELECT finding_id FROM call_findings WHERE call_id {among}");
    for sql in [
        format!("DELETE FROM tool_uses WHERE call_id {among}"),
        // A finding's message can quote its call.
        format!(
            "DELETE FROM findings WHERE id IN ({findings})
             AND count <= (SELECT count(*) FROM call_findings WHERE call_id {among} AND finding_id = findings.id)"
        ),
        format!("UPDATE findings SET call_id = NULL, frame_id = NULL WHERE id IN ({findings}) AND call_id {among}"),
        format!("DELETE FROM call_findings WHERE call_id {among}"),
        format!("DELETE FROM frames WHERE call_id {among}"),
        format!("DELETE FROM search WHERE rowid {among}"),
        format!("DELETE FROM calls WHERE id {among}"),
    ] {
        db.prepare_cached(&sql)?.execute([AsJson(ids)])?;
    }
    Ok(())
}

/// The server, if it is one's, and the time before which things go. `None` if only calls do.
fn reach(deletion: &Deletion) -> Option<(Option<&str>, i64)> {
    match deletion {
        Deletion::Calls(_) => None,
        Deletion::Server(name) => Some((Some(name), i64::MAX)),
        Deletion::Before(time) => Some((None, time.timestamp_micros())),
        Deletion::Everything => Some((None, i64::MAX)),
    }
}

/// Frames that belong to no call, such as stderr. A run with a pinned call keeps them. Returns how many went.
pub(super) fn delete_some_output(
    db: &Connection,
    deletion: &Deletion,
    most: usize,
) -> rusqlite::Result<usize> {
    let Some((server, before)) = reach(deletion) else { return Ok(0) };
    let sql = format!(
        "DELETE FROM frames WHERE id IN (SELECT id FROM frames INDEXED BY frames_without_call
            WHERE call_id IS NULL AND at < :before AND connection_id IN (
                SELECT id FROM connections WHERE started_at < :before AND server = coalesce(:server, server)
                EXCEPT SELECT connection_id FROM calls WHERE mark IS NOT NULL)
            LIMIT {most})"
    );
    db.prepare_cached(&sql)?.execute(named_params! { ":server": server, ":before": before })
}

/// The runs, turns and facts about servers that have nothing left to belong to. Returns how many rows went.
pub(super) fn delete_some_surroundings(
    db: &Connection,
    deletion: &Deletion,
    most: usize,
) -> rusqlite::Result<usize> {
    let Some((server, before)) = reach(deletion) else { return Ok(0) };
    let ours = "server = coalesce(:server, server)";
    let runs = format!(
        "SELECT id FROM connections WHERE {ours} AND state != 'running' AND coalesce(ended_at, started_at) < :before
         AND NOT EXISTS (SELECT 1 FROM calls WHERE connection_id = connections.id) ORDER BY id LIMIT {most}"
    );
    // Accepted definitions are what later ones are compared with, so age alone takes only those of servers that are gone.
    let forgotten =
        format!("{ours} AND (:before = {} OR server NOT IN (SELECT server FROM connections))", i64::MAX);
    let mut rows = 0;
    for sql in [
        format!("DELETE FROM frames WHERE call_id IS NULL AND connection_id IN ({runs})"),
        format!("DELETE FROM checkpoints WHERE connection_id IN ({runs})"),
        format!(
            "DELETE FROM findings WHERE connection_id IN ({runs})
             OR :before = {} AND connection_id IN (SELECT id FROM connections WHERE {ours})",
            i64::MAX
        ),
        format!("DELETE FROM connections WHERE id IN ({runs})"),
        format!(
            "DELETE FROM definitions WHERE id IN (SELECT id FROM definitions WHERE last_seen < :before AND {forgotten} LIMIT {most})"
        ),
        format!("DELETE FROM probes WHERE at < :before AND {forgotten}"),
        "DELETE FROM gaps WHERE coalesce(until, since) < :before AND server IS coalesce(:server, server)"
            .to_owned(),
    ] {
        rows += db.prepare_cached(&sql)?.execute(named_params! { ":server": server, ":before": before })?;
    }
    if rows > 0 || before == i64::MAX {
        db.execute_batch(
            "DELETE FROM servers WHERE name NOT IN (SELECT server FROM connections)
             AND name NOT IN (SELECT server FROM calls WHERE connection_id IS NULL)",
        )?;
    }
    Ok(rows + if server.is_none() { delete_some_turns(db, before, most)? } else { 0 })
}

fn delete_some_turns(db: &Connection, before: i64, most: usize) -> rusqlite::Result<usize> {
    let sql = "SELECT id FROM turns WHERE started_at < ?1 AND ended_at < ?1 AND open_journal IS NULL
               AND NOT EXISTS (SELECT 1 FROM calls WHERE turn_id = turns.id) LIMIT ?2";
    let ids: Vec<i64> = columns::all(db, sql, [before, most as i64], |row| row.get(0))?;
    if ids.is_empty() {
        return Ok(0);
    }
    let among = "IN (SELECT value FROM json_each(?1))";
    for sql in [
        format!(
            "DELETE FROM agents WHERE id IN (SELECT agent_id FROM steps WHERE turn_id {among})
             AND id NOT IN (SELECT agent_id FROM steps WHERE agent_id IS NOT NULL AND turn_id NOT {among})"
        ),
        format!("DELETE FROM steps WHERE turn_id {among}"),
        format!("DELETE FROM tool_uses WHERE turn_id {among}"),
        format!("DELETE FROM turns WHERE id {among}"),
        // A transcript that goes on then starts its turn anew.
        format!(
            "UPDATE transcripts SET state = json_remove(state, '$.place.turn')
             WHERE iif(json_valid(state), state ->> '$.place.turn.id', NULL) {among}"
        ),
    ] {
        db.execute(&sql, [AsJson(&ids)])?;
    }
    Ok(ids.len())
}
