//! The rules of JSON-RPC itself.

use scry_wire::{Body, json::Object};

use super::{Observed, is_a, is_integer};
use crate::{finding::Notes, rules::*};

/// Where the TypeScript SDK's buffer ends.
const CLIENT_LIMIT: u64 = 10 << 20;

/// Says whether the message is well formed.
pub(super) fn check(seen: &Observed, notes: &mut Notes) -> bool {
    if seen.size > CLIENT_LIMIT {
        notes.add(
            &MESSAGE_TOO_LARGE,
            "A message is over 10 MiB, where the TypeScript SDK drops the connection",
        );
    }
    if seen.batched {
        notes.add(&BATCH_UNSUPPORTED, "Messages were sent in a JSON array");
    }
    if seen.misencoded {
        notes.add(&ENCODING_INVALID, "A message has bytes that are not UTF-8");
    }
    if seen.bom {
        notes.add(&BYTE_ORDER_MARK, "A line begins with a byte order mark");
    }
    if seen.batched && seen.message.method() == Some("initialize") {
        notes.add(&MESSAGE_INVALID, "`initialize` was sent in a batch");
    }
    if seen.cut {
        return true;
    }
    if has_lone_surrogate(seen.message.text) {
        notes.add(&SURROGATE_UNPAIRED, "A string has half of a surrogate pair");
    }
    if let Body::Error(error) = &seen.message.body {
        if !error.get("code").is_some_and(is_integer) {
            notes.add(&ERROR_MALFORMED, "An error has no integer `code`");
        } else if !is_a(error.get("message"), "string") {
            notes.add(&ERROR_MALFORMED, "An error has no string `message`");
        }
    }
    let Some(envelope) = Object::parse(seen.message.text) else { return true };
    let known: &[&str] = match seen.message.body {
        Body::Request { .. } => &["jsonrpc", "id", "method", "params"],
        _ => &["jsonrpc", "id", "result", "error"],
    };
    if let Some((name, _)) = envelope.members().find(|(name, _)| !known.contains(name)) {
        notes.add(&MEMBER_UNKNOWN, format!("A message has the member {}", notes.quote(name)));
    }
    fault(seen, &envelope).inspect(|fault| notes.add(&MESSAGE_INVALID, *fault)).is_none()
}

/// `json` is valid, so each backslash in it begins an escape or is the second of two.
fn has_lone_surrogate(json: &str) -> bool {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut rest = if json.contains("\\ud") || json.contains("\\uD") { json } else { "" };
    while let Some(at) = rest.find('\\') {
        rest = &rest[at..];
        let length = match unit(rest) {
            Some(0xD800..0xDC00) if matches!(unit(&rest[6..]), Some(0xDC00..0xE000)) => 12,
            Some(0xD800..0xE000) => return true,
            _ => 2,
        };
        rest = rest.get(length..).unwrap_or_default();
    }
    false
}

fn fault(seen: &Observed, envelope: &Object) -> Option<&'static str> {
    let id = seen.message.id;
    Some(match &seen.message.body {
        _ if envelope.string("jsonrpc").as_deref() != Some("2.0") => "A message lacks `\"jsonrpc\": \"2.0\"`",
        _ if id.is_some_and(|id| id.type_name() != "string" && !is_integer(id)) => {
            "A message's id is neither a string nor an integer"
        }
        Body::Request { .. } if id.is_none() && envelope.has("id") => "A request's id is null",
        Body::Request { .. } if envelope.has("params") && !is_a(envelope.get("params"), "object") => {
            "A message's `params` is not an object"
        }
        Body::Result(_) | Body::Error(_) if envelope.has("result") && envelope.has("error") => {
            "A reply has both `result` and `error`"
        }
        Body::Result(_) if !is_a(envelope.get("result"), "object") => "A reply's `result` is not an object",
        _ => return None,
    })
}
