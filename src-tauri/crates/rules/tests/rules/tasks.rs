use scry_rules::Action;
use serde_json::json;

use crate::connection::*;

fn shop() -> Connection {
    Connection::with([rule("a", Action::Cap { tokens: 200 }), rule("a", hint("Ask nicely."))])
}

#[test]
fn a_legacy_tasks_result_is_edited_when_it_is_fetched() {
    let (mut shop, handle) = (shop(), json!({"task": {"taskId": "t", "status": "working"}}));
    assert_eq!(shop.ask("tools/call", json!({"name": "a", "task": {}}), handle.clone())["result"], handle);
    let first = shop.ask("tasks/result", json!({"taskId": "t"}), said(&lines(50)))["result"].take();
    assert_eq!(shop.edits[0].request.as_deref(), Some("1"));
    assert_eq!(joined(&blocks(&shop.read_on(first))), lines(50));
    assert_eq!(shop.ask("tasks/result", json!({"taskId": "u"}), failed("no"))["result"], failed("no"));
}

#[test]
fn a_modern_tasks_result_is_edited_in_its_state() {
    let mut shop = shop();
    shop.call("a", json!({}), json!({"resultType": "task", "taskId": "t", "status": "working"}));
    let done = json!({"taskId": "t", "status": "completed", "result": failed("no")});
    let polled = shop.ask("tasks/get", json!({"taskId": "t"}), done.clone());
    assert_eq!(polled["result"]["result"]["content"][1], block("Ask nicely."));
    assert_eq!(
        shop.server(json!({"method": "notifications/tasks", "params": done}))[0]["params"],
        polled["result"]
    );
    let broken = json!({"taskId": "t", "status": "failed", "error": {"code": 1, "message": "no"}});
    let polled = shop.ask("tasks/get", json!({"taskId": "t"}), broken);
    assert_eq!(polled["result"]["error"]["message"], "no\n\nAsk nicely.");
}

#[test]
fn a_result_that_asks_for_input_passes_and_the_rules_hold_for_the_retry() {
    let mut shop = Connection::with([when("after:shop/first", Action::Delay { ms: 5 })]);
    shop.call("first", json!({}), said("ran"));
    let asking = json!({"resultType": "input_required", "requestState": "s"});
    assert_eq!(shop.call("a", json!({}), asking.clone()), asking);
    shop.client(json!({"id": 9, "method": "tools/call", "params": {"name": "a", "requestState": "s"}}));
    assert!(shop.server(json!({"id": 9, "result": said("ran")})).is_empty());
    assert_eq!(shop.wait(5).len(), 1);
}
