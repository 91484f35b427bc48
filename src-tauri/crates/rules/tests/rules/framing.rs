use scry_rules::{Action, Line};
use scry_wire::Direction;
use serde_json::json;

use crate::connection::*;

#[test]
fn an_answer_has_the_id_as_the_client_wrote_it() {
    let mut shop = Connection::with([rule("a", Action::Hide)]);
    for id in ["12345678901234567890123", "1.50", r#""\u0061""#, r#""""#, "true", r#"{"a": [1]}"#] {
        let call =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"\u0061"}}}}"#);
        let step = shop.editor.client_line(call.as_bytes(), shop.now);
        assert!(step.to_client[0].starts_with(format!(r#"{{"jsonrpc":"2.0","id":{id},"error""#).as_bytes()));
    }
}

#[test]
fn an_answer_is_paired_by_its_ids_type_and_its_sender() {
    let mut shop = Connection::with([rule("a", hint("Hint."))]);
    let is_hinted = |shop: &mut Connection, id| {
        shop.server(json!({"id": id, "result": failed("no")}))[0]["result"] != failed("no")
    };
    for (id, tool) in [(json!(1), "a"), (json!("1"), "b"), (json!(2), "a")] {
        shop.client(json!({"id": id, "method": "tools/call", "params": {"name": tool}}));
    }
    shop.server(json!({"id": 1, "method": "ping"}));
    shop.client(json!({"id": 1, "result": {}}));
    let hinted = [json!("1"), json!(1), json!(1), json!("2"), json!(3)].map(|id| is_hinted(&mut shop, id));
    assert_eq!(hinted, [false, true, false, true, false]);
}

#[test]
fn a_batch_loses_only_the_items_that_scry_answers_or_holds() {
    let mut shop = Connection::with([
        rule("x", Action::Hide),
        rule("slow", Action::Delay { ms: 5 }),
        rule("a", hint("Hint.")),
    ]);
    let call =
        |id, tool| json!({"id": id, "method": "tools/call", "params": {"name": tool}, "jsonrpc": "2.0"});
    let own = shop.client(json!([call(1, "x"), call(2, "slow"), call(3, "a"), call(4, "x")]));
    assert_eq!((own.len(), &own[0][0]["id"], &own[0][1]["id"]), (1, &json!(1), &json!(4)));
    assert_eq!(shop.sent, [json!([call(2, "slow"), call(3, "a")])]);
    let got = shop.server(json!([{"id": 2, "result": said("late")}, {"id": 3, "result": failed("no")}]));
    assert_eq!((got[0].as_array().unwrap().len(), &got[0][0]["result"]["content"][1]), (1, &block("Hint.")));
    assert_eq!(shop.wait(5)[0][0]["id"], 2);
    shop.client(json!([call(5, "x")]));
    assert_eq!(shop.sent.len(), 1);
}

#[test]
fn a_mark_a_carriage_return_and_bytes_that_are_no_text_stay_where_they_were() {
    let mut shop = Connection::with([rule("x", Action::Hide), rule("a", note("Note."))]);
    let _ = shop.editor.client_line(b"{\"id\":1,\"method\":\"tools/list\"}\r", shop.now);
    let line = |middle: &[u8]| {
        [b"\xef\xbb\xbf {\"id\": 1, \"result\": {\"tools\": [ {\"name\": \"a\", \"description\": \"caf\xe9", middle, b" ]}}\r"].concat()
    };
    let step = shop.editor.server_line(&line(b"\"} , {\"name\": \"x\", \"title\": \"\xff\"}"), shop.now);
    assert_eq!(step.line, Line::Replace(line(b"\\n\\nNote.\"}")));
}

#[test]
fn a_line_too_long_to_hold_is_reported_and_its_call_forgotten() {
    let mut shop = Connection::with([when("after.running:shop/*", fail("Busy."))]);
    shop.client(json!({"id": 7, "method": "tools/call", "params": {"name": "a"}}));
    let step = shop.editor.too_large(Direction::ServerToClient, &[r#"{"id":7,"result":{}}"#.into()]);
    assert!(step.problems[0].message.contains("32 MiB"));
    assert_eq!(shop.call("a", json!({}), said("ran")), said("ran"));
}

#[test]
fn calls_that_are_never_answered_are_forgotten_oldest_first() {
    let mut shop = Connection::with([rule("", hint("Hint."))]);
    for id in 0..10_001 {
        let call = format!(r#"{{"id":{id},"method":"tools/call","params":{{"name":"a"}}}}"#);
        let _ = shop.editor.client_line(call.as_bytes(), shop.now);
    }
    let lengths = [0, 9999].map(|id| {
        shop.server(json!({"id": id, "result": failed("no")}))[0]["result"]["content"]
            .as_array()
            .unwrap()
            .len()
    });
    assert_eq!(lengths, [1, 2]);
}
