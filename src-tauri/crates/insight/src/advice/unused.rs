//! Tools whose definitions every session is given, and that none calls.

use std::collections::BTreeSet;

use scry_checks::tokens;
use scry_db::{Db, Error, Where, columns, own};
use scry_filter::{Field, Value, term};
use scry_query::{
    Selection,
    definitions::{self, named_tools},
};
use scry_rules::Rule;

use super::{Advice, AdviceKind, proposals, sessions};
use crate::{
    history::History,
    playbook::{
        untrusted,
        wording::{count, number},
    },
};

/// With fewer calls than this, it is too early to say.
const MIN_CALLS: usize = 50;
const MIN_TOKENS: u64 = 500;
const NAMED: usize = 3;

pub fn of(db: &Db, selection: &Selection, history: &History, rules: &[Rule]) -> Result<Vec<Advice>, Error> {
    // Any other term would hide calls that were made.
    let mut others = selection.filter.clone();
    let chosen = others.take_on(&[Field::Server, Field::Project, Field::StartedAt]);
    if !others.clauses.is_empty() || history.calls.len() < MIN_CALLS {
        return Ok(Vec::new());
    }
    let (since, until) = selection.filter.time_range();
    let clause = own::left_out(Where::of_server(None, selection.scope.project.as_deref()))
        .and("last_seen >= ?", since.unwrap_or(i64::MIN))
        .and("first_seen < ?", until.unwrap_or(i64::MAX));
    let sql = format!(
        "SELECT server, project, id FROM definitions WHERE part = 'tools' AND {} ORDER BY last_seen DESC",
        clause.sql()
    );
    let lists: Vec<(String, String, i64)> = columns::all(db, &sql, clause.params(), |row| row.try_into())?;
    let (mut advice, mut seen) = (Vec::new(), BTreeSet::new());
    for (server, project, list) in &lists {
        let is_chosen = chosen.matches(|field| match field {
            Field::Server => Some(Value::Text(server)),
            Field::Project => Some(Value::Text(project)),
            _ => None,
        });
        if is_chosen != Some(false) && seen.insert(server) {
            advice.extend(of_server(db, server, &definitions::text(db, *list)?, history, rules)?);
        }
    }
    Ok(advice)
}

fn of_server(
    db: &Db,
    server: &str,
    list: &str,
    history: &History,
    rules: &[Rule],
) -> Result<Option<Advice>, Error> {
    let calls = Vec::from_iter(history.calls.iter().filter(|call| call.server == server));
    let used = BTreeSet::from_iter(calls.iter().map(|call| &call.tool));
    let listed = named_tools(list);
    let unused = listed
        .iter()
        .filter(|(name, _)| !used.contains(name) && proposals::hiding(rules, server, name).is_none());
    let mut unused = Vec::from_iter(unused.map(|(name, tool)| (tokens::of_definition(tool), name)));
    let each: u64 = unused.iter().map(|(tokens, _)| tokens).sum();
    if each < MIN_TOKENS {
        return Ok(None);
    }
    unused.sort_by_key(|(tokens, _)| std::cmp::Reverse(*tokens));
    let cost = format!("take about {} tokens in each session that loads them", number(each));
    let message = if calls.is_empty() {
        format!("No call used this server, whose tools {cost}. Switch it off where it is not needed.")
    } else {
        let names = unused.iter().filter_map(|(_, name)| untrusted::tool(name)).take(NAMED);
        let names = Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ");
        let (some, all) = (number(unused.len() as u64), count(listed.len() as u64, "tool"));
        let first = if names.is_empty() { String::new() } else { format!(", starting with {names}") };
        format!("No call used {some} of its {all}, whose definitions {cost}. Switch them off{first}.")
    };
    let query = format!("{} tool:*", term("server", server));
    let tokens = each * sessions(&calls).max(1) as u64;
    let names = Vec::from_iter(listed.iter().map(|(name, _)| name.as_str()));
    let rule =
        proposals::hide(db, server, &Vec::from_iter(unused.iter().map(|(_, name)| name.as_str())), &names)?;
    Ok(Some(Advice {
        tokens,
        rule,
        ..Advice::new(AdviceKind::UnusedTools, server, None, &calls, query, message)
    }))
}
