use std::fs;

use serde_json::{Value, json};

use crate::run::{Run, fixture};

#[test]
fn nothing_is_read_before_the_import_or_after_it_is_turned_off() {
    let run = Run::new("foreground");
    let mut files = run.transcripts();
    let (main, text) = files.pop().unwrap();
    fs::write(main, text).unwrap();
    run.replay_wire();
    assert_eq!((run.list(&["turns"]).len(), run.list(&["calls", "-agent:unknown"]).len()), (0, 0));

    run.import();
    run.stdout(&["import", "claude-code", "--off"]);
    run.write_transcripts();
    assert_eq!(run.list(&["calls", "-agent:unknown"]).len(), 1);
    run.import();
    run.assert_truth("wire");
}

#[test]
fn forgetting_erases_all_that_came_from_transcripts_and_keeps_the_wire() {
    let run = Run::new("foreground");
    run.replay_wire();
    let before = run.json(&["calls"]);
    run.write_transcripts();
    run.import();
    let other = crate::run::transcript(
        "other",
        "Ask",
        &[("mcp__remote__find", json!({"q": "zanzibar"}), Some("found"))],
    );
    fs::write(run.home.join(".claude/projects/other.jsonl"), other).unwrap();
    assert_eq!(run.list(&["calls", "zanzibar"]).len(), 1);

    assert_eq!(run.json(&["import", "claude-code", "--forget"])["following"], json!([]));
    assert_eq!((run.json(&["calls"]), run.json(&["turns"])), (before, json!([])));
    let stored = run.stored_text();
    for text in ["zanzibar", "Check the shop", "Run the slow job", "a06d879bfe68cd077", ".claude"] {
        assert!(!stored.contains(text), "{text}");
    }
}

#[test]
fn the_directory_comes_from_the_argument_or_the_clients_variable() {
    let run = Run::new("foreground");
    let by_variable = run
        .scry(&["import", "claude-code", "--json"])
        .env("CLAUDE_CONFIG_DIR", fixture("foreground"))
        .output()
        .unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&by_variable.stdout).unwrap()["mcpCalls"], 7);
    let again = run.json(&["import", "claude-code", fixture("foreground/projects").to_str().unwrap()]);
    assert_eq!((again["following"].as_array().unwrap().len(), &again["linesRead"]), (1, &json!(0)));

    let missing = run.run(&["import", "claude-code", "nowhere"]);
    assert_eq!(missing.status.code(), Some(2));
    assert!(String::from_utf8(missing.stderr).unwrap().contains("there is no folder nowhere"));
}

#[test]
fn all_takes_every_client_that_has_history_and_each_can_be_forgotten_alone() {
    let run = Run::new("foreground");
    assert!(run.stdout(&["import", "all"]).starts_with("Found no history of Claude Code, Codex,"));
    run.write_transcripts();
    let (chats, prompt) =
        (run.home.join("elsewhere/projects/shop/chats"), json!({"parts": [{"text": "Hello"}]}));
    let line = json!({"uuid": "u", "type": "user", "timestamp": "2026-12-01T10:00:00Z", "message": prompt});
    fs::create_dir_all(&chats).unwrap();
    fs::write(chats.join("s.jsonl"), format!("{line}\n")).unwrap();
    let followed = |report: Value| {
        let clients = report["clients"].as_array().unwrap().iter().filter(|it| it["following"] != json!([]));
        Value::from_iter(clients.map(|it| json!([it["client"], it["turns"]])))
    };
    assert_eq!(followed(run.json(&["import", "all"])), json!([["claude-code", 1]]));
    let output = run.scry(&["import", "all", "--json"]).env("QWEN_HOME", run.home.join("elsewhere")).output();
    let report = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert_eq!(followed(report), json!([["claude-code", 1], ["qwen", 1]]));

    run.stdout(&["import", "claude-code", "--forget"]);
    assert_eq!(run.list(&["turns"]).iter().map(|turn| &turn["prompt"]).collect::<Vec<_>>(), ["Hello"]);
    assert_eq!(followed(run.json(&["import", "all", "--forget"])), json!([]));
    assert_eq!(run.json(&["turns"]), json!([]));
}
