//! A tool's result as text for the model.

use scry_host::CallResult;
use scry_wire::json::{Json, Object};

/// About 25,000 tokens. More would crowd out the rest of most contexts.
const MAX_BYTES: usize = 100_000;

pub(super) fn text(outcome: &CallResult) -> String {
    let said = match (&outcome.result, &outcome.error) {
        (Some(result), _) => of_result(&Object::parse(result).unwrap_or_default()),
        (_, Some(error)) => {
            Object::parse(error).and_then(|error| error.string("message")).map_or(error.clone(), Into::into)
        }
        _ => outcome.message.clone().unwrap_or_default(),
    };
    match said.floor_char_boundary(MAX_BYTES) {
        end if end < said.len() => format!("{}\n[cut: {end} of {} bytes]", &said[..end], said.len()),
        _ if said.trim().is_empty() => "(no content)".into(),
        _ => said,
    }
}

fn of_result(result: &Object) -> String {
    let blocks = result.get("content").map(Json::objects).unwrap_or_default();
    let has_text = blocks.iter().any(|block| block.string("text").is_some());
    let structured = result.get("structuredContent").filter(|_| !has_text).map(|json| json.text().to_owned());
    blocks.iter().map(of_block).chain(structured).collect::<Vec<_>>().join("\n\n")
}

fn of_block(block: &Object) -> String {
    let resource = block.object("resource");
    let uri = resource.string("uri").or(block.string("uri"));
    // A `ui://` resource is a page for a person.
    let embedded =
        resource.string("text").filter(|_| uri.as_ref().is_none_or(|uri| !uri.starts_with("ui://")));
    match (block.string("text").or(embedded), uri) {
        (Some(text), _) => text.into(),
        (None, Some(uri)) => format!("[resource {uri}]"),
        (None, None) => format!("[{} content, not shown]", block.string("type").unwrap_or("unknown".into())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn text(result: Value) -> String {
        let (status, result) = (scry_wire::Status::Ok, Some(result.to_string()));
        super::text(&scry_host::CallResult { status, result, error: None, message: None, duration_ms: None })
    }

    #[test]
    fn what_is_not_text_is_named_and_what_is_long_is_cut() {
        let content = json!([
            {"type": "text", "text": "a"},
            {"type": "image", "data": "AAAA"},
            {"type": "resource", "resource": {"uri": "file:///b", "text": "b"}},
            {"type": "resource", "resource": {"uri": "ui://view", "text": "<html>"}},
        ]);
        assert_eq!(
            text(json!({ "content": content })),
            "a\n\n[image content, not shown]\n\nb\n\n[resource ui://view]"
        );
        assert_eq!(text(json!({"content": [], "structuredContent": {"n": 1}})), r#"{"n":1}"#);
        assert_eq!(text(json!({"content": []})), "(no content)");
        let long = text(json!({"content": [{"type": "text", "text": "€".repeat(40_000)}]}));
        assert!(long.ends_with("€\n[cut: 99999 of 120000 bytes]"));
    }
}
