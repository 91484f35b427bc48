use std::path::Path;

use scry_host::{CallResult, Error, Recorded, Verdict};
use scry_redact::{MASK, Redactor};
use scry_wire::{Direction, Status};
use serde_json::{Value, json};

fn answered(result: &str) -> CallResult {
    CallResult {
        status: Status::Ok,
        result: Some(result.into()),
        error: None,
        message: None,
        duration_ms: None,
    }
}

fn recorded(params: Value) -> Recorded {
    Recorded {
        id: 7,
        server: "shop".into(),
        project: Some(env!("CARGO_MANIFEST_DIR").into()),
        direction: Direction::ClientToServer,
        method: "tools/call".into(),
        handshake: None,
        arguments: params["arguments"].to_string(),
        frame: Some(
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string(),
        ),
        outcome: answered(r#"{"price":3}"#),
        answer_is_cut: false,
        is_imported: false,
    }
}

#[test]
fn a_replay_leaves_the_first_conversation_behind_and_is_known_as_one() {
    let first =
        recorded(json!({ "name": "price", "arguments": {}, "requestState": "s", "_meta": { "a": 1 } }));
    let request = first.request(None).unwrap();
    assert_eq!(request.params, json!({ "name": "price", "arguments": {} }));
    assert!(!first.is_synthetic() && recorded(json!({ "_meta": request.meta })).is_synthetic());
}

#[test]
fn a_mask_is_never_sent() {
    let call = recorded(json!({ "name": "login", "arguments": { "keys": [MASK] } }));
    assert!(matches!(call.request(None), Err(Error::Masked { paths, .. }) if paths == ["keys[0]"]));
    assert!(call.request(Some(r#"{"keys":["real"]}"#)).is_ok());
}

#[test]
fn an_import_does_not_choose_the_folder_whose_config_is_run() {
    let (call, here) = (recorded(json!({})), Path::new("here"));
    assert_eq!(call.server(Some(here)).project.unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(Recorded { is_imported: true, ..call }.server(Some(here)).project.unwrap(), here);
}

#[test]
fn only_two_whole_and_equal_answers_without_a_crash_are_the_same() {
    let judge = |call: &Recorded, result| call.judge(&answered(result), &Redactor::default(), &[]);
    let call = recorded(json!({}));
    assert_eq!(judge(&call, r#"{"price":3.0}"#).verdict, Verdict::Same);
    assert_eq!(judge(&call, r#"{"price":4}"#).verdict, Verdict::Changed);
    assert_eq!(judge(&call, r#"{"price":3}"#).ending_in(Some("ended".into())).verdict, Verdict::Failed);
    assert_eq!(
        judge(&Recorded { answer_is_cut: true, ..call }, r#"{"price":3}"#).verdict,
        Verdict::Uncompared
    );
}
