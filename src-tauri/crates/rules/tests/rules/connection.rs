//! An editor with a clock, and both of its ends.

use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use scry_journal::Edit;
use scry_rules::{Action, Editor, Line, Problem, Rule, Step, Time};
use serde_json::{Value, json};

pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";

pub struct Connection {
    pub editor: Editor,
    pub now: Time,
    pub edits: Vec<Edit>,
    pub problems: Vec<Problem>,
    /// What the server has been sent.
    pub sent: Vec<Value>,
    ids: u32,
}

pub fn start() -> DateTime<Utc> {
    DateTime::from_timestamp(1_800_000_000, 0).unwrap()
}

pub fn rule(tool: &str, action: Action) -> Rule {
    Rule { tool: (!tool.is_empty()).then(|| tool.into()), ..Rule::new("shop", action, start()) }
}

pub fn when(filter: &str, action: Action) -> Rule {
    Rule { when: Some(filter.into()), ..rule("", action) }
}

pub fn note(text: &str) -> Action {
    Action::Note { text: text.into() }
}

pub fn hint(text: &str) -> Action {
    Action::Hint { text: text.into() }
}

pub fn fail(text: &str) -> Action {
    Action::Fail { text: text.into() }
}

pub fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn said(text: &str) -> Value {
    json!({"content": [block(text)]})
}

pub fn failed(text: &str) -> Value {
    json!({"content": [block(text)], "isError": true})
}

pub fn lines(count: usize) -> String {
    (0..count).map(|number| format!("Line {number}: thé \"kettle\" 茶 🫖 is on\r\n")).collect()
}

impl Connection {
    /// The rules get the ids 1, 2 and so on.
    pub fn with(rules: impl IntoIterator<Item = Rule>) -> Self {
        let (editor, now) = (Editor::new("shop"), Time { wall: start(), steady: Instant::now() });
        let mut connection = Self { editor, now, edits: vec![], problems: vec![], sent: vec![], ids: 0 };
        connection.set(rules);
        connection
    }

    /// This and the others give what the client gets.
    pub fn set(&mut self, rules: impl IntoIterator<Item = Rule>) -> Vec<Value> {
        let rules: Vec<_> = rules.into_iter().zip(1..).map(|(rule, id)| Rule { id, ..rule }).collect();
        let step = self.editor.set_rules(&rules, self.now);
        self.take(step)
    }

    pub fn wait(&mut self, ms: u64) -> Vec<Value> {
        let span = Duration::from_millis(ms);
        self.now = Time { wall: self.now.wall + span, steady: self.now.steady + span };
        let step = self.editor.release(self.now);
        self.take(step)
    }

    pub fn client(&mut self, message: Value) -> Vec<Value> {
        let message = versioned(message);
        let step = self.editor.client_line(message.to_string().as_bytes(), self.now);
        self.sent.extend(passed(&step.line, message));
        self.take(step)
    }

    pub fn server(&mut self, message: Value) -> Vec<Value> {
        let message = versioned(message);
        let step = self.editor.server_line(message.to_string().as_bytes(), self.now);
        passed(&step.line, message).into_iter().chain(self.take(step)).collect()
    }

    /// The one answer to a request, which the server answers with `result` if it is asked.
    pub fn ask(&mut self, method: &str, params: Value, result: Value) -> Value {
        self.ids += 1;
        let (id, before) = (self.ids, self.sent.len());
        let mut got = self.client(json!({"id": id, "method": method, "params": params}));
        if self.sent.len() > before {
            got.extend(self.server(json!({"id": id, "result": result})));
        }
        got.retain(|message| message["id"] == id);
        assert_eq!(got.len(), 1);
        got.remove(0)
    }

    pub fn call(&mut self, tool: &str, arguments: Value, result: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}), result)["result"].take()
    }

    pub fn list(&mut self, tools: Value) -> Value {
        self.ask("tools/list", json!({}), json!({"tools": tools}))["result"]["tools"].take()
    }

    /// A capped result's parts, from the first on.
    pub fn read_on(&mut self, first: Value) -> Vec<Value> {
        let mut parts = vec![first];
        while let Some(more) = parts.last().unwrap()["_meta"].get("scry/more").cloned() {
            parts.push(self.call(more["tool"].as_str().unwrap(), more["arguments"].clone(), Value::Null));
        }
        parts
    }

    /// The last edit's rules, as `1:cap`.
    pub fn applied(&self) -> Vec<String> {
        self.edits.last().unwrap().rules.iter().map(|it| format!("{}:{}", it.id, it.action.word())).collect()
    }

    pub fn take(&mut self, step: Step) -> Vec<Value> {
        self.edits.extend(step.edits);
        self.problems.extend(step.problems);
        step.to_client.iter().map(|line| serde_json::from_slice(line).unwrap()).collect()
    }
}

/// The blocks of parts, less their footers.
pub fn blocks(parts: &[Value]) -> Vec<Value> {
    let own = |part: &Value| {
        let content = part["content"].as_array().unwrap();
        content[..content.len() - usize::from(part["_meta"].get("scry/more").is_some())].to_vec()
    };
    parts.iter().flat_map(own).collect()
}

pub fn joined(blocks: &[Value]) -> String {
    blocks.iter().filter_map(|block| block["text"].as_str().or(block["resource"]["text"].as_str())).collect()
}

pub fn tokens(result: &Value) -> u64 {
    let reply = json!({"result": result}).to_string();
    scry_wire::tokens::of_answer(&scry_wire::describe::Answer::of(&reply).unwrap())
}

pub fn names(tools: &Value) -> Vec<&str> {
    tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

fn versioned(mut message: Value) -> Value {
    match &mut message {
        Value::Array(items) => items.iter_mut().for_each(|item| item["jsonrpc"] = "2.0".into()),
        single => single["jsonrpc"] = "2.0".into(),
    }
    message
}

fn passed(line: &Line, original: Value) -> Option<Value> {
    match line {
        Line::Pass => Some(original),
        Line::Replace(bytes) => Some(serde_json::from_slice(bytes).unwrap()),
        Line::Drop => None,
    }
}
