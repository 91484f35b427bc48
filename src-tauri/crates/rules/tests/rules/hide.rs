use scry_rules::{Action, Rule};
use serde_json::json;

use crate::connection::*;

#[test]
fn a_hidden_tool_is_on_no_page_and_its_call_is_never_sent() {
    let elsewhere = Rule { server: "other".into(), ..rule("a", Action::Hide) };
    let mut shop = Connection::with([rule("b", Action::Hide), when("tool:del*", Action::Hide), elsewhere]);
    let page = json!({"tools": [{"name": "delete"}, {"name": "a"}, {"name": "b"}], "nextCursor": ""});
    let got = shop.ask("tools/list", json!({}), page);
    assert_eq!(got["result"], json!({"tools": [{"name": "a"}], "nextCursor": ""}));
    assert_eq!(shop.applied(), ["1:hide", "2:hide"]);
    let got = shop.ask("tools/list", json!({"cursor": ""}), json!({"tools": [{"name": "delay"}]}));
    assert_eq!(got["result"], json!({"tools": []}));

    shop.sent.clear();
    let got = shop.ask("tools/call", json!({"name": "b"}), said("ran"));
    assert_eq!(got["error"], json!({"code": -32602, "message": "Unknown tool: b. A rule in Scry hides it."}));
    assert!(shop.client(json!({"method": "tools/call", "params": {"name": "b"}})).is_empty());
    assert!(shop.sent.is_empty());
    let edit = shop.edits.last().unwrap();
    assert_eq!((edit.answered, edit.request.as_deref()), (true, Some("3")));
    assert_eq!(shop.call("B", json!({}), said("ran")), said("ran"));
}

#[test]
fn with_a_term_on_arguments_the_tool_stays_listed_and_only_those_calls_are_refused() {
    let mut shop = Connection::with([when("tool:write arg.path:/etc/*", Action::Hide)]);
    assert_eq!(names(&shop.list(json!([{"name": "write"}]))), ["write"]);
    assert_eq!(shop.call("write", json!({"path": "/tmp/a"}), said("ran")), said("ran"));
    let got = shop.ask("tools/call", json!({"name": "write", "arguments": {"path": "/etc/a"}}), said("ran"));
    assert_eq!(got["error"]["message"], "This call of write was not sent: a rule in Scry refuses it.");
}

#[test]
fn a_prompt_of_the_same_name_is_left_alone() {
    let mut shop = Connection::with([rule("b", Action::Hide)]);
    let prompts = json!({"prompts": [{"name": "b"}], "tools": [{"name": "b"}]});
    assert_eq!(shop.ask("prompts/list", json!({}), prompts.clone())["result"], prompts);
    assert_eq!(shop.ask("prompts/get", json!({"name": "b"}), json!({}))["result"], json!({}));
}
