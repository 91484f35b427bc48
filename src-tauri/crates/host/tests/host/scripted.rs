//! A server whose behaviour is a few lines of JavaScript.

use std::sync::{Arc, Mutex};

use scry_home::DataDir;
use scry_host::{Direct, Error, Event, Launch, Session, SessionOptions};
use serde_json::Value;
use tempfile::TempDir;

/// `SCRIPT` sees each message as `m`, and returns if it has dealt with it. The rest is a plain legacy server.
const SERVER: &str = r#"
const write = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const state = {};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  require("fs").appendFileSync("received", `${line}\n`);
  let m;
  try { m = JSON.parse(line); } catch { return write({ id: null, error: { code: -32700, message: "No" } }); }
  const reply = (result) => write({ id: m.id, result });
  SCRIPT;
  if (m.id === undefined || !m.method) return;
  const serverInfo = { name: "s", version: "1" };
  if (m.method === "initialize") return reply({ protocolVersion: m.params.protocolVersion, capabilities: {}, serverInfo });
  if (m.method === "ping") return reply({});
  write({ id: m.id, error: { code: -32601, message: "No" } });
});
"#;

pub struct Scripted {
    pub launch: Launch,
    pub events: Arc<Mutex<Vec<Event>>>,
    folder: TempDir,
}

impl Scripted {
    pub fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let launch = Launch {
            server: "scripted".into(),
            data: DataDir::at(folder.path().join("data")),
            program: "node".into(),
            args: vec!["-e".into(), SERVER.replace("SCRIPT", script).into()],
            env: Default::default(),
            cwd: folder.path().into(),
            remote: None,
            entry: None,
        };
        Self { launch, events: Arc::default(), folder }
    }

    pub async fn start(&self, options: SessionOptions) -> Result<Session, Error> {
        let events = self.events.clone();
        Session::start(
            &Direct,
            &self.launch,
            options,
            Arc::new(move |event| events.lock().unwrap().push(event)),
        )
        .await
    }

    pub async fn session(&self) -> Session {
        self.start(SessionOptions::unattended(60)).await.unwrap()
    }

    /// Over all of its processes.
    pub fn received(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.folder.path().join("received")).unwrap();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}
