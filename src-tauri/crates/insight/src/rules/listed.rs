//! The tools that a rule is about, as their server last listed them.

use std::collections::BTreeSet;

use chrono::Utc;
use scry_checks::tokens;
use scry_db::{Db, Error, Part, columns};
use scry_filter::{Field, Filter, Test, Value};
use scry_query::definitions::{self, named_tools};
use scry_rules::preview;
use scry_wire::json::Object;

use super::RuleDraft;

pub struct ListedTool {
    pub name: String,
    pub description: String,
    /// Of its whole definition.
    pub tokens: u64,
}

/// Those that the server lists, and those that it has answered for.
pub fn tool_names(db: &Db, server: &str) -> Result<BTreeSet<String>, Error> {
    let sql = "SELECT DISTINCT tool FROM calls WHERE server = ? AND status IN ('ok', 'tool_error') AND tool IS NOT NULL";
    let mut names = definitions::listed_tools(db, server, None)?;
    names.extend(columns::all(db, sql, [server], |row| row.get::<_, String>(0))?);
    Ok(names)
}

/// Whether the rule is for every call of `tool`. `None` if it is for some.
pub fn picks_tool(draft: &RuleDraft, tool: &str) -> Option<bool> {
    picks(draft, &when(draft), tool)
}

/// The tools whose entry in a list the rule changes, for at least some clients.
pub fn of(db: &Db, draft: &RuleDraft) -> Result<Vec<ListedTool>, Error> {
    let list = definitions::latest(db, &draft.server, None, Part::Tools)?;
    let list = list.map(|id| definitions::text(db, id)).transpose()?.unwrap_or_default();
    let mut when = when(draft);
    when.take_on(&[Field::Client]);
    let picked = named_tools(&list).into_iter().filter(|(name, _)| picks(draft, &when, name) == Some(true));
    let listed = |(name, tool): (String, Object)| ListedTool {
        name,
        description: tool.string("description").unwrap_or_default().into_owned(),
        tokens: tokens::of_definition(&tool),
    };
    Ok(picked.map(listed).collect())
}

/// What the tool for reading on adds to a list.
pub fn reader_tokens() -> u64 {
    tokens::of_definition(&Object::parse(&preview::reader_tool()).unwrap_or_default())
}

/// The terms of its filter that choose tools and clients, rather than some of their calls.
pub fn choosing_terms(draft: &RuleDraft) -> String {
    let terms = Filter::terms(draft.when.as_deref().unwrap_or_default(), &Utc::now()).unwrap_or_default();
    let clauses = when(draft).clauses;
    let choosing = terms
        .into_iter()
        .zip(clauses)
        .filter(|(_, clause)| matches!(clause.test, Test::Field(Field::Tool | Field::Client, _)));
    Vec::from_iter(choosing.map(|(term, _)| term.text)).join(" ")
}

/// A rule is checked before it comes here.
fn when(draft: &RuleDraft) -> Filter {
    Filter::parse(draft.when.as_deref().unwrap_or_default(), &Utc::now()).unwrap_or_default()
}

fn picks(draft: &RuleDraft, when: &Filter, tool: &str) -> Option<bool> {
    if draft.tool.as_ref().is_some_and(|named| named != tool) {
        return Some(false);
    }
    when.matches(|field| match field {
        Field::Server => Some(Value::Text(&draft.server)),
        Field::Tool => Some(Value::Text(tool)),
        Field::Method => Some(Value::Text("tools/call")),
        _ => None,
    })
}

/// Whether its filter tells the calls of one tool apart, so that a list cannot show it.
pub fn is_about_calls(draft: &RuleDraft) -> bool {
    let mut when = when(draft);
    when.take_on(&[Field::Server, Field::Tool, Field::Method, Field::Client]);
    !when.clauses.is_empty()
}
