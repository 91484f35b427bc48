//! A client's connection across its server's crashes and restarts.

use std::{fs, os::unix::process::ExitStatusExt, thread};

use scry_journal::{Event, Position};
use scry_relay::control::RestartOutcome;
use scry_sandbox::wait_until;
use scry_wire::RestartCause;
use serde_json::json;

use crate::{
    mcp::{Session, TOOLS_CHANGED, error, number},
    rig::{Client, Rig, is_running, wait_until_gone},
    watching::watching,
};

fn kept_alive() -> (Rig, Session) {
    let rig = Rig::new();
    rig.keep_alive();
    let session = Session::open(&rig);
    (rig, session)
}

#[test]
fn a_crash_fails_its_call_and_the_next_is_served() {
    let (rig, mut session) = kept_alive();
    let (first, child) = (session.pid(), number(&session.call("child")));
    assert!(error(&session.call("crash")).contains("exited with code 3"));
    let second = session.pid();
    assert!(second != first && !is_running(child));
    assert_eq!(session.heard, [TOOLS_CHANGED]);
    let again = [&format!("start {second}"), "initialize", "notifications/initialized", "tools/call pid"];
    assert_eq!(rig.seen().split_off(6), again);
    assert_eq!(session.client.finish().0.code(), Some(0));

    let journal = scry_journal::connections(&rig.data).unwrap();
    let runs: Vec<Vec<_>> = journal
        .iter()
        .map(|run| run.read_from(Position::default()).map(|it| it.unwrap().1.event).collect())
        .collect();
    let [crashed, next] = &runs[..] else { panic!("{runs:?}") };
    assert!(
        crashed.contains(&Event::Spawned { pid: first }) && next.contains(&Event::Spawned { pid: second })
    );
    assert!(
        matches!(&crashed[..], [.., Event::Edit(edit), Event::Exit { code: Some(3), .. }] if edit.answered)
    );
}

#[test]
fn a_crash_in_a_line_too_long_to_hold_ends_the_line_and_fails_its_call() {
    let (_rig, mut session) = kept_alive();
    let (first, flood) = (session.pid(), session.begin("flood"));
    assert!(session.client.line().len() > 33 << 20);
    assert!(error(&session.answer(flood)).contains("exited with code 4"));
    assert_ne!(session.pid(), first);
}

#[test]
fn a_rule_that_comes_late_still_knows_the_setup_and_the_call_that_hangs() {
    let rig = Rig::new();
    let mut session = Session::open(&rig);
    let first = session.pid();
    session.ask("resources/subscribe", json!({ "uri": "note" }));
    session.ask("ping", json!({ "padding": "x".repeat(100_000) }));
    assert_eq!((rig.restart(), session.pid()), (vec![RestartOutcome::NoKeepAlive], first));
    let hung = session.begin("hang");
    wait_until("the call hangs", || rig.seen().contains(&"tools/call hang".into()));

    rig.keep_alive();
    assert!(matches!(rig.restart()[..], [RestartOutcome::Restarted { .. }]));
    assert!(rig.seen().ends_with(&["notifications/initialized".into(), "resources/subscribe note".into()]));
    assert!(error(&session.answer(hung)).contains("was restarted"));
    assert_ne!(session.pid(), first);
    let first_run = scry_journal::connections(&rig.data).unwrap().remove(0);
    let restarting = Event::Restarting { cause: RestartCause::Request };
    assert!(first_run.read_from(Position::default()).any(|record| record.unwrap().1.event == restarting));

    rig.remove_rules();
    session.begin("crash");
    assert_eq!(session.client.status().code(), Some(3));
}

/// Side by side, since each waits out the whole back-off.
#[test]
fn a_server_that_keeps_dying_is_given_up() {
    thread::scope(|scope| {
        scope.spawn(until_it_is_asked_for);
        scope.spawn(until_its_code_is_fixed);
        scope.spawn(for_good_if_it_never_came_up);
    });
}

fn until_it_is_asked_for() {
    let (rig, mut session) = kept_alive();
    rig.touch("broken.js");
    session.call("crash");
    let (cancelled, waiting) = (session.begin("child"), session.begin("pid"));
    session.notify("notifications/cancelled", json!({ "requestId": cancelled }));
    let answer = session.answer(waiting);
    assert!(error(&answer).contains("6 times") && error(&answer).contains("exited with code 7"), "{answer}");
    assert_eq!((error(&session.call("pid")), rig.starts()), (error(&answer), 6));

    assert_eq!(rig.restart(), [RestartOutcome::Failed { cause: "the new server exited with code 7".into() }]);
    fs::remove_file(rig.sandbox.project.join("broken.js")).unwrap();
    session.pid();
    assert!(!rig.seen().contains(&"tools/call child".into()));
    assert!(session.client.finish().1.contains("given up"));
}

fn until_its_code_is_fixed() {
    let rig = watching();
    let mut session = Session::open(&rig);
    session.pid();
    rig.touch("broken.js");
    wait_until("it is restarted", || rig.starts() > 1);
    assert!(error(&session.call("pid")).contains("given up"));
    fs::remove_file(rig.sandbox.project.join("broken.js")).unwrap();
    assert_eq!(session.next()["method"], TOOLS_CHANGED);
    session.pid();
}

fn for_good_if_it_never_came_up() {
    let rig = Rig::new();
    rig.keep_alive();
    rig.touch("broken.js");
    let mut session = Session::start(&rig);
    assert!(error(&session.ask("initialize", json!({}))).contains("exited with code 7"));
    assert_eq!(session.client.status().code(), Some(7));
}

#[test]
fn a_client_still_ends_everything() {
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        let (rig, mut session) = kept_alive();
        session.call("crash");
        let pids = [session.pid(), number(&session.call("child"))];
        session.client.signal(signal);
        assert_eq!(session.client.status().signal(), Some(signal));
        wait_until_gone(&pids);
        assert_eq!(rig.starts(), 2);
    }
}

#[test]
fn a_client_that_leaves_during_a_restart_has_its_answers() {
    let (rig, mut session) = kept_alive();
    rig.touch("broken.js");
    session.call("crash");
    let waiting = session.begin("pid");
    session.client.stdin = None;
    assert!(error(&session.answer(waiting)).contains("not sent"));
    assert!(!session.client.status().success());
}

#[test]
fn a_server_that_is_deaf_and_reads_nothing_is_replaced_all_the_same() {
    let rig = Rig::new();
    rig.keep_alive();
    let script = "[ -e ran ] && exec cat; touch ran; trap '' TERM; echo $$; exec sleep 60";
    let mut client = Client::start(&mut rig.named(&["sh", "-c", script]));
    let first = client.pids();
    thread::scope(|scope| {
        scope.spawn(|| client.send(format!("{}\n", "x".repeat(1 << 20))));
        wait_until("the line is under way", || rig.recorded(scry_journal::Stream::Client).len() > 1 << 20);
        assert!(matches!(rig.restart()[..], [RestartOutcome::Restarted { .. }]));
    });
    assert!(!is_running(first[0]));
    client.echo("the next one\n");
}
