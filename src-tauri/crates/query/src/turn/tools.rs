use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Utc};
use scry_db::{
    Call, Db, Error, Evidence, Source, TurnSource, Where,
    columns::{self, AsJson, Word, millis, time},
};
use scry_wire::Status;
use serde::Serialize;

use crate::{
    calls::{self, Page},
    turns::TurnSummary,
};

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolUse {
    /// `None` for a built-in tool.
    pub server_name: Option<String>,
    pub tool_name: String,
    pub status: ToolStatus,
    /// Milliseconds. Unless `source` is the wire, it can include a wait for permission.
    pub execution_time: Option<f64>,
    pub error: Option<String>,
    pub tool_use_id: Option<String>,
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    /// `None` for a built-in tool, and while it is not sure which of several identical calls this was.
    pub call_id: Option<i64>,
    pub source: Source,
    /// How its recorded call is known to be this agent's.
    pub evidence: Option<Evidence>,
    pub started_at: DateTime<Utc>,
    pub preview: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Success,
    Error,
    Cancelled,
    /// No result has been seen.
    Pending,
}

impl From<Status> for ToolStatus {
    fn from(status: Status) -> Self {
        match status {
            _ if status.is_error() => Self::Error,
            Status::Cancelled => Self::Cancelled,
            Status::Pending => Self::Pending,
            _ => Self::Success,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ServerUse {
    pub name: String,
    pub tools_used: Vec<String>,
    pub calls_count: u32,
    pub success_count: u32,
    pub error_count: u32,
}

pub(super) fn load(db: &Db, turn: &TurnSummary) -> Result<Vec<ToolUse>, Error> {
    let calls = calls::matching(
        db,
        &Where::default().and("turn_id = ?", turn.id),
        Page { descending: false, ..Page::newest(0) },
    )?;
    let mut tools = told(db, turn, &calls)?;
    // Codex writes of a call only once it has ended, and a call that is sent again repeats its id.
    let ids = HashSet::<_>::from_iter(tools.iter().filter_map(|tool| tool.tool_use_id.clone()));
    let is_untold = |call: &&Call| {
        turn.source != TurnSource::Transcript || call.tool_use_id.as_ref().is_some_and(|id| !ids.contains(id))
    };
    let known = tools.len();
    tools.extend(calls.iter().filter(|call| call.tool.is_some()).filter(is_untold).map(of_call));
    if known > 0 && tools.len() > known {
        tools.sort_by_key(|tool| tool.started_at);
    }
    Ok(tools)
}

/// All that a transcript tells of, or those that the model loop did not send.
fn told(db: &Db, turn: &TurnSummary, calls: &[Call]) -> Result<Vec<ToolUse>, Error> {
    let calls: BTreeMap<_, _> = calls.iter().map(|call| (call.id, call)).collect();
    let sql =
        "SELECT tool_use_id, agent_id, name, call_id, started_at, ended_at, status, error, preview, server,
                    (SELECT json_array(server, tool, preview) FROM calls WHERE id = call_id
                     AND calls.tool_use_id IS NOT tool_uses.tool_use_id)
               FROM tool_uses WHERE turn_id = ? ORDER BY started_at, id";
    Ok(columns::all(db, sql, [turn.id], |row| {
        let (
            tool_use_id,
            agent_id,
            tool_name,
            call_id,
            started_at,
            ended_at,
            Word::<Status>(status),
            error,
            preview,
        ): (_, _, _, Option<i64>, i64, Option<i64>, _, _, Option<String>) = row.try_into()?;
        let told = ToolUse {
            server_name: row.get(9)?,
            tool_name,
            status: status.into(),
            execution_time: ended_at.map(|ended_at| millis((ended_at - started_at).max(0))),
            error,
            tool_use_id,
            agent: None,
            agent_id,
            call_id: None,
            source: Source::Transcript,
            evidence: None,
            started_at: time(started_at),
            preview: preview.unwrap_or_default(),
        };
        // The call that stands for it, unless it is sure to be its own.
        let twin: Option<AsJson<(Option<String>, String, String)>> = row.get(10)?;
        let is_its_own = |call: &&&Call| {
            let is_main = call.agent.as_deref() == Some("main");
            twin.is_none() || (call.agent_id == told.agent_id && (call.agent_id.is_some() || is_main))
        };
        Ok(match (call_id.and_then(|id| calls.get(&id)).filter(is_its_own), &twin) {
            (Some(call), _) => joined(told, of_call(call)),
            // It made one of several identical calls, and nothing tells which.
            (None, Some(AsJson((server, tool, preview)))) => ToolUse {
                server_name: server.clone(),
                tool_name: tool.clone(),
                preview: preview.clone(),
                ..told
            },
            (None, None) => told,
        })
    })?)
}

pub(super) fn by_server(tools: &[ToolUse]) -> Vec<ServerUse> {
    ServerUse::tally(
        tools.iter().filter_map(|tool| Some((tool.server_name.as_ref()?, &tool.tool_name, tool.status))),
    )
}

impl ServerUse {
    /// From each call's server, tool and status.
    pub fn tally<'a>(calls: impl Iterator<Item = (&'a String, &'a String, ToolStatus)>) -> Vec<Self> {
        let mut servers = BTreeMap::<&String, Self>::new();
        for (name, tool, status) in calls {
            let server =
                servers.entry(name).or_insert_with(|| Self { name: name.clone(), ..Self::default() });
            if !server.tools_used.contains(tool) {
                server.tools_used.push(tool.clone());
            }
            server.calls_count += 1;
            server.success_count += u32::from(status == ToolStatus::Success);
            server.error_count += u32::from(status == ToolStatus::Error);
        }
        servers.into_values().collect()
    }
}

/// The call has the real names and time. The transcript has the outcome as the agent saw it.
fn joined(told: ToolUse, call: ToolUse) -> ToolUse {
    let status = if told.status == ToolStatus::Pending || call.status == ToolStatus::Cancelled {
        call.status
    } else {
        told.status
    };
    // The two clocks differ when a client runs in a container, and the turn is drawn on the transcript's.
    // A tool may start a little before its line is written, and ends before its result's is.
    let offset_ms = (call.started_at - told.started_at).as_seconds_f64() * 1000.0;
    let same_clock = (-5000.0..=told.execution_time.unwrap_or(f64::INFINITY)).contains(&offset_ms);
    ToolUse {
        status,
        error: call.error.or(told.error).filter(|_| status == ToolStatus::Error),
        started_at: if same_clock { call.started_at } else { told.started_at },
        agent_id: told.agent_id,
        ..call
    }
}

fn of_call(call: &Call) -> ToolUse {
    ToolUse {
        server_name: Some(call.server.clone()),
        tool_name: call.tool.clone().unwrap_or_else(|| call.method.clone()),
        status: call.status.into(),
        execution_time: call.duration_ms,
        error: call.error_message.clone().or_else(|| match call.status {
            Status::Lost | Status::ToolError => Some(calls::unexplained(call).to_owned()),
            _ => call.error_type.clone(),
        }),
        tool_use_id: call.tool_use_id.clone(),
        agent: call.agent.clone(),
        agent_id: call.agent_id.clone(),
        call_id: Some(call.id),
        source: call.source,
        evidence: call.evidence,
        started_at: call.started_at,
        preview: call.preview.clone(),
    }
}
