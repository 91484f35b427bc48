//! A call has the tokens that its model read, wherever and whenever it was stored.

use std::fs;

use scry_ingest::captures;
use scry_query::{Selection, overview};
use scry_recorder::{Store, failure, request, text};
use serde_json::json;

/// Each of its words is a token.
fn words(count: usize) -> String {
    vec!["tea"; count].join(" ")
}

fn store() -> Store {
    let store = Store::new();
    let mut run = store.record("shop");
    run.greet("editor");
    run.call("short", json!({}), 1, text(&words(100)));
    run.call("long", json!({}), 1, text(&words(20_000)));
    run.call("failed", json!({}), 1, failure(&words(20)));
    run.client(request(1, "stopped", json!({})));
    run.client(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}));
    run.server(json!({"jsonrpc": "2.0", "id": 1, "result": text("read by nobody")}));
    store
}

fn assert_counted(store: &Store) {
    let tokens = Vec::from_iter(store.calls("").iter().map(|call| call.result_tokens));
    assert_eq!(tokens, [None, Some(100), Some(20_000), Some(20), None]);
    assert_eq!(
        ["tokens>10k", "tokens<=100", "-tokens>=0"].map(|filter| store.calls(filter).len()),
        [1, 2, 2]
    );
    let overview = overview::of(&store.indexed(), &Selection::all()).unwrap();
    assert_eq!(overview.servers[0].totals.result_tokens, 20_120);
}

#[test]
fn only_an_answer_that_reached_a_model_has_tokens() {
    assert_counted(&store());
}

#[test]
fn calls_that_were_stored_or_exported_without_tokens_are_counted() {
    let old = store();
    for has_tokens in [true, false] {
        let (traces, path, other) = (old.indexed(), old.data.root().join("capture.jsonl"), Store::new());
        if !has_tokens {
            old.execute("UPDATE calls SET result_tokens = NULL");
        }
        crate::capture_export(false)
            .write(&traces, &Selection::all(), &mut fs::File::create(&path).unwrap())
            .unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap().contains(r#""resultTokens":100"#), has_tokens);
        captures::import(&mut other.indexed(), &path, false).unwrap();
        assert_counted(&other);
    }
    assert_counted(&old);
}

#[test]
fn a_reply_that_was_cut_or_damaged_is_estimated_from_its_size() {
    let store = store();
    store.indexed();
    store.execute(
        "UPDATE calls SET result_tokens = NULL;
         UPDATE frames SET own = 'not JSON' WHERE call_id = 2 AND role = 'response';
         UPDATE frames SET cut = TRUE, result_id = NULL,
            own = '{\"result\":{\"content\":[{\"text\":\"' || replace(hex(zeroblob(2000)), '00', 'tea ')
         WHERE call_id = 3 AND role = 'response'",
    );
    let calls = store.calls("");
    assert_eq!(calls[1].result_tokens, calls[1].result_bytes.map(|bytes| bytes / 4));
    assert!(calls[2].result_tokens.unwrap().abs_diff(20_000) < 200, "{:?}", calls[2]);
}
