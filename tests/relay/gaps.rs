//! When recording fails the server goes on, and the user is told.

use std::fs::{self, File};

use scry_journal::{Event, MAX_JOURNAL_BYTES, Stream};
use scry_sandbox::wait_until;

use crate::rig::*;

const NOTICE: &str = "scry: there is a gap in the recording";

/// Permissions would not stop root, and a file in the directory's place stops everybody.
fn block_journal(rig: &Rig) {
    fs::rename(rig.data.journal(), rig.sandbox.project.join("old-journal")).unwrap();
    File::create(rig.data.journal()).unwrap();
}

/// A sparse file, so it takes no room.
fn fill_journal(rig: &Rig) -> std::path::PathBuf {
    let backlog = rig.data.journal().join("backlog");
    File::create(&backlog).unwrap().set_len(MAX_JOURNAL_BYTES + 1).unwrap();
    backlog
}

fn limit_files<const BYTES: libc::rlim_t>() {
    // SAFETY: the pointer is to a live value.
    unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: BYTES, rlim_max: BYTES }) };
}

fn assert_one_notice(stderr: &str) {
    assert!(stderr.starts_with(NOTICE) && stderr.lines().count() == 1, "{stderr}");
}

#[test]
fn an_unwritable_data_directory_costs_one_line_on_stderr_and_leaves_a_note() {
    let rig = Rig::unlocked();
    File::create(rig.data.root()).unwrap();
    let output = exchange(&mut rig.shell("cat; exit 3"), &["one\n", "two\n"]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(3), &b"one\ntwo\n"[..]));
    assert_one_notice(&String::from_utf8(output.stderr).unwrap());
    let [note] = rig.missed().try_into().unwrap();
    assert_eq!(note.server, "bash");
    assert!(note.until.is_some() && note.cause.contains("Not a directory"), "{note:?}");
}

#[test]
fn a_kill_during_a_gap_leaves_an_open_note() {
    let rig = Rig::new();
    block_journal(&rig);
    let mut client = Client::start(&mut rig.relay(&["cat"]));
    client.echo("ping\n");
    client.signal(libc::SIGKILL);
    client.status();
    assert_eq!(rig.missed().iter().map(|note| note.until).collect::<Vec<_>>(), [None]);
}

#[test]
fn the_server_runs_with_no_home_to_record_in() {
    let rig = Rig::unlocked();
    rig.touch("file");
    let home = rig.sandbox.project.join("file");
    let output = exchange(rig.relay(&["cat"]).env("HOME", home).env_remove("SCRY_DATA_DIR"), &["ping\n"]);
    assert_eq!(output.stdout, b"ping\n");
    assert_one_notice(&String::from_utf8(output.stderr).unwrap());
}

#[test]
fn past_the_cap_recording_stops_and_later_resumes_with_an_exact_gap() {
    let rig = Rig::new();
    let backlog = fill_journal(&rig);
    let mut client = Client::start(&mut rig.relay(&["cat"]));
    client.echo("unfinished line");
    let [note] = rig.missed().try_into().unwrap();
    assert!(note.cause.contains("not indexed yet"), "{note:?}");

    fs::remove_file(backlog).unwrap();
    let mut sent = "unfinished line".len();
    wait_until("recording resumes", || {
        client.echo(".");
        sent += 1;
        !rig.recorded(Stream::Client).is_empty()
    });
    assert_one_notice(&client.finish().1);
    let kept = rig.recorded(Stream::Client).len() + rig.recorded(Stream::Server).len();
    let gap = Event::Gap {
        since: note.since,
        cause: note.cause,
        lost_bytes: (2 * sent - kept) as u64,
        mid_line: vec![Stream::Client, Stream::Server],
    };
    assert_eq!(rig.events()[0], gap);
    assert_eq!(rig.missed(), []);
}

#[test]
fn a_gap_that_can_be_recorded_at_the_end_leaves_no_note() {
    let rig = Rig::new();
    block_journal(&rig);
    let mut client = Client::start(&mut rig.shell("read line; echo $line; read line"));
    client.echo("ping\n");
    fs::remove_file(rig.data.journal()).unwrap();
    client.send("end\n");
    assert!(client.status().success());
    assert!(matches!(rig.marks()[..], [Event::Gap { lost_bytes: 10.., .. }, Event::Exit { .. }]));
    assert_eq!(rig.missed(), []);
}

#[test]
fn a_file_size_limit_tears_a_record_but_does_not_kill() {
    let rig = Rig::new();
    let mut relay = rig.relay(&["cat"]);
    let sent = "0123456789\n".repeat(100_000);
    let output = exchange(before_start(&mut relay, limit_files::<4096>), &[&sent]);
    assert!(output.status.success() && output.stdout == sent.as_bytes());
    assert!(output.stderr.starts_with(NOTICE.as_bytes()));
    let accounted = |event: &Event| match event {
        Event::Data { bytes, .. } => bytes.len(),
        Event::Gap { lost_bytes, .. } => *lost_bytes as usize,
        _ => 0,
    };
    assert_eq!(rig.events().iter().map(accounted).sum::<usize>(), 2 * sent.len());
    assert_eq!(rig.events().last(), Some(&exited(0)));
}

#[test]
fn a_disk_with_no_room_for_a_single_byte_still_gets_a_note() {
    let rig = Rig::new();
    let mut relay = rig.relay(&["cat"]);
    let output = exchange(before_start(&mut relay, limit_files::<0>), &["ping\n"]);
    assert_eq!(output.stdout, b"ping\n");
    assert_one_notice(&String::from_utf8(output.stderr).unwrap());
    let [note] = rig.missed().try_into().unwrap();
    assert_eq!(note.connection, rig.files().id);
}

#[test]
fn the_notice_waits_for_the_end_of_the_servers_line() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("printf half >&2; cat; echo ' and half' >&2"));
    let mut half = [0; 4];
    std::io::Read::read_exact(client.relay.stderr.as_mut().unwrap(), &mut half).unwrap();
    block_journal(&rig);
    wait_until("the gap begins", || {
        client.echo("ping\n");
        !rig.missed().is_empty()
    });
    assert_one_notice(client.finish().1.strip_prefix(" and half\n").unwrap());
}

#[test]
fn recording_goes_on_in_a_data_directory_that_was_deleted() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.relay(&["cat"]));
    client.echo("before\n");
    // A new directory would have no lock against the indexer, so only the journal goes.
    fs::remove_dir_all(rig.data.journal()).unwrap();
    wait_until("the journal is back", || {
        client.echo("after\n");
        rig.data.journal().exists()
    });
    client.echo("last\n");
    assert!(!rig.files().writer_gone());
    assert_eq!(client.finish().1, "");
    assert!(rig.recorded(Stream::Client).ends_with(b"last\n"));
    assert_eq!(rig.missed(), []);
}

#[test]
fn a_corrupt_database_and_broken_settings_do_not_concern_the_relay() {
    let rig = Rig::new();
    fs::write(rig.data.traces_db(), "not a database").unwrap();
    fs::write(rig.data.settings(), "{").unwrap();
    let output = exchange(&mut rig.relay(&["cat"]), &["ping\n"]);
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"ping\n"[..], &b""[..]));
    assert_eq!(rig.recorded(Stream::Server), b"ping\n");
}
