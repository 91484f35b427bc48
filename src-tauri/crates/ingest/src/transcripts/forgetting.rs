//! Erasing all that came from a client's transcripts. Wire calls stay, as the wire alone would have them.

use rusqlite::{Connection, named_params, params};
use scry_db::{
    columns::{self, AsJson, Word},
    exchange,
};
use scry_transcripts::{CLIENTS, Client};
use scry_wire::{CallId, Message, describe::Request};

use super::stop_following;
use crate::{
    Error, Writer,
    calls::{
        attribution::{Attribution, HINTED_SESSION},
        drafts::Origin,
        joins,
        threads::Sessions,
    },
    deletion::{self, erasure},
};

/// Also stops reading them.
pub fn forget(writer: &mut Writer, clients: &[&'static Client]) -> Result<(), Error> {
    stop_following(writer, clients)?;
    let _lock = deletion::lock(writer.data())?;
    writer.locked(|db| {
        clients.iter().try_for_each(|client| erase(db, client)).and_then(|()| erasure::owe(db))
    })?;
    erasure::run(writer)
}

fn erase(db: &Connection, client: &'static Client) -> rusqlite::Result<()> {
    // What is no other client's either, as after a repair, goes too.
    let others =
        AsJson(Vec::from_iter(CLIENTS.iter().filter(|other| **other != client).map(|it| it.wire_name)));
    let ours = "source = 'transcript' AND coalesce(client, '') NOT IN (SELECT value FROM json_each(?1))";
    let (turns, calls) =
        (format!("SELECT id FROM turns WHERE {ours}"), format!("SELECT id FROM calls WHERE {ours}"));
    let sql = format!(
        "SELECT id FROM calls WHERE source = 'wire'
         AND (turn_id IN ({turns}) OR id IN (SELECT call_id FROM tool_uses WHERE turn_id IN ({turns})))"
    );
    let on_wire: Vec<CallId> = columns::all(db, &sql, [&others], |row| row.get(0))?;
    for sql in [
        format!("DELETE FROM frames WHERE call_id IN ({calls})"),
        format!("DELETE FROM search WHERE rowid IN ({calls})"),
        format!("DELETE FROM calls WHERE {ours}"),
        format!("DELETE FROM turns WHERE {ours}"),
    ] {
        db.execute(&sql, [&others])?;
    }
    db.execute_batch(
        "DELETE FROM steps WHERE turn_id NOT IN (SELECT id FROM turns);
         DELETE FROM tool_uses WHERE turn_id NOT IN (SELECT id FROM turns);
         DELETE FROM servers WHERE name NOT IN (SELECT server FROM connections)
             AND name NOT IN (SELECT server FROM calls WHERE source = 'transcript');
         DELETE FROM server_names WHERE name NOT IN (SELECT server FROM calls WHERE source = 'transcript')",
    )?;
    let sql = "DELETE FROM agents WHERE coalesce(client_id, ?1) = ?1
               AND id NOT IN (SELECT agent_id FROM steps WHERE agent_id IS NOT NULL)";
    db.execute(sql, [client.id])?;
    db.execute("DELETE FROM transcripts WHERE client_id = ?", [client.id])?;
    let mut sessions = Sessions::default();
    for call in on_wire {
        let sql = format!("UPDATE calls SET session_id = {HINTED_SESSION}, turn_id = NULL,
                agent = iif(evidence IN ('meta', 'environment'), agent, NULL), agent_id = iif(evidence = 'meta', agent_id, NULL),
                evidence = iif(evidence IN ('meta', 'environment'), evidence, NULL), tool_use_id = iif(:has_id, tool_use_id, NULL),
                project = iif(:has_project, project, (SELECT project FROM connections WHERE id = connection_id))
            WHERE id = :call");
        let values = named_params! {":has_id": client.sends_ids(), ":has_project": !client.joins_by_content(), ":call": call};
        db.prepare_cached(&sql)?.execute(values)?;
        if client.has_threads() {
            claim_again(db, client, call, &mut sessions)?;
        }
        joins::joined(db, call)?;
    }
    sessions.regroup(db)
}

fn claim_again(
    db: &Connection,
    client: &'static Client,
    call: CallId,
    sessions: &mut Sessions,
) -> rusqlite::Result<()> {
    // A request that is damaged or was cut says nothing.
    let text = exchange::last_frame(db, call, exchange::REQUESTS).ok().flatten().unwrap_or_default();
    let Some(request) = Message::parse(&text).as_ref().and_then(Request::of) else { return Ok(()) };
    let sql = "SELECT connection_id, started_at FROM calls WHERE id = ?";
    let (connection, at) = db.prepare_cached(sql)?.query_row([call], |row| row.try_into())?;
    let Attribution { agent, agent_id, session, turn, tool_use_id, evidence } =
        Attribution::claimed(db, &Origin::of_connection(db, connection)?, &request, &request, at)?;
    let sql = "UPDATE calls SET agent = ?, agent_id = ?, session_id = ?, turn_id = ?, tool_use_id = ?, evidence = ? WHERE id = ?";
    db.prepare_cached(sql)?.execute(params![
        agent,
        agent_id,
        session,
        turn,
        tool_use_id,
        evidence.map(Word),
        call
    ])?;
    session.iter().for_each(|session| sessions.add(client, session, 0));
    Ok(())
}
