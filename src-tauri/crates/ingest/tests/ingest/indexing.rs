use scry_db::ConnectionState;
use scry_home::Settings;
use scry_ingest::transcripts;
use scry_journal::{Event, Header, Stream};
use scry_query::{Selection, connections, detail, follow::Follower, frames};
use scry_recorder::{Store, failure, request, text};
use scry_wire::{Direction, MAX_FRAME, Role, Status};
use serde_json::{Value, json};

#[test]
fn a_call_is_completed_by_a_later_batch() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(json!({"id": 1, "method": "tools/call", "params": {"name": "find", "arguments": {"q": "kettle"}, "_meta": {"progressToken": 5}}}));
    assert_eq!(store.calls("kettle")[0].status, Status::Pending);
    for step in 1..=2 {
        run.server(json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": 5, "progress": step, "total": 2}}));
        assert_eq!(store.calls("")[0].progress.as_ref().unwrap().updates, step);
    }
    run.pass_ms(1500);
    // The wall clock is set back an hour in mid-call.
    run.now.wall_us -= 3_600_000_000;
    run.server(json!({"id": 1, "result": failure("out of stock")}));

    let [call] = &store.calls("kettle stock")[..] else { panic!() };
    assert_eq!((call.status, call.duration_ms), (Status::ToolError, Some(1500.0)));
    assert_eq!(call.error_message.as_deref(), Some("out of stock"));
    let steps: Vec<_> = detail::progress(&store.indexed(), call.id)
        .unwrap()
        .iter()
        .map(|update| update.progress.progress)
        .collect();
    assert_eq!(steps, [Some(1.0), Some(2.0)]);
}

#[test]
fn each_item_of_a_batch_is_a_call() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(json!([request(1, "a", json!({})), {"jsonrpc": "2.0", "method": "notifications/x"}, request(2, "b", json!({}))]));
    run.server(
        json!([{"id": 2, "error": {"code": -32602, "message": "no b"}}, {"id": 1, "result": text("A")}]),
    );
    let calls = store.calls("");
    assert_eq!(calls.iter().map(|call| call.status).collect::<Vec<_>>(), [Status::Ok, Status::RpcError]);
    let detail = detail::get(&store.indexed(), calls[1].id).unwrap();
    assert_eq!((detail.result, detail.error.as_deref()), (None, Some(r#"{"code":-32602,"message":"no b"}"#)));
    assert!(detail.frames.iter().all(|frame| frame.batched));
}

#[test]
fn a_modern_connection_is_known_from_its_meta_and_rounds_are_one_call() {
    let store = Store::new();
    let mut run = store.record("shop");
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientInfo": {"name": "editor", "version": "3"}});
    run.client(json!({"id": "d", "method": "server/discover", "params": {"_meta": meta}}));
    assert_eq!(connections::get(&store.indexed(), 1).unwrap().protocol_version, None);
    run.server(json!({"id": "d", "result": {"capabilities": {}, "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "shopd"}}}}));
    let connection = connections::get(&store.indexed(), 1).unwrap();
    let known = [connection.client, connection.protocol_version, connection.server_name].map(Option::unwrap);
    assert_eq!(known, ["editor", "2026-07-28", "shopd"]);

    run.client(json!({"id": 1, "method": "tools/call", "params": {"name": "buy", "_meta": meta}}));
    run.server(json!({"id": 1, "result": {"resultType": "input_required", "requestState": "opaque"}}));
    store.indexed();
    run.client(json!({"id": 2, "method": "tools/call", "params": {"name": "buy", "requestState": "opaque", "_meta": meta}}));
    run.server(json!({"id": 2, "result": text("bought")}));
    let [call] = &store.calls("tool:buy")[..] else { panic!() };
    assert_eq!((call.status, call.rounds, call.client.as_deref()), (Status::Ok, 2, Some("editor")));
    let roles: Vec<_> =
        frames::of_call(&store.indexed(), call.id).unwrap().iter().map(|frame| frame.role).collect();
    assert_eq!(roles, [Role::Request, Role::Interim, Role::Retry, Role::Response]);
}

#[test]
fn an_oversize_frame_is_cut_flagged_and_paired_by_an_id_at_its_end() {
    let store = Store::new();
    let mut run = store.record("files");
    run.client(request(1, "read", json!({"path": "big.log"})));
    let reply = json!({"result": failure(&format!("opening TOKEN=hunter2 {}", "word ".repeat(MAX_FRAME / 4))), "id": 1}).to_string();
    for part in reply.as_bytes().chunks(9 << 20) {
        run.bytes(Stream::Server, part);
        assert_eq!(store.calls("")[0].status, Status::Pending);
    }
    run.bytes(Stream::Server, "\n");
    run.call("after", json!({}), 1, text("small"));

    let [call] = &store.calls("opening big.log")[..] else { panic!() };
    assert_eq!(
        (call.status, call.cut, call.result_bytes),
        (Status::ToolError, true, Some(reply.len() as i64))
    );
    let result = detail::get(&store.indexed(), call.id).unwrap().result.unwrap();
    assert!(result.starts_with(r#"{"content":[{"type":"text","text":"opening TOKEN=[REDACTED] word"#));
    assert!((MAX_FRAME - 2048..=MAX_FRAME + 16).contains(&result.len()));
    assert_eq!(store.calls("tool:after")[0].status, Status::Ok);
}

#[test]
fn text_that_is_no_message_is_kept_and_breaks_no_call() {
    let store = Store::new();
    let mut run = store.record("noisy");
    run.client(request(1, "work", json!({})));
    run.bytes(Stream::Server, b"Starting up\r\n\n{\"id\":1,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"a\xc3\x28\"}]}}\r\n");
    run.bytes(Stream::Stderr, "first\nlast without a newline");
    run.event(Event::Exit { code: Some(3), signal: None });

    let traces = store.indexed();
    assert!(detail::get(&traces, 1).unwrap().result.unwrap().contains("a\u{fffd}("));
    let detail = connections::detail(&traces, 1).unwrap();
    assert_eq!((detail.output[0].role, detail.output[0].text.as_str()), (Role::Noise, "Starting up"));
    assert_eq!(detail.connection.stderr_tail, "first\nlast without a newline");
    assert_eq!((detail.connection.state, detail.connection.exit_code), (ConnectionState::Crashed, Some(3)));
}

#[test]
fn a_last_request_without_a_newline_gets_its_reply() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.bytes(Stream::Client, request(1, "work", json!({})).to_string());
    run.event(Event::StopRequested { signal: None });
    run.bytes(Stream::Server, json!({"id": 1, "result": {}}).to_string());
    run.event(Event::Exit { code: Some(0), signal: None });
    assert_eq!(store.calls("")[0].status, Status::Ok);
    assert_eq!(connections::get(&store.indexed(), 1).unwrap().state, ConnectionState::Stopped);
}

#[test]
fn segments_are_deleted_once_no_unfinished_frame_needs_them() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.bytes(Stream::Client, r#"{"id":1,"method":"ping","params":{"password":"hun"#);
    run.writer.seal().unwrap();
    assert_eq!((store.calls("").len(), store.journal_files()), (0, 2));
    run.bytes(Stream::Client, "ter2\"}}\n");
    run.writer.seal().unwrap();
    assert_eq!((store.calls("").len(), store.journal_files()), (1, 1));
    drop(run);
    assert_eq!((store.calls("")[0].status, store.journal_files()), (Status::Lost, 0));
    assert!(!store.bytes().contains("\"hun"));
}

#[test]
fn a_prompt_without_a_newline_does_not_keep_raw_traffic_on_disk() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.now.wall_us -= 2_000_000;
    run.bytes(Stream::Stderr, "Downloading 40%");
    run.bytes(Stream::Server, "Loading...");
    run.client(request(1, "work", json!({})));
    run.writer.seal().unwrap();
    assert_eq!(connections::get(&store.indexed(), 1).unwrap().stderr_tail, "Downloading 40%");
    assert_eq!(store.journal_files(), 1);
    // The client read this as the rest of "Loading...", so it never saw a reply.
    run.server(json!({"id": 1, "result": {}}));
    assert_eq!(store.calls("")[0].status, Status::Pending);
}

#[test]
fn no_secret_reaches_the_disk_from_any_part_of_a_connection() {
    let store = Store::new();
    Settings::update(&store.data, |settings| settings.redaction.patterns = vec!["acme-[a-z0-9]+".into()])
        .unwrap();
    let command = ["serve", "--api-key", "hunter2", "postgres://u:hunter2@db"].map(String::from).to_vec();
    let mut run = store.record_with(Header { command, ..Header::new("shop") });
    let arguments = json!({"password": 12345678, "max_tokens": 5, "note": "acme-hunter2", "body": json!({"token": "hunter2"}).to_string()});
    run.call("login", arguments, 1, failure("denied for Authorization: Bearer hunter2"));
    run.client(json!({"id": "acme-hunter2", "method": "resources/read", "params": {"uri": "https://x.example/?api_key=hunter2"}}));
    run.bytes(Stream::Stderr, "DB_PASSWORD=hunter2\n{\"level\":\"info\",\"auth\":{\"user\":\"hunter2\"}}\n");
    run.bytes(Stream::Server, "debug: secret: hunter2\n{\"broken\": {\"credentials\": [\"hunter2\"\n");
    run.writer.seal().unwrap();

    let detail = detail::get(&store.indexed(), 1).unwrap();
    let types: Value = serde_json::from_str(&detail.argument_types).unwrap();
    assert_eq!((&types["password"], &types["note"]), (&json!("number"), &json!("string")));
    let bytes = store.bytes();
    assert!(bytes.contains(r#""max_tokens":5"#) && !bytes.contains("hunter2") && !bytes.contains("12345678"));
}

#[test]
fn a_request_from_the_server_is_a_call_too() {
    let store = Store::new();
    let mut run = store.record("shop");
    run.client(request(0, "work", json!({})));
    run.server(json!({"id": 0, "method": "elicitation/create", "params": {"message": "Sure?"}}));
    run.client(json!({"id": 0, "result": {"action": "accept"}}));
    let seen: Vec<_> = store.calls("").iter().map(|call| (call.direction, call.status)).collect();
    assert_eq!(seen, [(Direction::ClientToServer, Status::Pending), (Direction::ServerToClient, Status::Ok)]);
}

#[test]
fn a_follower_gets_each_matching_call_once_when_it_ends() {
    let store = Store::new();
    let mut run = store.record("shop");
    let (mut follower, errors) = (Follower::default(), Selection::of("status:error").unwrap());
    let mut ended = || -> Vec<_> {
        follower
            .ended(&store.indexed(), &errors, 0)
            .unwrap()
            .into_iter()
            .filter_map(|call| call.tool)
            .collect()
    };
    run.client(request(1, "slow", json!({})));
    run.call("quick", json!({}), 1, failure("no"));
    assert_eq!(ended(), ["quick"]);
    run.call("fine", json!({}), 1, text("yes"));
    assert_eq!(ended(), [""; 0]);
    run.server(json!({"id": 1, "result": failure("no")}));
    assert_eq!(ended(), ["slow"]);
    assert_eq!(ended(), [""; 0]);
}

#[test]
fn a_servers_secret_is_masked_in_a_transcript_that_is_read_after_its_journal_is_gone() {
    let (store, config) = (Store::new(), tempfile::tempdir().unwrap());
    let secrets = scry_redact::Fingerprints::of([("SHOP_API_KEY".into(), "zebramadeup77".into())], 7);
    drop(store.record_with(Header { secrets, ..Header::new("shop") }));
    store.indexed();
    assert_eq!(store.journal_files(), 0);
    let line = json!({
        "type": "assistant", "uuid": "1", "sessionId": "s", "timestamp": "2026-01-01T00:00:00Z",
        "message": {"id": "m", "role": "assistant", "content": [{"type": "text", "text": "It refused zebramadeup77."}]},
    });
    std::fs::create_dir_all(config.path().join("projects/shop")).unwrap();
    std::fs::write(config.path().join("projects/shop/s.jsonl"), format!("{line}\n")).unwrap();
    transcripts::follow(&store.data, transcripts::CLIENTS[0], config.path()).unwrap();
    store.indexed();
    let db = rusqlite::Connection::open(store.data.traces_db()).unwrap();
    let said: String = db.query_row("SELECT text FROM steps", [], |row| row.get(0)).unwrap();
    assert_eq!(said, "It refused [REDACTED].");
}

#[test]
fn a_secret_in_a_servers_command_is_masked_wherever_the_server_repeats_it() {
    let store = Store::new();
    let command = ["shop", "--token", "zebramadeup77", "--region", "eu-central-1"].map(String::from).into();
    let mut run = store.record_with(Header { command, ..Header::new("shop") });
    run.bytes(Stream::Stderr, "using zebramadeup77\n");
    run.call("whoami", json!({}), 1, failure("zebramadeup77 is unknown in eu-central-1"));
    drop(run);
    assert_eq!(store.calls("")[0].error_message.as_deref(), Some("[REDACTED] is unknown in eu-central-1"));
    assert!(!store.bytes().contains("zebramadeup77"));
}
