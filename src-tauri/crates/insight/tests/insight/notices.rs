//! What is said of servers that fail, and of the tools that they list.

use std::fs::File;

use chrono::{Local, TimeDelta};
use scry_db::Cause;
use scry_insight::{
    cost,
    notices::{self, NoticeKind},
    runs,
};
use scry_journal::{Event, Header};
use scry_query::{Scope, Selection};
use scry_recorder::{Recorder, Store, request, text};
use scry_share::{Export, ExportFormat};
use serde_json::json;

fn notices(store: &Store) -> Vec<(NoticeKind, String)> {
    let notices = notices::list(&store.indexed(), &Selection::all()).unwrap();
    notices.into_iter().map(|notice| (notice.kind, notice.message)).collect()
}

fn exit(run: &mut Recorder, code: i32) {
    run.event(Event::Exit { code: Some(code), signal: None });
}

fn list(run: &mut Recorder, tools: &[&str]) {
    let tool =
        |name| json!({"name": name, "description": " hello".repeat(1200), "inputSchema": {"type": "object"}});
    run.client(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    run.server(
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": Vec::from_iter(tools.iter().map(tool))}}),
    );
}

#[test]
fn a_server_that_exits_with_0_at_start_or_during_a_call_has_a_notice() {
    let store = Store::new();
    exit(&mut store.record("shop"), 0);
    let expected = "The server exited with code 0 before it answered.";
    assert_eq!(notices(&store), [(NoticeKind::StartFailed, expected.into())]);

    let mut run = store.record("shop");
    run.greet("editor");
    assert_eq!(notices(&store), []);
    run.client(request(1, "quit", json!({})));
    exit(&mut run, 0);
    assert_eq!(
        notices(&store),
        [(NoticeKind::Crashed, "The server exited with code 0 during `quit`.".into())]
    );
}

#[test]
fn a_server_that_never_answers_has_a_notice_once_it_has_had_its_time() {
    for (waited, count) in [(1, 0), (31, 1)] {
        let store = Store::new();
        let started_at = (Local::now() - TimeDelta::seconds(waited)).timestamp_micros();
        let mut run = store.record_with(Header { started_at, ..Header::new("shop") });
        run.now.wall_us = started_at;
        run.client(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize"}));
        let expected =
            (NoticeKind::NoAnswer, "The server started but did not answer `initialize`.".to_owned());
        assert_eq!(notices(&store), vec![expected; count]);
        let now = Selection::new("", Scope::default(), Local::now()).unwrap();
        assert_eq!(scry_insight::clock::next_change(&store.indexed(), &now).unwrap().is_some(), count == 0);
    }
}

#[test]
fn a_crash_stands_until_its_own_client_starts_the_server_again() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.greet("editor");
    exit(&mut run, 3);
    for (client, stands) in [("scry", true), ("other", true), ("editor", false)] {
        let mut later = store.record("shop");
        later.greet(client);
        let crashed = notices(&store).iter().any(|(kind, _)| *kind == NoticeKind::Crashed);
        let listed = runs::latest(&store.indexed(), None).unwrap().iter().any(|run| run.diagnosis.is_some());
        assert_eq!([crashed, listed], [stands; 2], "{client}");
    }
}

#[test]
fn a_capture_of_only_the_call_that_crashed_its_server_still_blames_that_call() {
    let (store, other) = (Store::new(), Store::new());
    // With no handshake, only the calls that stay behind show that it had started well.
    let mut run = store.record("shop");
    run.call("work", json!({}), 1, text("fine"));
    run.client(request(1, "boom", json!({})));
    exit(&mut run, 3);
    let path = store.data.root().join("capture.jsonl");
    let boom = Selection::of("tool:boom").unwrap();
    let export = Export { format: ExportFormat::Jsonl, payloads: true, conversation: false, lead_up: false };
    export.write(&store.indexed(), &boom, &mut File::create(&path).unwrap()).unwrap();
    scry_ingest::captures::import(&mut other.indexed(), &path, false).unwrap();
    let found = runs::list(&other.indexed(), None, None, 0).unwrap().remove(0).diagnosis.unwrap();
    assert_eq!(
        (found.cause, found.message.as_str()),
        (Cause::Crash, "The server exited with code 3 during `boom`.")
    );
}

#[test]
fn unused_tools_are_those_of_the_latest_list() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.now.wall_us -= 3_600_000_000;
    run.greet("editor");
    list(&mut run, &["work", "idle"]);
    run.call("work", json!({}), 6000, text("fine"));
    let cost = || cost::of(&store.indexed(), "shop", &Selection::all()).unwrap();
    assert!(cost().unused_tokens > 1000);

    let mut workbench = store.record("shop");
    workbench.greet("scry");
    list(&mut workbench, &["work"]);
    assert_eq!((cost().tools.len(), cost().unused_tokens), (1, 0));
}
