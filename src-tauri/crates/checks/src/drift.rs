//! What changed between two versions of a server's tools.

use std::collections::BTreeMap;

use scry_wire::{
    describe::shorten,
    json::{self, Json, Object},
};
use serde_json::Value;

use crate::numbers;

/// One tool, or the instructions, before and after. A side is empty if the thing was not there.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    /// `None` for the server's instructions.
    pub tool: Option<String>,
    /// A sentence, with names in backticks.
    pub summary: String,
    pub before: String,
    pub after: String,
}

impl Change {
    pub fn subject(&self) -> &str {
        self.tool.as_deref().unwrap_or("instructions")
    }
}

/// Equal for lists that differ only in the order of tools, the order of keys, or spacing.
pub fn tools_digest(tools: &str) -> u64 {
    let digests = definitions(tools).into_iter().map(|tool| text_digest(&canonical(tool)));
    digests.fold(0, u64::wrapping_add)
}

pub fn text_digest(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

pub fn of_instructions(before: &str, after: &str) -> Change {
    let added = after.lines().map(str::trim).take(1000).find(|line| !before.contains(line));
    let summary = match added {
        Some(line) => format!("The instructions now say `{}`", shorten(line, 80).replace('`', "'")),
        None if after.is_empty() => "The instructions were removed".to_owned(),
        None => "The instructions have changed".to_owned(),
    };
    Change { tool: None, summary, before: before.into(), after: after.into() }
}

/// Compares two JSON arrays of tool definitions. Changed tools come first, because they are trusted already.
pub fn of_tools(before: &str, after: &str) -> Vec<Change> {
    let mut tools = BTreeMap::<String, [String; 2]>::new();
    for (side, list) in [before, after].into_iter().enumerate() {
        for tool in definitions(list) {
            let name = tool.object().string("name").unwrap_or_default().into_owned();
            // A second tool of the same name is shown below the first, where it cannot hide.
            tools.entry(name).or_default()[side] += &(json::pretty(&canonical(tool)) + "\n");
        }
    }
    let change = |(name, [before, after]): (String, [String; 2])| {
        let summary = format!("`{}` {}", shorten(&name, 80), summarise(&before, &after));
        Change { tool: Some(name), summary, before, after }
    };
    let mut changes: Vec<_> = tools.into_iter().filter(|(_, [old, new])| old != new).map(change).collect();
    changes.sort_by_key(|change| (change.after.is_empty(), change.before.is_empty()));
    changes
}

fn summarise(before: &str, after: &str) -> String {
    match (before, after) {
        ("", _) => return "is new".to_owned(),
        (_, "") => return "was removed".to_owned(),
        _ => {}
    }
    let [old, new] = [before, after].map(|tool| Object::parse(tool).unwrap_or_default());
    let differs = |key| old.get(key) != new.get(key);
    let required = |tool: &Object| -> Vec<String> {
        let names = tool.object("inputSchema").get("required").map(Json::items).unwrap_or_default();
        names.into_iter().map(|name| name.text().to_owned()).collect()
    };
    let was_required = required(&old);
    let demands_more = required(&new).iter().any(|name| !was_required.contains(name));
    let parts = [
        (differs("description"), "a new description"),
        (demands_more, "a new required argument"),
        (differs("inputSchema") && !demands_more, "different arguments"),
        (differs("outputSchema"), "a different output schema"),
        (differs("annotations"), "different annotations"),
    ];
    let parts: Vec<_> = parts.into_iter().filter_map(|(applies, words)| applies.then_some(words)).collect();
    match parts.split_last() {
        None => "has changed".to_owned(),
        Some((only, [])) => format!("has {only}"),
        Some((last, others)) => format!("has {} and {last}", others.join(", ")),
    }
}

fn definitions(tools: &str) -> Vec<Json<'_>> {
    Json::parse(tools).map(Json::items).unwrap_or_default()
}

fn canonical(tool: Json) -> String {
    let Ok(mut value) = serde_json::from_str::<Value>(tool.text()) else { return tool.text().to_owned() };
    if numbers::any_rounded(tool.text()) {
        return exact(tool);
    }
    value.sort_all_objects();
    value.to_string()
}

/// The same form with long numbers as they were written. That serde could parse it bounds the depth.
fn exact(value: Json) -> String {
    match value.type_name() {
        "object" => {
            let object = value.object();
            let sorted: BTreeMap<_, _> = object.members().collect();
            let member = |(key, value)| format!("{}:{}", Value::from(key), exact(value));
            format!("{{{}}}", sorted.into_iter().map(member).collect::<Vec<_>>().join(","))
        }
        "array" => format!("[{}]", value.items().into_iter().map(exact).collect::<Vec<_>>().join(",")),
        "number" if numbers::any_rounded(value.text()) => value.text().to_owned(),
        _ => canonical(value),
    }
}
