//! Adding a whole entry to a config, and taking it out without a trace.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{Edit, Editor, Layout};
use crate::{
    edit,
    format::{Format, Notation, Object, json, quote, span, toml},
};

/// A key that Scry had to add has a space before its colon, which tells it to take the key out again.
const ADDED: &str = " :";

/// `keys` lead to the table, and any that are missing are added. `None` if one is not an object.
pub fn add(text: &str, format: Format, keys: &[String], name: &str, entry: &Value) -> Option<Edit> {
    if format == Format::Toml {
        return add_toml(text, &[keys, &[name.to_owned()]].concat(), entry);
    }
    add_members(text, keys, |layout| {
        format!("{}{}{}", quote(name), layout.colon(), layout.render(entry, keys.len() + 1))
    })
}

/// The same in JSON, for `members` that are written out in the file's layout.
pub fn add_members(text: &str, keys: &[String], members: impl Fn(&Layout) -> String) -> Option<Edit> {
    let root = json::parse(text).ok()?;
    let layout = Layout::of(text, &root);
    let (mut object, mut depth) = (&root, 0);
    while let Some(inner) = keys.get(depth).and_then(|key| json::get(object, key)) {
        (object, depth) = (inner.as_object()?, depth + 1);
    }
    let mut member = members(&layout);
    for (at, key) in keys.iter().enumerate().skip(depth).rev() {
        member =
            format!("{}{ADDED} {{{}{member}{}}}", quote(key), layout.indent(at + 2), layout.indent(at + 1));
    }
    Some(layout.append(object, &member, depth + 1))
}

fn add_toml(text: &str, keys: &[String], entry: &Value) -> Option<Edit> {
    let (newline, notation) = (edit::newline(text), Notation::Toml(Vec::new()));
    let header = format!("[{}]", Vec::from_iter(keys.iter().map(|key| toml::key(key))).join("."));
    let members =
        entry.as_object()?.iter().map(|(key, value)| notation.member(key, " ", &notation.render(value)));
    let table = Vec::from_iter([header].into_iter().chain(members)).join(newline);
    let end = text.trim_end_matches(['\r', '\n']).len();
    Some(Edit::insert(end, if end == 0 { table } else { format!("{newline}{newline}{table}") }))
}

/// The inverse of [`add`] in TOML, wherever the entry at `path` stands by now.
pub fn remove_toml(text: String, path: &[String]) -> String {
    let Some((name, keys)) = path.split_last() else { return text };
    let mut editor = Editor { text, notation: &Notation::Toml(keys.into()), base: &[] };
    editor.remove(&[name]);
    editor.text
}

/// Whether Scry added the key of the JSON value that follows `before`.
pub fn was_added(before: &str) -> bool {
    before.trim_end().ends_with(ADDED)
}

/// What takes the members at `paths` out of JSON, along with the keys that were added only to hold them.
/// No edit reaches into the value of a member that stays.
pub fn remove_json(text: &str, paths: &[Vec<String>]) -> Vec<Edit> {
    if paths.is_empty() {
        return Vec::new();
    }
    let root = json::reparse(text);
    remove_from(text, &Layout::of(text, &root), &root, paths.iter().map(Vec::as_slice).collect(), 1).0
}

/// Also says whether nothing is left in `object`.
fn remove_from(
    text: &str,
    layout: &Layout,
    object: &Object,
    paths: Vec<&[String]>,
    depth: usize,
) -> (Vec<Edit>, bool) {
    let mut by_key: HashMap<&str, Vec<&[String]>> = HashMap::new();
    for (key, rest) in paths.into_iter().filter_map(<[String]>::split_first) {
        by_key.entry(key).or_default().push(rest);
    }
    let (mut edits, mut gone) = (Vec::new(), BTreeSet::new());
    // Backwards, as of duplicates the last counts.
    for (at, member) in object.properties.iter().enumerate().rev() {
        match (by_key.remove(member.name.as_str()), member.value.as_object()) {
            (Some(rests), _) if rests.iter().any(|rest| rest.is_empty()) => _ = gone.insert(at),
            (Some(rests), Some(inner)) => match remove_from(text, layout, inner, rests, depth + 1) {
                (_, true) if was_added(&text[..inner.range.start]) => _ = gone.insert(at),
                (inside, _) => edits.extend(inside),
            },
            _ => {}
        }
    }
    edits.extend(layout.remove(text, object, &gone, depth));
    let members = object.properties.iter().map(span);
    (edits, gone.len() == members.len() && !edit::has_comments(text, span(object), members))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_added_entry_is_valid_and_leaves_no_trace() {
        let texts = [
            (Format::Json, "{}"),
            (Format::Json, "// mine\r\n{\r\n\t\"theme\": 1, // dark\r\n}\r\n"),
            (Format::Json, "{\"mcp\":{}}"),
            (Format::Json, "{\n  \"mcp\": {\n    \"servers\": {\n      \"a\": {},\n    }\n  }\n}"),
            (Format::Toml, "\n"),
            (Format::Toml, "model = \"a\" # why"),
            (Format::Toml, "[mcp.servers.a]\r\ncommand = \"x\"\r\n\r\n"),
        ];
        let (keys, entry) =
            (["mcp", "servers"].map(String::from), serde_json::json!({ "command": "x", "args": ["a"] }));
        for (format, text) in texts {
            let added = edit::apply(text, &[add(text, format, &keys, "scry-game", &entry).unwrap()]);
            let value = Value::from(json::Value::Object(format.parse(&added).unwrap()));
            assert_eq!(value["mcp"]["servers"]["scry-game"], entry, "{added}");
            let path = [&keys[..], &["scry-game".into()]].concat();
            let removed = match format {
                Format::Toml => remove_toml(added, &path),
                _ => edit::apply(&added, &remove_json(&added, &[path])),
            };
            assert_eq!(removed, text);
        }
    }

    #[test]
    fn entries_in_neighbouring_projects_go_in_one_pass() {
        let path = |project: &str| ["projects", project, "mcpServers", "s"].map(String::from).to_vec();
        for text in ["{}", "{\n  \"a\": 1\n}", "{\n  \"projects\": {\n    \"/b\": {}\n  }\n}"] {
            let paths = ["/a", "/b", "/c"].map(path);
            let added = paths.iter().fold(text.to_owned(), |text, path| {
                edit::apply(&text, &[add(&text, Format::Json, &path[..3], "s", &Value::Null).unwrap()])
            });
            assert_eq!(edit::apply(&added, &remove_json(&added, &paths)), text);
        }
    }
}
