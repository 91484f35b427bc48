//! What differed between a failed call and the same agent's next success with that tool.

use std::collections::BTreeSet;

use scry_db::Error;
use scry_wire::json::{Json, Object};
use serde_json::Value;

use super::{
    context::{ArgumentChange, Fix},
    facts::{Traffic, groups},
    untrusted,
};
use crate::history::{self, ToolCall};

/// Of each cause's failures, this many of the latest have their arguments read.
const SAMPLE: usize = 20;
const FIXES: usize = 2;
const CHANGES: usize = 4;
const VALUE_CHARS: usize = 60;

/// How many of `failures` were compared, and the commonest differences.
pub(super) fn compare(traffic: &Traffic, failures: &[&ToolCall]) -> Result<(u32, Vec<Fix>), Error> {
    let pairs =
        failures.iter().rev().filter_map(|call| Some((call.id, traffic.calls[call.next_success?].id)));
    let mut differences = Vec::new();
    for (failed, worked) in pairs.take(SAMPLE) {
        let (failed, worked) =
            (history::arguments(traffic.db, failed)?, history::arguments(traffic.db, worked)?);
        let parsed = failed.as_deref().and_then(Object::parse).zip(worked.as_deref().and_then(Object::parse));
        let values = traffic.options.include.values;
        differences.extend(parsed.map(|(failed, worked)| changes(&failed, &worked, values)));
    }
    let compared = differences.len() as u32;
    let alike = groups(differences, |changes| {
        Some(Vec::from_iter(changes.iter().map(|change| (change.argument.clone(), change.from, change.to))))
    });
    let fix = |(_, alike): (_, Vec<Vec<ArgumentChange>>)| {
        let (named, rest) = alike[0].split_at(alike[0].len().min(CHANGES));
        Fix { calls: alike.len() as u32, changes: named.to_vec(), unnamed: rest.len() as u32 }
    };
    Ok((compared, alike.into_iter().take(FIXES).map(fix).collect()))
}

/// The arguments that differ. Keys inside one are often data, such as a map's, so only the top level is named.
pub(crate) fn changed<'a>(failed: &'a Object, worked: &'a Object) -> Vec<&'a str> {
    let names: BTreeSet<_> = failed.members().chain(worked.members()).map(|(name, _)| name).collect();
    let is_kept = |name: &str| match (failed.get(name), worked.get(name)) {
        (Some(from), Some(to)) => same(from, to),
        (from, to) => from == to,
    };
    names.into_iter().filter(|name| !is_kept(name)).collect()
}

fn changes(failed: &Object, worked: &Object, values: bool) -> Vec<ArgumentChange> {
    let change = |name: &str| {
        let (from, to) = (failed.get(name), worked.get(name));
        let shown = |value: Option<Json>| value.map(|value| untrusted::cut(value.text(), VALUE_CHARS));
        ArgumentChange {
            argument: untrusted::argument(name).unwrap_or("…").to_owned(),
            from: from.map(Json::type_name),
            to: to.map(Json::type_name),
            example: values.then(|| [shown(from), shown(to)]),
        }
    };
    let mut changes: Vec<_> = changed(failed, worked).into_iter().map(change).collect();
    // A change of shape says more than a new value does.
    changes.sort_by_key(|change| change.from == change.to);
    changes
}

fn same(a: Json, b: Json) -> bool {
    let value = |json: Json| serde_json::from_str::<Value>(json.text()).ok();
    a.text() == b.text() || (a.type_name() != "number" && value(a).is_some_and(|a| Some(a) == value(b)))
}
