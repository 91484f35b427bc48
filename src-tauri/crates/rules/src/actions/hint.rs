//! A hint goes after a failure's own words: as a further block of a result, or in a JSON-RPC error's message.

use scry_wire::json::Json;

use super::note;
use crate::splice::{Splice, is_array, is_string, text_block};

/// These ask the client for something, and no model reads them: a header, a capability, a version, a page to open.
const FOR_THE_CLIENT: [f64; 4] = [-32020.0, -32021.0, -32022.0, -32042.0];

pub fn blocks(hints: &[&str]) -> Vec<String> {
    hints.iter().map(|hint| text_block(hint)).collect()
}

/// `false` if the result has a `content` that is no list.
pub fn add_to_result(splice: &mut Splice, result: Json, hints: &[&str]) -> bool {
    match result.object().get("content") {
        Some(content) if is_array(content) => splice.rewrite(content, &[], &blocks(hints)),
        Some(_) => return false,
        None => splice.set(result, "content", &format!("[{}]", blocks(hints).join(","))),
    }
    true
}

pub fn is_for_model(error: Json) -> bool {
    !error.object().get("code").and_then(Json::number).is_some_and(|code| FOR_THE_CLIENT.contains(&code))
}

/// `false` if the error has no message.
pub fn add_to_error(splice: &mut Splice, error: Json, hints: &[&str]) -> bool {
    let Some(message) = error.object().get("message").filter(|it| is_string(*it)) else { return false };
    splice.extend_string(message, &note::addition(&message.text()[1..message.text().len() - 1], hints));
    true
}
