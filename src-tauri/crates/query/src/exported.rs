//! Calls and turns as exports need them: one at a time, with lasting names.

use chrono::{DateTime, Utc};
use scry_db::{
    Call, Db, Error, TurnSource,
    columns::{self, AsJson, time},
    exchange,
};

use crate::{
    Selection, calls,
    calls::Page,
    turn::{self, TokenUsage},
    turns::{self, TurnSummary},
};

pub struct ExportedCall {
    pub call: Call,
    /// The same in every store that has the call, as its connection's and its turn's are.
    pub key: String,
    pub connection_key: Option<String>,
    pub turn_key: Option<String>,
    pub protocol_version: Option<String>,
    /// A remote server's address.
    pub url: Option<String>,
    /// The frames, which may be cut short.
    pub request: String,
    pub response: Option<String>,
}

pub struct ExportedTurn {
    pub summary: TurnSummary,
    pub key: String,
    pub agents: Vec<ExportedAgent>,
}

pub struct ExportedAgent {
    pub id: Option<String>,
    pub name: Option<String>,
    /// The place among the turn's agents of the one that started it.
    pub parent: Option<usize>,
    pub started_at: DateTime<Utc>,
    pub ended_at: DateTime<Utc>,
    pub usage: Option<TokenUsage>,
}

impl ExportedCall {
    pub fn arguments(&self) -> String {
        exchange::arguments(&self.request)
    }

    /// The result, or the JSON-RPC error.
    pub fn result(&self) -> Option<String> {
        self.response.as_deref().map(|frame| exchange::StoredAnswer::of(frame).text)
    }
}

/// Visits the id of each selected call, oldest first, while the store holds still.
pub fn each_call<E: From<Error>>(
    db: &Db,
    selection: &Selection,
    visit: impl FnMut(i64) -> Result<(), E>,
) -> Result<(), E> {
    calls::each_id(db, selection, Page { descending: false, ..Page::newest(0) }, visit)
}

/// Visits the id of each turn with a selected call.
pub fn each_turn<E: From<Error>>(
    db: &Db,
    selection: &Selection,
    visit: impl FnMut(i64) -> Result<(), E>,
) -> Result<(), E> {
    let matching = selection.matching();
    matching.each_id(
        db,
        &format!("SELECT DISTINCT turn_id FROM calls WHERE turn_id IS NOT NULL AND {}", matching.sql()),
        visit,
    )
}

/// The response is read only `with_response`.
pub fn call(db: &Db, id: i64, with_response: bool) -> Result<ExportedCall, Error> {
    let _snapshot = columns::snapshot(db)?;
    let call = calls::get(db, id)?;
    let sql = "SELECT coalesce(journal_id || ' ' || coalesce(origin_id, calls.id), key || ' ' || tool_use_id, 'call ' || calls.id),
                      journal_id, key, protocol_version, iif(run.transport != 'stdio', command, NULL)
               FROM calls LEFT JOIN connections run ON run.id = connection_id LEFT JOIN turns ON turns.id = turn_id
               WHERE calls.id = ?";
    let (key, connection_key, turn_key, protocol_version, command): (
        _,
        _,
        _,
        _,
        Option<AsJson<Vec<String>>>,
    ) = db.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
    let request = exchange::last_frame(db, id, exchange::REQUESTS)?.unwrap_or_default();
    let response = if with_response { exchange::last_frame(db, id, exchange::ANSWERS)? } else { None };
    let url = command.and_then(|AsJson(words)| words.into_iter().find(|word| word.contains("://")));
    Ok(ExportedCall { call, key, connection_key, turn_key, protocol_version, url, request, response })
}

/// The frame that Scry gave a call's client.
pub fn own_reply(db: &Db, id: i64) -> Result<Option<String>, Error> {
    Ok(scry_db::edit::delivered::of_call(db, id)?.map(|reply| reply.frame))
}

/// Every agent that one of its calls names is among its agents.
pub fn turn(db: &Db, id: i64) -> Result<ExportedTurn, Error> {
    let _snapshot = columns::snapshot(db)?;
    let summary = turns::summary(db, id)?;
    let key = db.prepare_cached("SELECT key FROM turns WHERE id = ?")?.query_row([id], |row| row.get(0))?;
    // A turn from the wire is only its calls, and may be a whole session of them.
    let told = if summary.source == TurnSource::Wire { Vec::new() } else { turn::get(db, id)?.turn.agents };
    let mut agents: Vec<ExportedAgent> = Vec::new();
    for agent in told {
        let parent = agents.iter().position(|earlier| earlier.id == agent.parent_id);
        agents.push(ExportedAgent {
            parent: parent.or((!agents.is_empty()).then_some(0)),
            id: agent.agent_id,
            name: agent.agent,
            started_at: agent.started_at,
            ended_at: agent.ended_at,
            usage: agent.usage,
        });
    }
    let sql = "SELECT agent_id, max(agent), min(started_at), max(started_at + coalesce(duration_us, 0)) FROM calls
               WHERE turn_id = ? AND coalesce(agent_id, agent) IS NOT NULL GROUP BY agent_id, coalesce(agent_id, agent)";
    let callers: Vec<(Option<String>, Option<String>, i64, i64)> =
        columns::all(db, sql, [id], |row| row.try_into())?;
    for (id, name, from, to) in callers {
        if !agents.iter().any(|agent| agent.id == id && (id.is_some() || agent.name == name)) {
            let (started_at, ended_at) = (time(from), time(to));
            agents.push(ExportedAgent { id, name, parent: None, started_at, ended_at, usage: None });
        }
    }
    Ok(ExportedTurn { summary, key, agents })
}
