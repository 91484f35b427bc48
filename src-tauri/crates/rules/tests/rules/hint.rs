use serde_json::json;

use crate::connection::*;

#[test]
fn only_a_failure_gets_hints_and_each_text_once() {
    let mut shop =
        Connection::with([rule("a", hint("One.")), rule("", hint("Two.")), rule("a", hint("One."))]);
    assert_eq!(shop.call("a", json!({}), said("fine")), said("fine"));
    assert!(shop.edits.is_empty());
    let got = shop.call("a", json!({}), failed("no"));
    assert_eq!(got, json!({"content": [block("no"), block("One."), block("Two.")], "isError": true}));
    assert_eq!(shop.applied(), ["1:hint", "2:hint", "3:hint"]);
    for bare in [json!({"isError": true}), json!({"isError": true, "content": []})] {
        assert_eq!(shop.call("b", json!({}), bare), failed("Two."));
    }
}

#[test]
fn a_json_rpc_error_gets_it_in_its_message_unless_it_asks_the_client_for_something() {
    let mut shop = Connection::with([rule("", hint("Give an id."))]);
    for (code, message) in [(-32602, "Bad\n\nGive an id."), (-32042, "Bad")] {
        shop.client(json!({"id": 1, "method": "tools/call", "params": {"name": "a"}}));
        let got = shop.server(json!({"id": 1, "error": {"code": code, "message": "Bad", "data": [1]}}));
        assert_eq!(got[0]["error"], json!({"code": code, "message": message, "data": [1]}));
    }
}

#[test]
fn a_failure_with_no_place_for_it_passes_and_is_reported_once() {
    let mut shop = Connection::with([rule("", hint("Try again."))]);
    let odd = json!({"isError": true, "content": "no"});
    for _ in 0..2 {
        assert_eq!(shop.call("a", json!({}), odd.clone()), odd);
    }
    assert_eq!(Vec::from_iter(shop.problems.iter().map(|it| it.rule)), [Some(1)]);
}
