//! A call that its client gives up for lack of time is a failure, wherever that is told.

use std::fs;

use rusqlite::Connection;
use scry_db::Call;
use scry_ingest::{captures, transcripts};
use scry_insight::cost;
use scry_query::{Selection, causes, overview, reports};
use scry_recorder::{Recorder, Store, request, text};
use scry_wire::Status;
use serde_json::{Value, json};

fn give_up(run: &mut Recorder, id: u64, reason: &str) {
    let params = json!({"requestId": id, "reason": reason});
    run.client(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
}

/// One success, two timeouts of which one is answered late, and one call that the user stopped.
fn store() -> Store {
    let store = Store::new();
    let mut run = store.record("shop");
    run.call("work", json!({}), 5, text("fine"));
    for (id, reason) in
        [(1, "SdkError: Request timed out"), (2, "context deadline exceeded"), (3, "user-cancel")]
    {
        run.client(request(id, "work", json!({})));
        run.pass_ms(2000);
        give_up(&mut run, id, reason);
        store.indexed();
    }
    run.server(json!({"jsonrpc": "2.0", "id": 2, "result": text("at last")}));
    store
}

fn assert_two_failures(store: &Store) {
    let failed = store.calls("status:error");
    assert!(
        failed.len() == 2 && failed.iter().all(|call| call.timed_out() && call.duration_ms == Some(2000.0))
    );
    assert_eq!(store.calls("status:cancelled").len(), 1);
    let (traces, all) = (store.indexed(), Selection::all());
    let [row] = reports::performance(&traces, &all).unwrap().try_into().unwrap();
    assert_eq!((row.calls, row.success_rate, row.max_ms), (4, Some(100.0 / 3.0), Some(5.0)));
    let overview = overview::of(&traces, &all).unwrap();
    let found = causes::of(&traces, &all, 50).unwrap().causes;
    let causes: Vec<_> = found.iter().map(|cause| (cause.cause.as_str(), cause.calls)).collect();
    assert_eq!((overview.totals.errors, causes), (2, vec![("timeout", 2)]));
}

/// As a Scry that knew no timeouts stored them.
fn forget_timeouts(store: &Store) -> Connection {
    store.indexed();
    let db = Connection::open(store.data.traces_db()).unwrap();
    let sql = "UPDATE calls SET status = 'cancelled', error_type = NULL WHERE error_type = 'timeout'";
    assert_eq!(db.execute(sql, []).unwrap(), 2);
    db
}

#[test]
fn a_timeout_is_a_failure_even_if_a_reply_follows_and_a_cancellation_is_none() {
    assert_two_failures(&store());
}

#[test]
fn timeouts_that_were_stored_or_exported_as_cancellations_are_found() {
    let (old, other) = (store(), Store::new());
    let db = forget_timeouts(&old);
    let path = old.data.root().join("capture.jsonl");
    let mut file = fs::File::create(&path).unwrap();
    crate::capture_export(false).write(&old.indexed(), &Selection::all(), &mut file).unwrap();
    captures::import(&mut other.indexed(), &path, false).unwrap();
    assert_two_failures(&other);

    db.execute("INSERT INTO upgrades VALUES ('timeouts')", []).unwrap();
    assert_two_failures(&old);
}

/// Follows a transcript with one use of a tool, which ends in this error.
fn tell(store: &Store, error: &str) {
    let line = |uuid: &str, role: &str, block: Value| {
        json!({
            "type": role, "uuid": uuid, "sessionId": "s", "promptId": "p", "timestamp": chrono::Utc::now(),
            "message": {"role": role, "content": [block]},
        })
    };
    let asked = line(
        "a",
        "assistant",
        json!({"type": "tool_use", "id": "use", "name": "mcp__shop__work", "input": {}}),
    );
    let ended = line(
        "b",
        "user",
        json!({"type": "tool_result", "tool_use_id": "use", "is_error": true, "content": error}),
    );
    let folder = store.data.root().join("client");
    fs::create_dir_all(folder.join("projects/shop")).unwrap();
    fs::write(folder.join("projects/shop/s.jsonl"), format!("{asked}\n{ended}\n")).unwrap();
    transcripts::follow(&store.data, transcripts::CLIENTS[0], &folder).unwrap();
}

const IDLE: &str = r#"MCP server "shop" tool "work" sent no response or progress for 30s; aborting."#;

#[test]
fn a_transcript_tells_a_timeout_from_a_refusal_and_from_a_tools_own_error() {
    for (error, status, is_use) in [
        (r#"MCP server "shop" tool "work" timed out after 2s"#, Status::Lost, true),
        (IDLE, Status::Lost, true),
        ("The query timed out", Status::ToolError, true),
        ("MCP error -32001: user-cancel", Status::Cancelled, false),
        ("The user doesn't want to proceed with this tool use.", Status::Cancelled, false),
    ] {
        let store = Store::new();
        tell(&store, error);
        let [call]: [Call; 1] = store.calls("").try_into().unwrap();
        assert_eq!((call.status, call.timed_out()), (status, status == Status::Lost), "{error}");
        let earlier = "UPDATE calls SET status = 'tool_error', error_type = 'tool_error';
                       UPDATE tool_uses SET status = 'tool_error'; INSERT INTO upgrades VALUES ('timeouts')";
        Connection::open(store.data.traces_db()).unwrap().execute_batch(earlier).unwrap();
        let upgraded = store.calls("").remove(0);
        assert_eq!((upgraded.status, upgraded.error_type), (call.status, call.error_type), "{error}");
        let cost = cost::of(&store.indexed(), "shop", &Selection::all()).unwrap();
        assert_eq!(cost.tools.iter().any(|tool| tool.last_used.is_some()), is_use, "{error}");
    }
}

#[test]
fn a_timeout_that_only_the_transcript_names_reaches_its_wire_call_in_any_order() {
    for told_at in 0..3 {
        let store = Store::new();
        let mut run = store.record("shop");
        let mut asked = request(1, "work", json!({}));
        asked["params"]["_meta"] = json!({"claudecode/toolUseId": "use"});
        for step in 0..3 {
            if step == told_at {
                tell(&store, IDLE);
            }
            store.indexed();
            match step {
                0 => run.client(asked.clone()),
                1 => run.server(json!({"jsonrpc": "2.0", "id": 1, "result": text("too late")})),
                _ => {}
            }
        }
        let [call]: [Call; 1] = store.calls("status:error source:wire").try_into().unwrap();
        assert!(call.timed_out() && store.calls("").len() == 1, "{told_at}");
    }
}
