//! The data directories in `tests/fixtures/data`, which earlier versions wrote, still open with all that they hold.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::Stdio,
};

use scry_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::{column, request, sandbox, stderr, traffic};

/// The fixtures that have this file.
fn fixtures(file: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/data")).unwrap();
    let found: Vec<_> = all.map(|it| it.unwrap().path()).filter(|it| it.join(file).exists()).collect();
    assert!(!found.is_empty(), "no fixture has {file}");
    found
}

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir(to).unwrap();
        fs::read_dir(from).unwrap().flatten().for_each(|it| copy(&it.path(), &to.join(it.file_name())));
    } else {
        fs::copy(from, to).unwrap();
    }
}

fn open(fixture: &Path) -> (Sandbox, Value) {
    let sandbox = sandbox();
    copy(&fixture.join("data"), &sandbox.data);
    (sandbox, serde_json::from_slice(&fs::read(fixture.join("expected.json")).unwrap()).unwrap())
}

/// Fields may have been added since.
fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(name, value)| assert_holds(&found[name], value, &format!("{place}.{name}")));
        }
        (Value::Array(found), Value::Array(items)) if found.len() == items.len() => {
            found
                .iter()
                .zip(items)
                .for_each(|(found, item)| assert_holds(found, item, &format!("{place}[]")));
        }
        (Value::Number(found), Value::Number(number)) => {
            assert_eq!(found.as_f64(), number.as_f64(), "{place}")
        }
        _ => assert_eq!(found, expected, "{place}"),
    }
}

#[test]
fn traces_show_as_they_did_and_recording_goes_on() {
    for fixture in fixtures("data/traces.db") {
        let (sandbox, expected) = open(&fixture);
        assert!(!traffic::segments(&sandbox).is_empty());
        assert_eq!(stderr(&sandbox.run(&["index"])), "");
        for command in expected["commands"].as_array().unwrap() {
            let args: Vec<_> = command["args"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
            assert_holds(
                &sandbox.json(&args),
                &command["printed"],
                &format!("{}: {args:?}", fixture.display()),
            );
        }
        let waited = sandbox.json(&["calls", "server:midway,waiting status:ok"]);
        assert_eq!(column(&waited, "preview"), json!([r#"tea: "[REDACTED]""#, r#"item: "teapot""#]));
        let answered = sandbox.json(&["calls", "method:tools/call status:ok,tool_error,rpc_error"]);
        assert_eq!(sandbox.json(&["calls", "tokens>0"]), answered, "{}", fixture.display());
        let usage = sandbox.json(&["analytics", "mcp-usage", "--days", "36500"]);
        assert_eq!(usage.as_array().unwrap().iter().flat_map(|row| row["calls"].as_u64()).sum::<u64>(), 9);

        traffic::record(&sandbox, "today", 0..3);
        assert_eq!(traffic::stored(&sandbox, "server:today"), traffic::calls_of([("today", 0..3)]));
        assert!(traffic::segments(&sandbox).is_empty());
        traffic::assert_sound(&sandbox);
    }
}

#[test]
fn a_capture_imports_whole() {
    for fixture in fixtures("capture.jsonl") {
        let (sandbox, (original, _)) = (sandbox(), open(&fixture));
        let capture = fixture.join("capture.jsonl");
        let import = ["import", "capture", capture.to_str().unwrap()];
        assert_holds(&sandbox.json(&import), &json!({"calls": 16, "connections": 3}), "a new store");
        for (command, fields) in [
            ("calls", &["server", "tool", "status", "startedAt", "durationMs", "agent", "preview"][..]),
            ("connections", &["server", "command", "stderrTail", "calls"]),
            ("turns", &["content", "usage"]),
        ] {
            let (imported, recorded) = (sandbox.json(&[command]), original.json(&[command]));
            fields.iter().for_each(|it| assert_eq!(column(&imported, it), column(&recorded, it), "{it}"));
        }
        assert_holds(&original.json(&import), &json!({"calls": 0, "knownCalls": 16}), "its own store");
    }
}

#[test]
fn the_library_has_its_items_and_its_filter() {
    for fixture in fixtures("data/library.db") {
        let (sandbox, _) = open(&fixture);
        sandbox.stdout(&["library", "export", "out"]);
        let out = sandbox.project.join("out");
        for (folder, texts) in [
            ("notes", ["Brewing", "Warm the pot first. 茶"]),
            ("bookmarks", ["Leaf guide", "https://example.com/leaves"]),
            ("prompts", ["taste", "Describe {{ tea }}."]),
        ] {
            let [file] = &Vec::from_iter(fs::read_dir(out.join(folder)).unwrap().flatten())[..] else {
                panic!()
            };
            let written = fs::read_to_string(file.path()).unwrap();
            assert!(texts.iter().all(|text| written.contains(text)), "{written}");
        }
        let filters = serde_json::from_slice(&fs::read(out.join("scry-filters.json")).unwrap()).unwrap();
        assert_holds(&filters, &json!([{"name": "Tea", "groups": [["tea"]]}]), "filters");
        let found = call_built_in(&sandbox, "content", "search_items", json!({"query": "warm"}));
        assert!(found.to_string().contains("Brewing"), "{found}");
    }
}

#[test]
fn a_saved_game_goes_on_where_it_stood() {
    for fixture in fixtures("data/library.db") {
        let (sandbox, expected) = open(&fixture);
        let choice = json!({"gameId": expected["gameId"], "selectedOption": "Press on", "selectedIndex": 1});
        let chosen = call_built_in(&sandbox, "game", "selectAction", choice);
        assert_eq!(chosen["structuredContent"]["status"], "success", "{chosen}");
        assert!(["The Tea Road", "Mira"].iter().all(|text| chosen.to_string().contains(text)), "{chosen}");
    }
}

fn call_built_in(sandbox: &Sandbox, server: &str, tool: &str, arguments: Value) -> Value {
    let mut server =
        sandbox.scry(&["serve", server]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut call = request(1, tool, arguments);
    call["params"]["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    writeln!(stdin, "{call}").unwrap();
    let mut reply: Value = serde_json::from_str(&stdout.lines().next().unwrap().unwrap()).unwrap();
    drop(stdin);
    server.wait().unwrap();
    reply["result"].take()
}
