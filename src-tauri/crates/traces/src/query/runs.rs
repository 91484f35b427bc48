//! Server runs with what went wrong in them, and how their clients introduced themselves.

use chrono::Utc;
use rusqlite::OptionalExtension;
use scry_wire::{Message, describe::Request};
use serde::{Deserialize, Serialize};

use super::{
    Call, Connection, OWN_NAME, Page, Sort,
    diagnosis::{self, Diagnosis, Evidence},
    exchange,
    findings::of_server,
    own,
};
use crate::{
    Error, Traces,
    body::{Body, FRAME_TEXT},
    columns,
    filter::sql::Where,
};

/// A run's opening is within its first few calls.
const OPENING_CALLS: u32 = 6;
/// A run that starts later than this after another's end is no second try.
const RESTART_US: i64 = 30_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Run {
    #[serde(flatten)]
    pub connection: Connection,
    pub diagnosis: Option<Diagnosis>,
}

/// The revision and capabilities with which a client opened a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Handshake {
    pub client: String,
    pub protocol_version: String,
    /// As JSON text.
    pub capabilities: String,
}

impl Traces {
    /// Newest first. A limit of 0 gives all.
    pub fn runs(&self, server: Option<&str>, project: Option<&str>, limit: u32) -> Result<Vec<Run>, Error> {
        self.runs_where(&of_server(server, project), limit)
    }

    /// The last run of each server in each project, and those that [still fail](still_failing), newest first.
    pub fn latest_runs(&self, project: Option<&str>) -> Result<Vec<Run>, Error> {
        let latest = format!(
            "(id IN (SELECT id FROM (SELECT id, max(started_at) FROM connections GROUP BY server, project)) OR {})",
            still_failing()
        );
        self.runs_where(&of_server(None, project).and(&latest, Utc::now().timestamp_micros()), 0)
    }

    pub fn diagnose(&self, run: &Connection) -> Result<Option<Diagnosis>, Error> {
        if self.was_probed(run)? {
            return Ok(None);
        }
        let opening = self.calls_at_edge(run.id, "ASC", OPENING_CALLS)?;
        let is_unanswered_probe =
            |call: &Call| call.method == "server/discover" && call.result_bytes.is_none();
        if !opening.is_empty() && opening.iter().all(is_unanswered_probe) && self.was_started_again(run)? {
            return Ok(None);
        }
        let greeting = opening.iter().rfind(|call| diagnosis::is_greeting(call));
        let last = self.calls_at_edge(run.id, "DESC", 1)?.pop();
        let noise = Where::default().and("role = 'noise' AND direction = ?", "server_to_client".to_owned());
        let sent =
            Where::default().and("role = 'notification' AND direction = ?", "client_to_server".to_owned());
        let answer = greeting.map(|call| exchange::answer(&self.db, call.id)).transpose()?.flatten();
        Ok(diagnosis::diagnose(&Evidence {
            run,
            opening: &opening,
            asked_version: greeting
                .map(|call| self.handshake_in(call))
                .transpose()?
                .flatten()
                .map(|h| h.protocol_version),
            greeting_answer: answer.map(|answer| answer.text),
            client_notified: !self.output(run.id, sent, 1)?.is_empty(),
            last: last.as_ref(),
            noise: self.output(run.id, noise, 1)?.pop().map(|line| line.text),
            now: Utc::now(),
        }))
    }

    /// A legacy client says it in `initialize`, a modern one in every request.
    pub fn handshake(&self, connection: i64) -> Result<Option<Handshake>, Error> {
        let opening = self.calls_at_edge(connection, "ASC", OPENING_CALLS)?;
        let call = opening.iter().find(|call| call.method == "initialize").or(opening.last());
        Ok(call.map(|call| self.handshake_in(call)).transpose()?.flatten())
    }

    /// The latest handshake of each other client.
    pub fn handshakes(&self) -> Result<Vec<Handshake>, Error> {
        let sql = "SELECT max(id) FROM connections WHERE client != ? AND protocol_version IS NOT NULL
                   GROUP BY client, protocol_version ORDER BY 1 DESC LIMIT 20";
        let mut found = Vec::new();
        for connection in columns::all(&self.db, sql, [OWN_NAME], |row| row.get(0))? {
            found.extend(self.handshake(connection)?.filter(|handshake| !found.contains(handshake)));
        }
        Ok(found)
    }

    /// Whether the client went on at once to a run that takes `initialize`, as it does when discovery ends a server.
    fn was_started_again(&self, run: &Connection) -> Result<bool, Error> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM calls WHERE method = 'initialize' AND status IN ('ok', 'pending')
                   AND connection_id = (
                       SELECT next.id FROM connections run JOIN connections next USING (server)
                       WHERE run.id = ? AND next.project IS run.project AND next.client IS run.client
                       AND next.started_at > run.started_at AND next.started_at < run.ended_at + ?
                       ORDER BY next.started_at LIMIT 1))";
        Ok(self.db.prepare_cached(sql)?.query_row((run.id, RESTART_US), |row| row.get(0))?)
    }

    fn runs_where(&self, clause: &Where, limit: u32) -> Result<Vec<Run>, Error> {
        let diagnosed = |connection| Ok(Run { diagnosis: self.diagnose(&connection)?, connection });
        self.connections_where(clause, limit)?.into_iter().map(diagnosed).collect()
    }

    /// The client's first or last calls of a run, oldest first.
    fn calls_at_edge(&self, connection: i64, order: &str, count: u32) -> Result<Vec<Call>, Error> {
        let edge = format!(
            "id IN (SELECT id FROM calls WHERE connection_id = ? AND direction = 'client_to_server'
                    ORDER BY id {order} LIMIT {count})"
        );
        let page = Page { sort: Sort::Time, descending: false, offset: 0, limit: 0 };
        self.calls_where(&Where::default().and(&edge, connection), page)
    }

    fn frame_of(&self, call: i64, role: &str) -> Result<Option<String>, Error> {
        let mut find = self.db.prepare_cached(&format!(
            "SELECT {FRAME_TEXT} FROM frames WHERE call_id = ? AND role = ? LIMIT 1"
        ))?;
        Ok(find.query_row((call, role), |row| row.get(0)).optional()?.map(|Body(text)| text))
    }

    fn handshake_in(&self, call: &Call) -> Result<Option<Handshake>, Error> {
        let frame = self.frame_of(call.id, "request")?.unwrap_or_default();
        let Some(request) = Message::parse(&frame).as_ref().and_then(Request::of) else { return Ok(None) };
        let said = |legacy: &str, modern: &str| match request.method.as_str() {
            "initialize" => {
                request.arguments.iter().find(|(name, _)| name == legacy).map(|(_, value)| *value)
            }
            _ => request.meta.get(&format!("io.modelcontextprotocol/{modern}")),
        };
        let version = said("protocolVersion", "protocolVersion").and_then(|version| version.string());
        Ok(version.map(|version| Handshake {
            client: call.client.clone().unwrap_or_else(|| "an unnamed client".into()),
            protocol_version: version.into(),
            capabilities: said("capabilities", "clientCapabilities").map_or("{}", |json| json.text()).into(),
        }))
    }
}

/// The condition for the runs that may have failed, at the time that its `?` gives, and that still matter.
///
/// A failure matters until its client has started the server again. Another client's run, or the workbench's, gives
/// that client nothing back.
pub(super) fn still_failing() -> String {
    let (is_own, later_is_own) = (own::run("connections"), own::run("later"));
    format!(
        "(NOT (dismissed OR probing)
          AND (state IN ('crashed', 'start_failed', 'exited') OR http_fault != 'session_expired'
               OR (NOT served AND state != 'captured' AND (state != 'running' OR started_at < ? - {})))
          AND NOT EXISTS (
            SELECT 1 FROM connections later WHERE later.server = connections.server AND NOT later.probing
            AND later.started_at > connections.started_at AND later.project IS connections.project
            AND ({is_own} OR (NOT {later_is_own} AND (connections.client IS NULL OR later.client IS connections.client)))
          ))",
        diagnosis::PATIENCE.num_seconds() * 1_000_000
    )
}
