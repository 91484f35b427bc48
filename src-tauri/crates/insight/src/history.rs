//! How agents use tools: each tool call with its shape, its cause of failure and the calls around it.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use chrono::{DateTime, SecondsFormat, Utc};
use rusqlite::OptionalExtension;
use scry_db::{
    Db, Error,
    body::{Body, FRAME_TEXT},
    columns::{self, CAUSE, Word, time},
    exchange, fault, not_own,
    sequences::{self, CALLER, RUN, SESSION, Sequences, TOOL_CALLS},
};
use scry_query::Selection;
use scry_wire::Status;

const SUCCESS_WITHIN_US: i64 = 6 * sequences::WITHIN_US;
/// Of a busier selection the latest calls are used.
pub const MAX_CALLS: usize = 50_000;
/// The error types of calls whose end Scry did not see, and which may well have worked.
pub const UNSEEN_ENDS: [&str; 2] = ["recording_gap", "transcript_ended"];

/// One tool call among [`History::calls`].
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: i64,
    pub started_at: DateTime<Utc>,
    pub server: String,
    pub tool: String,
    pub agent: Option<String>,
    pub status: Status,
    /// Of an answered call on the wire. A transcript's time can include a wait for permission.
    pub duration_us: Option<i64>,
    pub request_bytes: u64,
    pub result_tokens: u64,
    /// A JSON object from each argument's name to its type.
    pub argument_types: String,
    /// Of a failed call.
    pub cause: Option<String>,
    pub message: Option<String>,
    pub fault: Option<&'static str>,
    /// Its place in [`History::sessions`].
    pub session: usize,
    /// The index of the call that the same caller made just before.
    pub previous: Option<usize>,
    /// For a failed call, the index of the same caller's next success with this tool.
    pub next_success: Option<usize>,
    /// Equal for the calls of one tool of one server.
    pub tool_number: usize,
    caller: usize,
    run: Option<i64>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// Oldest first.
    pub calls: Vec<ToolCall>,
    /// Whether there were more, and so these are the latest.
    pub cut: bool,
    pub sessions: Vec<String>,
    /// What leaves Scry's own answers out of a filter, after a space.
    pub by_server_terms: &'static str,
}

impl ToolCall {
    /// It failed, and not through the server's own trouble.
    pub fn is_refused(&self) -> bool {
        self.fault == Some(fault::REQUEST)
    }
}

impl History {
    /// Each tool's calls, oldest first.
    pub fn by_tool(&self) -> Vec<Vec<&ToolCall>> {
        let mut tools =
            vec![Vec::new(); self.calls.iter().map(|call| call.tool_number + 1).max().unwrap_or(0)];
        self.calls.iter().for_each(|call| tools[call.tool_number].push(call));
        tools.retain(|calls| !calls.is_empty());
        tools
    }

    /// The terms that narrow a selection to these calls, if it was read without Scry's own.
    pub fn terms(&self) -> String {
        let since = self.start().map(|start| format!(" {}", scry_filter::term("since", &start)));
        not_own() + self.by_server_terms + &since.unwrap_or_default()
    }

    /// The time of its first call, if there were earlier ones.
    pub fn start(&self) -> Option<String> {
        self.cut.then(|| self.calls[0].started_at.to_rfc3339_opts(SecondsFormat::Micros, true))
    }
}

/// Numbers for names, which are far quicker to compare.
#[derive(Default)]
pub struct Numbers(HashMap<String, usize>);

impl Numbers {
    pub fn of(&mut self, name: &str) -> usize {
        let next = self.0.len();
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.to_owned()).or_insert(next))
    }

    /// By their numbers.
    pub fn into_names(self) -> Vec<String> {
        let mut names = Vec::from_iter(self.0);
        names.sort_unstable_by_key(|(_, number)| *number);
        names.into_iter().map(|(name, _)| name).collect()
    }
}

/// The latest `limit` tool calls. No frame is read.
pub fn of(db: &Db, selection: &Selection, limit: usize) -> Result<History, Error> {
    let matching = selection.matching();
    let sql = format!(
        "SELECT id, started_at, server, tool, agent, status,
                iif(source = 'wire' AND {}, duration_us, NULL), coalesce(result_tokens, 0), argument_types,
                iif({}, {CAUSE}, NULL), {CALLER}, {RUN}, concat({SESSION}), request_bytes,
                error_type, error_message, http_status
         FROM calls WHERE {TOOL_CALLS} AND {} ORDER BY started_at DESC, id DESC LIMIT {}",
        columns::status_in(&Status::ANSWERS),
        columns::failed(),
        matching.sql(),
        limit + 1,
    );
    let [mut callers, mut tools, mut sessions] = <[Numbers; 3]>::default();
    let mut calls = columns::all(db, &sql, matching.params(), |row| {
        let text = |column| row.get_ref(column)?.as_str().map_err(rusqlite::Error::from);
        let optional = |column| row.get_ref(column).ok()?.as_str().ok();
        let (Word(status), error_type) = (row.get(5)?, optional(14));
        let is_seen = error_type.is_none_or(|kind| !UNSEEN_ENDS.contains(&kind));
        Ok(ToolCall {
            id: row.get(0)?,
            started_at: time(row.get(1)?),
            server: row.get(2)?,
            tool: row.get(3)?,
            agent: row.get(4)?,
            status,
            duration_us: row.get(6)?,
            request_bytes: row.get::<_, i64>(13)? as u64,
            result_tokens: row.get::<_, i64>(7)? as u64,
            argument_types: row.get(8)?,
            cause: row.get(9)?,
            message: row.get(15)?,
            fault: fault::of(status, error_type, optional(15), row.get(16)?).filter(|_| is_seen),
            session: sessions.of(text(12)?),
            previous: None,
            next_success: None,
            tool_number: tools.of(&[text(2)?, text(3)?].join("\0")),
            caller: callers.of(text(10)?),
            run: row.get(11)?,
        })
    })?;
    let cut = calls.len() > limit;
    calls.truncate(limit);
    calls.reverse();
    link(&mut calls);
    Ok(History {
        calls,
        cut,
        sessions: sessions.into_names(),
        by_server_terms: scry_db::edit::by_server_terms(db)?,
    })
}

/// The ids of a selection's tool calls.
pub fn ids(db: &Db, selection: &Selection) -> Result<HashSet<i64>, Error> {
    let matching = selection.matching();
    let sql = format!("SELECT id FROM calls WHERE {TOOL_CALLS} AND {}", matching.sql());
    Ok(columns::all(db, &sql, matching.params(), |row| row.get(0))?.into_iter().collect())
}

/// A call's arguments as a JSON object, if its request is stored whole.
pub fn arguments(db: &Db, call: i64) -> Result<Option<String>, Error> {
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!("SELECT {FRAME_TEXT} FROM frames WHERE call_id = ? AND role = 'request' ORDER BY id LIMIT 1")
    });
    let frame: Option<Body<String>> =
        db.prepare_cached(&SQL)?.query_row([call], |row| row.get(0)).optional()?;
    Ok(frame.and_then(|Body(frame)| exchange::whole_arguments(&frame)))
}

fn link(calls: &mut [ToolCall]) {
    let gap = |from: usize, to: usize| {
        calls[to].started_at.timestamp_micros() - calls[from].started_at.timestamp_micros()
    };
    let mut links = vec![(None, None); calls.len()];

    let mut sequences = Sequences::default();
    for (at, call) in calls.iter().enumerate() {
        links[at].0 =
            sequences.push(call.caller, &call.server, call.run, call.started_at.timestamp_micros(), at);
    }

    // A server that has been restarted since the failure is in another run.
    let (mut in_run, mut in_any_run) = (HashMap::new(), HashMap::new());
    for (at, call) in calls.iter().enumerate().rev() {
        let tool = (call.caller, call.tool_number);
        if call.status == Status::Ok {
            in_run.insert((tool, call.run), at);
            in_any_run.insert(tool, at);
        } else if call.status.is_error() {
            let next = in_run.get(&(tool, call.run)).or(in_any_run.get(&tool)).copied();
            links[at].1 = next.filter(|next| gap(at, *next) <= SUCCESS_WITHIN_US);
        }
    }
    for (call, link) in calls.iter_mut().zip(links) {
        (call.previous, call.next_success) = link;
    }
}
