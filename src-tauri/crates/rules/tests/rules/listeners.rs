use scry_rules::{Action, Rule};
use scry_wire::Id;
use serde_json::{Value, json};

use crate::connection::*;

const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

fn keep_alive() -> Rule {
    rule("", Action::KeepAlive { watch: vec![] })
}

fn methods(messages: &[Value]) -> Vec<&str> {
    messages.iter().map(|it| it["method"].as_str().unwrap().trim_start_matches("notifications/")).collect()
}

fn open(shop: &mut Connection, method: &str) -> Value {
    let result = json!({"capabilities": {"tools": {}, "resources": {"listChanged": false}}});
    shop.ask(method, json!({}), result)["result"]["capabilities"].take()
}

fn listen() -> Value {
    json!({"id": "l", "method": "subscriptions/listen", "params": {"notifications": {"toolsListChanged": true}}})
}

fn acknowledged(notifications: Value) -> Value {
    let params = json!({"_meta": {SUBSCRIPTION: "l"}, "notifications": notifications});
    json!({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": params})
}

#[test]
fn the_handshake_promises_changes_only_of_lists_that_a_rule_can_change() {
    let changes = |rule| {
        let capabilities = open(&mut Connection::with([rule]), "initialize");
        ["tools", "resources", "prompts"].map(|list| capabilities[list]["listChanged"].as_bool())
    };
    assert_eq!(changes(rule("a", hint("x"))), [None, Some(false), None]);
    assert_eq!(changes(rule("a", note("x"))), [Some(true), Some(false), None]);
    assert_eq!(changes(keep_alive()), [Some(true), Some(true), None]);
}

#[test]
fn a_legacy_client_is_told_once_its_handshake_is_over() {
    let mut shop = Connection::with([]);
    open(&mut shop, "initialize");
    assert!(shop.set([rule("a", Action::Hide)]).is_empty());
    assert_eq!(methods(&shop.client(json!({"method": "notifications/initialized"}))), ["tools/list_changed"]);
    assert!(shop.set([rule("a", Action::Hide), rule("a", hint("x"))]).is_empty());
    assert_eq!(methods(&shop.set([])), ["tools/list_changed"]);
    let step = shop.editor.lists_changed();
    assert_eq!(methods(&shop.take(step)), ["tools/list_changed", "resources/list_changed"]);
}

#[test]
fn a_client_of_unknown_version_is_told_when_a_request_shows_it() {
    for (meta, expected) in [(json!({}), 1), (json!({VERSION: "2026-07-28"}), 0)] {
        let mut shop = Connection::with([]);
        shop.editor.missed_lines(true);
        assert!(shop.set([rule("a", Action::Hide)]).is_empty());
        let call = json!({"id": 1, "method": "tools/call", "params": {"name": "b", "_meta": meta}});
        assert_eq!(shop.client(call).len(), expected);
    }
}

#[test]
fn a_modern_client_is_told_through_its_subscription_while_that_lasts() {
    let mut shop = Connection::with([]);
    shop.editor.recall(listen().to_string().as_bytes());
    let told = shop.set([rule("a", Action::Hide)]);
    assert_eq!(
        (methods(&told), &told[0]["params"]["_meta"][SUBSCRIPTION]),
        (vec!["tools/list_changed"], &json!("l"))
    );
    shop.client(json!({"method": "notifications/cancelled", "params": {"requestId": "l"}}));
    assert!(shop.set([]).is_empty());
}

#[test]
fn scry_keeps_its_promise_where_the_server_would_not() {
    let refusal = json!({"id": "l", "error": {"code": -32601, "message": "Unknown"}});
    for answer in [acknowledged(json!({})), refusal] {
        let mut shop = Connection::with([rule("a", Action::Hide)]);
        open(&mut shop, "server/discover");
        shop.client(listen());
        assert_eq!(shop.server(answer)[0], acknowledged(json!({"toolsListChanged": true})));
        assert_eq!(methods(&shop.set([])), ["tools/list_changed"]);
    }
}

#[test]
fn under_keep_alive_a_subscription_outlives_a_break_until_the_driver_gives_up() {
    let (mut shop, id) = (Connection::with([keep_alive()]), Id::Text("l".into()));
    let (agreed, lost) =
        (acknowledged(json!({"toolsListChanged": true})), json!({"id": "l", "error": {"code": 1}}));
    shop.client(listen());
    shop.editor.will_resubscribe(&id, true);
    assert_eq!(shop.server(agreed.clone()).len(), 1);
    assert!(shop.server(lost.clone()).is_empty() && shop.editor.is_interrupted(&id));
    assert_eq!(methods(&shop.server(agreed)), ["tools/list_changed"]);
    assert!(shop.server(lost.clone()).is_empty());
    shop.editor.will_resubscribe(&id, false);
    assert_eq!(shop.server(lost)[0]["id"], "l");
    assert!(!shop.editor.is_interrupted(&id));
}

#[test]
fn an_edited_list_is_private_and_is_cached_only_by_a_client_that_can_be_told() {
    let mut shop = Connection::with([rule("a", Action::Hide)]);
    let hints = |shop: &mut Connection, tool| {
        let list = json!({"tools": [{"name": tool}], "ttlMs": 9000, "cacheScope": "public"});
        let result = shop.ask("tools/list", json!({}), list)["result"].take();
        json!([result["ttlMs"], result["cacheScope"]])
    };
    assert_eq!(hints(&mut shop, "b"), json!([9000, "public"]));
    assert_eq!(hints(&mut shop, "a"), json!([0, "private"]));
    shop.client(listen());
    assert_eq!(hints(&mut shop, "a"), json!([9000, "private"]));
}
