//! Completing a term on arguments, from those of recorded calls.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use scry_wire::json::{Json, Object};

use crate::{
    Argument, Completion, Term,
    argument::{self, PREFIX, TYPES},
    complete::calls,
    syntax,
};

const MAX_ITEMS: usize = 20;
const MAX_DEPTH: usize = 3;
/// A longer name or value is content, which nobody filters by.
const MAX_BYTES: usize = 120;

/// `recorded` are the arguments of calls, as JSON.
pub(crate) fn items(term: &Term, recorded: &[String]) -> Vec<Completion> {
    let key = term.key.as_deref().unwrap_or_default();
    let recorded = recorded.iter().filter_map(|text| Object::parse(text));
    let plain = |text, finished| Completion { text, detail: String::new(), finished };
    match (argument::path(&key[PREFIX.len()..]), term.operator.as_str()) {
        (Ok((_, Some(typed))), "") => {
            let begun = ["length>", "type:"].into_iter().filter_map(|it| it.strip_prefix(typed));
            begun.map(|rest| plain(format!("{key}{rest}"), false)).collect()
        }
        (Ok((_, Some("type"))), ":") => {
            let begun = TYPES.iter().filter(|name| name.starts_with(&term.value));
            begun.map(|name| plain(format!("{key}:{name}"), true)).collect()
        }
        (_, "") => {
            let keys = recorded.map(|arguments| {
                let mut keys = BTreeSet::new();
                add_keys(&arguments, &[], &mut keys);
                keys
            });
            let item =
                |(key, count)| Completion { text: format!("{key}:"), detail: calls(count), finished: false };
            commonest(keys, &key[PREFIX.len()..]).map(item).collect()
        }
        (Ok((path, None)), ":") => {
            let values = recorded.map(|arguments| {
                let mut values = BTreeSet::new();
                argument::any_at(&arguments, &path, &mut |value| {
                    argument::any_scalar(value, 0, &mut |_, text| {
                        let is_short =
                            (1..=MAX_BYTES).contains(&text.len()) && !text.contains(char::is_control);
                        values.extend(is_short.then(|| text.to_owned()));
                        false
                    })
                });
                values
            });
            let general =
                [("*", "Any value"), ("\"\"", "Empty")].into_iter().filter(|_| term.value.is_empty());
            let general = general.map(|(value, detail)| (value.to_owned(), detail.to_owned()));
            let seen =
                commonest(values, &term.value).map(|(value, count)| (syntax::quote(&value), calls(count)));
            let item =
                |(value, detail)| Completion { text: format!("{key}:{value}"), detail, finished: true };
            general.chain(seen).map(item).collect()
        }
        _ => Vec::new(),
    }
}

fn add_keys(object: &Object, outer: &[&str], keys: &mut BTreeSet<String>) {
    for (name, value) in object.members().filter(|(name, _)| name.len() <= MAX_BYTES).take(MAX_ITEMS * 5) {
        let names = [outer, &[name]].concat();
        keys.insert(Argument::key(names.iter().copied()));
        if names.len() < MAX_DEPTH {
            let inner = value.items().into_iter().take(MAX_ITEMS).chain([value]);
            inner.map(Json::object).for_each(|inner| add_keys(&inner, &names, keys));
        }
    }
}

/// Of the texts that each call has, those that hold `typed`, with their number of calls.
fn commonest(
    of_calls: impl Iterator<Item = BTreeSet<String>>,
    typed: &str,
) -> impl Iterator<Item = (String, i64)> {
    let (mut counts, typed) = (BTreeMap::<String, i64>::new(), typed.to_lowercase());
    for text in of_calls.flatten().filter(|text| text.to_lowercase().contains(&typed)) {
        *counts.entry(text).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().take(MAX_ITEMS)
}
