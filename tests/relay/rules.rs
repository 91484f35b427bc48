//! Rules that come and go under a running relay.

use std::{
    fs,
    io::{BufRead, Write},
    os::unix::fs::PermissionsExt,
    thread,
    time::{Duration, Instant},
};

use scry_home::DataDir;
use scry_journal::{Event, Stream};
use scry_relay::control::RestartOutcome;
use scry_rules::Action;
use scry_sandbox::wait_until;
use serde_json::json;

use crate::{
    mcp::{Session, TOOLS_CHANGED},
    rig::{Client, Rig, exchange},
};

fn fail() -> Action {
    Action::Fail { text: "planned".into() }
}

fn request(id: usize, tool: &str, text: &str) -> String {
    let params = json!({ "name": tool, "arguments": { "text": text } });
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }))
}

#[test]
fn a_rule_holds_at_once_and_an_idle_client_is_told() {
    let rig = Rig::new();
    let mut session = Session::open(&rig);
    let before = session.ask("tools/list", json!({}))["result"].take();

    rig.add_rule(Some("pid"), Action::Hide);
    assert_eq!(session.next()["method"], TOOLS_CHANGED);
    assert!(!session.ask("tools/list", json!({})).to_string().contains("pid"));
    assert!(session.call("pid")["error"].is_object());
    assert!(!rig.seen().contains(&"tools/call pid".into()));
    assert!(String::from_utf8(rig.recorded(Stream::Client)).unwrap().contains("pid"));
    assert!(rig.marks().iter().any(|event| matches!(event, Event::Edit(edit) if edit.answered)));

    rig.remove_rules();
    assert_eq!(session.next()["method"], TOOLS_CHANGED);
    assert_eq!(session.ask("tools/list", json!({}))["result"], before);
}

#[test]
fn scrys_own_line_waits_for_the_end_of_the_servers() {
    let rig = Rig::new();
    let script = r#"read -r; printf '{"begun":'; while [ ! -e go ]; do sleep 0.01; done; echo '1}'; cat"#;
    let mut client = Client::start(&mut rig.named(&["bash", "--norc", "-c", script]));
    client.send("first\n");
    wait_until("the line has begun", || !client.stdout.as_mut().unwrap().fill_buf().unwrap().is_empty());
    rig.add_rule(None, fail());
    client.send(request(1, "t", ""));
    wait_until("the call is refused", || rig.marks().iter().any(|event| matches!(event, Event::Edit(_))));
    rig.touch("go");
    assert_eq!(client.line(), r#"{"begun":1}"#);
    assert!(client.line().contains("planned"));

    // With the rule gone it streams again, and does not wait for the end of a line.
    rig.remove_rules();
    client.echo("no newline");
}

#[test]
fn what_no_rule_touches_passes_byte_for_byte() {
    let rig = Rig::new();
    rig.add_rule(Some("other"), fail());
    rig.keep_alive();
    let spaced = b"\xef\xbb\xbf { \"id\" : 1.0, \"method\":\"ping\",\"jsonrpc\":\"2.0\" }\r\n";
    let chunks = [&spaced[..], b"\n\xff\x00 noise\n[", b"]\n", &[b'x'; 200_000], b"\nunfinished"];
    assert!(exchange(&mut rig.named(&["cat"]), &chunks).stdout == chunks.concat());
}

#[test]
fn a_client_that_writes_everything_before_it_reads_is_not_stuck() {
    let rig = Rig::new();
    rig.add_rule(Some("refused"), Action::Fail { text: "no ".repeat(1000) });
    let mut client =
        Client::start(&mut rig.named(&["sh", "-c", "yes noise | head -n 30000 & cat >/dev/null; wait"]));
    let text = "x".repeat(2000);
    for id in 0..400 {
        let request = request(id, ["refused", "passed"][id % 2], &text);
        client.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
    }
    client.stdin = None;
    let lines: Vec<_> = client.stdout.take().unwrap().lines().map(Result::unwrap).collect();
    let (noise, answers): (Vec<_>, Vec<_>) = lines.iter().partition(|line| *line == "noise");
    assert_eq!((noise.len(), answers.len()), (30_000, 200));
}

#[test]
fn a_delayed_answer_outlasts_the_server() {
    let rig = Rig::new();
    rig.add_rule(None, Action::Delay { ms: 400 });
    let (answer, start) = (r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#, Instant::now());
    let script = format!("read -r line; cat; echo '{answer}'");
    let output = exchange(&mut rig.named(&["sh", "-c", &script]), &[request(1, "t", "")]);
    assert_eq!(String::from_utf8(output.stdout).unwrap().trim_end(), answer);
    assert!(start.elapsed() >= Duration::from_millis(400));
}

#[test]
fn rules_that_cannot_be_read_let_traffic_through_and_are_reported() {
    let rig = Rig::new();
    fs::write(scry_rules::file::path(&rig.data), "{ not json").unwrap();
    let output = exchange(&mut rig.named(&["cat"]), &["passes"]);
    assert_eq!(output.stdout, b"passes");
    assert!(String::from_utf8(output.stderr).unwrap().starts_with("scry: rules are not applied"));
    assert!(rig.marks().iter().any(|event| matches!(event, Event::RuleFailed { rule: None, .. })));
}

#[test]
fn a_relay_is_reached_under_a_long_path_and_after_its_data_directory_is_deleted() {
    let mut rig = Rig::unlocked();
    rig.data = DataDir::at(rig.sandbox.root().join("long".repeat(50)));
    let live = rig.data.root().join("live");
    let mut client = Client::start(&mut rig.named(&["cat"]));
    client.echo("up\n");
    assert_eq!(rig.restart(), [RestartOutcome::NoKeepAlive]);
    let socket = fs::read_dir(&live).unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        [&live, &socket].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o700, 0o600]
    );

    wait_until("it is deleted", || fs::remove_dir_all(rig.data.root()).is_ok());
    rig.add_rule(None, fail());
    // A command takes longer to start than a relay takes between two looks.
    thread::sleep(Duration::from_millis(5));
    client.send(request(1, "t", ""));
    assert!(client.line().contains("planned"));
    rig.remove_rules();
    client.echo(&request(2, "t", ""));

    drop(client);
    assert_eq!((rig.restart(), fs::read_dir(&live).unwrap().count()), (vec![], 0));
}
