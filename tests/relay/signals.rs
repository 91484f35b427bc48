//! Signals reach the server's group, and the relay's own handling of them does not.

use std::os::unix::process::ExitStatusExt;

use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use scry_journal::{Event, Stream};

use crate::rig::*;

/// A test runner in the background or under `nohup` passes these on ignored, and a shell cannot trap those.
fn heed_all() {
    for signal in [SIGHUP, SIGINT, SIGQUIT] {
        // SAFETY: sets a default disposition.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

#[test]
fn each_signal_reaches_the_server_which_decides_what_happens() {
    let rig = Rig::new();
    let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let traps = signals.map(|signal| format!("trap 'echo {signal}' {signal}; ")).concat();
    let script = traps + "echo ready; until read -t 0.05 line; do :; done";
    let mut client = Client::start(before_start(&mut rig.shell(&script), heed_all));
    assert_eq!(client.line(), "ready");
    for signal in signals {
        client.signal(signal);
        assert_eq!(client.line(), signal.to_string());
    }
    client.send("end\n");
    assert!(client.status().success());
    let stops = signals[..4].iter().map(|signal| Event::StopRequested { signal: Some(*signal) });
    assert_eq!(rig.marks(), stops.chain([exited(0)]).collect::<Vec<_>>());
}

#[test]
fn a_signal_reaches_the_whole_group() {
    let rig = Rig::new();
    let script =
        "trap : TERM; (trap 'echo grandchild; exit' TERM; echo ready; while :; do sleep 0.05; done); cat";
    let mut client = Client::start(&mut rig.shell(script));
    assert_eq!(client.line(), "ready");
    client.signal(SIGTERM);
    assert_eq!(client.line(), "grandchild");
    client.echo("the launcher lives\n");
}

#[test]
fn a_stop_is_recorded_before_the_exit_that_it_causes() {
    let rig = Rig::new();
    let mut client = Client::start(before_start(&mut rig.relay(&["cat"]), heed_all));
    client.echo("ping\n");
    client.signal(SIGINT);
    assert_eq!(client.status().signal(), Some(SIGINT));
    let signal = Some(SIGINT);
    assert_eq!(rig.marks(), [Event::StopRequested { signal }, Event::Exit { code: None, signal }]);
}

#[test]
fn what_was_forwarded_is_in_the_journal_after_sigkill() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("trap '' INT TERM; exec cat"));
    let calls: Vec<_> = (0..200).map(|id| format!("{{\"id\":{id}}}\n")).collect();
    calls.iter().for_each(|call| client.echo(call));
    assert!(!rig.files().writer_gone());
    // As Claude Code ends a server.
    [SIGINT, SIGTERM, SIGKILL].into_iter().for_each(|signal| client.signal(signal));
    assert_eq!(client.status().signal(), Some(SIGKILL));
    scry_sandbox::wait_until("the lock is free", || rig.files().writer_gone());
    assert_eq!(rig.recorded(Stream::Client), calls.concat().as_bytes());
    assert_eq!(rig.recorded(Stream::Server), calls.concat().as_bytes());
    assert!(!rig.marks().iter().any(|mark| matches!(mark, Event::Exit { .. })));
}

#[test]
fn the_server_starts_with_the_signal_state_that_it_would_have_had() {
    fn unusual() {
        // SAFETY: plain calls on an initialised set.
        unsafe {
            libc::signal(SIGHUP, libc::SIG_IGN);
            libc::signal(libc::SIGCHLD, libc::SIG_IGN);
            let mut set = std::mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGURG);
            libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        }
    }
    for state in [heed_all, unusual] {
        let rig = Rig::new();
        let report = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"];
        let direct = before_start(rig.sandbox.command(report[0]).args(&report[1..]), state).output().unwrap();
        let relayed = before_start(&mut rig.relay(&report), state).output().unwrap();
        assert!(direct.status.success() && relayed.status.success());
        assert_eq!(String::from_utf8(relayed.stdout), String::from_utf8(direct.stdout));
    }
}
