//! A plain word is looked for in the whole call.

use scry_recorder::{Store, request, text};
use serde_json::json;

fn tools(store: &Store, query: &str) -> String {
    Vec::from_iter(store.calls(query).into_iter().filter_map(|call| call.tool)).join(" ")
}

#[test]
fn a_word_is_found_in_every_part_of_a_call_whenever_its_frames_are_indexed() {
    for in_steps in [false, true] {
        let store = Store::new();
        let step = || in_steps.then(|| store.indexed());
        let filler = "one more line of the report. ".repeat(3000);
        let mut run = store.record("shop");
        run.call("other", json!({"q": "albatross"}), 1, text("fine"));
        let mut asked = request(1, "long", json!({"q": format!("{filler} petrel")}));
        asked["params"]["_meta"] = json!({"progressToken": 1, "trace": "gannet"});
        run.client(asked);
        step();
        let progress = json!({"progressToken": 1, "progress": 1, "message": "counting puffins"});
        run.server(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}));
        step();
        let error = json!({"code": -1, "message": "no", "data": {"state": "complete", "log": format!("{filler}\nlast tern")}});
        run.server(json!({"jsonrpc": "2.0", "id": 1, "error": error}));
        for word in ["petrel", "gannet", "puffin", "complete", "tern", r#""report last tern""#] {
            assert_eq!(
                (tools(&store, word), tools(&store, &format!("-{word}"))),
                ("long".into(), "other".into())
            );
        }
        assert_eq!(tools(&store, "jsonrpc") + &tools(&store, "content"), "");
    }
}

#[test]
fn a_word_behind_a_backslash_is_found_whether_or_not_that_is_an_escape() {
    let store = Store::new();
    let result = r#"Read C:\temp\notes: {"log": "one\nplatypus", "at": "caf\u00e9s"}"#;
    store.record("shop").call("read", json!({}), 1, text(result));
    for word in ["notes", "platypus", "cafés"] {
        assert_eq!(tools(&store, word), "read", "{word}");
    }
}

#[test]
fn a_store_whose_index_has_only_the_start_of_each_call_is_indexed_again() {
    let store = Store::new();
    store.record("shop").call("long", json!({}), 1, text(&format!("{} zeppelin", "line ".repeat(5000))));
    store.indexed();
    let db = rusqlite::Connection::open(store.data.traces_db()).unwrap();
    db.execute_batch(
        "DELETE FROM masking; DELETE FROM search WHERE rowid = 1; INSERT INTO search (rowid, words) VALUES (1, 'line')",
    )
    .unwrap();
    assert_eq!(tools(&store, "zeppelin"), "long");
}
