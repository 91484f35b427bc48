use std::path::Path;

use scry_host::{CallResult, Error, FreshRules, Judgement, Recorded, Replayer, Verdict, Window};
use scry_redact::{MASK, Redactor};
use scry_wire::{Direction, Status};
use serde_json::{Value, json};

const RAN: Window = Window { start: 0, end: 0 };

fn replayer(call: &Recorded) -> Replayer {
    Replayer::new(FreshRules::default(), &[], [call])
}

fn judgement(replayer: &mut Replayer, call: &Recorded, result: &str) -> Judgement {
    replayer.judge(call, answered(result), RAN, &Redactor::default())
}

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
        ran: RAN,
        connected_at: 0,
        answers: Vec::new(),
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
    let judge = |call: &Recorded, result| judgement(&mut replayer(call), call, result).judged;
    let call = recorded(json!({}));
    assert_eq!(judge(&call, r#"{"price":3.0}"#).verdict, Verdict::Same);
    assert_eq!(judge(&call, r#"{"price":4}"#).verdict, Verdict::Changed);
    assert_eq!(judge(&call, r#"{"price":3}"#).ending_in(Some("ended".into())).verdict, Verdict::Failed);
    assert_eq!(
        judge(&Recorded { answer_is_cut: true, ..call }, r#"{"price":3}"#).verdict,
        Verdict::Uncompared
    );
}

#[test]
fn what_was_masked_when_recorded_is_no_difference_and_is_not_recorded_now() {
    let before = json!({ "pin": MASK, "text": format!("account {MASK} is open\nbalance 3") });
    let call = Recorded { outcome: answered(&before.to_string()), ..recorded(json!({})) };
    let judge = |after: Value| judgement(&mut replayer(&call), &call, &after.to_string());
    assert_eq!(
        judge(json!({ "pin": 4711, "text": "account 12-34 is open\nbalance 3" })).judged.verdict,
        Verdict::Same
    );
    for changed in [
        json!({ "pin": null, "text": "account 12-34 is open\nbalance 3" }),
        json!({ "pin": 4711, "text": "account 12-34 is shut\nbalance 3" }),
        json!({ "pin": 4711, "text": "account  is open\nbalance 3" }),
    ] {
        assert_eq!(judge(changed.clone()).judged.verdict, Verdict::Changed, "{changed}");
    }
    let accepted = judge(json!({ "pin": 4711, "text": "new\naccount 12-34 is open\nbalance 4" })).accepted;
    let expected = json!({ "pin": MASK, "text": format!("new\naccount {MASK} is open\nbalance 4") });
    assert_eq!(accepted.unwrap().result.unwrap(), expected.to_string());
}

#[test]
fn a_given_secret_fills_its_mask_and_is_hidden_where_it_comes_back() {
    let arguments = json!({ "db": { "url": format!("pg://me:{MASK}@host") }, "pin": MASK });
    let call = recorded(json!({ "name": "open", "arguments": arguments }));
    let mut replayer = replayer(&call);
    replayer.give_secret("open.db.url", "plain words");
    assert!(
        matches!(replayer.request(&call, None, &[]), Err(Error::Masked { paths, .. }) if paths == ["pin"])
    );
    replayer.give_secret("pin", "471");
    let sent = replayer.request(&call, None, &[]).unwrap().params;
    assert_eq!(sent["arguments"], json!({ "db": { "url": "pg://me:plain words@host" }, "pin": "471" }));
    let echo = json!({ "text": "xplain wordsx, plain%20words and 471", "code": 471 }).to_string();
    let Judgement { judged, outcome, accepted } = judgement(&mut replayer, &call, &echo);
    let shown = format!("{judged:?} {outcome:?} {accepted:?}");
    assert!(!shown.contains("plain") && !shown.contains("471"), "{shown}");

    replayer.give_secret("password", "pä55 w(or)d!");
    for (logged, hidden) in [
        ("p=p%C3%A455+w%28or%29d%21", "p=[REDACTED]"),
        ("p=p%C3%A455%20w(or)d!", "p=[REDACTED]"),
        (r"'p\u00e455 w(or)d!'", "'[REDACTED]'"),
        ("cMOkNTUgdyhvcilkIQ==", "[REDACTED]Q=="),
        ("Basic YW5uOnDDpDU1IHcob3IpZCE=", "Basic YW5uOn[REDACTED]E="),
        ("Basic YW5uYTpww6Q1NSB3KG9yKWQh", "Basic YW5uYTp[REDACTED]"),
    ] {
        assert_eq!(replayer.hide_secrets(logged), hidden);
    }
}
