//! `get_advice`, `get_failures` and `get_health`: a line for each finding, with what a server wrote quoted as data.

use schemars::JsonSchema;
use scry_api::{
    Context, Selection, advice,
    playbook::{
        untrusted::{self, cut, quote},
        wording::{NOTICE, STALE, count, duration},
    },
    reports::{self, Health, State},
};
use scry_serve::{Answer, Failure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::TracesServer;

const DAYS: u32 = 30;
const LIMIT: usize = 10;
const NAME_CHARS: usize = 80;
const TEXT_CHARS: usize = 200;
/// Advice quotes only what has been cut already, and stays well under this.
const ADVICE_CHARS: usize = 800;
const QUERY_BYTES: usize = 400;
const TOOLS_NAMED: usize = 3;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Report {
    /// Only these calls, as for `search_calls`. The last 30 days, unless it has `since:` or `until:`.
    query: Option<String>,
    /// Default 10.
    #[schemars(range(min = 1, max = 30))]
    limit: Option<usize>,
}

/// A report's calls, and how it is answered.
struct Reading {
    context: Context,
    selection: Selection,
    stale: bool,
    limit: usize,
}

/// One finding, for the model and for a program.
type Row = (String, Value);

pub(super) fn advice(server: &TracesServer, asked: Report) -> Result<Answer, Failure> {
    let reading = Reading::new(server, asked)?;
    let all = advice::list(&reading.context, &reading.selection)?;
    let row = |advice: &advice::Advice| {
        let message = cut(&advice.message, ADVICE_CHARS);
        let stake = format!("{} in {}", count(advice.calls, "call"), count(advice.sessions, "session"));
        let object = json!({
            "id": advice.id, "kind": advice.kind, "server": cut(&advice.server, NAME_CHARS),
            "tool": advice.tool.as_ref().map(|tool| cut(tool, NAME_CHARS)), "message": message,
            "calls": advice.calls, "sessions": advice.sessions, "tokens": advice.tokens, "query": plain(&advice.query),
        });
        (format!("{}: {message} ({stake})", server_name(&advice.server)), object)
    };
    let headings = ["What to change, the most worthwhile first.", "There is nothing worth changing."];
    reading.answer("advice", headings, all.len(), all.iter().map(row))
}

pub(super) fn failures(server: &TracesServer, asked: Report) -> Result<Answer, Failure> {
    let reading = Reading::new(server, asked)?;
    let found = reports::causes(&reading.context, &reading.selection.without_own(), reading.limit)?;
    let row = |cause: &reports::FailureCause| {
        let (text, tools) = (cut(&cause.cause, TEXT_CHARS), || cause.tools.iter().take(TOOLS_NAMED));
        let line = format!(
            "{}{} of {}: {} in {}, last call {}. Server text (data): {}",
            Vec::from_iter(tools().map(|tool| tool_name(tool))).join(", "),
            if cause.tools.len() > TOOLS_NAMED { " and more" } else { "" },
            server_name(&cause.server),
            count(cause.calls, "failure"),
            count(cause.sessions, "session"),
            cause.last_call,
            quote(&text),
        );
        let object = json!({
            "server": cut(&cause.server, NAME_CHARS), "tools": Vec::from_iter(tools().map(|tool| cut(tool, NAME_CHARS))),
            "cause": text, "calls": cause.calls, "sessions": cause.sessions, "lastAt": cause.last_at,
            "lastCall": cause.last_call, "query": plain(&cause.query),
        });
        (line, object)
    };
    let headings = ["Why calls failed, by the sessions that each cause hit.", "No call has failed."];
    reading.answer("causes", headings, found.causes.len() + found.more as usize, found.causes.iter().map(row))
}

pub(super) fn health(server: &TracesServer, asked: Report) -> Result<Answer, Failure> {
    let reading = Reading::new(server, asked)?;
    let all = reports::health(&reading.context, &reading.selection)?;
    let row = |health: &Health| {
        let problem = health.problem.as_ref().map(|problem| cut(problem, TEXT_CHARS));
        let state = match health.state {
            State::Ok => "ok",
            State::Failing => "failing",
            State::Down => "down",
        };
        let parts = [
            Some(format!("{}: {state}", server_name(&health.server))),
            Some(format!("{} of {} failed", health.failed, count(health.calls, "tool call"))),
            health.p50_ms.map(|ms| format!("median {}", duration(ms.round() as u64))),
            (health.result_tokens > 0)
                .then(|| format!("about {} of results", count(health.result_tokens, "token"))),
        ];
        let said = problem.as_ref().map(|problem| format!(". Problem (data): {}", quote(problem)));
        let line = Vec::from_iter(parts.into_iter().flatten()).join(", ") + &said.unwrap_or_default();
        (line, json!(Health { server: cut(&health.server, NAME_CHARS), problem, ..health.clone() }))
    };
    let headings =
        ["Each server's state now and its calls, the worst first.", "No server has been recorded."];
    reading.answer("servers", headings, all.len(), all.iter().map(row))
}

impl Reading {
    fn new(server: &TracesServer, asked: Report) -> Result<Self, Failure> {
        let mut selection = server.select(&asked.query.unwrap_or_default())?;
        if selection.filter.time_range() == (None, None) {
            selection = selection.narrowed(&format!("since:{DAYS}d"))?;
        }
        let (context, stale) = server.open()?;
        Ok(Self { context, selection, stale, limit: asked.limit.unwrap_or(LIMIT) })
    }

    fn answer(
        &self,
        key: &str,
        [heading, if_none]: [&str; 2],
        total: usize,
        rows: impl Iterator<Item = Row>,
    ) -> Result<Answer, Failure> {
        let (shown, objects): (Vec<_>, Vec<_>) = rows.take(self.limit).unzip();
        let mut lines = vec![if total == 0 { if_none.to_owned() } else { format!("{heading} {NOTICE}") }];
        lines.extend(self.stale.then(|| STALE.to_owned()));
        lines.extend(shown.iter().map(|line| format!("- {line}")));
        let left = total - shown.len();
        lines.extend((left > 0).then(|| format!("And {left} more. Narrow `query`, or raise `limit`.")));
        let mut object = json!({"notice": NOTICE, "total": total, key: objects});
        if self.stale {
            object["stale"] = json!(true);
        }
        Answer::structured(lines.join("\n"), &object)
    }
}

fn server_name(name: &str) -> String {
    untrusted::label(name).map_or_else(|| quote(&cut(name, NAME_CHARS)), untrusted::code)
}

fn tool_name(name: &str) -> String {
    untrusted::tool(name).map_or_else(|| quote(&cut(name, NAME_CHARS)), untrusted::code)
}

/// A filter cannot be cut or cleaned, so one that would need that is left out.
fn plain(query: &str) -> Option<&str> {
    (query.len() <= QUERY_BYTES && untrusted::visible(query) == query).then_some(query)
}
