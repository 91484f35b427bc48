//! A planned failure: a tool error for a call that is never sent.

use super::Reply;

const INTERNAL_ERROR: i32 = -32603;

/// A client that asked for a task takes nothing but its handle or a JSON-RPC error.
pub fn reply(text: &str, hints: &[&str], wants_task: bool) -> Reply {
    let texts = [&[text], hints].concat();
    match wants_task {
        true => Reply::Error { code: INTERNAL_ERROR, message: texts.join(super::note::GAP) },
        false => Reply::tool_error(texts),
    }
}
