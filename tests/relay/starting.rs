//! The server starts as the client would have started it, or the user learns why not.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt, process::Command};

use scry_journal::Event;

use crate::rig::*;

/// The cause, which must be the same on stderr and in the journal.
fn failure(rig: &Rig, relay: &mut Command, code: i32) -> String {
    let output = relay.output().unwrap();
    let [Event::StartFailed { message, exit_code, .. }] = &rig.events()[..] else {
        panic!("{:?}", rig.events())
    };
    assert_eq!((output.status.code(), *exit_code), (Some(code), code));
    assert_eq!(String::from_utf8(output.stderr).unwrap(), format!("scry: {message}\n"));
    assert_eq!(output.stdout, b"");
    message.clone()
}

#[test]
fn a_missing_command_exits_127_and_names_the_path_searched() {
    let rig = Rig::new();
    let message = failure(&rig, rig.relay(&["npx"]).env("PATH", "/nowhere:/else"), 127);
    assert_eq!(message, "cannot start npx: not found on PATH (/nowhere:/else)");
}

#[test]
fn a_missing_relative_file_is_named_in_full() {
    let rig = Rig::new();
    let message = failure(&rig, &mut rig.relay(&["./server"]), 127);
    assert_eq!(message, format!("cannot start {}/server: not found", rig.sandbox.project.display()));
}

#[test]
fn a_missing_interpreter_is_told_from_a_missing_script() {
    let rig = Rig::new();
    rig.script("server", "#!/nowhere/python\n");
    assert!(failure(&rig, &mut rig.relay(&["./server"]), 127).contains("interpreter"));
}

#[test]
fn a_file_that_is_not_executable_and_a_folder_exit_126() {
    for program in ["./plain", "plain", "/"] {
        let rig = Rig::new();
        rig.touch("plain");
        let message = failure(&rig, rig.relay(&[program]).env("PATH", &rig.sandbox.project), 126);
        assert!(message.contains("not executable"), "{message}");
    }
}

#[test]
fn a_script_without_a_shebang_runs_in_the_shell() {
    let rig = Rig::new();
    rig.script("server", "echo \"$1\"\n");
    assert_eq!(rig.relay(&["./server", "two words"]).output().unwrap().stdout, b"two words\n");
}

#[test]
fn the_clients_path_decides_between_two_versions() {
    let rig = Rig::new();
    let dirs = ["v22", "v16"].map(|version| {
        fs::create_dir(rig.sandbox.project.join(version)).unwrap();
        rig.script(&format!("{version}/node"), &format!("#!/bin/sh\necho {version}"));
        rig.sandbox.project.join(version)
    });
    let output = rig.relay(&["node"]).env("PATH", std::env::join_paths(dirs).unwrap()).output().unwrap();
    assert_eq!(output.stdout, b"v22\n");
}

#[test]
fn arguments_pass_as_they_are() {
    let rig = Rig::new();
    let mut relay = rig.relay(&["printf", "[%s]", "--", "--help", "--name", "--data-dir", "", "${A} *"]);
    let output = relay.arg(OsStr::from_bytes(b"\xff")).output().unwrap();
    assert_eq!(output.stdout, b"[--][--help][--name][--data-dir][][${A} *][\xff]");
}

#[test]
fn the_environment_passes_with_nothing_added() {
    let rig = Rig::new();
    let direct = rig.sandbox.command("env").env("TOKEN", "a b").output().unwrap();
    assert_eq!(rig.relay(&["env"]).env("TOKEN", "a b").output().unwrap().stdout, direct.stdout);
}
