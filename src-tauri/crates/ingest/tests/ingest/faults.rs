use std::fs;

use scry_db::ConnectionState;
use scry_ingest::Writer;
use scry_insight::{
    notices::{self, NoticeKind},
    runs,
};
use scry_journal::{Event, Header, Stream};
use scry_query::{Selection, connections};
use scry_recorder::{Store, request, text};
use scry_wire::Status;
use serde_json::json;

fn notices(store: &Store) -> Vec<(NoticeKind, String)> {
    let notices = notices::list(&store.indexed(), &Selection::all()).unwrap();
    notices.into_iter().map(|notice| (notice.kind, notice.message)).collect()
}

fn only_segment(store: &Store) -> std::path::PathBuf {
    let paths = fs::read_dir(store.data.journal()).unwrap().map(|entry| entry.unwrap().path());
    paths.max_by_key(|path| path.metadata().unwrap().len()).unwrap()
}

#[test]
fn a_gap_is_reported_until_dismissed_and_the_half_line_after_it_is_dropped() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(request(1, "unanswered", json!({})));
    let since = run.now.wall_us;
    run.event(Event::Gap { since, cause: "disk full".into(), lost_bytes: 9, mid_line: vec![Stream::Server] });
    run.bytes(Stream::Server, "hunter2\"}}\n");
    run.call("later", json!({}), 1, text("fine"));
    run.writer.seal().unwrap();

    let seen: Vec<_> = store.calls("").into_iter().map(|call| (call.status, call.error_type)).collect();
    assert_eq!(seen, [(Status::Lost, Some("recording_gap".into())), (Status::Ok, None)]);
    assert_eq!(notices(&store), [(NoticeKind::Gap, "disk full".into())]);
    assert!(!store.bytes().contains("hunter2"));
    store.indexed().dismiss_gap(None).unwrap();
    assert_eq!(notices(&store), []);
}

#[test]
fn a_garbled_record_costs_only_itself() {
    let store = Store::new();
    let mut run = store.record("shop");
    ["first", "second", "third"].into_iter().for_each(|tool| run.call(tool, json!({}), 1, text("fine")));
    drop(run);
    let segment = only_segment(&store);
    let mut bytes = fs::read(&segment).unwrap();
    let at = bytes.windows(6).position(|window| window == b"second").unwrap();
    bytes[at] = b'X';
    fs::write(segment, bytes).unwrap();

    let tools: Vec<_> = store.calls("status:ok").into_iter().filter_map(|call| call.tool).collect();
    assert_eq!(tools, ["first", "third"]);
    assert_eq!(notices(&store), [(NoticeKind::Gap, "part of the recording was damaged".into())]);
}

#[test]
fn an_indexer_that_dies_between_commit_and_deletion_doubles_nothing() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.call("once", json!({}), 1, text("fine"));
    run.bytes(Stream::Stderr, "unfinished");
    drop(run);
    let (segment, bytes) = (only_segment(&store), fs::read(only_segment(&store)).unwrap());
    store.indexed();
    fs::write(segment, bytes).unwrap();
    assert_eq!((store.calls("").len(), store.journal_files()), (1, 0));
    assert_eq!(connections::get(&store.indexed(), 1).unwrap().stderr_tail, "unfinished");
}

#[test]
fn a_database_of_which_nothing_is_left_is_set_aside_and_waiting_traffic_still_lands() {
    for keep in [0, 4096] {
        let store = Store::new();
        store.record("old").call("earlier", json!({}), 1, text("fine"));
        store.indexed();
        let mut bytes = fs::read(store.data.traces_db()).unwrap();
        bytes[keep..].fill(0x55);
        fs::write(store.data.traces_db(), &bytes).unwrap();
        store.record("new").call("later", json!({}), 1, text("fine"));

        assert_eq!(store.calls("").iter().map(|call| call.server.as_str()).collect::<Vec<_>>(), ["new"]);
        let [(NoticeKind::Gap, message)] = &notices(&store)[..] else { panic!() };
        assert_eq!(fs::read(message.rsplit_once(" in ").unwrap().1).unwrap(), bytes);
    }
}

#[test]
fn nothing_is_indexed_under_redaction_rules_that_cannot_be_read() {
    let store = Store::new();
    store.record("shop").call("work", json!({"note": "acme-1"}), 1, text("fine"));
    fs::write(store.data.settings(), r#"{"redaction": {"patterns": ["acme-("]}}"#).unwrap();
    let error = Writer::open(&store.data).unwrap().index().unwrap_err().to_string();
    assert!(error.contains("`acme-(`"), "{error}");
    fs::write(store.data.settings(), r#"{"redaction": {"patterns": ["acme-\\d"]}}"#).unwrap();
    assert_eq!(store.calls("")[0].preview, r#"note: "[REDACTED]""#);
}

#[test]
fn a_connection_whose_journal_was_deleted_is_not_left_running() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(request(1, "work", json!({})));
    store.indexed();
    fs::remove_dir_all(store.data.journal()).unwrap();
    assert_eq!(store.calls("")[0].status, Status::Lost);
    assert_eq!(connections::get(&store.indexed(), 1).unwrap().state, ConnectionState::Killed);
}

#[test]
fn a_server_that_copilot_ends_by_force_has_not_crashed() {
    use ConnectionState::{Crashed, Killed, Stopped};
    let store = Store::new();
    let ends = [
        ("copilot-cli", None, Stopped),
        ("copilot-cli", Some((None, Some(15))), Stopped),
        ("copilot-cli", Some((Some(143), None)), Stopped),
        ("copilot-cli", Some((Some(1), None)), Crashed),
        ("other", Some((None, Some(15))), Crashed),
        ("other", None, Killed),
    ];
    for (id, (client, exit, state)) in (1..).zip(ends) {
        let mut run = store.record("shop");
        run.greet(client);
        exit.into_iter().for_each(|(code, signal)| run.event(Event::Exit { code, signal }));
        drop(run);
        assert_eq!(connections::get(&store.indexed(), id).unwrap().state, state, "{client} {exit:?}");
    }
}

#[test]
fn a_crash_needs_attention_until_the_server_starts_again() {
    let store = Store::new();
    let mut run = store.record("db");
    run.bytes(Stream::Stderr, "Error: pool exhausted\n    at connect (db.js:3)\nNode.js v20\n");
    run.event(Event::Exit { code: Some(1), signal: None });
    let mut asked = store.record("other");
    asked.event(Event::StopRequested { signal: Some(2) });
    asked.event(Event::Exit { code: None, signal: Some(2) });
    assert_eq!(notices(&store), [(NoticeKind::Crashed, "Exited with code 1: Error: pool exhausted".into())]);
    let _again = store.record("db");
    assert_eq!(notices(&store), []);
}

#[test]
fn indexers_side_by_side_store_each_call_once() {
    let store = Store::new();
    let mut runs: Vec<_> = (0..4).map(|number| store.record(&format!("s{number}"))).collect();
    std::thread::scope(|scope| {
        for run in &mut runs {
            scope.spawn(|| {
                for number in 0..40 {
                    run.call("work", json!({"number": number}), 1, text("fine"));
                    if number % 8 == 0 {
                        run.writer.seal().unwrap();
                        store.indexed();
                    }
                }
            });
        }
    });
    assert_eq!((store.calls("").len(), store.calls("status:ok").len()), (160, 160));
}

#[test]
fn a_server_that_dies_of_discovery_has_failed_only_until_its_second_start_works() {
    let store = Store::new();
    let client = json!({"name": "claude-code", "version": "2"});
    let mut probed = store.record("shop");
    let params = json!({"_meta": {"io.modelcontextprotocol/clientInfo": client}});
    probed.client(json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": params}));
    probed.event(Event::Exit { code: Some(3), signal: None });
    let is_diagnosed =
        || runs::list(&store.indexed(), None, None, 0).unwrap().iter().any(|run| run.diagnosis.is_some());
    let is_noticed = || notices(&store).iter().any(|(kind, _)| *kind == NoticeKind::Crashed);
    assert!(is_diagnosed() && is_noticed());

    let started_at = probed.now.wall_us + 1;
    let mut second = store.record_with(Header { started_at, ..Header::new("shop") });
    second
        .client(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"clientInfo": client}}));
    second.server(json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
    assert!(!is_diagnosed() && !is_noticed());
}
