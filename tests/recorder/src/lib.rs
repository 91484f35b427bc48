pub mod mistakes;

use rusqlite::Connection;
use scry_db::Call;
use scry_home::DataDir;
use scry_ingest::Writer;
use scry_journal::{Event, Header, Moment, Stream, wall_us};
use scry_query::{
    Selection,
    calls::{self, Page},
    frames,
};
use serde_json::{Value, json};

pub struct Store {
    pub data: DataDir,
    _dir: tempfile::TempDir,
}

/// Writes a journal as a relay would, on a clock that moves only when told.
pub struct Recorder {
    pub writer: scry_journal::Writer,
    pub now: Moment,
    next_id: u64,
}

impl Default for Store {
    fn default() -> Self {
        Self::new()
    }
}

impl Store {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { data: DataDir::at(dir.path()), _dir: dir }
    }

    pub fn record(&self, server: &str) -> Recorder {
        self.record_with(Header::new(server))
    }

    pub fn record_with(&self, header: Header) -> Recorder {
        let now = Moment { wall_us: wall_us(), mono_ns: 0 };
        Recorder { writer: scry_journal::Writer::create(&self.data, header).unwrap(), now, next_id: 1000 }
    }

    pub fn indexed(&self) -> Writer {
        let mut traces = Writer::open(&self.data).unwrap();
        traces.index().unwrap();
        traces
    }

    /// Oldest first.
    pub fn calls(&self, query: &str) -> Vec<Call> {
        calls::page(
            &self.indexed(),
            &Selection::of(query).unwrap(),
            Page { descending: false, ..Page::newest(0) },
        )
        .unwrap()
    }

    /// Changes the database behind Scry's back.
    pub fn execute(&self, sql: &str) {
        Connection::open(self.data.traces_db()).unwrap().execute_batch(sql).unwrap();
    }

    pub fn journal_files(&self) -> usize {
        std::fs::read_dir(self.data.journal()).unwrap().count()
    }

    /// Every byte in the data directory, and the text of each frame, which may be compressed there.
    pub fn bytes(&self) -> String {
        let files = [self.data.root(), &self.data.journal()].map(|dir| std::fs::read_dir(dir).unwrap());
        let bytes = files
            .into_iter()
            .flatten()
            .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default());
        let on_disk = String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned();
        let (traces, db) =
            (Writer::open(&self.data).unwrap(), Connection::open(self.data.traces_db()).unwrap());
        let mut ids = db.prepare("SELECT id FROM frames").unwrap();
        let frames = ids.query_map([], |row| Ok(frames::text(&traces, row.get(0)?).unwrap())).unwrap();
        frames.map(Result::unwrap).chain([on_disk]).collect()
    }
}

impl Recorder {
    pub fn bytes(&mut self, stream: Stream, bytes: impl AsRef<[u8]>) {
        self.writer.append_data(self.now, stream, bytes.as_ref()).unwrap();
    }

    pub fn client(&mut self, message: Value) {
        self.bytes(Stream::Client, format!("{message}\n"));
    }

    pub fn server(&mut self, message: Value) {
        self.bytes(Stream::Server, format!("{message}\n"));
    }

    pub fn event(&mut self, event: Event) {
        self.writer.append_at(self.now, &event).unwrap();
    }

    pub fn pass_ms(&mut self, ms: u64) {
        self.now.wall_us += ms as i64 * 1000;
        self.now.mono_ns += ms * 1_000_000;
    }

    /// The handshake of a client of this name.
    pub fn greet(&mut self, client: &str) {
        let (version, info) = ("2025-11-25", |name| json!({"name": name, "version": "1"}));
        let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": info(client)});
        self.client(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}));
        let result =
            json!({"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info("it")});
        self.server(json!({"jsonrpc": "2.0", "id": 0, "result": result}));
        self.client(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    }

    /// A whole tool call that takes `ms`.
    pub fn call(&mut self, tool: &str, arguments: Value, ms: u64, result: Value) {
        self.next_id += 1;
        self.client(request(self.next_id, tool, arguments));
        self.pass_ms(ms);
        self.server(json!({"result": result, "jsonrpc": "2.0", "id": self.next_id}));
    }
}

pub fn request(id: u64, tool: &str, arguments: Value) -> Value {
    json!({"method": "tools/call", "params": {"name": tool, "arguments": arguments}, "jsonrpc": "2.0", "id": id})
}

pub fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn failure(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}], "isError": true})
}

/// Does not compress.
pub fn noise(random: &mut fastrand::Rng, bytes: usize) -> String {
    (0..bytes).map(|at| if at % 9 == 8 { ' ' } else { random.lowercase() }).collect()
}
