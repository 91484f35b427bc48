//! Failures grouped by cause: their message, less what differs from one call to the next.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use chrono::{DateTime, Utc};
use rusqlite::functions::FunctionFlags;
use scry_wire::{Status, TIMEOUT, describe::shorten};
use serde::Serialize;

use super::groups::Groups;
use crate::{
    columns::{Word, time},
    filter,
    rollup::{Legend, Point},
};

const MAX_CAUSES: usize = 50;
const MAX_CHARS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct FailureCause {
    pub server: String,
    /// The message, with `…` in place of ids, paths, quoted values and most numbers.
    pub cause: String,
    pub calls: u32,
    /// The tools or methods that failed this way.
    pub tools: Vec<String>,
    pub last_at: DateTime<Utc>,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

/// The calls of a selection that failed.
pub(super) struct Failures {
    pub legend: Legend,
    pub calls: Vec<Point>,
}

impl Failures {
    /// The most frequent, and how many more there are.
    pub fn causes(&self) -> (Vec<FailureCause>, u32) {
        let Legend { subjects, outcomes, .. } = &self.legend;
        let servers = Groups::new(subjects, |subject| &subject.server);
        let causes = Groups::new(outcomes, |outcome| outcome.cause.as_deref().map(str::to_ascii_lowercase));
        let mut groups = HashMap::<_, Vec<&Point>>::new();
        for call in &self.calls {
            groups.entry((servers.of[call.subject], causes.of[call.outcome])).or_default().push(call);
        }
        let latest = |calls: &[&Point]| calls.iter().map(|call| (call.at, call.id)).max().unwrap_or_default();
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_cached_key(|calls| Reverse((calls.len(), latest(calls))));
        let describe = |calls: Vec<&Point>| {
            let first = calls.iter().min_by_key(|call| call.id)?;
            let (server, cause) =
                (subjects[first.subject].server.clone(), outcomes[first.outcome].cause.clone()?);
            let mut failed: Vec<usize> = calls.iter().map(|call| call.subject).collect();
            failed.sort_unstable();
            failed.dedup();
            let name =
                |subject: usize| subjects[subject].tool.as_ref().unwrap_or(&subjects[subject].method).clone();
            Some(FailureCause {
                query: format!("{} {}", filter::term("server", &server), filter::term("cause", &cause)),
                server,
                cause,
                calls: calls.len() as u32,
                tools: Vec::from_iter(failed.into_iter().map(name).collect::<BTreeSet<_>>()),
                last_at: time(latest(&calls).0),
            })
        };
        let more = groups.len().saturating_sub(MAX_CAUSES) as u32;
        (groups.into_iter().take(MAX_CAUSES).filter_map(describe).collect(), more)
    }

    /// The servers and tools with at least `least` failures, the latest to fail first.
    pub fn tools(&self, least: usize) -> Vec<(String, String)> {
        let tools = Groups::new(&self.legend.subjects, |subject| (&subject.server, &subject.tool));
        let mut failures = vec![(i64::MIN, 0); tools.keys.len()];
        for call in &self.calls {
            let (last_at, count) = &mut failures[tools.of[call.subject]];
            (*last_at, *count) = (call.at.max(*last_at), *count + 1);
        }
        let mut failing: Vec<_> =
            failures.into_iter().zip(tools.keys).filter(|((_, count), _)| *count >= least).collect();
        failing.sort_by_key(|(failures, _)| Reverse(*failures));
        failing.into_iter().filter_map(|(_, (server, tool))| Some((server.clone(), tool.clone()?))).collect()
    }
}

/// Adds the SQL function `cause(status, error_type, error_message)`, which is null unless the call failed.
pub(crate) fn register(db: &rusqlite::Connection) -> rusqlite::Result<()> {
    let flags =
        FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    db.create_scalar_function("cause", 3, flags, |call| {
        let Word::<Status>(status) = call.get(0)?;
        if !status.is_error() {
            return Ok(None);
        }
        let (error_type, message): (Option<String>, Option<String>) = (call.get(1)?, call.get(2)?);
        let error_type = error_type.unwrap_or_default();
        let general = message.as_deref().map(generalise).filter(|text| !text.is_empty());
        Ok(Some(match status {
            // Each client has its own words for it, and a late reply has the server's.
            _ if error_type == TIMEOUT => error_type,
            Status::RpcError => format!("{error_type} {}", general.unwrap_or_default()).trim_end().to_owned(),
            _ => general.unwrap_or_else(|| error_type.replace('_', " ")),
        }))
    })
}

fn generalise(message: &str) -> String {
    let mut words: Vec<&str> = Vec::new();
    let mut closing = None;
    for word in message.split_whitespace() {
        let bare = word.trim_matches(|c: char| ".,:;!?()[]{}".contains(c));
        let quote = closing.or_else(|| bare.chars().next().filter(|c| "\"'`".contains(*c)));
        let rest = if closing.is_none() { bare.get(1..).unwrap_or_default() } else { bare };
        closing = quote.filter(|quote| !rest.contains(*quote));
        // An HTTP status or a JSON-RPC code is the cause, where any other number is a particular.
        let is_code =
            bare.parse::<i32>().is_ok_and(|code| matches!(code, 400..=431 | 500..=511 | -32768..=-32000));
        let is_particular = quote.is_some()
            || (!is_code && word.contains(|c: char| c.is_ascii_digit() || "/\\@*".contains(c)));
        let word = if is_particular { "…" } else { word };
        if !is_particular || words.last() != Some(&word) {
            words.push(word);
        }
    }
    shorten(&words.join(" "), MAX_CHARS)
}

#[cfg(test)]
mod tests {
    use super::generalise;

    #[test]
    fn particulars_go_and_codes_stay() {
        for (message, cause) in [
            ("429 from upstream, next try in 30 s.", "429 from upstream, next try in … s."),
            ("ENOENT: no such file, open '/a/my file.txt'", "ENOENT: no such file, open …"),
            ("MCP error -32602: Tool \"x\" isn't known", "MCP error -32602: Tool … isn't known"),
            ("No user a@b.example in 7f3a 9c", "No user … in …"),
        ] {
            assert_eq!(generalise(message), cause);
        }
    }
}
