//! How agents use tools: each tool call with its shape, its cause of failure and the calls around it.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use rusqlite::OptionalExtension;
use scry_db::{
    Db, Error,
    body::{Body, FRAME_TEXT},
    columns::{self, CAUSE, Word, time},
    exchange,
    sequences::{self, CALLER, RUN, Sequences, TOOL_CALLS},
};
use scry_query::Selection;
use scry_wire::Status;

use crate::cost;

const SUCCESS_WITHIN_US: i64 = 6 * sequences::WITHIN_US;
/// Larger arguments are a file's content or the like, and teach nothing.
const ARGUMENT_BYTES: i64 = 256 << 10;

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
    pub result_bytes: u64,
    /// A JSON object from each argument's name to its type.
    pub argument_types: String,
    /// Of a failed call.
    pub cause: Option<String>,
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
}

/// Numbers for names, which are far quicker to compare.
#[derive(Default)]
struct Numbers(HashMap<String, usize>);

impl Numbers {
    fn of(&mut self, name: &str) -> usize {
        let next = self.0.len();
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.to_owned()).or_insert(next))
    }
}

/// The latest `limit` tool calls. No frame is read.
pub fn of(db: &Db, selection: &Selection, limit: usize) -> Result<History, Error> {
    let matching = selection.matching();
    let sql = format!(
        "SELECT id, started_at, server, tool, agent, status,
                iif(source = 'wire' AND {}, duration_us, NULL), coalesce(result_bytes, 0), argument_types,
                iif({}, {CAUSE}, NULL), {CALLER}, {RUN}
         FROM calls WHERE {TOOL_CALLS} AND {} ORDER BY started_at DESC, id DESC LIMIT {}",
        columns::status_in(&Status::ANSWERS),
        columns::failed(),
        matching.sql(),
        limit + 1,
    );
    let (mut callers, mut tools) = (Numbers::default(), Numbers::default());
    let mut calls = columns::all(db, &sql, matching.params(), |row| {
        let text = |column| row.get_ref(column)?.as_str().map_err(rusqlite::Error::from);
        Ok(ToolCall {
            id: row.get(0)?,
            started_at: time(row.get(1)?),
            server: row.get(2)?,
            tool: row.get(3)?,
            agent: row.get(4)?,
            status: row.get::<_, Word<_>>(5)?.0,
            duration_us: row.get(6)?,
            result_bytes: row.get::<_, i64>(7)? as u64,
            argument_types: row.get(8)?,
            cause: row.get(9)?,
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
    Ok(History { calls, cut })
}

/// A call's arguments as JSON text, unless they are very large.
pub fn arguments(db: &Db, call: i64) -> Result<Option<String>, Error> {
    let sql = &format!(
        "SELECT iif(size <= ? AND NOT cut, {FRAME_TEXT}, NULL) FROM frames
               WHERE call_id = ? AND role = 'request' ORDER BY id LIMIT 1"
    );
    let frame: Option<Option<Body<String>>> =
        db.prepare_cached(sql)?.query_row([ARGUMENT_BYTES, call], |row| row.get(0)).optional()?;
    Ok(frame.flatten().map(|Body(frame)| exchange::arguments(&frame)))
}

/// The tokens in all these calls' results, estimated from a few of them.
pub fn result_tokens<'a>(db: &Db, calls: impl IntoIterator<Item = &'a ToolCall>) -> Result<u64, Error> {
    let mut results = cost::Results::default();
    calls.into_iter().for_each(|call| results.add(call.id, call.result_bytes));
    cost::estimate(db, &results, usize::MAX)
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
