//! Saying who made a call: from its own `_meta`, from `SCRY_AGENT`, or by joining its tool-use id to a transcript.
//!
//! The wire and the transcript arrive in either order, so the join is tried from both sides. Timing proves nothing.

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{Evidence, Source, columns};
use scry_transcripts::ServerNames;
use scry_wire::{CallId, Caller};

use super::drafts::Origin;

#[derive(Debug, Clone, Default)]
pub(crate) struct Attribution {
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub session: Option<String>,
    pub turn: Option<i64>,
    pub evidence: Option<Evidence>,
}

impl Attribution {
    /// What a request on the wire says of itself. A conversation that it names gets a turn.
    pub fn claimed(db: &Connection, origin: &Origin, caller: Caller, at: i64) -> rusqlite::Result<Self> {
        let add_turn = |session: &String| {
            let key = turn_key(origin.client.as_deref(), session, caller.turn.as_deref());
            db.prepare_cached(
                "INSERT INTO turns (key, source, session_id, client, project, started_at, ended_at, shown)
                 VALUES (?, 'wire', ?, ?, ?, ?5, ?5, TRUE)
                 ON CONFLICT DO UPDATE SET started_at = min(started_at, ?5), ended_at = max(ended_at, ?5) RETURNING id",
            )?
            .query_row(params![key, session, origin.client, origin.project, at], |row| row.get(0))
        };
        let turn = caller.session.as_ref().map(add_turn).transpose()?;
        let by_environment = origin.agent.as_ref().map(|_| Evidence::Environment);
        Ok(Self {
            evidence: caller.agent.as_ref().map(|_| Evidence::Meta).or(by_environment),
            agent: caller.agent.or_else(|| origin.agent.clone()),
            agent_id: caller.agent_id,
            session: caller.session,
            turn,
        })
    }
}

pub(crate) fn turn_key(client: Option<&str>, session: &str, turn: Option<&str>) -> String {
    serde_json::json!([client, session, turn]).to_string()
}

/// A wire call has been stored. If a transcript told of it first, the wire's record replaces that one.
pub(crate) fn join_wire_call(
    db: &Connection,
    call: CallId,
    tool_use_id: &str,
    server: &str,
) -> rusqlite::Result<()> {
    // Ids are unique as a rule. Where a model repeats them, each use takes one call.
    let sql =
        "SELECT u.id, u.name, c.id, c.source, c.server FROM tool_uses u JOIN calls c ON c.id = u.call_id
               WHERE u.tool_use_id = ? ORDER BY c.source = 'wire', u.id DESC LIMIT 1";
    let found: Option<(i64, String, CallId, columns::Word<Source>, String)> =
        db.prepare_cached(sql)?.query_row([tool_use_id], |row| row.try_into()).optional()?;
    let Some((tool_use, name, earlier, columns::Word(source), earlier_server)) = found else { return Ok(()) };
    attribute(db, call, tool_use)?;
    if source == Source::Transcript {
        db.prepare_cached("UPDATE calls SET mark = (SELECT mark FROM calls WHERE id = ?) WHERE id = ?")?
            .execute([earlier, call])?;
        for (table, key) in [("calls", "id"), ("frames", "call_id"), ("search", "rowid")] {
            db.prepare_cached(&format!("DELETE FROM {table} WHERE {key} = ?"))?.execute([earlier])?;
        }
        db.prepare_cached("UPDATE tool_uses SET call_id = ? WHERE id = ?")?.execute([call, tool_use])?;
        super::timeouts::take_from_transcript(db, call)?;
        if earlier_server != server && name.starts_with(&ServerNames::prefix(server)) {
            learn_server(db, server)?;
        }
    }
    Ok(())
}

/// A tool use has been stored. Returns the wire call that it made, if a relay has seen one.
pub(crate) fn join_tool_use(
    db: &Connection,
    tool_use: i64,
    tool_use_id: &str,
) -> rusqlite::Result<Option<CallId>> {
    let sql = "SELECT id, evidence IS 'transcript' FROM calls WHERE tool_use_id = ?1 AND source = 'wire'
               AND NOT EXISTS (SELECT 1 FROM tool_uses WHERE tool_use_id = ?1 AND call_id = calls.id) ORDER BY id";
    let unclaimed: Vec<(CallId, bool)> = columns::all(db, sql, [tool_use_id], |row| row.try_into())?;
    // A client that lost its server sends the same call again.
    for (index, (call, attributed)) in unclaimed.iter().enumerate() {
        if index == 0 || !attributed {
            attribute(db, *call, tool_use)?;
        }
    }
    Ok(unclaimed.first().map(|(call, _)| *call))
}

/// An agent that named itself keeps its name.
fn attribute(db: &Connection, call: CallId, tool_use: i64) -> rusqlite::Result<()> {
    db.prepare_cached(
        "UPDATE calls SET
            agent = iif(calls.evidence IN ('meta', 'environment'), calls.agent, iif(u.agent_id IS NULL, 'main', a.type)),
            agent_id = iif(calls.evidence = 'meta', calls.agent_id, u.agent_id),
            evidence = coalesce(calls.evidence, 'transcript'), session_id = t.session_id, turn_id = t.id
         FROM tool_uses u JOIN turns t ON t.id = u.turn_id LEFT JOIN agents a ON a.id = u.agent_id
         WHERE calls.id = ? AND u.id = ?",
    )?
    .execute([call, tool_use])
    .map(drop)
}

pub(crate) fn server_names(db: &Connection) -> rusqlite::Result<ServerNames> {
    let mut names = ServerNames::default();
    columns::all(db, "SELECT name FROM server_names", [], |row| row.get::<_, String>(0))?
        .iter()
        .for_each(|name| names.learn(name));
    Ok(names)
}

/// Remembers a server's real name, and corrects the transcript calls that were filed under a guess.
pub(crate) fn learn_server(db: &Connection, server: &str) -> rusqlite::Result<()> {
    let is_new = db.prepare_cached("INSERT OR IGNORE INTO server_names VALUES (?)")?.execute([server])? > 0;
    let prefix = ServerNames::prefix(server);
    if !is_new || ServerNames::default().split(&prefix) == Some((server, "")) {
        return Ok(());
    }
    let names = server_names(db)?;
    let sql = "SELECT call_id, name FROM tool_uses WHERE call_id IS NOT NULL AND instr(name, ?) = 1";
    for (call, name) in columns::all(db, sql, [prefix], |row| <(CallId, String)>::try_from(row))? {
        let Some((server, tool)) = names.find(&name) else { continue };
        list_server(db, server)?;
        db.prepare_cached("UPDATE calls SET server = ?, tool = ? WHERE id = ? AND source = 'transcript'")?
            .execute(params![server, tool, call])?;
    }
    Ok(())
}

pub(crate) fn list_server(db: &Connection, server: &str) -> rusqlite::Result<()> {
    db.prepare_cached("INSERT OR IGNORE INTO servers (name) VALUES (?)")?.execute([server]).map(drop)
}
