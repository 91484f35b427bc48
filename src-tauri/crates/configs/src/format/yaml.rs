//! Reading YAML as the JSON that means the same.

use std::collections::HashMap;

use serde_json::{Map, Value};
use yaml_rust2::{Event, ScanError, Yaml, YamlLoader, parser::Parser};

use crate::{Syntax, clients::Table};

/// Aliases are copied out when loading, so a few lines can stand for gigabytes.
const MAX_WEIGHT: usize = 16 << 20;
const MAX_DEPTH: usize = 100;

/// A JSON text with those of `tables` that the YAML has, each an object of standard entries.
pub fn tables_as_json(text: &str, tables: &[Table]) -> Result<String, Syntax> {
    check_size(text).map_err(explain)?;
    let root = YamlLoader::load_from_str(text).map_err(explain)?.first().map(json).unwrap_or_default();
    let mut found = Map::new();
    for table in tables {
        let [key] = table.keys else { continue };
        let entries: Vec<_> = match &root[key] {
            Value::Object(entries) => entries.clone().into_iter().collect(),
            Value::Array(items) => items.iter().flat_map(named).collect(),
            _ => continue,
        };
        let standard = entries.into_iter().map(|(name, entry)| (name, standardize(entry, table)));
        found.insert((*key).into(), standard.collect());
    }
    Ok(Value::Object(found).to_string())
}

pub fn explain(error: ScanError) -> Syntax {
    Syntax {
        line: error.marker().line() as u32,
        column: error.marker().col() as u32 + 1,
        problem: error.info().into(),
        is_empty: false,
    }
}

/// A list's item is an entry with a `name`, a map from a name to its entry, or a reference to one elsewhere.
fn named(item: &Value) -> Vec<(String, Value)> {
    match item["name"].as_str() {
        Some(_) if item.get("uses").is_some() => Vec::new(),
        Some(name) => vec![(name.into(), item.clone())],
        None => {
            let members = item.as_object().cloned().unwrap_or_default().into_iter();
            members.filter(|(key, entry)| entry.is_object() && key != "with" && key != "override").collect()
        }
    }
}

fn standardize(entry: Value, table: &Table) -> Value {
    let Value::Object(members) = entry else { return entry };
    let standard = |(key, mut value): (String, Value)| {
        // YAML lets a port stand among the arguments without quotes.
        for word in
            value.as_array_mut().into_iter().flatten().filter(|word| word.is_number() || word.is_boolean())
        {
            *word = word.to_string().into();
        }
        let alias = table.dialect.aliases.iter().find(|(own, _)| *own == key);
        (alias.map_or(key, |(_, standard)| (*standard).to_owned()), value)
    };
    members.into_iter().filter(|(_, value)| !value.is_null()).map(standard).collect()
}

fn json(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::String(text) | Yaml::Real(text) => text.as_str().into(),
        Yaml::Integer(number) => (*number).into(),
        Yaml::Boolean(flag) => (*flag).into(),
        Yaml::Array(items) => items.iter().map(json).collect(),
        Yaml::Hash(members) => {
            let key = |key| match json(key) {
                Value::String(text) => text,
                other => other.to_string(),
            };
            members.iter().map(|(name, value)| (key(name), json(value))).collect()
        }
        Yaml::Null | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    }
}

pub fn check_size(text: &str) -> Result<(), ScanError> {
    const NODE: usize = 64;
    let mut parser = Parser::new_from_str(text);
    let (mut weight, mut open, mut anchors) = (0, Vec::new(), HashMap::new());
    loop {
        let (event, at) = parser.next_token()?;
        match event {
            Event::StreamEnd => return Ok(()),
            Event::Scalar(scalar, _, anchor, _) => {
                anchors.insert(anchor, NODE + scalar.len());
                weight += NODE + scalar.len();
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, weight));
                weight += NODE;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                anchors.extend(open.pop().map(|(anchor, before)| (anchor, weight - before)));
            }
            Event::Alias(anchor) => weight += anchors.get(&anchor).unwrap_or(&0),
            _ => {}
        }
        if weight > MAX_WEIGHT || open.len() > MAX_DEPTH {
            return Err(ScanError::new(at, "this is far too large or too deep for a config"));
        }
    }
}
