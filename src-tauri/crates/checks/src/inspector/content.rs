//! Content blocks, and the results of reading a resource, getting a prompt and completing an argument.

use scry_wire::json::{Json, Object};

use super::is_a;
use crate::{Revision, finding::Notes, rules::*};

const MAX_COMPLETIONS: usize = 100;

/// What is wrong with a content block, worded to follow "has".
pub(super) fn block_fault(block: &Object, notes: &Notes) -> Option<String> {
    let Some(kind) = block.string("type") else { return Some("a block without a `type`".to_owned()) };
    let (required, since): (&[&str], _) = match &*kind {
        "text" => (&["text"], Revision::Nov2024),
        "image" => (&["data", "mimeType"], Revision::Nov2024),
        "audio" => (&["data", "mimeType"], Revision::Mar2025),
        "resource_link" => (&["uri", "name"], Revision::Jun2025),
        "resource" => {
            return missing_contents(&block.object("resource"))
                .map(|what| format!("a resource without {what}"));
        }
        other => return Some(format!("a block of the unknown type {}", notes.quote(other))),
    };
    if let Some(revision) = notes.revision.filter(|revision| *revision < since) {
        return Some(format!(
            "a block of the type `{kind}`, which revision {} does not have",
            revision.name()
        ));
    }
    if let Some(missing) = required.iter().find(|field| !is_a(block.get(field), "string")) {
        return Some(format!("a `{kind}` block without a string `{missing}`"));
    }
    (required.contains(&"data") && !is_base64(&block.string("data")?))
        .then(|| format!("an `{kind}` block whose `data` is not base64"))
}

/// As lenient as `atob`, which the TypeScript SDK asks: white space is skipped, and padding is optional.
fn is_base64(text: &str) -> bool {
    let (mut digits, mut padding) = (0_usize, 0_usize);
    for byte in text.bytes() {
        match byte {
            b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/' if padding == 0 => digits += 1,
            b'=' => padding += 1,
            _ if byte.is_ascii_whitespace() => {}
            _ => return false,
        }
    }
    matches!((digits % 4, padding), (0 | 2 | 3, 0) | (2, 2) | (3, 1))
}

fn missing_contents(contents: &Object) -> Option<&'static str> {
    let has = |field| is_a(contents.get(field), "string");
    match contents.string("blob") {
        _ if !has("uri") => Some("a `uri`"),
        _ if has("text") => None,
        Some(blob) => (!is_base64(&blob)).then_some("base64 in its `blob`"),
        None => Some("`text` or `blob`"),
    }
}

pub(super) fn resource(result: &Object, notes: &mut Notes) {
    let Some(contents) = result.get("contents").filter(|contents| contents.type_name() == "array") else {
        return notes.add(&RESOURCE_INVALID, "The result of `resources/read` has no array `contents`");
    };
    if let Some(what) = contents.items().into_iter().find_map(|item| missing_contents(&item.object())) {
        notes.add(&RESOURCE_INVALID, format!("The result of `resources/read` has an item without {what}"));
    }
}

pub(super) fn prompt(result: &Object, notes: &mut Notes) {
    let message_fault = |message: Json| {
        let message = message.object();
        match message.string("role").as_deref() {
            Some("user" | "assistant") => block_fault(&message.object("content"), notes),
            _ => Some("a role other than `user` or `assistant`".to_owned()),
        }
    };
    let fault = match result.get("messages").filter(|messages| messages.type_name() == "array") {
        Some(messages) => messages.items().into_iter().find_map(message_fault),
        None => Some("no array `messages`".to_owned()),
    };
    if let Some(fault) = fault {
        notes.add(&PROMPT_INVALID, format!("The result of `prompts/get` has {fault}"));
    }
}

pub(super) fn completion(result: &Object, notes: &mut Notes) {
    let values = result.object("completion").get("values");
    let items = values.map(Json::items).unwrap_or_default();
    if !is_a(values, "array") || items.iter().any(|item| item.type_name() != "string") {
        notes.add(&COMPLETION_INVALID, "`completion.values` is not an array of strings");
    } else if items.len() > MAX_COMPLETIONS {
        notes.add(&COMPLETION_INVALID, format!("A completion has more than {MAX_COMPLETIONS} values"));
    }
}
