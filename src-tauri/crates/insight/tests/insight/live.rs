//! What is said of running servers, and of those that keep-alive replaces.
#![cfg(unix)]

use std::{
    fs::File,
    process::{Command, Stdio},
    time::{Duration, SystemTime},
};

use scry_insight::{
    health, live,
    notices::{self, NoticeKind},
};
use scry_journal::{Event, Header, Stream};
use scry_query::Selection;
use scry_recorder::{Store, request, text};
use scry_wire::RestartCause;
use serde_json::json;

fn notices(store: &Store) -> Vec<(NoticeKind, String)> {
    let notices = notices::list(&store.indexed(), &Selection::all()).unwrap();
    notices.into_iter().map(|notice| (notice.kind, notice.message)).collect()
}

#[test]
fn a_running_server_has_its_memory_and_times_and_only_its_code_can_be_newer() {
    let (store, folder) = (Store::new(), tempfile::tempdir().unwrap());
    let write = |name: &str, at| File::create(folder.path().join(name)).unwrap().set_modified(at).unwrap();
    write("server.js", SystemTime::now() - Duration::from_secs(60));
    let mut process = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let command = ["node", "server.js", "notes.json", "."].map(String::from).into();
    let header = Header { command, cwd: folder.path().to_str().map(Into::into), ..Header::new("shop") };
    let mut run = store.record_with(Header { started_at: header.started_at - 5_000_000, ..header.clone() });
    run.now.wall_us = header.started_at - 4_750_000;
    run.event(Event::Spawned { pid: process.id() });
    run.greet("editor");
    run.call("buy", json!({}), 750, text("fine"));
    write("notes.json", SystemTime::now());

    let read = || <[_; 1]>::try_from(live::list(&store.indexed(), None).unwrap()).unwrap()[0].clone();
    let server = read();
    assert!(server.memory_bytes > Some(0) && server.idle_ms >= 4000.0, "{server:?}");
    assert_eq!((server.processes, server.startup_ms, server.older_code), (1, Some(250.0), None));
    assert_eq!(notices(&store), []);

    write("server.js", SystemTime::now());
    run.client(request(1, "buy", json!({})));
    let server = read();
    assert!(server.older_code.unwrap().file.ends_with("server.js") && server.idle_ms == 0.0);
    assert_eq!(notices(&store)[0].0, NoticeKind::OlderCode);

    // A process that is no child of the relay is another's.
    run.event(Event::Spawned { pid: std::process::id() });
    assert_eq!((read().memory_bytes, notices(&store)), (None, vec![]));
    drop(process.stdin.take());
    process.wait().unwrap();
}

#[test]
fn a_crash_that_the_client_never_saw_is_told_and_a_planned_restart_is_not() {
    let (store, first) = (Store::new(), Header::new("shop"));
    let mut run = store.record_with(first.clone());
    run.greet("editor");
    run.event(Event::Restarting { cause: RestartCause::Request });
    run.event(Event::Exit { code: Some(1), signal: None });
    let second = first.continued(RestartCause::Request);
    let mut run = store.record_with(second.clone());
    run.greet("editor");
    assert_eq!(notices(&store), []);

    run.bytes(Stream::Stderr, "Error: no cart\n");
    run.event(Event::Exit { code: Some(3), signal: None });
    let mut run = store.record_with(second.continued(RestartCause::Crash));
    run.greet("editor");
    let told = "It crashed, and was started again. Exited with code 3: Error: no cart";
    assert_eq!(notices(&store), [(NoticeKind::Recovered, told.into())]);
    assert_eq!(health::of(&store.indexed(), &Selection::all()).unwrap()[0].state, health::State::Ok);

    run.event(Event::GaveUp { attempts: 5 });
    run.event(Event::Exit { code: Some(3), signal: None });
    let told = "Keep-alive gave up after 5 failures in a row. Exited with code 3";
    assert_eq!(notices(&store), [(NoticeKind::Crashed, told.into())]);
}

#[test]
fn a_rule_that_cannot_be_applied_is_told_until_it_is_dismissed() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.event(Event::RuleFailed { rule: Some("3".into()), request: None, cause: "no such action".into() });
    let [notice] = notices::list(&store.indexed(), &Selection::all()).unwrap().try_into().unwrap();
    assert_eq!(notice.message, "Rule 3 could not be applied, and traffic passed without it: no such action");
    let Some(notices::NoticeId::RuleProblem(id)) = notice.id else { panic!("{notice:?}") };
    store.indexed().dismiss_rule_problem(id).unwrap();
    assert_eq!(notices(&store), []);
}

#[test]
fn in_a_watched_folder_only_code_is_newer() {
    let (store, folder) = (Store::new(), tempfile::tempdir().unwrap());
    let rule = json!({"id": 1, "server": "shop", "createdAt": "2026-01-01T00:00:00Z",
        "action": {"kind": "keep-alive", "watch": [folder.path()]}});
    let rules = scry_rules::file::to_text(&[serde_json::from_value(rule).unwrap()]);
    std::fs::write(scry_rules::file::path(&store.data), rules).unwrap();
    let mut process = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut run = store.record("shop");
    run.event(Event::Spawned { pid: process.id() });
    for (name, is_code) in [("log/today.txt", false), ("node_modules/a.js", false), ("src/cart.py", true)] {
        let file = folder.path().join(name);
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        File::create(file).unwrap().set_modified(SystemTime::now()).unwrap();
        let [server] = live::list(&store.indexed(), None).unwrap().try_into().unwrap();
        assert_eq!((server.kept_alive, server.older_code.is_some()), (true, is_code), "{name}");
    }
    drop(process.stdin.take());
    process.wait().unwrap();
}
