use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
};

use scry_sandbox::{Puppet, Sandbox};
use serde_json::{Value, json};

/// A sandbox, and one of the recorded runs to play into it.
pub struct Run {
    sandbox: Sandbox,
    fixture: PathBuf,
    pub expected: Value,
}

impl Deref for Run {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/claude-code-run").join(name)
}

impl Run {
    pub fn new(name: &str) -> Self {
        let (sandbox, fixture) = (Sandbox::new(env!("CARGO_BIN_EXE_scry")), fixture(name));
        fs::create_dir_all(sandbox.home.join(".claude/projects")).unwrap();
        let expected = serde_json::from_slice(&fs::read(fixture.join("expected.json")).unwrap()).unwrap();
        Self { sandbox, fixture, expected }
    }

    pub fn replay_wire(&self) {
        let mut puppet = Puppet::start(self, "everything");
        puppet.replay(&self.fixture.join("wire.jsonl"));
        assert!(puppet.finish().success());
        self.stdout(&["index"]);
    }

    /// Each transcript file's place in the scratch home, with its text. The main one comes last.
    pub fn transcripts(&self) -> Vec<(PathBuf, String)> {
        let (mut found, mut open) = (Vec::new(), vec![self.fixture.join("projects")]);
        while let Some(path) = open.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => open.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => {
                    let place = self.home.join(".claude").join(path.strip_prefix(&self.fixture).unwrap());
                    fs::create_dir_all(place.parent().unwrap()).unwrap();
                    found.push((place, fs::read_to_string(path).unwrap()));
                }
            }
        }
        found.sort();
        found
    }

    pub fn write_transcripts(&self) {
        self.transcripts().into_iter().for_each(|(path, text)| fs::write(path, text).unwrap());
    }

    pub fn import(&self) -> Value {
        self.json(&["import", "claude-code"])
    }

    pub fn list(&self, args: &[&str]) -> Vec<Value> {
        self.json(args).as_array().unwrap().clone()
    }

    /// Checks all that `expected.json` says. `source` is where the MCP calls should come from.
    pub fn assert_truth(&self, source: &str) {
        let turns = self.list(&["turns"]);
        let session = &self.expected["session_id"];
        assert!(turns.iter().all(|turn| turn["session"]["sessionId"] == *session));
        let all = |pointer: &str| -> Vec<&Value> {
            turns.iter().flat_map(|turn| turn.pointer(pointer).unwrap().as_array().unwrap()).collect()
        };
        let (tools, agents) = (all("/metadata/tools"), all("/agents"));

        let told = |item: &Value, server: &str, tool: &str, ok: &str| {
            let status = if item["status"] == ok { "ok" } else { "error" };
            let facts = json!({"agent": item["agent"], "agent_id": item["agentId"], "server": item[server], "tool": item[tool], "status": status});
            (item["toolUseId"].as_str().unwrap().to_owned(), facts)
        };
        assert_eq!(tools.len(), 11);
        assert_eq!(
            Value::from_iter(tools.iter().map(|tool| told(tool, "serverName", "toolName", "success"))),
            self.expected["calls"]
        );
        let calls = self.list(&["calls", "method:tools/call"]);
        assert_eq!(json!(calls.len()), self.expected["totals"]["mcp_tool_calls"]);
        for call in &calls {
            let (id, facts) = told(call, "server", "tool", "ok");
            assert_eq!(
                (&facts, &call["source"], &call["sessionId"]),
                (&self.expected["calls"][id], &json!(source), session)
            );
        }

        assert_eq!(agents.iter().filter(|agent| agent["agent"] != "main").count(), 3);
        for (name, expected) in self.expected["agents"].as_object().unwrap() {
            let shares: Vec<_> = agents.iter().copied().filter(|agent| agent["agent"] == *name).collect();
            let mut found =
                figures(&shares, "/thinking", tools.iter().copied().filter(|tool| tool["agent"] == *name));
            found["agent_type"] = json!((name != "main").then_some(name));
            for (field, ours) in [("agent_id", "agentId"), ("parent", "parent"), ("spawned_by", "spawnedBy")]
            {
                found[field] = shares[0][ours].clone();
            }
            assert_eq!(found, *expected, "{name}");
        }
        assert_eq!(
            figures(&Vec::from_iter(&turns), "/metadata/thinking", tools.into_iter()),
            self.expected["totals"]
        );
    }
}

fn figures<'a>(items: &[&Value], thinking: &str, tools: impl Iterator<Item = &'a Value> + Clone) -> Value {
    let sum = |pointer: &str| {
        items.iter().map(|item| item.pointer(pointer).unwrap().as_i64().unwrap()).sum::<i64>()
    };
    json!({
        "api_messages": sum("/usage/apiMessages"),
        "input_tokens": sum("/usage/inputTokens"),
        "cache_creation_input_tokens": sum("/usage/cacheCreationInputTokens"),
        "cache_read_input_tokens": sum("/usage/cacheReadInputTokens"),
        "output_tokens": sum("/usage/outputTokens"),
        "thinking_blocks": sum(&format!("{thinking}/thinkingCount")),
        "thinking_chars": sum(&format!("{thinking}/thinkingLength")),
        "thinking_tokens": sum(&format!("{thinking}/thinkingTokens")),
        "tool_calls": tools.clone().count(),
        "mcp_tool_calls": tools.filter(|tool| !tool["serverName"].is_null()).count(),
    })
}

/// A main agent's transcript in which it is given `prompt` and uses each tool, with these arguments and this result.
pub fn transcript(id: &str, prompt: &str, tools: &[(&str, Value, Option<&str>)]) -> String {
    let mut messages = vec![("user", json!(prompt))];
    for (number, (name, input, result)) in tools.iter().enumerate() {
        let id = format!("{id}-{number}");
        messages.push(("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}])));
        messages.extend(
            result.map(|text| ("user", json!([{"type": "tool_result", "tool_use_id": id, "content": text}]))),
        );
    }
    let line = |(number, (role, content)): (usize, (&str, Value))| {
        let (uuid, time) = (format!("{id}:{number}"), format!("2026-12-01T10:00:{number:02}Z"));
        let message = json!({"id": uuid, "role": role, "content": content});
        json!({"type": role, "uuid": uuid, "timestamp": time, "sessionId": id, "promptId": (role == "user").then_some(id), "message": message}).to_string() + "\n"
    };
    messages.into_iter().enumerate().map(line).collect()
}
