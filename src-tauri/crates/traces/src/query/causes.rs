//! Failures grouped by cause: their message, less what differs from one call to the next.

use chrono::{DateTime, Utc};
use rusqlite::functions::FunctionFlags;
use scry_wire::describe::shorten;
use serde::Serialize;

use super::Selection;
use crate::{
    Error, Traces,
    columns::{self, FAILED, time},
    filter,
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

impl Traces {
    /// The most frequent first.
    pub(super) fn failure_causes(&self, selection: &Selection) -> Result<Vec<FailureCause>, Error> {
        let matching = selection.matching();
        let sql = format!(
            "SELECT server, cause(status, error_type, error_message) COLLATE NOCASE, count(*),
                    json_group_array(DISTINCT coalesce(tool, method)), max(started_at)
             FROM calls WHERE {FAILED} AND {}
             GROUP BY 1, 2 ORDER BY 3 DESC, 5 DESC LIMIT {MAX_CAUSES}",
            matching.sql(),
        );
        Ok(columns::all(&self.db, &sql, matching.params(), |row| {
            let (server, cause, calls, columns::AsJson(tools), last_at): (String, String, _, _, _) =
                row.try_into()?;
            let query = format!("{} {}", filter::term("server", &server), filter::term("cause", &cause));
            Ok(FailureCause { server, cause, calls, tools, last_at: time(last_at), query })
        })?)
    }
}

/// Adds the SQL function `cause(status, error_type, error_message)`, which is null unless the call failed.
pub(crate) fn register(db: &rusqlite::Connection) -> rusqlite::Result<()> {
    let flags =
        FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_DIRECTONLY;
    db.create_scalar_function("cause", 3, flags, |call| {
        let (status, error_type, message): (String, Option<String>, Option<String>) =
            (call.get(0)?, call.get(1)?, call.get(2)?);
        let error_type = error_type.unwrap_or_default();
        let general = message.as_deref().map(generalise).filter(|text| !text.is_empty());
        Ok(match status.as_str() {
            "rpc_error" => {
                Some(format!("{error_type} {}", general.unwrap_or_default()).trim_end().to_owned())
            }
            "tool_error" | "lost" => Some(general.unwrap_or_else(|| error_type.replace('_', " "))),
            _ => None,
        })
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
