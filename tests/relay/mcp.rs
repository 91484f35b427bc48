//! An MCP client in front of `server.mjs`, and the changing of its rules.

use std::{
    fs,
    os::fd::AsRawFd,
    process::{Command, Stdio},
};

use chrono::Utc;
use scry_relay::control::{self, RestartOutcome};
use scry_rules::{Action, Rule, file};
use serde_json::{Value, json};

use crate::rig::{Client, Rig};

const NAME: &str = "small";

impl Rig {
    pub fn named(&self, command: &[&str]) -> Command {
        let mut relay = self.sandbox.scry(&["relay", "--name", NAME, "--data-dir"]);
        relay.arg(self.data.root()).arg("--").args(command);
        relay.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        relay
    }

    pub fn add_rule(&self, tool: Option<&str>, action: Action) {
        let rule = Rule { tool: tool.map(String::from), ..Rule::new(NAME, action, Utc::now()) };
        file::add(&self.data, vec![rule]).unwrap();
        assert_eq!(control::reload_rules(&self.data), 0);
    }

    pub fn keep_alive(&self) {
        self.add_rule(None, Action::KeepAlive { watch: Vec::new() });
    }

    pub fn remove_rules(&self) {
        file::remove_all(&self.data).unwrap();
        assert_eq!(control::reload_rules(&self.data), 0);
    }

    pub fn restart(&self) -> Vec<RestartOutcome> {
        control::restart(&self.data, NAME).into_iter().map(|restart| restart.outcome).collect()
    }

    /// What all the server's processes have noted.
    pub fn seen(&self) -> Vec<String> {
        fs::read_to_string(self.sandbox.root().join("seen"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    pub fn starts(&self) -> usize {
        self.seen().iter().filter(|line| line.starts_with("start")).count()
    }
}

pub struct Session {
    pub client: Client,
    /// The methods of the notifications that came while an answer was awaited.
    pub heard: Vec<String>,
    next_id: u64,
}

impl Session {
    pub fn start(rig: &Rig) -> Self {
        let server = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/relay/server.mjs");
        Self { client: Client::start(&mut rig.named(&["node", server])), heard: Vec::new(), next_id: 0 }
    }

    pub fn open(rig: &Rig) -> Self {
        let mut session = Self::start(rig);
        assert!(session.ask("initialize", json!({ "protocolVersion": "2025-11-25" }))["result"].is_object());
        session.notify("notifications/initialized", json!({}));
        session
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.client.send(format!("{}\n", json!({ "jsonrpc": "2.0", "method": method, "params": params })));
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        let request = json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params });
        self.client.send(format!("{request}\n"));
        self.next_id
    }

    pub fn begin(&mut self, tool: &str) -> u64 {
        self.send("tools/call", json!({ "name": tool }))
    }

    pub fn next(&mut self) -> Value {
        let stdout = self.client.stdout.as_ref().unwrap();
        let mut pipe = libc::pollfd { fd: stdout.get_ref().as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer and the count describe `pipe`.
        let has_come = !stdout.buffer().is_empty() || unsafe { libc::poll(&mut pipe, 1, 60_000) } != 0;
        assert!(has_come, "no message came");
        let line = self.client.line();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a message: {line:?}"))
    }

    /// The next answer, which must be to `id`.
    pub fn answer(&mut self, id: u64) -> Value {
        loop {
            let message = self.next();
            let Some(method) = message["method"].as_str() else {
                assert_eq!(message["id"], id, "{message}");
                return message;
            };
            self.heard.push(method.into());
        }
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer(id)
    }

    pub fn call(&mut self, tool: &str) -> Value {
        let id = self.begin(tool);
        self.answer(id)
    }

    pub fn pid(&mut self) -> u32 {
        number(&self.call("pid"))
    }
}

pub fn number(answer: &Value) -> u32 {
    answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}")).parse().unwrap()
}

pub fn error(answer: &Value) -> &str {
    answer["error"]["message"].as_str().unwrap_or_else(|| panic!("{answer}"))
}

pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
