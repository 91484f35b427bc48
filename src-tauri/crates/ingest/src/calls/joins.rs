//! Joining a call on the wire to its tool use in a transcript. They arrive in either order, so it is tried from both
//! sides. This joins by id, and [`super::matching`] by content.

use rusqlite::{Connection, Row, named_params};
use scry_db::{
    Evidence, Source,
    columns::{self, Word},
};
use scry_transcripts::{Client, Join, clients::claude_code};
use scry_wire::CallId;

use super::{
    attribution::{self, Attribution, HINTED_SESSION},
    received, servers, timeouts,
};

/// Runs whenever a wire call's join is made, changed or withdrawn, and when either side of it ends. It is sure which
/// tool use made the call where `u.call_id = calls.id AND u.tool_use_id = calls.tool_use_id`.
pub(crate) fn joined(db: &Connection, call: CallId) -> rusqlite::Result<()> {
    timeouts::take_from_transcript(db, call)?;
    received::review(db, call)
}

/// Whose id it is. Two clients, or two threads, may well have the same one.
#[derive(PartialEq)]
struct Scope(&'static Client, Option<String>);

/// The client gave the tool use `u` the id `?1`. One that its turn already had is stored with `#` and more after it.
pub(crate) const HAS_ID: &str = "u.tool_use_id BETWEEN ?1 AND ?1 || '$'
    AND (u.tool_use_id = ?1 OR instr(u.tool_use_id, ?1 || '#') = 1)";
const OF_CALL: &str = "c.client, coalesce(c.agent_id, c.session_id), c.turn_id";
const OF_TOOL_USE: &str = "t.client, coalesce(u.agent_id, t.session_id), t.id";

impl Scope {
    /// From the first three columns. A program that is built on Claude Code may give itself any name.
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let (client, thread, turn): (Option<String>, _, Option<i64>) = row.try_into()?;
        let client = client.as_deref().and_then(Client::by_wire_name).unwrap_or(&claude_code::CLIENT);
        Ok(Self(
            client,
            match client.join {
                Join::Id => None,
                Join::Thread(_) => thread,
                // Only a call from a capture has an id, and then it has its turn.
                Join::Content | Join::ContentInSession => turn.map(|turn| turn.to_string()),
            },
        ))
    }
}

/// A wire call has been stored. If a transcript told of it first, the wire's record replaces that one.
pub(crate) fn of_wire_call(db: &Connection, call: CallId, tool_use_id: &str) -> rusqlite::Result<()> {
    // Ids are unique as a rule. Where a model repeats them, each use takes one call.
    let sql = format!(
        "SELECT {OF_TOOL_USE}, u.id, c.id, c.source FROM tool_uses u JOIN calls c ON c.id = u.call_id
         JOIN turns t ON t.id = u.turn_id WHERE {HAS_ID}
         ORDER BY c.source = 'wire', abs(u.started_at - (SELECT started_at FROM calls WHERE id = ?2)), u.id DESC"
    );
    let told =
        |row: &Row| Ok((Scope::read(row)?, row.get(3)?, row.get(4)?, row.get::<_, Word<Source>>(5)?.0));
    let found = columns::all(db, &sql, (tool_use_id, call), told)?;
    if found.is_empty() {
        return Ok(());
    }
    let scope = db
        .prepare_cached(&format!("SELECT {OF_CALL} FROM calls c WHERE id = ?"))?
        .query_row([call], Scope::read)?;
    let Some((_, tool_use, earlier, source)) = found.into_iter().find(|told| told.0 == scope) else {
        return Ok(());
    };
    attribute(db, scope.0, call, &told_of(db, tool_use)?)?;
    if source == Source::Transcript {
        replace(db, earlier, call)?;
        let sql = "UPDATE tool_uses SET call_id = ?, sent_from = NULL, sent_until = NULL WHERE id = ?";
        db.prepare_cached(sql)?.execute([call, tool_use])?;
        joined(db, call)?;
    }
    Ok(())
}

/// A tool use has been stored. Returns the wire call that it made, if a relay has seen one.
pub(crate) fn of_tool_use(
    db: &Connection,
    tool_use: i64,
    tool_use_id: &str,
) -> rusqlite::Result<Option<CallId>> {
    let sql = format!(
        "SELECT {OF_CALL}, id, evidence IS 'transcript' FROM calls c WHERE tool_use_id = ?1 AND source = 'wire'
         AND NOT EXISTS (SELECT 1 FROM tool_uses WHERE tool_use_id = ?1 AND call_id = c.id) ORDER BY id"
    );
    let mut unclaimed: Vec<(_, CallId, bool)> =
        columns::all(db, &sql, [tool_use_id], |row| Ok((Scope::read(row)?, row.get(3)?, row.get(4)?)))?;
    if unclaimed.is_empty() {
        return Ok(None);
    }
    let sql = format!("SELECT {OF_TOOL_USE} FROM tool_uses u JOIN turns t ON t.id = turn_id WHERE u.id = ?");
    let scope = db.prepare_cached(&sql)?.query_row([tool_use], Scope::read)?;
    unclaimed.retain(|call| call.0 == scope);
    // A client that lost its server sends the same call again.
    for (index, (_, call, attributed)) in unclaimed.iter().enumerate() {
        if index == 0 || !(*attributed || scope.0.has_threads()) {
            attribute(db, scope.0, *call, &told_of(db, tool_use)?)?;
        }
    }
    Ok(unclaimed.first().map(|(_, call, _)| *call))
}

fn told_of(db: &Connection, tool_use: i64) -> rusqlite::Result<Attribution> {
    let sql = "SELECT iif(agent_id IS NULL, 'main', a.type), agent_id, session_id, t.id, tool_use_id
               FROM tool_uses u JOIN turns t ON t.id = turn_id LEFT JOIN agents a ON a.id = agent_id WHERE u.id = ?";
    let (agent, agent_id, session, turn, tool_use_id) =
        db.prepare_cached(sql)?.query_row([tool_use], |row| row.try_into())?;
    Ok(Attribution { agent, agent_id, session, turn, tool_use_id, evidence: Some(Evidence::Transcript) })
}

/// Gives a wire call what its transcript says, in place of what one said before. An agent that named itself keeps its
/// name. A server may run in any folder, so the project is the session's, except where the client says it.
pub(crate) fn attribute(
    db: &Connection,
    client: &Client,
    call: CallId,
    told: &Attribution,
) -> rusqlite::Result<()> {
    let sql = "SELECT turn_id, evidence IS 'environment', evidence IS 'meta' AND NOT (? AND agent IS 'main') FROM calls WHERE id = ?";
    let (before, by_environment, by_meta): (_, bool, bool) =
        db.prepare_cached(sql)?.query_row((client.has_threads(), call), |row| row.try_into())?;
    let sql = format!("UPDATE calls SET agent = iif(:is_named, agent, :agent), evidence = iif(:is_named, evidence, :evidence),
            agent_id = iif(:by_meta, agent_id, :agent_id), session_id = coalesce(:session, {HINTED_SESSION}),
            turn_id = :turn, tool_use_id = :id,
            project = iif(:has_project, project, coalesce(
                (SELECT project FROM turns WHERE id = :turn), (SELECT project FROM connections WHERE id = connection_id)))
        WHERE id = :call");
    db.prepare_cached(&sql)?.execute(named_params! {
        ":is_named": by_environment || by_meta,
        ":by_meta": by_meta,
        ":has_project": !client.joins_by_content(),
        ":agent": told.agent,
        ":agent_id": told.agent_id,
        ":evidence": told.evidence.map(Word),
        ":session": told.session,
        ":turn": told.turn,
        ":id": told.tool_use_id,
        ":call": call,
    })?;
    attribution::drop_if_empty(db, before)
}

/// Deletes a call that only a transcript had told of, now that the wire has it too.
pub(crate) fn replace(db: &Connection, told: CallId, wire: CallId) -> rusqlite::Result<()> {
    let sql = "UPDATE calls SET mark = coalesce(mark, (SELECT mark FROM calls WHERE id = ?1)) WHERE id = ?2
               RETURNING server, server != (SELECT server FROM calls WHERE id = ?1), client,
                   (SELECT name FROM tool_uses WHERE call_id = ?1)";
    let (server, differs, client, name): (String, bool, Option<String>, Option<String>) =
        db.prepare_cached(sql)?.query_row([told, wire], |row| row.try_into())?;
    received::take_text_of(db, told)?;
    for (table, key) in [("calls", "id"), ("frames", "call_id"), ("search", "rowid")] {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE {key} = ?"))?.execute([told])?;
    }
    let spelling = client.as_deref().and_then(Client::by_wire_name).unwrap_or(&claude_code::CLIENT).spelling;
    if differs
        && spelling.zip(name).is_some_and(|(spelling, name)| name.starts_with(&spelling.prefix(&server)))
    {
        servers::learn(db, &server)?;
    }
    Ok(())
}
