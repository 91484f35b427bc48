//! What each client does to its files: writing again, forking, compacting, and older and unknown forms.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, params};
use scry_ingest::transcripts::{self, Client};
use scry_query::{turn, turns};
use scry_recorder::Store;
use serde_json::{Value, json};

struct History {
    store: Store,
    home: tempfile::TempDir,
}

impl History {
    fn of(client: &str) -> Self {
        let (store, home) = (Store::new(), tempfile::tempdir().unwrap());
        transcripts::follow(&store.data, Client::by_id(client).unwrap(), home.path()).unwrap();
        Self { store, home }
    }

    fn write(&self, file: &str, lines: &[Value]) -> PathBuf {
        let path = self.home.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, String::from_iter(lines.iter().map(|line| format!("{line}\n")))).unwrap();
        path
    }

    /// Each turn's prompt, answer, requests, input and output tokens, and its tools with their agents and outcomes.
    fn turns(&self) -> Value {
        let (db, mut found) = (self.store.indexed(), Vec::new());
        turns::each_id(&db, None, 0, |id| turn::get(&db, id).map(|detail| found.push(detail.turn))).unwrap();
        let tool = |tool: &turn::ToolUse| json!([tool.agent, tool.server_name, tool.tool_name, tool.status]);
        let turn = |turn: &turn::Turn| {
            let (usage, tools) = (turn.usage.unwrap(), Vec::from_iter(turn.metadata.tools.iter().map(tool)));
            json!([
                turn.summary.prompt,
                turn.content,
                usage.api_messages,
                usage.input_tokens,
                usage.output_tokens,
                tools
            ])
        };
        found.iter().map(turn).collect()
    }

    fn compactions(&self) -> i64 {
        self.store
            .indexed()
            .query_row("SELECT count(*) FROM steps WHERE kind = 'compaction'", [], |row| row.get(0))
            .unwrap()
    }

    fn problems(&self) -> String {
        scry_insight::imports::problems(&self.store.indexed()).unwrap().join("\n")
    }
}

fn at(seconds: i64) -> Value {
    json!(chrono::DateTime::from_timestamp(1_790_000_000 + seconds, 0))
}

#[test]
fn a_prompt_goes_by_what_was_typed_however_long_the_editors_block_is() {
    let history = History::of("claude-code");
    let block = format!("<ide_opened_file>{}</ide_opened_file>", "a.rs ".repeat(900));
    let line = |id: &str, turn: &str, content| json!({"type": "user", "uuid": id, "promptId": turn, "timestamp": at(1), "message": {"content": content}});
    let lines = [
        line("1", "a", json!(format!("{block}\nFix it"))),
        line("2", "b", json!([{"type": "text", "text": block}])),
        line("3", "b", json!("And this")),
    ];
    history.write("projects/shop/s.jsonl", &lines);
    assert_eq!(history.turns(), json!([["Fix it", "", 0, 0, 0, []], ["And this", "", 0, 0, 0, []]]));
}

#[test]
fn a_file_too_large_to_be_read_ahead_keeps_its_place_among_those_that_are() {
    let history = History::of("claude-code");
    let prompts = ["first", "large", "third", "last"];
    for (seconds, prompt) in (1..).zip(prompts) {
        let padding = " ".repeat(if prompt == "large" { 9 << 20 } else { 600 << 10 });
        let line =
            json!({"type": "user", "uuid": prompt, "timestamp": at(seconds), "message": {"content": prompt}});
        let path = history.write(&format!("projects/shop/{seconds}.jsonl"), &[]);
        fs::write(path, format!("{line}\n{padding}\n")).unwrap();
    }
    assert_eq!(history.turns(), Value::from_iter(prompts.map(|prompt| json!([prompt, "", 0, 0, 0, []]))));
    let sql = "SELECT count(*) FROM transcripts WHERE entries = 1 AND size = state ->> '$.bookmark.offset'";
    assert_eq!(history.store.indexed().query_row(sql, [], |row| row.get(0)), Ok(4));
}

#[test]
fn an_older_codex_rollout_counts_once_when_it_is_forked_archived_or_inherited() {
    let history = History::of("codex");
    let (root, child) = ("01900000-0000-7000", "01900000-5000-7000");
    let line =
        |seconds, kind: &str, payload| json!({"timestamp": at(seconds), "type": kind, "payload": payload});
    let turn = |seconds, id: &str, prompt: &str| {
        let usage = json!({"input_tokens": 100, "cached_input_tokens": 30, "output_tokens": 7, "total_tokens": seconds});
        let tokens =
            json!({"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}});
        let (invocation, result) = (
            json!({"server": "my.shop", "tool": "get-one"}),
            json!({"Ok": {"content": [], "isError": true}}),
        );
        vec![
            line(seconds, "event_msg", json!({"type": "task_started", "turn_id": id})),
            line(seconds, "event_msg", json!({"type": "user_message", "message": prompt})),
            line(
                seconds,
                "response_item",
                json!({"type": "function_call", "call_id": "c", "name": "mcp__my_shop__get_one"}),
            ),
            line(
                seconds,
                "event_msg",
                json!({"type": "mcp_tool_call_end", "call_id": "c", "invocation": invocation, "result": result}),
            ),
            line(
                seconds,
                "response_item",
                json!({"type": "function_call_output", "call_id": "c", "output": "No"}),
            ),
            line(seconds, "event_msg", tokens.clone()),
            line(seconds, "event_msg", tokens),
            line(seconds, "compacted", json!({})),
        ]
    };
    let meta = |payload| vec![line(0, "session_meta", payload)];
    let original = [meta(json!({"id": root})), turn(1, "01900000-1000-7000", "First")].concat();
    let spawn = json!({"subagent": {"thread_spawn": {"parent_thread_id": root, "agent_role": "buyer"}}});
    let inherited =
        [meta(json!({"id": child, "source": spawn})), original.clone(), turn(2, "01900000-6000-7000", "Buy")];
    history.write("sessions/1/1/1/rollout-child.jsonl", &inherited.concat());
    history.store.indexed();
    let path = history.write("sessions/1/1/1/rollout-root.jsonl", &original);
    history.store.indexed();
    history.write(
        "sessions/1/1/2/rollout-fork.jsonl",
        &[meta(json!({"id": "fork"})), original, turn(3, "own", "Second")].concat(),
    );
    let archived = history.write("archived_sessions/rollout-root.jsonl.zst", &[]);
    fs::write(archived, zstd::encode_all(fs::File::open(&path).unwrap(), 1).unwrap()).unwrap();
    fs::remove_file(path).unwrap();

    let call = |agent| json!([agent, "my.shop", "get-one", "error"]);
    let expected = json!([
        ["First", "", 2, 140, 14, [call("main"), call("buyer")]],
        ["Second", "", 1, 70, 7, [call("main")]]
    ]);
    assert_eq!((history.turns(), history.compactions(), history.problems()), (expected, 3, String::new()));
}

#[test]
fn gemini_counts_once_when_it_turns_a_document_into_lines_and_copies_its_history_to_compact_it() {
    let history = History::of("gemini");
    let user = |id: &str, seconds, text: &str| json!({"id": id, "timestamp": at(seconds), "type": "user", "content": [{"text": text}]});
    let reply = |id: &str, seconds, text: &str, status: Option<&str>| {
        let call = |status| json!({"id": id, "name": "x", "displayName": "echo (my shop MCP Server)", "status": status, "timestamp": at(seconds)});
        json!({"id": id, "timestamp": at(seconds), "type": "gemini", "content": text, "model": "m",
               "tokens": {"input": 50, "cached": 10, "output": 3, "thoughts": 2}, "toolCalls": Vec::from_iter(status.map(call))})
    };
    let old = [
        user(&"d0".repeat(16), 0, "This is the Gemini CLI."),
        user("u1", 1, "First"),
        reply("g1", 2, "One", Some("success")),
    ];
    history.write("tmp/shop/chats/session-1.json", &[json!({"sessionId": "s", "messages": old})]);
    history.write("tmp/shop/logs.json", &[json!([])]);
    let call = |status| json!([["main", "my shop", "echo", status]]);
    let first = json!(["First", "One", 1, 40, 5, call("success")]);
    assert_eq!(history.turns(), json!([first]));

    let more = [
        user("u2", 3, "Second"),
        reply("g2", 4, "", Some("scheduled")),
        reply("g2", 4, "", Some("cancelled")),
        user("copy1", 9, "<state_snapshot>So far</state_snapshot>"),
        json!({"id": "copy2", "timestamp": at(9), "type": "gemini", "content": [{"text": "Got it."}]}),
        user("copy3", 9, "Second"),
        json!({"$patch": {"removeIds": ["u1"]}}),
        user("u3", 9, "Please continue."),
        reply("g3", 10, "Two", None),
    ];
    history
        .write("tmp/shop/chats/session-1.jsonl", &[&[json!({"sessionId": "s"})][..], &old, &more].concat());
    assert_eq!(history.turns(), json!([first, ["Second", "Two", 2, 80, 10, call("cancelled")]]));
    assert_eq!((history.compactions(), history.problems()), (1, String::new()));
}

#[test]
fn a_copilot_sub_agent_stays_in_its_turn_and_steering_opens_none() {
    let history = History::of("copilot");
    let call = json!({"toolCallId": "c", "mcpServerName": "shop", "mcpToolName": "echo"});
    let events = [
        ("session.start", None, json!({"sessionId": "s"})),
        ("user.message", None, json!({"content": "First"})),
        ("subagent.started", Some("a"), json!({"toolCallId": "t", "agentName": "buyer"})),
        ("user.message", None, json!({"content": "Faster", "delivery": "steering"})),
        ("user.message", None, json!({"content": "Second"})),
        (
            "session.usage_record",
            Some("a"),
            json!({"usage": {"apiCallId": "r", "inputTokens": 9, "cacheReadTokens": 4, "outputTokens": 1}}),
        ),
        ("assistant.message", Some("a"), json!({"apiCallId": "r", "content": "Buying"})),
        ("tool.execution_start", Some("a"), call),
        (
            "tool.execution_complete",
            Some("a"),
            json!({"toolCallId": "c", "success": false, "error": {"code": "rejected"}}),
        ),
        ("session.compaction_complete", None, json!({"success": true})),
    ];
    let line = |(id, (kind, agent, data))| json!({"type": kind, "data": data, "agentId": agent, "id": format!("{id}"), "timestamp": at(id)});
    let lines = Vec::from_iter((0..).zip(events).map(line));
    for length in [4, lines.len()] {
        history.write("session-state/s/events.jsonl", &lines[..length]);
        history.store.indexed();
    }
    let expected = json!([
        ["First", "", 1, 5, 1, [["buyer", "shop", "echo", "cancelled"]]],
        ["Second", "", 0, 0, 0, []]
    ]);
    assert_eq!((history.turns(), history.compactions()), (expected, 1));
}

#[test]
fn qwen_spells_a_name_as_the_client_does() {
    let spelling = Client::by_id("qwen").unwrap().spelling.unwrap();
    assert_eq!(spelling.name("shop", "get-one"), "mcp__shop__get-one");
    assert_eq!(spelling.name("my.shop", "get"), "mcp__my_shop__get_0pduanb");
    assert_eq!(spelling.name("shop", &"x".repeat(90)).len(), 63);
}

#[test]
fn opencode_is_followed_through_changes_undoing_and_a_fork_and_its_files_stay_as_they_are() {
    let history = History::of("opencode");
    let db = Connection::open(history.home.path().join("opencode.db")).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE session (id PRIMARY KEY, parent_id, directory, time_created, time_updated);
         CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
         CREATE TABLE part (id PRIMARY KEY, message_id, data);
         CREATE TABLE credential (value); INSERT INTO credential VALUES ('zanzibar');
         INSERT INTO session VALUES ('s', NULL, '/shop', 0, 0), ('fork', NULL, '/shop', 5000, 5000)",
    )
    .unwrap();
    let message = |session: &str, id: &str, created: i64, mut data: Value, parts: &[Value]| {
        data["time"]["created"] = json!(created);
        let sql = "INSERT INTO message VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET data = ?4";
        db.execute(sql, params![id, session, created, data.to_string()]).unwrap();
        for (number, part) in parts.iter().enumerate() {
            db.execute(
                "INSERT OR REPLACE INTO part VALUES (?, ?, ?)",
                [&format!("{id}-{number}"), id, &part.to_string()],
            )
            .unwrap();
        }
    };
    let (user, text) = (json!({"role": "user"}), |text: &str| json!({"type": "text", "text": text}));
    let reply = |to: &str, completed: Option<i64>| json!({"role": "assistant", "parentID": to, "time": {"completed": completed}});
    let now = chrono::Utc::now().timestamp_millis();
    let tool = |name: &str, status: &str| json!({"type": "tool", "tool": name, "callID": name, "state": {"status": status, "output": "password: hunter2", "time": {"start": now, "end": now}}});
    let finish = json!({"type": "step-finish", "tokens": {"input": 20, "output": 2, "reasoning": 1}});
    message("s", "m1", 1000, user.clone(), &[]);
    assert_eq!(history.turns(), json!([]));
    message("s", "m1", 1000, user.clone(), &[text("First")]);
    message("s", "m2", 1500, reply("m1", None), &[tool("shop_echo", "running")]);
    assert_eq!(history.turns(), json!([["First", "", 1, 0, 0, [["main", "shop", "echo", "pending"]]]]));

    let done = [tool("shop_echo", "completed"), tool("apply_patch", "completed"), finish.clone()];
    message("s", "m2", 1500, reply("m1", Some(2200)), &done);
    message("s", "m3", 3000, user.clone(), &[json!({"type": "compaction"})]);
    message("s", "m4", 3100, reply("m3", Some(3200)), &[text("One"), finish.clone()]);
    message("fork", "f1", 1000, user.clone(), &[text("First")]);
    message("fork", "f2", 1500, reply("f1", Some(2200)), &done);
    let first = json!([
        "First",
        "One",
        2,
        40,
        6,
        [["main", "shop", "echo", "success"], ["main", null, "apply_patch", "success"]]
    ]);
    assert_eq!((history.turns(), history.compactions()), (json!([first]), 1));

    db.execute("DELETE FROM message WHERE session_id = 'fork' OR id > 'm2'", []).unwrap();
    message("s", "m5", 6000, user, &[text("Second")]);
    let files = || {
        ["", "-wal", "-shm"]
            .map(|end| fs::read(history.home.path().join(format!("opencode.db{end}"))).unwrap())
    };
    let before = files();
    assert_eq!(history.turns(), json!([first, ["Second", "", 0, 0, 0, []]]));
    assert!(files() == before);
    assert!(!["zanzibar", "hunter2"].iter().any(|secret| history.store.bytes().contains(secret)));
}

#[test]
fn a_format_that_is_not_known_is_reported_with_its_client_and_its_file() {
    for (client, file) in [
        ("codex", "sessions/1/1/1/rollout-a.jsonl"),
        ("codex", "sessions/threads.db"),
        ("copilot", "session-state/s/events.jsonl"),
        ("gemini", "tmp/shop/chats/session-a.jsonl"),
        ("opencode", "opencode.db"),
        ("opencode", "storage/session"),
        ("qwen", "projects/shop/chats/s.jsonl"),
    ] {
        let history = History::of(client);
        history.write(file, &vec![json!({"speaker": "person", "words": "Hello"}); 200]);
        let (problems, name) = (history.problems(), Client::by_id(client).unwrap().name);
        assert!(
            ["does not understand", name, file]
                .iter()
                .all(|words| problems.replace('\\', "/").contains(words)),
            "{problems}"
        );
        assert_eq!(history.turns(), json!([]));
    }
}

#[test]
fn a_new_format_is_reported_although_older_history_is_understood() {
    let meta = json!({"timestamp": at(0), "type": "session_meta", "payload": {"id": "s"}});
    let event =
        |kind| json!({"timestamp": at(1), "type": "event_msg", "payload": {"type": kind, "message": "Go"}});
    for (file, is_reported) in [("rollout-b.jsonl", true), ("b.cbor", true), ("rollout-b.tmp", false)] {
        let history = History::of("codex");
        let old = history.write("sessions/1/rollout-a.jsonl", &[meta.clone(), event("user_message")]);
        let set_age = |hours: u64| {
            let time = SystemTime::now() - Duration::from_secs(hours * 3600);
            fs::File::options().write(true).open(&old).unwrap().set_modified(time).unwrap();
        };
        set_age(2);
        history
            .write(&format!("sessions/2/{file}"), &[vec![meta.clone()], vec![event("speech"); 40]].concat());
        let problems = history.problems();
        assert_eq!(problems.contains("Codex") && problems.contains(file), is_reported, "{problems}");
        set_age(0);
        assert_eq!(history.problems(), "");
    }
}

#[test]
fn the_notes_beside_a_qwen_session_are_no_history() {
    let history = History::of("qwen");
    for file in ["s.runtime.json", "s.ledger.jsonl"] {
        history.write(&format!("projects/shop/chats/{file}"), &[json!({"state": "idle"})]);
    }
    assert_eq!(history.problems(), "");
}

#[test]
fn gemini_opens_a_turn_for_what_was_typed_and_for_nothing_of_its_own() {
    let history = History::of("gemini");
    let user = |id, text| json!({"id": id, "timestamp": at(1), "type": "user", "content": [{"text": text}]});
    let lines = [
        json!({"sessionId": "s"}),
        user("d04923d38bb0f6017037e74183378ef4", "Today is Monday."),
        user("1", "Please continue. Start with the tests."),
        user("2", "Please continue."),
    ];
    history.write("tmp/shop/chats/session-1.jsonl", &lines);
    assert_eq!(history.turns(), json!([["Please continue. Start with the tests.", "", 0, 0, 0, []]]));
}
