//! What rules and keep-alive did, from the journal to what readers show.

use scry_db::{Call, ConnectionState, Intervention, ResultChange};
use scry_ingest::{
    deletion::{self, Deletion},
    transcripts,
};
use scry_journal::{Edit, Event, Header, Quote};
use scry_query::{Selection, causes, connections, detail, overview, timeline, values};
use scry_recorder::{Recorder, Store, failure, request, text};
use scry_wire::{AppliedAction, AppliedRule, RestartCause, Status};
use serde_json::{Value, json};

fn edit(id: u64, rule: &str, action: AppliedAction, result: Option<Value>) -> Edit {
    Edit {
        request: Some(id.to_string()),
        rules: vec![AppliedRule { id: rule.into(), action }],
        answered: matches!(action, AppliedAction::ReadOn | AppliedAction::Fail | AppliedAction::KeepAlive),
        message: result.map(|result| json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string()),
        ..Edit::default()
    }
}

fn reply(run: &mut Recorder, id: u64, result: Value) {
    run.server(json!({"jsonrpc": "2.0", "id": id, "result": result}));
}

/// The first part of `whole` follows the server's reply, and any other is read on.
fn part(run: &mut Recorder, id: u64, whole: &str, bytes: std::ops::Range<usize>) {
    let is_first = bytes.start == 0;
    let mut request = request(id, if is_first { "read" } else { "scry_read_more" }, json!({}));
    request["params"]["_meta"] = json!({"claudecode/toolUseId": format!("use-{id}")});
    run.client(request);
    if is_first {
        reply(run, id, text(whole));
    }
    let action = if is_first { AppliedAction::Cap } else { AppliedAction::ReadOn };
    let mut edit = edit(id, "7", action, Some(text(&whole[bytes.clone()])));
    let escaped = json!(whole[bytes.clone()]).to_string();
    let at = edit.message.as_ref().unwrap().find(&escaped).unwrap();
    let (at, pointer) = (at + 1..at + escaped.len() - 1, "/content/0/text".into());
    (edit.kept, edit.quotes) = (Some("1".into()), vec![Quote { at, pointer, bytes, of: whole.len() }]);
    run.event(Event::Edit(edit));
}

/// The text that its client got, and whether that is approximate.
fn got(store: &Store, call: &Call) -> (String, bool) {
    let got = detail::get(&store.indexed(), call.id).unwrap().delivered.unwrap();
    let result: Value = serde_json::from_str(&got.result.unwrap()).unwrap();
    (result["content"][0]["text"].as_str().unwrap().to_owned(), got.approximate)
}

#[test]
fn a_capped_result_is_stored_once_and_read_on_across_a_restart() {
    let (store, header) = (Store::new(), Header::new("files"));
    let whole = "A \"quoted\" line, café.\n".repeat(200);
    let mut first = store.record_with(header.clone());
    first.greet("editor");
    part(&mut first, 1, &whole, 0..480);
    first.event(Event::Restarting { cause: RestartCause::Files });
    first.event(Event::Exit { code: None, signal: Some(15) });
    let mut second = store.record_with(header.continued(RestartCause::Files));
    second.pass_ms(1);
    part(&mut second, 2, &whole, 480..whole.len());

    let [capped, rest] = store.calls("rule:7").try_into().unwrap();
    assert_eq!(
        (got(&store, &capped), got(&store, &rest)),
        ((whole[..480].into(), false), (whole[480..].into(), false))
    );
    let (cap, read_on) = (capped.edit.clone().unwrap(), rest.edit.clone().unwrap());
    let tokens = |text| scry_wire::tokens::estimate(text) as i64;
    assert_eq!(capped.result_tokens, Some(tokens(&whole[..480])));
    assert_eq!((cap.tokens_kept_out, cap.intervention), (tokens(&whole) - tokens(&whole[..480]), None));
    assert_eq!((read_on.tokens_read_back, read_on.continues), (tokens(&whole[480..]), Some(capped.id)));
    assert_eq!((rest.status, rest.client.as_deref()), (Status::Ok, Some("editor")));

    let db = store.indexed();
    let shown = detail::get(&db, capped.id).unwrap();
    assert_eq!(
        (shown.result.unwrap(), shown.delivered.unwrap().read_on_by),
        (text(&whole).to_string(), vec![rest.id])
    );
    let [later, earlier] = connections::list(&db, None, 0).unwrap().try_into().unwrap();
    assert_eq!((earlier.state, earlier.continued_by), (ConnectionState::Restarted, Some(later.id)));
    assert_eq!((later.continues, later.restart_cause), (Some(earlier.id), Some(RestartCause::Files)));
}

#[test]
fn no_half_of_a_secret_is_stored_under_the_rules_of_then_or_of_later() {
    let store = Store::new();
    let token = ["ghp", "Q8mZr4TkV1xLp0BnWc7Ys2HdJf5Ge9Ua3NiO"].join("_");
    let whole = format!("The key is {token} and the tea is lapsang-souchong today");
    let (in_token, in_tea) = (whole.find("Lp0B").unwrap(), whole.find("-souchong").unwrap());
    let mut run = store.record("files");
    for (id, bytes) in (1..).zip([0..in_token, in_token..in_tea, in_tea..whole.len()]) {
        part(&mut run, id, &whole, bytes);
    }
    drop(run);
    let parts = || Vec::from_iter(store.calls("rule:7").iter().map(|call| got(&store, call)));
    let joined = || String::from_iter(parts().into_iter().map(|(text, _)| text));
    assert!(parts().iter().all(|(_, is_approximate)| *is_approximate));
    assert_eq!(joined(), "The key is [REDACTED] and the tea is lapsang-souchong today");
    assert!(["Q8mZr4", "Ge9Ua3"].iter().all(|half| !store.bytes().contains(half)));

    std::fs::write(store.data.settings(), r#"{"redaction": {"patterns": ["lapsang-souchong"]}}"#).unwrap();
    assert_eq!(joined(), "The key is [REDACTED] and the tea is [REDACTED] today");
    assert_eq!(store.calls("souchong"), []);
}

#[test]
fn an_edit_finds_its_call_in_an_earlier_batch() {
    let store = Store::new();
    let mut run = store.record("shop");
    for id in 1..=3 {
        run.client(request(id, "buy", json!({})));
        reply(&mut run, id, failure("no"));
    }
    store.indexed();
    run.event(Event::Edit(edit(2, "12", AppliedAction::Hint, Some(failure("no, so try the list")))));
    let [hinted] = store.calls("rule:12").try_into().unwrap();
    assert_eq!((hinted.id, hinted.error_message.as_deref()), (2, Some("no")));
    assert_eq!(got(&store, &hinted).0, "no, so try the list");
    for (query, count) in [
        ("rule:1", 0),
        ("rule:2", 0),
        ("rule:any", 1),
        ("-rule:12", 2),
        ("action:hint", 1),
        ("action:cap", 0),
        ("scry:any", 0),
    ] {
        assert_eq!(store.calls(query).len(), count, "{query}");
    }
    let offered = values::complete(&store.indexed(), "rule:", 5).unwrap().items;
    assert_eq!(Vec::from_iter(offered.iter().map(|item| item.text.as_str())), ["rule:12", "rule:any"]);
}

#[test]
fn planned_faults_are_listed_and_are_in_no_figure_or_finding() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.greet("editor");
    run.client(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
    reply(
        &mut run,
        1,
        json!({"tools": [{"name": "buy", "description": "Buys", "inputSchema": {"type": "object", "properties": {"n": {"type": "number"}}}}]}),
    );
    run.client(request(2, "buy", json!({"n": "two"})));
    run.client(request(3, "buy", json!({})));
    // These two are then packed, and checked, before anything says what became of them.
    (0..1030).for_each(|_| run.call("buy", json!({}), 1, text("fine")));
    let findings = || {
        store.indexed().query_row("SELECT count(*) FROM findings", [], |row| row.get::<_, i64>(0)).unwrap()
    };
    assert_eq!(findings(), 1);
    run.event(Event::Edit(edit(2, "1", AppliedAction::Fail, Some(failure("planned")))));
    run.event(Event::Edit(edit(3, "2", AppliedAction::Delay, None)));
    reply(&mut run, 3, failure("slow"));

    let [failed, delayed] = store.calls("scry:any status:error").try_into().unwrap();
    assert_eq!((failed.status, failed.error_message.as_deref()), (Status::ToolError, Some("planned")));
    assert_eq!(delayed.edit.unwrap().intervention, Some(Intervention::Delayed));
    assert_eq!(findings(), 0);
    let (db, tools) = (store.indexed(), Selection::of("method:tools/call").unwrap());
    let totals = overview::of(&db, &tools).unwrap().totals;
    assert_eq!((totals.calls, totals.errors, totals.latency.unwrap().max_ms), (1030, 0, 1.0));
    assert_eq!(store.calls(&format!("{} status:error", totals.rate.query)), []);
    assert_eq!(timeline::of(&db, &tools).unwrap().buckets.iter().map(|it| it.errors).sum::<u32>(), 0);
    assert_eq!(causes::of(&db, &tools, 10).unwrap().causes, []);
    assert_eq!(overview::of(&db, &Selection::of("scry:answered").unwrap()).unwrap().totals.calls, 1);
}

#[test]
fn a_call_in_flight_fails_its_server_at_a_crash_and_not_at_a_restart() {
    for (is_planned, state, error_type) in [
        (false, ConnectionState::Crashed, "connection_ended"),
        (true, ConnectionState::Restarted, "restarted"),
    ] {
        let store = Store::new();
        let mut run = store.record("shop");
        run.client(request(1, "buy", json!({})));
        if is_planned {
            run.event(Event::Restarting { cause: RestartCause::Request });
        }
        run.event(Event::Edit(edit(1, "4", AppliedAction::KeepAlive, Some(failure("it is starting again")))));
        run.event(Event::Exit { code: Some(1), signal: None });
        let ([call], db) = (<[Call; 1]>::try_from(store.calls("rule:4")).unwrap(), store.indexed());
        assert_eq!((call.status, call.error_type.as_deref()), (Status::Lost, Some(error_type)));
        assert_eq!(got(&store, &call).0, "it is starting again");
        assert_eq!(connections::get(&db, 1).unwrap().state, state);
        assert_eq!(overview::of(&db, &Selection::all()).unwrap().totals.errors, u32::from(!is_planned));
    }
}

#[test]
fn parts_travel_in_a_capture_and_go_with_their_original() {
    let (store, other, whole) = (Store::new(), Store::new(), "Teapots are in aisle nine.");
    let mut run = store.record("files");
    part(&mut run, 1, whole, 0..10);
    part(&mut run, 2, whole, 10..whole.len());
    other.record("earlier").call("list", json!({}), 1, text("fine"));
    let path = store.data.root().join("capture.jsonl");
    let mut file = std::fs::File::create(&path).unwrap();
    crate::capture_export(false).write(&store.indexed(), &Selection::all(), &mut file).unwrap();
    scry_ingest::captures::import(&mut other.indexed(), &path, false).unwrap();

    let [capped, rest] = other.calls("rule:7").try_into().unwrap();
    assert_eq!(capped.edit, store.calls("action:cap")[0].edit);
    assert_eq!(
        (rest.edit.clone().unwrap().continues, got(&other, &rest).0),
        (Some(capped.id), whole[10..].into())
    );
    deletion::delete(&mut other.indexed(), &Deletion::Calls(vec![capped.id])).unwrap();
    assert_eq!(got(&other, &rest), ("[bytes 10-26 of 26 at /content/0/text]".into(), true));
}

#[test]
fn what_a_client_sends_across_a_restart_is_no_finding() {
    let first = Header::new("shop");
    for (header, findings) in [(first.continued(RestartCause::Crash), 0), (first, 2)] {
        let store = Store::new();
        let mut run = store.record_with(header);
        run.client(request(1, "buy", json!({})));
        run.greet("editor");
        run.client(json!({"jsonrpc": "2.0", "id": "of the last server", "result": {}}));
        let count =
            store.indexed().query_row("SELECT count(*) FROM findings", [], |row| row.get::<_, i64>(0));
        assert_eq!(count.unwrap(), findings);
    }
}

#[test]
fn a_client_is_blamed_only_for_what_it_did_to_the_part_that_it_got() {
    let whole = String::from_iter((0..400).map(|line| format!("Line {line} of the file.\n")));
    for (given, changes) in [(1000, vec![]), (300, vec![ResultChange::Cut])] {
        let (store, home) = (Store::new(), tempfile::tempdir().unwrap());
        let mut run = store.record("files");
        run.greet("claude-code");
        part(&mut run, 1, &whole, 0..1000);
        let entry = |role: &str, block: Value| {
            json!({"type": role, "uuid": role, "sessionId": "s", "cwd": "/shop", "timestamp": chrono::Utc::now(),
                "message": {"role": role, "content": [block]}})
        };
        let used = entry(
            "assistant",
            json!({"type": "tool_use", "id": "use-1", "name": "mcp__files__read", "input": {}}),
        );
        let content = text(&whole[..given])["content"].take();
        let result =
            entry("user", json!({"type": "tool_result", "tool_use_id": "use-1", "content": content}));
        std::fs::create_dir_all(home.path().join("projects/-shop")).unwrap();
        std::fs::write(home.path().join("projects/-shop/s.jsonl"), format!("{used}\n{result}\n")).unwrap();
        transcripts::follow(&store.data, transcripts::CLIENTS[0], home.path()).unwrap();
        let [call] = store.calls("tool:read").try_into().unwrap();
        assert_eq!((call.agent.as_deref(), call.result_changes), (Some("main"), Some(changes)));
        assert_eq!(call.result_tokens, Some(scry_wire::tokens::estimate(&whole[..given]) as i64));
    }
}

#[test]
fn no_half_of_a_secret_comes_in_through_a_transcript() {
    let [start, end] = ["Q8mZr4TkV1x", "Lp0BnWc7Ys2HdJf5Ge9Ua3NiO"];
    let whole = format!("The key is ghp_{start}{end} today");
    let cut = whole.find(end).unwrap();
    let footer = r#"[Cut by Scry: call scry_read_more with {"handle":"r1-1","offset":26}]"#;
    let blocks = json!([{"type": "text", "text": whole[..cut]}, {"type": "text", "text": footer}]);
    let uses = [
        ("read", json!({}), blocks.clone(), false),
        ("scry_read_more", json!({}), json!(whole[cut..]), false),
        (
            "read",
            json!({"scry_read_more": {"search": "today"}}),
            json!(format!("26: {}", &whole[cut..])),
            false,
        ),
        ("read", json!({}), json!(blocks.to_string()), true),
        ("read", json!({}), json!("Teapots are in aisle nine."), false),
    ];
    for is_on_wire in [false, true] {
        let (store, home) = (Store::new(), tempfile::tempdir().unwrap());
        if is_on_wire {
            let mut run = store.record("files");
            run.greet("claude-code");
            part(&mut run, 1, &whole, 0..cut);
            part(&mut run, 2, &whole, cut..whole.len());
        }
        let mut lines = String::new();
        for (number, (tool, input, content, failed)) in (1..).zip(&uses) {
            let (id, name) = (format!("use-{number}"), format!("mcp__files__{tool}"));
            for (role, block) in [
                ("assistant", json!({"type": "tool_use", "id": id, "name": name, "input": input})),
                (
                    "user",
                    json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": failed}),
                ),
            ] {
                let entry = json!({"type": role, "uuid": format!("{role}{number}"), "sessionId": "s", "cwd": "/shop",
                    "timestamp": chrono::Utc::now(), "message": {"role": role, "content": [block]}});
                lines += &format!("{entry}\n");
            }
        }
        std::fs::create_dir_all(home.path().join("projects/-shop")).unwrap();
        std::fs::write(home.path().join("projects/-shop/s.jsonl"), lines).unwrap();
        transcripts::follow(&store.data, transcripts::CLIENTS[0], home.path()).unwrap();

        let calls = store.calls("method:tools/call");
        assert_eq!((calls.len(), store.calls("teapots").len()), (5, 1));
        let shown =
            calls.iter().map(|call| json!(detail::get(&store.indexed(), call.id).unwrap()).to_string());
        let all = String::from_iter(shown) + &store.bytes();
        assert!(!all.contains(start) && !all.contains(end));
        let rest = store.calls("tool:scry_read_more")[0].result_tokens;
        assert_eq!(rest, Some(scry_wire::tokens::estimate(&whole[cut..]) as i64));
    }
}
