//! Nothing outlives the relay, and its helpers hold nothing of the client's.

use std::{
    ffi::OsStr,
    fs,
    io::Write,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::Path,
    process::Stdio,
};

use libc::{SIGKILL, SIGTERM};
use scry_sandbox::wait_until;

use crate::rig::*;

/// Prints its own id and those of three grandchildren: a plain one, one that ignores TERM, and one
/// that does so in a group of its own. None of them reads stdin.
const TREE: &str = "sleep 600 & a=$!; trap '' TERM; sleep 600 & b=$!; set -m; sleep 600 & c=$!; set +m
    trap - TERM; echo $$ $a $b $c; read line";

fn start_tree(rig: &Rig) -> (Client, Vec<u32>) {
    let mut client = Client::start(rig.shell(TREE).process_group(0));
    let mut pids = client.pids();
    pids.extend(children(client.relay.id()));
    assert!(pids.iter().copied().all(is_running));
    (client, pids)
}

fn watchdog(client: &Client, server: u32) -> u32 {
    children(client.relay.id()).into_iter().find(|pid| *pid != server).unwrap()
}

#[test]
fn nothing_is_left_after_the_launcher_exits() {
    let rig = Rig::new();
    let (mut client, pids) = start_tree(&rig);
    client.send("end\n");
    assert!(client.status().success());
    wait_until_gone(&pids);
}

#[test]
fn nothing_is_left_after_the_relay_is_terminated_or_killed() {
    for signal in [SIGTERM, SIGKILL] {
        let rig = Rig::new();
        let (mut client, pids) = start_tree(&rig);
        client.signal(signal);
        assert_eq!(client.status().signal(), Some(signal));
        wait_until_gone(&pids);
    }
}

#[test]
fn nothing_is_left_after_the_relays_whole_group_is_killed() {
    let rig = Rig::new();
    let (client, pids) = start_tree(&rig);
    kill(-(client.relay.id() as i32), SIGKILL);
    wait_until_gone(&pids);
}

#[test]
fn the_watchdog_sits_out_a_term_sent_down_the_tree() {
    let rig = Rig::new();
    let (client, pids) = start_tree(&rig);
    kill(watchdog(&client, pids[0]) as i32, SIGTERM);
    client.signal(SIGKILL);
    wait_until_gone(&pids);
}

#[test]
fn the_relay_cleans_up_itself_when_its_watchdog_was_killed() {
    let rig = Rig::new();
    let (mut client, pids) = start_tree(&rig);
    let watchdog = watchdog(&client, pids[0]);
    kill(watchdog as i32, SIGKILL);
    wait_until_gone(&[watchdog]);
    client.send("end\n");
    assert!(client.status().success());
    wait_until_gone(&pids);
}

#[test]
fn what_is_left_gets_term_before_kill() {
    let rig = Rig::new();
    let script = "exec >/dev/null 2>&1; trap ': > cleaned; exit' TERM; : > ready; sleep 600 & wait";
    let client = Client::start(&mut rig.shell(script));
    wait_until("the server is ready", || rig.exists("ready"));
    client.signal(SIGKILL);
    wait_until("the server has cleaned up", || rig.exists("cleaned"));
}

#[test]
fn a_process_that_detached_itself_is_left_alone() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("setsid sh -c 'echo $$; exec sleep 600' & read line"));
    let detached = client.pids()[0];
    let rest = children(client.relay.id());
    client.send("end\n");
    assert!(client.status().success());
    wait_until_gone(&rest);
    assert!(is_running(detached));
    kill(detached as i32, SIGKILL);
}

#[test]
fn a_server_that_ignores_the_end_of_input_does_not_outlive_a_killed_client() {
    // The second client leaves the relay stuck in a write to the server.
    for unread in [0, 100_000] {
        let rig = Rig::new();
        let server = rig.script("server", "#!/bin/sh\ntrap '' TERM; echo $$ $PPID; exec sleep 600");
        let client = r#"coproc { exec "$0" relay -- "$1"; }; read -u ${COPROC[0]} pids
            printf "%$2s" "" >&${COPROC[1]}; echo $pids; read line"#;
        let mut bash = rig.sandbox.command("bash");
        bash.args(["-c", client]).args([&rig.sandbox.scry, &server]).arg(unread.to_string());
        let mut client = Client::start(bash.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let server_and_relay = client.pids();
        client.signal(SIGKILL);
        wait_until_gone(&server_and_relay);
    }
}

#[test]
fn a_server_is_ended_when_a_living_client_has_closed_both_pipes() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.relay(&["sleep", "600"]));
    client.stdin.take().unwrap().write_all(b"bye\n").unwrap();
    client.stdout = None;
    assert_eq!(client.status().signal(), Some(SIGTERM));
}

#[test]
fn only_the_server_inherits_the_clients_extra_descriptors_and_environment() {
    let rig = Rig::new();
    let mut relay = rig.shell("echo $$; exec cat");
    // SAFETY: copies stdout to a descriptor that survives exec.
    before_start(&mut relay, || _ = unsafe { libc::dup2(1, 99) }).env("API_KEY", "hunter2");
    let mut client = Client::start(&mut relay);
    let server = client.pids()[0];
    client.echo("started\n");
    let open = |pid| {
        let names = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().map(|entry| entry.unwrap().file_name());
        names.collect::<Vec<_>>()
    };
    let has_key = |pid| fs::read_to_string(format!("/proc/{pid}/environ")).unwrap().contains("hunter2");
    let leads_to = |pid, fd: &OsStr| fs::read_link(format!("/proc/{pid}/fd/{}", fd.display())).unwrap();
    assert!(open(server).contains(&"99".into()));
    assert!(open(server).iter().all(|fd| !leads_to(server, fd).starts_with(rig.data.root())));
    let watchdog = watchdog(&client, server);
    wait_until("the watchdog has only stdio", || open(watchdog) == ["0", "1", "2"]);
    assert_eq!(["1", "2"].map(|fd| leads_to(watchdog, fd.as_ref())), [Path::new("/dev/null"); 2]);
    assert!(has_key(server) && !has_key(watchdog));
}
