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
    if seen.cut {
        return true;
    }
    if let Body::Error(error) = &seen.message.body {
        if !error.get("code").is_some_and(is_integer) {
            notes.add(&ERROR_MALFORMED, "An error has no integer `code`");
        } else if !is_a(error.get("message"), "string") {
            notes.add(&ERROR_MALFORMED, "An error has no string `message`");
        }
    }
    let fault = Object::parse(seen.message.text).and_then(|envelope| fault(seen, &envelope));
    fault.inspect(|fault| notes.add(&MESSAGE_INVALID, *fault)).is_none()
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
