//! The order of the messages in a request for sampling, which model APIs insist on.

use std::collections::BTreeSet;

use scry_wire::json::{Json, Object};

use crate::{finding::Notes, rules::*};

pub(super) fn check(params: &Object, notes: &mut Notes) {
    let mut unanswered = BTreeSet::new();
    for message in params.get("messages").map(Json::objects).unwrap_or_default() {
        let blocks = match message.get("content") {
            Some(content) if content.type_name() == "array" => content.objects(),
            content => content.map(Json::object).into_iter().collect(),
        };
        let ids = |kind: &str, key: &str| -> Vec<String> {
            let of_kind = blocks.iter().filter(|block| block.string("type").as_deref() == Some(kind));
            of_kind.map(|block| block.string(key).unwrap_or_default().into_owned()).collect()
        };
        let results = ids("tool_result", "toolUseId");
        if !results.is_empty() && results.len() < blocks.len() {
            return notes.add(&SAMPLING_INVALID, "A message mixes tool results with other content");
        }
        if BTreeSet::from_iter(results) != unanswered {
            return notes
                .add(&SAMPLING_INVALID, "A message's tool results do not match the tool uses before it");
        }
        unanswered = BTreeSet::from_iter(ids("tool_use", "id"));
    }
    if !unanswered.is_empty() {
        notes.add(&SAMPLING_INVALID, "The last message uses a tool, and no result follows");
    }
}
