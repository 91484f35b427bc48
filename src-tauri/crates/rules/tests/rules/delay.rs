use scry_rules::Action;
use serde_json::json;

use crate::connection::*;

/// With the answer to call 1 of `slow` held for 500 ms.
fn holding() -> Connection {
    let mut shop = Connection::with([100, 500].map(|ms| rule("slow", Action::Delay { ms })));
    shop.client(json!({"id": "one", "method": "tools/call", "params": {"name": "slow"}}));
    assert_eq!(shop.sent.len(), 1);
    assert!(shop.server(json!({"id": "one", "result": said("late")})).is_empty());
    shop
}

#[test]
fn the_longest_delay_holds_that_answer_and_no_other() {
    let mut shop = holding();
    assert_eq!((shop.applied(), &shop.edits[0].message), (vec!["2:delay".to_owned()], &None));
    assert_eq!(shop.call("quick", json!({}), said("soon")), said("soon"));
    assert!(shop.wait(499).is_empty());
    assert_eq!(shop.wait(1), [json!({"id": "one", "result": said("late"), "jsonrpc": "2.0"})]);
    assert_eq!(shop.editor.next_due(), None);
    shop.wait(3_600_000);
    assert_eq!(shop.call("slow", json!({}), said("soon")), said("soon"));
}

#[test]
fn a_cancelled_call_is_not_answered() {
    let mut shop = holding();
    shop.client(json!({"method": "notifications/cancelled", "params": {"requestId": "one"}}));
    assert_eq!(shop.sent.len(), 2);
    assert!(shop.wait(500).is_empty());
}

#[test]
fn the_answer_goes_at_once_when_the_rule_or_the_connection_ends() {
    assert_eq!(holding().set([])[0]["id"], "one");
    assert_eq!(holding().editor.finish().to_client.len(), 1);
}

#[test]
fn past_the_bound_answers_go_at_once_and_that_is_reported() {
    let mut shop = Connection::with([rule("", Action::Delay { ms: 1 })]);
    let answer = format!(r#"{{"jsonrpc":"2.0","id":1,"result":{{"a":"{}"}}}}"#, "a".repeat(22 << 20));
    let steps = [(); 3].map(|()| {
        shop.client(json!({"id": 1, "method": "tools/call", "params": {"name": "a"}}));
        let step = shop.editor.server_line(answer.as_bytes(), shop.now);
        (step.line == scry_rules::Line::Pass, step.problems.len())
    });
    assert_eq!(steps, [(false, 0), (false, 0), (true, 1)]);
}
