//! A row for each call, in which no cell can act as a formula.

use std::io::Write;

use scry_db::Db;
use scry_query::{Selection, exported};
use serde_json::{Value, json};

use crate::{Error, clipped};

/// The fields of `scry calls --json`.
const COLUMNS: &[&str] = &[
    "id",
    "startedAt",
    "server",
    "method",
    "tool",
    "target",
    "status",
    "errorType",
    "durationMs",
    "requestBytes",
    "resultBytes",
    "resultType",
    "agent",
    "agentId",
    "client",
    "project",
    "sessionId",
    "turnId",
    "connectionId",
    "toolUseId",
    "source",
    "transport",
    "direction",
    "httpStatus",
    "errorMessage",
    "preview",
];
const PAYLOADS: &[&str] = &["arguments", "result"];
/// Scripts read columns by position, so a new one goes at the end of these.
const LAST_COLUMNS: &[&str] = &["resultTokens", "intervention", "rules"];
/// Excel spills a cell of over 32,767 characters into the next rows.
const MAX_CELL: usize = 30_000;
const FORMULA_STARTS: &[char] = &['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn write(db: &Db, selection: &Selection, payloads: bool, out: &mut dyn Write) -> Result<u64, Error> {
    let columns = [COLUMNS, if payloads { PAYLOADS } else { &[] }, LAST_COLUMNS].concat();
    crate::require_valid_rules(db)?;
    let mut count = 0;
    write!(out, "{}\r\n", columns.join(",")).map_err(Error::Output)?;
    exported::each_call(db, selection, |id| {
        let exported = exported::call(db, id, payloads)?;
        let mut row = json!(exported.call);
        if let Some(edit) = &exported.call.edit {
            let rules = edit.rules.iter().map(|rule| format!("{}:{}", rule.id, rule.action.word()));
            (row["intervention"], row["rules"]) =
                (json!(edit.intervention), json!(Vec::from_iter(rules).join(" ")));
        }
        if payloads {
            (row["arguments"], row["result"]) = (json!(exported.arguments()), json!(exported.result()));
        }
        let cells: Vec<_> = columns.iter().map(|column| cell(&row[column])).collect();
        count += 1;
        write!(out, "{}\r\n", cells.join(",")).map_err(Error::Output)
    })?;
    Ok(count)
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) => clipped(text, MAX_CELL).replace(char::is_control, " "),
        number => return number.to_string(),
    };
    // Where the list separator is a semicolon, a spreadsheet starts a new cell after each, quoted or not.
    let is_formula = |part: &str| {
        part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(FORMULA_STARTS)
    };
    let parts: Vec<_> = text
        .split(';')
        .map(|part| if is_formula(part) { format!("'{part}") } else { part.to_owned() })
        .collect();
    let text = parts.join(";");
    if text.contains([',', '"', ';']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}
