//! What a person pastes into a config that Scry does not edit.

use scry_redact::Redactor;
use serde::Serialize;
use serde_json::{Map, Value};

use super::mask;
use crate::{
    entry::Entry,
    format::{Format, Notation},
};

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct Snippet {
    /// The keys that it takes the place of. The entry's other keys stay.
    pub replaces: Vec<String>,
    /// In the file's own format, with secrets masked.
    pub text: String,
}

impl Snippet {
    /// The members in which `new` differs from `old`.
    pub(crate) fn between(old: &Entry, new: &Entry, format: Format, redactor: &Redactor) -> Option<Self> {
        let differing = |one: &Value, other: &Value| -> Map<String, Value> {
            let members = one.as_object().cloned().unwrap_or_default().into_iter();
            members.filter(|(key, value)| other[key] != *value).collect()
        };
        let spelled = |key: &str| {
            let alias = old.dialect.aliases.iter().find(|(_, standard)| *standard == key);
            alias.map_or(key, |(own, _)| *own).to_owned()
        };
        let changed = Value::Object(differing(&new.value, &old.value)).to_string();
        let changed: Map<String, Value> = serde_json::from_str(&mask::whole(&changed, redactor)?).ok()?;

        let notation = if format == Format::Toml { &old.notation } else { &Notation::Json };
        let line = |(key, value): (&String, &Value)| match format.is_yaml() {
            false => notation.member(key, " ", &notation.render(value)),
            // YAML takes JSON as a value.
            true => format!("{}: {}", spelled(key), notation.render(value)),
        };
        let lines: Vec<_> = changed.iter().map(line).collect();
        Some(Self {
            replaces: differing(&old.value, &new.value).keys().map(|key| spelled(key)).collect(),
            text: lines.join(if format == Format::Json { ",\n" } else { "\n" }),
        })
    }
}
