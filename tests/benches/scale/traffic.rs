//! Journals as a year of work would leave them: 30 servers, 20 agents, 5 projects and 3 clients.

use fastrand::Rng;
use scry_home::DataDir;
use scry_journal::{Event, Header, Moment, Stream, Writer, wall_us};
use serde_json::{Value, json};

use crate::text::Corpus;

const SERVERS: usize = 30;
const AGENTS: usize = 20;
const CLIENTS: [&str; 3] = ["claude-code", "cursor-vscode", "codex-mcp-client"];
const PROJECTS: usize = 5;
const VERBS: [&str; 6] = ["get", "search", "list", "create", "update", "delete"];
const NOUNS: [&str; 7] = ["issue", "file", "page", "row", "branch", "message", "event"];
const FAILURES: [&str; 5] = [
    "429 rate limit exceeded, retry in # s",
    "ENOENT: no such file or directory, open '/code/src/#.ts'",
    "Timed out after # ms",
    "403 forbidden",
    "Record # was changed by someone else",
];
const YEAR_US: i64 = 365 * 86_400 * 1_000_000;

pub struct Traffic {
    data: DataDir,
    corpus: Corpus,
    random: Rng,
    tools: Vec<Vec<Value>>,
    /// The calls of the whole year, and those recorded so far.
    planned: u64,
    recorded: u64,
    start: i64,
    pub bytes: u64,
}

struct Run {
    writer: Writer,
    now: Moment,
    id: u64,
}

impl Traffic {
    pub fn new(data: DataDir, planned: u64) -> Self {
        let (corpus, mut random) = (Corpus::read(), Rng::with_seed(1));
        let mut tool = |server: usize, index: usize| {
            let name = format!("{}_{}", VERBS[index % 6], NOUNS[(server + index / 6) % 7]);
            let text = json!({"type": "string", "description": corpus.words(&mut random, 12)});
            let schema = json!({"type": "object", "properties": {"query": text, "path": text, "limit": {"type": "integer"}}});
            json!({"name": name, "description": corpus.words(&mut random, 30), "inputSchema": schema})
        };
        let tools = (0..SERVERS)
            .map(|server| (0..4 + server % 15).map(|index| tool(server, index)).collect())
            .collect();
        Self { data, corpus, random, tools, planned, recorded: 0, start: wall_us() - YEAR_US, bytes: 0 }
    }

    /// Exactly this many more calls. Each session starts a few servers, greets them and lists their tools.
    pub fn record_sessions(&mut self, calls: u64) {
        let end = self.recorded + calls;
        while self.recorded < end {
            let at = self.start + YEAR_US / self.planned as i64 * self.recorded as i64;
            let (project, client) = (self.favouring_first(PROJECTS), self.favouring_first(CLIENTS.len()));
            for _ in 0..5 {
                let (server, left) = (self.favouring_first(SERVERS), end - self.recorded);
                let calls = if left < 130 { left } else { self.random.u64(5..125) };
                if calls > 0 {
                    self.record_run(server, project, CLIENTS[client], at, calls);
                }
            }
        }
    }

    fn record_run(&mut self, server: usize, project: usize, client: &str, at: i64, calls: u64) {
        let mut run = self.start_run(server, project, at);
        let greeting = |side: &str, name: &str| json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, side: {"name": name, "version": "1.0.0"}});
        self.call(
            &mut run,
            "initialize",
            greeting("clientInfo", client),
            400,
            greeting("serverInfo", "server"),
        );
        self.send(&mut run, Stream::Client, json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self.call(&mut run, "tools/list", json!({}), 5, json!({"tools": self.tools[server]}));
        for index in 2..calls {
            let tool = self.favouring_first(self.tools[server].len());
            let meta = json!({
                "scry/agent": format!("agent-{}", self.favouring_first(AGENTS)),
                "scry/session": format!("{at:x}"),
                "scry/turn": (index / 4).to_string(),
                "claudecode/toolUseId": format!("toolu_{:024x}", self.random.u128(..1 << 96)),
            });
            let path = format!("src/{}.ts", self.corpus.words(&mut self.random, 2).replace(' ', "/"));
            let arguments =
                json!({"query": self.corpus.words(&mut self.random, 4), "path": path, "limit": 20});
            let params =
                json!({"name": self.tools[server][tool]["name"], "arguments": arguments, "_meta": meta});
            let (ms, result) = (self.log_normal(20.0 + 15.0 * server as f64, 1.0), self.result());
            self.call(&mut run, "tools/call", params, ms as u64, result);
            run.pass_ms(self.random.u64(..10_000));
        }
        run.writer.append_at(run.now, &Event::Exit { code: Some(0), signal: None }).unwrap();
    }

    /// One in twenty fails. The others are log-normal from 100 B to 1 MB, with a median of 1 KB and a mean of 4.
    fn result(&mut self) -> Value {
        let failed = self.random.u8(..20) == 0;
        let bytes = self.log_normal(1000.0, 1.665).clamp(100.0, 1e6) as usize;
        let text = if failed {
            FAILURES[self.favouring_first(FAILURES.len())].replace('#', &self.random.u32(..400).to_string())
        } else if self.random.bool() {
            self.corpus.stretch(&mut self.random, bytes).to_owned()
        } else {
            // Its quotes are escaped on the wire.
            self.corpus.records(&mut self.random, bytes * 9 / 10)
        };
        json!({"content": [{"type": "text", "text": text}], "isError": failed})
    }

    fn start_run(&mut self, server: usize, project: usize, at: i64) -> Run {
        self.data.create().unwrap();
        let header = Header {
            command: vec!["npx".to_owned(), format!("server-{server}")],
            project: Some(format!("/code/project-{project}")),
            started_at: at,
            ..Header::new(format!("server-{server}"))
        };
        Run {
            writer: Writer::create(&self.data, header).unwrap(),
            now: Moment { wall_us: at, mono_ns: 0 },
            id: 0,
        }
    }

    fn call(&mut self, run: &mut Run, method: &str, params: Value, ms: u64, result: Value) {
        run.id += 1;
        self.recorded += 1;
        let id = run.id;
        self.send(
            run,
            Stream::Client,
            json!({"method": method, "params": params, "jsonrpc": "2.0", "id": id}),
        );
        run.pass_ms(ms);
        run.now.mono_ns += self.random.u64(..1_000_000);
        self.send(run, Stream::Server, json!({"result": result, "jsonrpc": "2.0", "id": id}));
    }

    fn send(&mut self, run: &mut Run, stream: Stream, message: Value) {
        let line = format!("{message}\n");
        self.bytes += line.len() as u64;
        run.writer.append_data(run.now, stream, line.as_bytes()).unwrap();
    }

    /// Below `count`, with the low numbers the likelier.
    fn favouring_first(&mut self, count: usize) -> usize {
        (self.random.f64().powi(2) * count as f64) as usize
    }

    fn log_normal(&mut self, median: f64, sigma: f64) -> f64 {
        let (radius, turn) = ((-2.0 * (1.0 - self.random.f64()).ln()).sqrt(), self.random.f64());
        median * (sigma * radius * (std::f64::consts::TAU * turn).cos()).exp()
    }
}

impl Run {
    fn pass_ms(&mut self, ms: u64) {
        self.now.wall_us += ms as i64 * 1000;
        self.now.mono_ns += ms * 1_000_000;
    }
}
