use scry_transcripts::{
    Block, Format, Record, ToolUse, Usage, clients::claude_code::Lines, readable_prompt, status_of_error,
};
use scry_wire::Status;
use serde_json::{Value, json};

fn message(role: &str, content: Value, usage: Value) -> String {
    let message = json!({"role": role, "content": content, "usage": usage});
    json!({"type": role, "uuid": "u", "timestamp": "2026-01-01T00:00:00Z", "message": message}).to_string()
}

#[test]
fn a_new_kind_of_line_is_a_loss_only_if_it_looks_like_a_message() {
    for text in ["", r#"{"type":"snapshot"}"#, r#"{"type":"system","uuid":"u","message":{"role":"user"}}"#] {
        assert!(Lines.records(text).is_empty(), "{text}");
    }
    for text in ["{", &message("critic", json!("Hm"), json!(null)), &message("user", json!(7), json!(null))] {
        assert!(matches!(Lines.records(text)[..], [Record::Unreadable]), "{text}");
    }
}

#[test]
fn an_unknown_block_or_usage_costs_only_itself() {
    let blocks = json!([{"type": "hologram"}, {"type": "tool_use", "id": "t", "name": "Read"}]);
    let text = message("assistant", blocks, json!({"tokens": 5}));
    let [Record::Unreadable, Record::Entry(entry)] = &Lines.records(&text)[..] else { panic!() };
    assert!(
        matches!(&entry.blocks[..], [Block::ToolUse(ToolUse { name, input: None, .. })] if name == "Read")
    );
    assert_eq!(entry.usage, Some(Usage::default()));
}

#[test]
fn a_tools_result_is_no_prompt() {
    let is_prompt = |content| matches!(&Lines.records(&message("user", content, json!(null)))[..], [Record::Entry(entry)] if entry.is_prompt());
    assert!(is_prompt(json!("Hello")) && !is_prompt(json!([{"type": "tool_result", "tool_use_id": "t"}])));
}

#[test]
fn the_clients_tags_are_taken_off_a_prompt() {
    for (text, readable) in [
        ("<command-name>/review</command-name>\n<command-args>main</command-args>", "/review main"),
        ("<task-notification><summary>Done</summary></task-notification>", "Done"),
        ("<b>bold</b>", "<b>bold</b>"),
        ("<ide_opened_file>The user opened a.rs</ide_opened_file>", ""),
        (
            "<ide_selection>x</ide_selection>\n<system-reminder>y</system-reminder> Fix it\n<hook_context>z</hook_context>",
            "Fix it",
        ),
        ("Why is <ide_opened_file> in my titles?", "Why is <ide_opened_file> in my titles?"),
        (
            "# Context from my IDE setup:\n\n## Open tabs:\n- a.rs\n\n## My request for Codex:\nFix it",
            "Fix it",
        ),
    ] {
        assert_eq!(readable_prompt(text), readable);
    }
}

#[test]
fn only_the_clients_own_words_make_a_timeout_or_a_refusal() {
    for (error, status) in [
        ("MCP error -32001: Request timed out", Status::Lost),
        ("MCP error -32001: user-cancel", Status::Cancelled),
        ("The query timed out", Status::ToolError),
    ] {
        assert_eq!(status_of_error(error), status, "{error}");
    }
}
