use scry_rules::{Action, Rule};
use serde_json::{Value, json};

use crate::connection::*;

fn is_failed(shop: &mut Connection, tool: &str, meta: Value) -> bool {
    shop.ask("tools/call", json!({"name": tool, "_meta": meta}), said("ran"))["result"] != said("ran")
}

#[test]
fn after_is_the_same_agents_previous_call_within_five_minutes() {
    let mut shop = Connection::with([when("tool:pay after:shop/add", fail("No."))]);
    let calls = [("pay", "a"), ("add", "a"), ("pay", "b"), ("pay", "a"), ("pay", "a"), ("add", "a")];
    let failed = calls.map(|(tool, agent)| is_failed(&mut shop, tool, json!({"scry/agentId": agent})));
    assert_eq!(failed, [false, false, false, true, false, false]);
    shop.wait(300_001);
    assert!(!is_failed(&mut shop, "pay", json!({"scry/agentId": "a"})));
}

#[test]
fn after_ok_and_after_running_follow_the_answers() {
    let mut shop = Connection::with([when("tool:pay -after.ok:shop/login", fail("Log in."))]);
    shop.call("login", json!({}), failed("no"));
    assert!(is_failed(&mut shop, "pay", json!({})));
    shop.call("login", json!({}), said("in"));
    assert!(!is_failed(&mut shop, "pay", json!({})));

    shop.set([when("after.running:shop/*", fail("Busy."))]);
    shop.client(json!({"id": "slow", "method": "tools/call", "params": {"name": "add"}}));
    assert!(is_failed(&mut shop, "pay", json!({})));
    shop.server(json!({"id": "slow", "result": {}}));
    assert!(!is_failed(&mut shop, "pay", json!({})));
}

#[test]
fn what_happened_before_the_editor_began_refuses_no_call() {
    for filter in ["-after.ok:shop/login", "-after:shop/login", "-client:cursor"] {
        let mut shop = Connection::with([when(filter, fail("No."))]);
        shop.editor.missed_lines(true);
        assert!(!is_failed(&mut shop, "pay", json!({})), "{filter}");
        assert_eq!(shop.problems.len(), 1);
    }
}

#[test]
fn the_client_is_known_in_both_versions() {
    let mut shop = Connection::with([when("client:cursor", fail("No."))]);
    assert!(!is_failed(&mut shop, "a", json!({})));
    shop.editor.recall(br#"{"id":0,"method":"initialize","params":{"clientInfo":{"name":"cursor-vscode"}}}"#);
    assert!(is_failed(&mut shop, "a", json!({})));
    assert!(!is_failed(&mut shop, "a", json!({"io.modelcontextprotocol/clientInfo": {"name": "codex"}})));
}

#[test]
fn a_hint_can_ask_about_the_answer() {
    for (filter, expected) in [
        ("body:\"rate limit\"", true),
        ("body:quokka", true),
        ("-body:limit", false),
        ("status:error error:tool_error tokens<9 size>20b duration<1s", true),
        ("error:-32602", false),
        ("arg.q:quokka", true),
        ("arg.q:wombat", false),
    ] {
        let mut shop = Connection::with([when(filter, hint("Wait."))]);
        let got = shop.call("a", json!({"q": "quokka"}), failed("Rate limit hit"));
        assert_eq!(got["content"].get(1).is_some(), expected, "{filter}");
    }
}

#[test]
fn a_rule_that_no_relay_could_apply_is_refused_with_its_cause() {
    for (rule, cause) in [
        (when("agent:reviewer", hint("x")), "`agent:reviewer`: that is not known"),
        (when("status:error", fail("x")), "only from the answer"),
        (when("after:git/push", hint("x")), "only its own server's calls"),
        (when("arg.path:x", note("x")), "listed before any call"),
        (when("timeout", hint("x")), "Use `body:`"),
        (when("server:git", hint("x")), "the rule's own server"),
        (when("tool:\"a", Action::Hide), "quote is not closed"),
        (rule("a", note(" ")), "text is empty"),
        (rule("a", Action::Cap { tokens: 0 }), "at least 1"),
        (rule("a", Action::KeepAlive { watch: vec![] }), "whole server"),
        (Rule { until: None, ..rule("a", fail("x")) }, "a time at which it ends"),
    ] {
        let message = rule.check().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
        let mut shop = Connection::with([rule, crate::connection::rule("b", Action::Hide)]);
        assert_eq!(shop.problems[0].message, message);
        assert_eq!(shop.list(json!([{"name": "a"}, {"name": "b"}])), json!([{"name": "a"}]));
    }
}
