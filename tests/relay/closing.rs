//! One side closes a stream or ends, and the other finds what it would have found without the relay.

use std::{
    io::{self, Write},
    os::unix::process::ExitStatusExt,
};

use scry_journal::{Event, Stream};
use scry_sandbox::wait_until;

use crate::rig::*;

#[test]
fn a_reply_in_flight_when_stdin_closes_is_delivered() {
    let output = exchange(&mut Rig::new().shell("call=$(cat); sleep 1; echo re: $call"), &["slow\n"]);
    assert_eq!(output.stdout, b"re: slow\n");
}

#[test]
fn the_relay_exits_with_the_servers_code_while_stdin_is_open() {
    for code in [0, 3, 255] {
        let rig = Rig::new();
        assert_eq!(Client::start(&mut rig.shell(&format!("exit {code}"))).status().code(), Some(code));
        assert_eq!(rig.marks(), [exited(code)]);
    }
}

#[test]
fn the_relay_dies_by_the_servers_signal_without_a_core() {
    for signal in [libc::SIGKILL, libc::SIGSEGV, libc::SIGTERM, libc::SIGPIPE, libc::SIGXFSZ] {
        let rig = Rig::new();
        let status = Client::start(&mut rig.shell(&format!("ulimit -c 0; kill -{signal} $$"))).status();
        assert_eq!((status.signal(), status.core_dumped()), (Some(signal), false));
        assert_eq!(rig.marks(), [Event::Exit { code: None, signal: Some(signal) }]);
    }
}

#[test]
fn a_grandchild_that_holds_stdout_does_not_hold_the_relay() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("sleep 600 & echo $!; printf last; exit 4"));
    let grandchild = client.pids();
    assert_eq!(client.status().code(), Some(4));
    assert_eq!(io::read_to_string(client.stdout.take().unwrap()).unwrap(), "last");
    wait_until_gone(&grandchild);
}

#[test]
fn a_grandchild_that_never_stops_writing_does_not_hold_the_relay() {
    let rig = Rig::new();
    let output = rig.shell("while echo more; do :; done & exit 4").output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    assert!(output.stdout == rig.recorded(Stream::Server));
}

#[test]
fn output_waits_for_a_client_that_reads_long_after_the_exit() {
    let rig = Rig::new();
    // More than the client's pipe holds, and little enough for the server to be rid of it.
    let mut client = Client::start(&mut rig.shell("sleep 600 & head -c 100000 /dev/zero; touch done"));
    wait_until("the server is done", || rig.exists("done"));
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(io::read_to_string(client.stdout.take().unwrap()).unwrap().len(), 100_000);
    assert!(client.status().success());
}

#[test]
fn a_client_that_signals_and_never_reads_still_sees_the_exit() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("head -c 100000 /dev/zero; touch full; exec sleep 600"));
    wait_until("stdout is full", || rig.exists("full"));
    client.signal(libc::SIGTERM);
    assert_eq!(client.status().signal(), Some(libc::SIGTERM));
}

#[test]
fn unread_stderr_holds_up_neither_replies_nor_the_exit() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("head -c 100000 /dev/zero >&2; exec cat"));
    client.echo("ping\n");
    client.stdin = None;
    assert!(client.status().success());
}

#[test]
fn a_server_that_writes_to_a_closed_stdout_gets_sigpipe() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.relay(&["yes"]));
    assert_eq!(client.line(), "y");
    client.stdout = None;
    assert_eq!(client.status().signal(), Some(libc::SIGPIPE));
}

#[test]
fn stderr_is_still_recorded_when_the_client_has_closed_it() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("while read line; do echo $line >&2; echo $line; done"));
    client.relay.stderr = None;
    client.echo("one\n");
    client.echo("two\n");
    client.stdin = None;
    assert!(client.status().success());
    assert_eq!(rig.recorded(Stream::Stderr), b"one\ntwo\n");
}

#[test]
fn the_client_sees_the_end_of_stdout_while_the_server_reads_on() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("echo bye; exec >&-; read code; exit $code"));
    assert_eq!(io::read_to_string(client.stdout.take().unwrap()).unwrap(), "bye\n");
    client.send("5\n");
    assert_eq!(client.status().code(), Some(5));
}

#[test]
fn the_client_sees_a_broken_stdin_while_the_server_writes_on() {
    let rig = Rig::new();
    let script = "exec <&-; echo deaf; until [ -e go ]; do sleep 0.05; done; echo still here";
    let mut client = Client::start(&mut rig.shell(script));
    assert_eq!(client.line(), "deaf");
    wait_until("stdin breaks", || client.stdin.as_mut().unwrap().write_all(b"anyone?\n").is_err());
    rig.touch("go");
    assert_eq!(client.line(), "still here");
    assert!(client.status().success());
}
