//! When a lesson no longer holds.

use std::collections::BTreeSet;

use rusqlite::OptionalExtension;
use scry_db::{Db, Error, Where};
use scry_query::definitions::{self, named_tools};
use serde_json::Value;

use super::condition::Condition;
use crate::{history::ToolCall, playbook::wording::count};

const MIN_SUCCESSES: usize = 3;
/// Later successes end a lesson once they are less likely than this, were it still true.
const MAX_CHANCE: f64 = 0.05;
/// Stands in for the rate of a lesson whose failures are no longer stored.
const USUAL_RATE: f64 = 0.8;

/// A lesson that has lost a value would tell agents to send the mask, or not to.
pub fn by_masking(condition: &Condition) -> Option<String> {
    let is_masked = condition.clone().values().iter().any(|value| value.contains(scry_redact::MASK));
    is_masked.then(|| "A value in it has been redacted or deleted.".to_owned())
}

/// `met` are the calls that it warns of, oldest first.
pub fn by_later_calls(met: &[&ToolCall]) -> Option<String> {
    let (before, since) =
        met.split_at(met.iter().rposition(|call| call.is_refused()).map_or(0, |last| last + 1));
    let failed = before.iter().filter(|call| call.is_refused()).count() as f64;
    let rate = if before.is_empty() { USUAL_RATE } else { (failed + 0.5) / (before.len() as f64 + 1.0) };
    // Several successes in one session count as two.
    let sessions = BTreeSet::from_iter(since.iter().map(|call| call.session)).len();
    let chance = (1.0 - rate).powi(since.len().min(sessions + 1) as i32);
    (since.len() >= MIN_SUCCESSES && chance <= MAX_CHANCE)
        .then(|| format!("The last {} that it warns of worked.", count(since.len() as u64, "call")))
}

/// Compares the tool as it was listed at the time `failed_at` of the last failure with what that client gets now.
pub fn by_definition(
    db: &Db,
    (server, tool, project): (&str, &str, Option<&str>),
    condition: &Condition,
    failed_at: i64,
) -> Result<Option<String>, Error> {
    let clause = Where::of_server(Some(server), project).and("part = ?", "tools".to_owned());
    let sql = format!(
        "SELECT id, first_seen, (
            SELECT id FROM definitions old WHERE first_seen <= {failed_at}
            AND (server, project, viewer, part) = (new.server, new.project, new.viewer, new.part)
            ORDER BY min(last_seen, {failed_at}) DESC, first_seen DESC
         ) FROM definitions new WHERE {} ORDER BY last_seen DESC LIMIT 1",
        clause.sql()
    );
    let versions =
        db.query_row(&sql, clause.params(), |row| <(i64, i64, Option<i64>)>::try_from(row)).optional()?;
    let Some((new, _, Some(old))) = versions.filter(|(_, first_seen, _)| *first_seen > failed_at) else {
        return Ok(None);
    };
    let [old, new] = [definitions::text(db, old)?, definitions::text(db, new)?].map(|list| {
        let (_, listed) = named_tools(&list).into_iter().find(|(name, _)| name == tool)?;
        let part = |name| listed.get(name).and_then(|it| serde_json::from_str::<Value>(it.text()).ok());
        Some((part("description"), what_matters(part("inputSchema").unwrap_or_default(), condition)))
    });
    Ok(match (old, new) {
        (Some(_), None) => Some("The server no longer lists the tool.".to_owned()),
        (Some(old), Some(new)) if old != new => {
            Some("The tool's definition has changed since it last failed.".to_owned())
        }
        _ => None,
    })
}

/// A schema less the arguments that the condition is not about.
fn what_matters(mut schema: Value, condition: &Condition) -> Value {
    let names = Vec::from_iter(condition.paths().into_iter().filter_map(|path| path.first()));
    if let (false, Some(schema)) = (names.is_empty(), schema.as_object_mut()) {
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.retain(|name, _| names.contains(&name));
        }
        let required = schema.remove("required").unwrap_or_default();
        let is_required =
            |name: &&String| required.as_array().is_some_and(|all| all.iter().any(|it| it == *name));
        schema.insert("required".to_owned(), names.iter().map(is_required).collect());
    }
    schema
}
