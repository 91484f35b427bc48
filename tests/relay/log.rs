//! `--verbose` and `SCRY_LOG`.

use std::{
    fs,
    process::{Command, Stdio},
};

use scry_sandbox::wait_until;

use crate::rig::{Rig, exchange};

const IN_ARGUMENT: &str = "Hq7madeUp42argument";
const IN_VARIABLE: &str = "Zr5madeUp17variable";
const IN_TRAFFIC: &str = "plain words of a call";

/// A server that repeats its input, and whose own name holds both of its secrets, a pattern's match and an escape.
fn relay(rig: &Rig, flags: &[&str]) -> Command {
    fs::write(rig.data.settings(), r#"{"redaction": {"patterns": ["acme-[0-9]+"]}}"#).unwrap();
    let name = format!("shop {IN_ARGUMENT} {IN_VARIABLE} acme-17 \u{1b}c");
    let server = rig.script(&name, "#!/bin/sh\necho own line >&2; exec cat");
    let mut relay = rig.sandbox.scry(&["relay"]);
    relay.args(flags).arg("--").arg(server).args(["--token", IN_ARGUMENT]).env("SHOP_KEY", IN_VARIABLE);
    relay
}

/// Returns its stderr, having checked that its stdout is the server's alone.
fn run(relay: &mut Command) -> String {
    let output =
        exchange(relay.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()), &[IN_TRAFFIC]);
    assert_eq!(output.stdout, IN_TRAFFIC.as_bytes());
    String::from_utf8(output.stderr).unwrap()
}

fn log(rig: &Rig) -> String {
    fs::read_to_string(rig.data.log()).unwrap_or_default()
}

#[test]
fn verbose_tells_the_steps_on_stderr_and_in_the_file_and_no_secret() {
    let rig = Rig::new();
    let stderr = run(&mut relay(&rig, &["--verbose"]));
    wait_until("the watchdog has logged", || log(&rig).contains("ended what was left of the server"));
    for text in [stderr, log(&rig)] {
        assert!(text.contains("started the server") && text.contains("the server ended with"), "{text}");
        assert!(text.contains(r"shop [REDACTED] [REDACTED] [REDACTED] \u001bc"), "{text}");
        for hidden in [IN_ARGUMENT, IN_VARIABLE, IN_TRAFFIC, "acme-17", "\u{1b}"] {
            assert!(!text.contains(hidden), "{text}");
        }
    }
}

#[test]
fn the_variable_chooses_levels_and_targets_and_leaves_a_relays_stderr_to_its_server() {
    let rig = Rig::new();
    assert_eq!(run(relay(&rig, &[]).env("SCRY_LOG", "warn,scry_relay=info,what=ever")), "own line\n");
    let log = log(&rig);
    assert!(
        log.contains("INFO scry_relay::") && !log.contains("DEBUG") && !log.contains("scry_journal"),
        "{log}"
    );
}

#[test]
fn a_flag_after_the_dashes_is_the_servers() {
    let rig = Rig::new();
    let output = exchange(&mut rig.relay(&["sh", "-c", r#"echo "$0""#, "--verbose"]), &[""]);
    assert_eq!((output.stdout, output.stderr), (b"--verbose\n".into(), Vec::new()));
    assert_eq!(log(&rig), "");
}

#[test]
fn other_commands_log_on_stderr_and_keep_their_json_clean() {
    let rig = Rig::unlocked();
    for args in [["--verbose", "calls", "--json"], ["calls", "--json", "--verbose"]] {
        let output = rig.sandbox.run(&args);
        assert_eq!(output.stdout.trim_ascii(), b"[]");
        assert!(String::from_utf8(output.stderr).unwrap().contains("DEBUG scry_cli: started"));
    }
    let output = rig.sandbox.scry(&["calls"]).env("SCRY_LOG", "scry=loud").output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("SCRY_LOG takes levels and targets"));
}
