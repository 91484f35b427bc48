//! The functions that SQL may call, beyond SQLite's own.

use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
};

use rusqlite::{Connection, functions::FunctionFlags};
use scry_filter::Argument;
use scry_home::project::Project;
use scry_wire::{Status, TIMEOUT, describe::shorten, json::Object};

use crate::{
    body::{self, Body},
    columns::Word,
    exchange, fault, sequences,
};

const MAX_CAUSE_CHARS: usize = 100;

pub(crate) fn register(db: &Connection) -> rusqlite::Result<()> {
    let direct = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DIRECTONLY;
    let pure = direct | FunctionFlags::SQLITE_DETERMINISTIC;
    body::register(db, pure)?;
    db.create_aggregate_function("followers", 6, pure, sequences::Followers)?;
    db.create_scalar_function("fault", 4, pure, |call| {
        let (Word(status), text) = (call.get(0)?, |at| call.get_raw(at).as_str().ok());
        Ok(fault::of(status, text(1), text(2), call.get(3)?))
    })?;
    db.create_scalar_function("arguments", 1, pure, |call| {
        Ok(exchange::whole_arguments(&call.get::<Body<String>>(0)?.0))
    })?;
    db.create_scalar_function("argument_holds", 2, pure, |call| {
        let term = call.get_or_create_aux(1, |term| Argument::parse(term.as_str().unwrap_or_default()))?;
        Ok(call.get_raw(0).as_str().ok().and_then(Object::parse).map(|arguments| term.holds(&arguments)))
    })?;
    db.create_scalar_function("shape", 1, pure, |call| Ok(shape(&call.get::<String>(0)?)))?;
    db.create_scalar_function("cause", 3, pure, |call| {
        let Word::<Status>(status) = call.get(0)?;
        status.is_error().then(|| Ok(cause(status, call.get(1)?, call.get(2)?))).transpose()
    })?;
    let kinds = [("in_project", Project::Folder as fn(_) -> _), ("in_project_named", Project::Named)];
    for (name, project) in kinds {
        // Each looks at the disk once for a folder.
        let verdicts = RefCell::new(HashMap::<(String, Project), bool>::new());
        db.create_scalar_function(name, 2, direct, move |call| {
            let asked = (call.get::<Option<String>>(0)?.unwrap_or_default(), project(call.get(1)?));
            Ok(*verdicts
                .borrow_mut()
                .entry(asked)
                .or_insert_with_key(|(folder, project)| project.contains(folder)))
        })?;
    }
    Ok(())
}

/// The value of `shape:` for these argument types: `limit:number+query:string`, or `none`.
pub fn shape(argument_types: &str) -> String {
    let types = Object::parse(argument_types).unwrap_or_default();
    let members: BTreeSet<_> =
        types.members().map(|(name, kind)| format!("{name}:{}", kind.string().unwrap_or_default())).collect();
    if members.is_empty() { "none".to_owned() } else { Vec::from_iter(members).join("+") }
}

/// Why a call failed: its message, less what differs from one call to the next.
fn cause(status: Status, error_type: Option<String>, message: Option<String>) -> String {
    let error_type = error_type.unwrap_or_default();
    let general = message.as_deref().map(generalise).filter(|text| !text.is_empty());
    match status {
        // Each client has its own words for it, and a late reply has the server's.
        _ if error_type == TIMEOUT => error_type,
        Status::RpcError => format!("{error_type} {}", general.unwrap_or_default()).trim_end().to_owned(),
        _ => general.unwrap_or_else(|| error_type.replace('_', " ")),
    }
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
    shorten(&words.join(" "), MAX_CAUSE_CHARS)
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
