//! Adding a whole entry to a config, and taking it out without a trace.

use serde_json::Value;

use crate::{
    display::snippet::render,
    edit::{self, Edit, Layout, members::Editor},
    format::{
        Format, Notation,
        json::{self, quote, span},
        toml,
    },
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
        entry.as_object()?.iter().map(|(key, value)| notation.member(key, " ", &render(&notation, value)));
    let table = Vec::from_iter([header].into_iter().chain(members)).join(newline);
    let end = text.trim_end_matches(['\r', '\n']).len();
    Some(Edit::insert(end, if end == 0 { table } else { format!("{newline}{newline}{table}") }))
}

/// The inverse of [`add`], wherever the entry stands by now.
pub fn remove(text: &str, format: Format, keys: &[String], name: &str) -> Option<String> {
    if format == Format::Toml {
        let mut editor = Editor { text: text.into(), notation: &Notation::Toml(keys.into()), base: &[] };
        editor.remove(&[name]);
        return Some(editor.text);
    }
    Some(edit::apply(text, &removal(text, keys, name)?))
}

/// Whether Scry added the key of the JSON value that follows `before`.
pub fn was_added(before: &str) -> bool {
    before.trim_end().ends_with(ADDED)
}

/// What takes a member out of JSON, along with the keys that were added only to hold it.
pub fn removal(text: &str, keys: &[String], name: &str) -> Option<Vec<Edit>> {
    let root = json::parse(text).ok()?;
    let layout = Layout::of(text, &root);
    let (mut keys, mut name) = (keys, name);
    loop {
        let object = json::descend(&root, keys)?;
        let member = json::member(object, name)?;
        let edits = layout.remove(text, object, member, keys.len() + 1);
        let was_added = |(key, above): &(&String, &[String])| {
            let holder = json::descend(&root, above).and_then(|parent| json::member(parent, key));
            let rest =
                [&text[object.range.start..member.range.start], &text[member.range.end..object.range.end]];
            holder.is_some_and(|holder| text[span(&holder.name).end..].starts_with(ADDED))
                && rest.map(str::trim) == ["{", "}"]
        };
        match keys.split_last().filter(was_added) {
            Some((key, above)) => (keys, name) = (above, key.as_str()),
            None => return Some(edits),
        }
    }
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
            assert_eq!(remove(&added, format, &keys, "scry-game").unwrap(), text);
        }
    }
}
