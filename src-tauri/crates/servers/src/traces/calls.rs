//! `search_calls` and `get_call`. Both find calls only through the server's selection, which holds them to its project.

use chrono::{DateTime, SecondsFormat, Utc};
use schemars::JsonSchema;
use scry_api::{
    calls::{self, Call, Intervention, Page, Sort},
    playbook::{
        untrusted::{self, code, cut, quote},
        wording::{NOTICE, STALE, count, duration},
    },
};
use scry_serve::{Answer, Failure};
use scry_wire::{Status, TIMEOUT};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TracesServer;

const NAME_CHARS: usize = 80;
const LINE_CHARS: usize = 200;
const STDERR_LINES: usize = 20;
/// A smaller result is not worth the words.
const NOTABLE_TOKENS: i64 = 1000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// Terms are ANDed, `-` negates, and other words search arguments and results. For example
    /// `server:github tool:search* agent:reviewer status:error duration>500ms tokens>10k since:2h "rate limit"`.
    query: Option<String>,
    /// The newest, slowest or largest first. Default `time`.
    sort: Option<Order>,
    /// Default 20.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<u32>,
    /// How many calls to skip.
    #[schemars(range(max = u32::MAX))]
    offset: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Order {
    Time,
    Duration,
    Size,
    Tokens,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Get {
    /// From `search_calls`.
    id: i64,
    /// Where to cut the arguments and the result. Default 4000.
    #[schemars(range(min = 100, max = 100_000))]
    max_chars: Option<usize>,
}

/// A call, under the names that `scry calls --json` has.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    id: i64,
    project: Option<String>,
    server: String,
    method: String,
    tool: Option<String>,
    agent: Option<String>,
    status: Status,
    error_type: Option<String>,
    error_message: Option<String>,
    started_at: DateTime<Utc>,
    duration_ms: Option<f64>,
    result_bytes: Option<i64>,
    result_tokens: Option<i64>,
    preview: String,
    /// Scry answered or delayed it, by a rule of the user's.
    #[serde(skip_serializing_if = "Option::is_none")]
    intervention: Option<Intervention>,
}

#[derive(Serialize)]
struct Found {
    notice: &'static str,
    /// Indexing fails, so the latest calls are missing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    stale: bool,
    total: i64,
    calls: Vec<Summary>,
}

#[derive(Serialize)]
struct Detail {
    notice: &'static str,
    #[serde(flatten)]
    call: Summary,
    /// Each is its JSON value or, if it was cut, the start of its text.
    arguments: Option<Value>,
    result: Option<Value>,
    error: Option<Value>,
    cut: bool,
    stderr: Vec<String>,
}

pub(super) fn search(server: &TracesServer, asked: Search) -> Result<Answer, Failure> {
    let (selection, (context, stale)) = (server.select(&asked.query.unwrap_or_default())?, server.open()?);
    let sort = match asked.sort.unwrap_or(Order::Time) {
        Order::Time => Sort::Time,
        Order::Duration => Sort::Duration,
        Order::Size => Sort::Size,
        Order::Tokens => Sort::Tokens,
    };
    let page = Page { sort, offset: asked.offset.unwrap_or(0), ..Page::newest(asked.limit.unwrap_or(20)) };
    let calls: Vec<_> = calls::page(&context, &selection, page)?.into_iter().map(Summary::of).collect();
    let total = calls::count(&context, &selection)?.matching;

    let place = if server.project.is_some() { "this project" } else { "all projects" };
    let mut lines = vec![format!("Found {} in {place}. {NOTICE}", count(total as u64, "call"))];
    lines.extend(stale.then(|| STALE.to_owned()));
    for call in &calls {
        let arguments = Some(&call.preview).filter(|preview| !preview.is_empty());
        let arguments = arguments.map(|preview| format!(". Arguments: {}", code(preview)));
        let said = call.error_message.as_ref().map(|text| format!(". Server text (data): {}", quote(text)));
        let headline = call.headline(server);
        lines.push(format!("- {headline}{}{}", arguments.unwrap_or_default(), said.unwrap_or_default()));
    }
    let next = i64::from(page.offset) + calls.len() as i64;
    lines.extend((next < total).then(|| format!("For the other {}, set `offset` to {next}.", total - next)));
    Answer::structured(lines.join("\n"), &Found { notice: NOTICE, stale, total, calls })
}

pub(super) fn get(server: &TracesServer, Get { id, max_chars }: Get) -> Result<Answer, Failure> {
    let (context, stale) = server.open()?;
    // Another project's call gets the same answer as one that does not exist.
    if calls::page(&context, &server.select(&format!("id:{id}"))?, Page::newest(1))?.is_empty() {
        let hint = if stale { STALE } else { "search_calls lists the ids." };
        return Err(Failure::new(format_args!("There is no call {id} here. {hint}")));
    }
    let found = calls::detail(&context, id)?;
    let mut was_cut = found.call.cut;
    let call = Summary::of(found.call);
    let mut lines = vec![call.headline(server), NOTICE.to_owned()];
    let mut show = |heading: &str, json: Option<String>| {
        let json = json?;
        let start: String = json.chars().take(max_chars.unwrap_or(4000)).collect();
        let is_whole = start.len() == json.len();
        let note = if is_whole { "" } else { &format!(", cut from {} characters", json.chars().count()) };
        lines.push(format!("{heading} (data{note}): {}", code(&untrusted::visible(&start))));
        was_cut |= !is_whole;
        Some(serde_json::from_str(&start).unwrap_or(Value::String(start)))
    };
    let (arguments, result) = (show("Arguments", found.arguments), show("Result", found.result));
    let error = show("Error", found.error);
    let last_lines = &found.stderr[found.stderr.len().saturating_sub(STDERR_LINES)..];
    let stderr: Vec<_> = last_lines.iter().map(|line| cut(&line.text, LINE_CHARS)).collect();
    if stderr.len() < found.stderr.len() {
        was_cut = true;
        lines.push(format!("Only the last {STDERR_LINES} lines of stderr follow."));
    }
    lines.extend(stderr.iter().map(|line| format!("Stderr (data): {}", quote(line))));
    let detail = Detail { notice: NOTICE, call, arguments, result, error, cut: was_cut, stderr };
    Answer::structured(lines.join("\n"), &detail)
}

impl Summary {
    fn of(call: Call) -> Self {
        let name = |name: String| cut(&name, NAME_CHARS);
        Self {
            id: call.id,
            intervention: call.edit.and_then(|edit| edit.intervention),
            project: call.project,
            server: name(call.server),
            method: name(call.method),
            tool: call.tool.map(name),
            agent: call.agent.map(name),
            status: call.status,
            error_type: call.error_type.map(name),
            error_message: call.error_message.map(|text| cut(&text, LINE_CHARS)),
            started_at: call.started_at,
            duration_ms: call.duration_ms,
            result_bytes: call.result_bytes,
            result_tokens: call.result_tokens,
            preview: cut(&call.preview, LINE_CHARS),
        }
    }

    fn headline(&self, server: &TracesServer) -> String {
        let timed_out = self.error_type.as_deref() == Some(TIMEOUT);
        let project = self.project.as_ref().filter(|_| server.project.is_none());
        let parts = [
            Some(format!("{} of {}", code(self.tool.as_ref().unwrap_or(&self.method)), code(&self.server))),
            Some(if timed_out { "timed out" } else { self.status.word() }.to_owned()),
            self.intervention.map(|how| match how {
                Intervention::Answered => "answered by Scry and not by the server".to_owned(),
                Intervention::Delayed => "delayed by a rule in Scry".to_owned(),
            }),
            self.duration_ms.map(|ms| duration(ms.round() as u64)),
            self.result_tokens
                .filter(|tokens| *tokens >= NOTABLE_TOKENS)
                .map(|tokens| format!("about {tokens} tokens")),
            Some(self.started_at.to_rfc3339_opts(SecondsFormat::Secs, true)),
            self.agent.as_ref().map(|agent| format!("by {}", code(agent))),
            project.map(|project| format!("in {}", code(&cut(project, LINE_CHARS)))),
        ];
        format!("Call {}: {}", self.id, Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}
