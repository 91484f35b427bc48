//! No rule of the user's switches another off, or breaks a message.

use scry_redact::{MASK, Redactor};
use scry_wire::{
    Message,
    describe::{Answer, Request},
};
use serde_json::json;

const SECRET: &str = "Hq7madeUp42x9";

#[rustfmt::skip]
const PATTERNS: &[&str] = &[
    "", "()", ".", "(?s).*", r"\b[a-z0-9]{6}\b", "[A-Z]+", "REDACTED", r"\[", "\"", r"\\", "[=:@/]", r"\d+", r"\s",
    "pass", "ghp_", "-p", "BEGIN", "method|result|params|id|jsonrpc",
];
const KEYS: &[&str] =
    &["method", "id", "name", "params", "result", "error", "code", "type", "note", "_meta", "."];

fn redactors() -> impl Iterator<Item = Redactor> {
    let by_pattern = PATTERNS.iter().map(|pattern| Redactor::new(&[], &[pattern.to_string()], &[]));
    let by_key = KEYS.iter().map(|key| Redactor::new(&[key.to_string()], &[], &[]));
    by_pattern.chain(by_key).map(Result::unwrap).chain([Redactor::hiding_everything()])
}

#[test]
fn the_built_in_rules_hold_under_any_rule_and_a_second_run_changes_nothing() {
    let texts = [
        format!("note=password: {SECRET}"),
        format!("postgres://app:{SECRET}@db/shop"),
        format!("docker login -p {SECRET}"),
        format!("ghp_{SECRET}{SECRET}"),
        format!(r#"{{"a": "x", "password": {SECRET}, "#),
        format!(r#"{{"token": ["{SECRET}"], "cut"#),
    ];
    let address = format!("https://mcp.example/s/{SECRET}{SECRET}/mcp");
    for redactor in redactors() {
        let frame = json!({"id": 1, "result": {"password": SECRET, "texts": texts[..4]}}).to_string();
        let mut outputs = vec![redactor.frame(&frame).into_owned(), redactor.url(&address)];
        outputs.extend(redactor.words(&["--token".into(), SECRET.into(), address.clone()]));
        outputs.extend(texts.iter().map(|text| redactor.damaged(text).into_owned()));
        assert!(outputs.iter().all(|output| !output.contains("made")), "{outputs:#?}");
        assert_eq!(redactor.frame(&outputs[0]), outputs[0]);
    }
}

#[test]
fn a_message_keeps_its_method_its_id_and_its_outcome() {
    let meta = json!({"claudecode/toolUseId": "toolu_01"});
    let call = json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "x", "arguments": {"q": 1}, "_meta": meta}});
    let reply = json!({"jsonrpc": "2.0", "id": 7, "result": {"content": [{"type": "text", "text": "no"}], "isError": true}});
    for redactor in redactors() {
        let (call, reply) = (call.to_string(), reply.to_string());
        let (call, reply) = (redactor.frame(&call), redactor.frame(&reply));
        let message = Message::parse(&call).unwrap();
        let request = Request::of(&message).unwrap();
        assert_eq!((message.id.unwrap().text(), request.method.as_str()), ("7", "tools/call"));
        assert_eq!((request.tool_use_id().as_deref(), request.arguments.len()), (Some("toolu_01"), 1));
        let answer = Answer::of(&reply).unwrap();
        assert!(
            answer.error_message().is_some() && answer.result_type().as_deref() == Some("text"),
            "{reply}"
        );
    }
}

#[test]
fn the_users_own_names_hide_any_value_and_outrank_keep() {
    let names = ["customer email".to_owned(), "build".to_owned()];
    let redactor = Redactor::new(&names, &[], &names).unwrap();
    let texts = |value: &str| {
        [
            json!({"build": value}).to_string(),
            format!("customerEmail: {value}"),
            format!("id,Customer Email\n1,{value}"),
        ]
    };
    for value in ["1.2.3", "none", "Ada Byron"] {
        assert_eq!(texts(value).map(|text| redactor.text(&text).into_owned()), texts(MASK));
    }
}

#[test]
fn a_bad_pattern_is_an_error_and_the_valid_ones_can_still_be_had() {
    let patterns = ["(".to_owned(), "(a+)-(b+)".to_owned()];
    assert!(Redactor::new(&[], &patterns, &[]).is_err());
    let (redactor, bad) = Redactor::of_valid(&[], &patterns, &[]);
    assert_eq!((redactor.text("aa-bb").as_ref(), bad.len()), ("[REDACTED]-[REDACTED]", 1));
}

#[test]
fn a_wide_mask_does_not_pull_a_cut_secret_into_an_excerpt() {
    let redactor = Redactor::new(&[], &["z+".into()], &[]).unwrap();
    let text = format!("{} postgres://app:{SECRET}@db", "z".repeat(1100));
    assert_eq!(redactor.excerpt(&text, 100), MASK);
}
