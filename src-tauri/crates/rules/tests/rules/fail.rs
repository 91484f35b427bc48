use scry_rules::Action;
use serde_json::json;

use crate::connection::*;

#[test]
fn the_call_is_not_sent_until_the_rule_has_ended() {
    let mut shop = Connection::with([rule("a", fail("Out of tea."))]);
    shop.wait(3_599_999);
    assert_eq!(shop.call("a", json!({}), said("ran")), failed("Out of tea."));
    assert!(shop.sent.is_empty() && !shop.editor.is_idle(shop.now));
    shop.wait(1);
    assert_eq!(shop.call("a", json!({}), said("ran")), said("ran"));
    assert!(shop.editor.is_idle(shop.now));
}

#[test]
fn the_answer_has_the_form_that_the_request_expects() {
    let mut shop = Connection::with([rule("a", fail("No."))]);
    let modern = shop.ask("tools/call", json!({"name": "a", "_meta": {VERSION: "2026-07-28"}}), json!({}));
    assert_eq!(
        modern["result"],
        json!({"resultType": "complete", "content": [block("No.")], "isError": true})
    );
    let task = shop.ask("tools/call", json!({"name": "a", "task": {}}), json!({}));
    assert_eq!(task["error"], json!({"code": -32603, "message": "No."}));
}

#[test]
fn it_gets_hints_and_delays_but_hiding_comes_first() {
    let delay = Action::Delay { ms: 50 };
    let mut shop = Connection::with([
        rule("", hint("Wait.")),
        rule("", delay),
        rule("", fail("No.")),
        rule("b", Action::Hide),
    ]);
    assert!(shop.client(json!({"id": 9, "method": "tools/call", "params": {"name": "a"}})).is_empty());
    assert_eq!(shop.applied(), ["3:fail", "1:hint", "2:delay"]);
    assert_eq!(shop.wait(50)[0]["result"]["content"], json!([block("No."), block("Wait.")]));
    assert_eq!(shop.ask("tools/call", json!({"name": "b"}), json!({}))["error"]["code"], -32602);
}
