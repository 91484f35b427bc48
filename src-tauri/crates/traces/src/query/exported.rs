//! Calls and turns as exports need them: one at a time, with lasting names.

use chrono::{DateTime, Utc};
use rusqlite::OptionalExtension;
use scry_wire::Redactor;

use super::{Call, Selection, TokenUsage, TurnSource, TurnSummary, exchange};
use crate::{
    Error, Traces,
    body::{Body, FRAME_TEXT},
    columns::{self, AsJson, time},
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

impl Traces {
    /// Nothing may be exported while a rule cannot be read, since what it should hide is unknown.
    pub fn require_valid_rules(&self) -> Result<(), Error> {
        self.current_redactor().map(drop)
    }

    pub(crate) fn current_redactor(&self) -> Result<Redactor, Error> {
        Ok(scry_home::redactor(&self.data)?)
    }

    /// Visits the id of each selected call, oldest first, while the store holds still.
    pub fn each_call<E: From<Error>>(
        &self,
        selection: &Selection,
        visit: impl FnMut(i64) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_id(selection, "SELECT id FROM calls WHERE {} ORDER BY started_at, id", visit)
    }

    /// Visits the id of each turn with a selected call.
    pub fn each_turn<E: From<Error>>(
        &self,
        selection: &Selection,
        visit: impl FnMut(i64) -> Result<(), E>,
    ) -> Result<(), E> {
        self.each_id(selection, "SELECT DISTINCT turn_id FROM calls WHERE turn_id IS NOT NULL AND {}", visit)
    }

    fn each_id<E: From<Error>>(
        &self,
        selection: &Selection,
        sql: &str,
        mut visit: impl FnMut(i64) -> Result<(), E>,
    ) -> Result<(), E> {
        let (_snapshot, matching) = (columns::snapshot(&self.db).map_err(Error::from)?, selection.matching());
        let mut query = self.db.prepare(&sql.replace("{}", &matching.sql())).map_err(Error::from)?;
        let mut ids = query.query_map(matching.params(), |row| row.get(0)).map_err(Error::from)?;
        ids.try_for_each(|id| visit(id.map_err(Error::from)?))
    }

    /// The response is read only `with_response`.
    pub fn exported_call(&self, id: i64, with_response: bool) -> Result<ExportedCall, Error> {
        let _snapshot = columns::snapshot(&self.db)?;
        let call = self.call(id)?;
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
        ) = self.db.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
        let frame = |roles: &str| {
            let sql = format!(
                "SELECT {FRAME_TEXT} FROM frames WHERE call_id = ? AND role IN ({roles}) ORDER BY id DESC LIMIT 1"
            );
            let stored = self.db.prepare_cached(&sql)?.query_row([id], |row| row.get(0)).optional()?;
            Ok::<Option<String>, Error>(stored.map(|Body(text)| text))
        };
        let request = frame("'request'")?.unwrap_or_default();
        let response = with_response.then(|| frame("'response', 'late'")).transpose()?.flatten();
        let url = command.and_then(|AsJson(words)| words.into_iter().find(|word| word.contains("://")));
        Ok(ExportedCall { call, key, connection_key, turn_key, protocol_version, url, request, response })
    }

    /// Every agent that one of its calls names is among its agents.
    pub fn exported_turn(&self, id: i64) -> Result<ExportedTurn, Error> {
        let _snapshot = columns::snapshot(&self.db)?;
        let summary = self.turn_summary(id)?;
        let key = self
            .db
            .prepare_cached("SELECT key FROM turns WHERE id = ?")?
            .query_row([id], |row| row.get(0))?;
        // A turn from the wire is only its calls, and may be a whole session of them.
        let told = if summary.source == TurnSource::Wire { Vec::new() } else { self.turn(id)?.turn.agents };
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
            columns::all(&self.db, sql, [id], |row| row.try_into())?;
        for (id, name, from, to) in callers {
            if !agents.iter().any(|agent| agent.id == id && (id.is_some() || agent.name == name)) {
                let (started_at, ended_at) = (time(from), time(to));
                agents.push(ExportedAgent { id, name, parent: None, started_at, ended_at, usage: None });
            }
        }
        Ok(ExportedTurn { summary, key, agents })
    }
}
