//! What a server may send to the indexer.

use scry_home::DataDir;
use scry_journal::{Header, Stream, Writer};
use serde_json::{Value, json};

use crate::{sandbox, within};

const REQUEST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"work"}}"#;

/// How many frames are stored of a call with this before its reply, and the call.
fn indexed(stream: Stream, text: &str) -> (Value, Value) {
    let sandbox = sandbox();
    let mut writer = Writer::create(&DataDir::at(&sandbox.data), Header::new("odd")).unwrap();
    let reply = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#;
    for (stream, line) in [(Stream::Client, REQUEST), (stream, text), (Stream::Server, reply)] {
        writer.append_data(writer.now(), stream, format!("{line}\n").as_bytes()).unwrap();
    }
    drop(writer);
    let output = within(150, &sandbox, &["index", "--json"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let frames = serde_json::from_slice::<Value>(&output.stdout).unwrap()["frames"].take();
    (frames, sandbox.json(&["show", "1"]))
}

#[test]
fn an_array_too_long_for_a_batch_is_one_line_of_text() {
    let (frames, call) =
        indexed(Stream::Server, &format!(r#"[{{"id":9,"result":1}}{}]"#, ",0".repeat(2_000_000)));
    assert_eq!((frames, &call["status"]), (json!(3), &json!("ok")));
}

#[test]
fn a_result_nested_a_million_deep_is_paired_and_redacted() {
    let deep = format!(r#"{}{{"password":"hunter2"}}{}"#, "[".repeat(1_000_000), "]".repeat(1_000_000));
    let sandbox = sandbox();
    let mut puppet = scry_sandbox::Puppet::start(&sandbox, "deep");
    puppet.client(REQUEST);
    puppet.server(format!(
        r#"{{"result":{{"content":[],"structuredContent":{deep}}},"jsonrpc":"2.0","id":1}}"#
    ));
    puppet.finish();
    let shown = within(150, &sandbox, &["show", "1", "--json"]);
    let shown = String::from_utf8(shown.stdout).unwrap();
    assert!(shown.contains("[REDACTED]") && !shown.contains("hunter2"));
    assert_eq!(sandbox.json(&["calls"])[0]["status"], "ok");
}

#[test]
fn a_line_of_stderr_is_cut_at_one_mebibyte() {
    let (frames, call) = indexed(Stream::Stderr, &"word ".repeat(2 << 20));
    assert_eq!((frames, &call["status"], &call["stderr"][0]["cut"]), (json!(3), &json!("ok"), &json!(true)));
}
