//! A call's columns.

use chrono::{DateTime, Utc};
use rusqlite::Row;
use scry_filter::Field;
use scry_wire::{Direction, Status, TIMEOUT, describe::Progress};
use serde::Serialize;

use crate::{
    Evidence, Source,
    columns::{AsJson, CAUSE, Word, millis, time},
    sequences,
};

/// One logical request, in either direction. The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub id: i64,
    pub connection_id: Option<i64>,
    pub project: Option<String>,
    pub session_id: Option<String>,
    pub client: Option<String>,
    pub server: String,
    pub method: String,
    pub tool: Option<String>,
    pub status: Status,
    pub error_type: Option<String>,
    pub started_at: DateTime<Utc>,
    pub duration_ms: Option<f64>,
    pub request_bytes: i64,
    pub result_bytes: Option<i64>,
    pub result_type: Option<String>,
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub tool_use_id: Option<String>,
    pub source: Source,
    pub transport: Option<String>,
    pub direction: Direction,
    /// A prompt's name or a resource's URI.
    pub target: Option<String>,
    /// The arguments on one short line.
    pub preview: String,
    pub error_message: Option<String>,
    pub progress: Option<CallProgress>,
    /// How many times the request was sent: more than once after `input_required`.
    pub rounds: u32,
    /// Its arguments or result were too large to store whole.
    pub cut: bool,
    pub turn_id: Option<i64>,
    /// How `agent` is known.
    pub evidence: Option<Evidence>,
    /// Of the response to the HTTP request that carried it.
    pub http_status: Option<u16>,
    /// Retention leaves it alone.
    pub pinned: bool,
}

impl Call {
    pub fn timed_out(&self) -> bool {
        self.error_type.as_deref() == Some(TIMEOUT)
    }
}

/// How many progress notifications a call has had, and the latest.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct CallProgress {
    pub updates: u32,
    #[serde(flatten)]
    pub latest: Progress,
}

/// What [`read`] needs.
pub const COLUMNS: &str = "id, connection_id, project, session_id, client, server, method, tool, status, error_type,
    started_at, duration_us, request_bytes, result_bytes, result_type, agent, agent_id, tool_use_id, source, transport,
    direction, target, preview, error_message, progress_updates, progress, rounds, cut, turn_id, evidence,
    http_status, mark IS NOT NULL";

pub fn read(row: &Row) -> rusqlite::Result<Call> {
    let updates = row.get(24)?;
    Ok(Call {
        id: row.get(0)?,
        connection_id: row.get(1)?,
        project: row.get(2)?,
        session_id: row.get(3)?,
        client: row.get(4)?,
        server: row.get(5)?,
        method: row.get(6)?,
        tool: row.get(7)?,
        status: row.get::<_, Word<_>>(8)?.0,
        error_type: row.get(9)?,
        started_at: time(row.get(10)?),
        duration_ms: row.get::<_, Option<_>>(11)?.map(millis),
        request_bytes: row.get(12)?,
        result_bytes: row.get(13)?,
        result_type: row.get(14)?,
        agent: row.get(15)?,
        agent_id: row.get(16)?,
        tool_use_id: row.get(17)?,
        source: row.get::<_, Word<_>>(18)?.0,
        transport: row.get(19)?,
        direction: row.get::<_, Word<_>>(20)?.0,
        target: row.get(21)?,
        preview: row.get(22)?,
        error_message: row.get(23)?,
        progress: row.get::<_, Option<_>>(25)?.map(|AsJson(latest)| CallProgress { updates, latest }),
        rounds: row.get(26)?,
        cut: row.get(27)?,
        turn_id: row.get(28)?,
        evidence: row.get::<_, Option<Word<_>>>(29)?.map(|word| word.0),
        http_status: row.get(30)?,
        pinned: row.get(31)?,
    })
}

/// The SQL for a filter's field, in a query of `calls`.
pub fn expression(field: Field) -> &'static str {
    match field {
        Field::Id => "id",
        Field::Server => "server",
        Field::Tool => "tool",
        Field::Method => "method",
        Field::Status => "status",
        Field::ErrorType => "error_type",
        Field::Cause => CAUSE,
        Field::Shape => "shape(argument_types)",
        Field::StartedAt => "started_at",
        Field::Duration => "duration_us",
        Field::Size => "result_bytes",
        Field::Agent => "agent",
        Field::AgentId => "agent_id",
        Field::Client => "client",
        Field::Project => "project",
        Field::Session => "session_id",
        Field::Turn => "turn_id",
        Field::Connection => "connection_id",
        Field::Transport => "transport",
        Field::HttpStatus => "http_status",
        Field::Direction => "direction",
        Field::Source => "source",
        Field::Mark => "mark",
        Field::Previous => sequences::PREVIOUS,
    }
}
