//! The text of a message that a search looks at: all of it, less what the protocol repeats in every call.

use std::sync::LazyLock;

use regex::Regex;

use crate::json::{self, Json, Object};

/// How deep JSON may be nested in strings before its escapes are left as they are.
const MAX_NESTING: u8 = 4;
/// Members of parameters, a result or an error whose names would find every call.
const UNNAMED: &[&str] =
    &["name", "uri", "arguments", "structuredContent", "code", "message", "data", "reason"];
/// Members whose values would, too.
const LEFT_OUT: &[&str] = &["isError", "resultType", "progressToken", "requestId"];

/// Appends the searchable text of a frame, which may be cut short or no JSON at all.
pub fn collect(frame: &str, words: &mut String) {
    let Some(envelope) = Object::parse(frame) else { return text(frame, 0, words) };
    for (name, value) in envelope.members() {
        match name {
            "jsonrpc" | "id" => {}
            "method" if value.text() == "\"tools/call\"" || value.text().starts_with("\"notifications/") => {}
            "method" => all(value, words),
            "params" | "result" | "error" => members(value, words, payload_member),
            _ => member(name, value, words),
        }
    }
}

/// Whether a character is of a script that has no spaces between its words. No index of words can find those.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{d7af}')
}

fn payload_member(name: &str, value: Json, words: &mut String) {
    match name {
        _ if LEFT_OUT.contains(&name) => {}
        _ if UNNAMED.contains(&name) => all(value, words),
        "_meta" => members(value, words, |name, value, words| {
            if !name.starts_with("io.modelcontextprotocol/") && !LEFT_OUT.contains(&name) {
                all(value, words);
            }
        }),
        "content" | "contents" if value.type_name() == "array" => {
            value.items().into_iter().for_each(|block| members(block, words, block_member));
        }
        _ => member(name, value, words),
    }
}

fn block_member(name: &str, value: Json, words: &mut String) {
    match name {
        "type" => {}
        "text" => all(value, words),
        _ => member(name, value, words),
    }
}

/// Each member of an object, or all of any other value.
fn members(value: Json, words: &mut String, visit: fn(&str, Json, &mut String)) {
    match Object::parse(value.text()) {
        Some(object) => object.members().for_each(|(name, value)| visit(name, value, words)),
        None => all(value, words),
    }
}

fn member(name: &str, value: Json, words: &mut String) {
    plain(name, words);
    all(value, words);
}

fn all(value: Json, words: &mut String) {
    decoded(value.text(), 0, words);
}

/// JSON with its strings decoded, since an escape such as `\n` would stick to the next word.
fn decoded(mut rest: &str, nesting: u8, words: &mut String) {
    while let Some(open) = rest.find('"') {
        plain(&rest[..open], words);
        let close = json::closing_quote(rest.as_bytes(), open + 1).unwrap_or(rest.len());
        text(&json::unescape(&rest[open + 1..close]), nesting + 1, words);
        rest = rest.get(close + 1..).unwrap_or_default();
    }
    plain(rest, words);
}

fn text(text: &str, nesting: u8, words: &mut String) {
    let inside = text.trim_start().strip_prefix(['{', '[']);
    let is_json = inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '{', '[']));
    if is_json && nesting < MAX_NESTING {
        decoded(text, nesting, words);
    } else if !json::is_binary(text) {
        plain(text, words);
        if text.contains('\\') {
            behind_escapes(text, words);
        }
    }
}

/// In code, and in JSON among other text, `\n` is an escape. In a path it is none, so both readings are kept.
fn behind_escapes(text: &str, words: &mut String) {
    for piece in text.split(|c: char| !c.is_alphanumeric() && c != '\\') {
        if ["\\n", "\\r", "\\t", "\\u"].iter().any(|escape| piece.contains(escape)) {
            plain(&json::unescape(piece), words);
        }
    }
}

/// A colour code, or a character of an unspaced script, would stick to the word beside it.
fn plain(text: &str, words: &mut String) {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*[A-Za-z]").expect("the pattern is valid"));
    if text.is_ascii() && !text.contains('\x1b') {
        words.push_str(text);
    } else {
        words.extend(COLOUR.replace_all(text, " ").chars().map(|c| if is_unspaced(c) { ' ' } else { c }));
    }
    words.push(' ');
}
