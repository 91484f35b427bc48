//! What the journal says about a connection, when it is sealed, and who is asked to index it.

use std::{fs, path::PathBuf, process::Stdio, thread, time::Duration};

use scry_journal::{self as journal, Header, Position, Stream};
use scry_sandbox::wait_until;

use crate::rig::*;

/// The segment that a reader would go on in.
fn segment_reached(rig: &Rig) -> u64 {
    let mut reader = rig.files().read_from(Position::default());
    reader.by_ref().for_each(|record| drop(record.unwrap()));
    reader.position().segment
}

#[test]
fn the_header_describes_the_connection_and_no_more_of_the_environment() {
    let rig = Rig::new();
    let mut relay = rig.sandbox.scry(&["relay", "--name", "-odd name", "--", "cat", "-u"]);
    relay.envs([("CLAUDE_PROJECT_DIR", "/p"), ("CLAUDE_CODE_SESSION_ID", "s"), ("SCRY_AGENT", "a")]);
    let mut client = Client::start(relay.env("API_KEY", "hunter2").stdin(Stdio::null()));
    client.status();
    let header = rig.files().header().unwrap().unwrap();
    let expected = Header {
        connection: rig.files().id,
        command: vec!["cat".into(), "-u".into()],
        cwd: rig.sandbox.project.to_str().map(Into::into),
        project: Some("/p".into()),
        session_hint: Some("s".into()),
        agent: Some("a".into()),
        pid: client.relay.id(),
        started_at: header.started_at,
        ..Header::new("-odd name")
    };
    assert_eq!(header, expected);
    for file in fs::read_dir(rig.data.journal()).unwrap() {
        assert!(!String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains("hunter2"));
    }
}

#[test]
fn the_name_and_project_default_to_the_command_and_the_working_directory() {
    let rig = Rig::new();
    rig.relay(&["/bin/cat"]).output().unwrap();
    let header = rig.files().header().unwrap().unwrap();
    assert_eq!((header.server.as_str(), header.project.as_deref()), ("cat", rig.sandbox.project.to_str()));
}

#[test]
fn relays_that_start_together_each_get_their_own_journal() {
    let rig = Rig::new();
    fs::remove_dir(rig.data.journal()).unwrap();
    thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| assert_eq!(exchange(&mut rig.relay(&["cat"]), &["a"]).stderr, b""));
        }
    });
    let connections = journal::connections(&rig.data).unwrap();
    let records: Vec<_> =
        connections.iter().map(|files| files.read_from(Position::default()).count()).collect();
    assert_eq!(records, [5; 32]);
}

#[test]
fn a_pause_seals_the_segment_and_then_nothing_wakes_up() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.relay(&["cat"]));
    client.echo("secret\n");
    let switches = || {
        let threads = fs::read_dir(format!("/proc/{}/task", client.relay.id())).unwrap();
        let count = |id: std::ffi::OsString| status_field(id.display(), "voluntary_ctxt_switches");
        threads.map(|thread| count(thread.unwrap().file_name())).collect::<Vec<_>>()
    };
    wait_until("every segment can be removed", || {
        rig.files().remove_before(Position { segment: u64::MAX, offset: 0 }).unwrap();
        rig.events().is_empty()
    });
    wait_until("the relay sleeps through two seconds", || {
        let before = switches();
        thread::sleep(Duration::from_secs(2));
        switches() == before
    });
    client.echo("next\n");
    assert_eq!(rig.recorded(Stream::Client), b"next\n");
}

#[test]
fn traffic_that_never_pauses_is_sealed_by_age() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.relay(&["cat"]));
    wait_until("a segment is sealed", || {
        client.echo("tick\n");
        segment_reached(&rig) > 0
    });
}

#[test]
fn heavy_traffic_is_sealed_by_size() {
    let rig = Rig::new();
    rig.relay(&["head", "-c", "40000000", "/dev/zero"]).stdout(Stdio::null()).status().unwrap();
    let sizes = fs::read_dir(rig.data.journal()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
    assert!(sizes.max().unwrap() < 17 << 20);
    assert_eq!(rig.recorded(Stream::Server).len(), 40_000_000);
}

/// A relay started from a copy of `scry`, which the test may then replace or delete.
fn start_from_copy(rig: &Rig) -> (Client, PathBuf) {
    let copy = rig.sandbox.project.join("scry");
    assert!(rig.sandbox.command("cp").args([&rig.sandbox.scry, &copy]).status().unwrap().success());
    let mut relay = rig.sandbox.command(&copy);
    relay.args(["relay", "--", "cat"]).env("API_KEY", "hunter2").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut client = Client::start(&mut relay);
    client.echo("started\n");
    (client, copy)
}

#[test]
fn a_seal_and_the_end_each_start_the_updated_program_as_a_humble_indexer() {
    let rig = Rig::unlocked();
    let (mut client, copy) = start_from_copy(&rig);
    let report = r#"#!/bin/sh
        echo "$* | $(nice) | $(readlink /proc/$$/fd/[012] | xargs) | $API_KEY" | cat >> "$HOME/runs""#;
    fs::rename(rig.script("update", report), copy).unwrap();
    let runs = || fs::read_to_string(rig.sandbox.home.join("runs")).unwrap_or_default();
    wait_until("a seal starts the indexer", || {
        client.echo("call\n");
        thread::sleep(Duration::from_millis(1500));
        runs().ends_with('\n')
    });
    wait_until("only the server and the watchdog are left", || children(client.relay.id()).len() == 2);
    let before_the_end = runs().lines().count();
    client.signal(libc::SIGKILL);
    wait_until("the watchdog starts the indexer", || runs().matches('\n').count() > before_the_end);
    let data = rig.data.root().display();
    let expected = format!("index --background --data-dir {data} | 19 | /dev/null /dev/null /dev/null | ");
    assert!(runs().lines().all(|run| run == expected), "{}", runs());
}

#[test]
fn a_relay_whose_program_was_deleted_still_has_its_journal_indexed() {
    let rig = Rig::unlocked();
    let (mut client, copy) = start_from_copy(&rig);
    fs::remove_file(copy).unwrap();
    client.echo("call\n");
    wait_until("the segment is consumed", || fs::read_dir(rig.data.journal()).unwrap().count() == 1);
    client.signal(libc::SIGKILL);
    wait_until("the journal is empty", || fs::read_dir(rig.data.journal()).unwrap().count() == 0);
}
