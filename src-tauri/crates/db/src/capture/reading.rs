//! A capture in memory, for what plays it. Nothing here opens a store or looks at a data directory.

use std::{collections::HashMap, fs::File, io::Read, path::Path};

use scry_wire::{
    Body, BridgeFailure, Direction, Message, Role, Status,
    describe::{Answer, Request},
    handshake::{self, DISCOVER, Handshake, INITIALIZE},
    json::{Json, Object},
};

use super::{
    fields::word,
    lines::{BadCapture, Line, Lines},
    records::Record,
};

#[derive(Debug, Default)]
pub struct Capture {
    pub connections: Vec<CapturedConnection>,
    /// In the order in which they started, each once, with the handshakes and lists among them. Those that Scry
    /// answered in the server's place are left out.
    pub calls: Vec<CapturedCall>,
}

#[derive(Debug, Clone)]
pub struct CapturedConnection {
    pub line: u64,
    pub key: String,
    pub server: String,
    pub client: Option<String>,
    /// Its sender chose these words, so they are never run.
    pub command: Vec<String>,
    pub started_at: i64,
    pub cwd: Option<String>,
    pub project: Option<String>,
    /// What a handshake said. They are there even if the handshake is not.
    pub protocol_version: Option<String>,
    pub server_name: Option<String>,
    pub server_version: Option<String>,
    /// The server's, as JSON text.
    pub capabilities: Option<String>,
}

/// Why a call is in its capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Chosen,
    LeadUp,
    /// A handshake, a list or a server's question that the filter did not pick. It has frames, and no line or id of its own.
    Setup,
}

#[derive(Debug, Clone)]
pub struct CapturedCall {
    pub line: u64,
    /// From the store that recorded it. 0 for [`Part::Setup`].
    pub id: i64,
    pub part: Part,
    /// Its place in [`Capture::connections`]. A call from a transcript has none.
    pub connection: Option<usize>,
    pub server: String,
    pub direction: Direction,
    pub method: String,
    pub tool: Option<String>,
    pub status: Status,
    /// In microseconds since 1970.
    pub started_at: i64,
    pub duration_us: Option<i64>,
    pub frames: Vec<CapturedFrame>,
}

#[derive(Debug, Clone)]
pub struct CapturedFrame {
    pub line: u64,
    pub id: i64,
    pub direction: Direction,
    pub role: Role,
    /// It was too large to store whole.
    pub cut: bool,
    pub text: String,
}

impl Capture {
    pub fn open(path: &Path) -> Result<Self, BadCapture> {
        Self::read(path, File::open(path).map_err(scry_home::Error::io("open", path))?)
    }

    /// `path` is what errors call the file.
    pub fn read(path: &Path, file: impl Read) -> Result<Self, BadCapture> {
        let (mut lines, mut capture) = (Lines::new(path, file), Self::default());
        let (mut places, mut is_left_out) = (HashMap::new(), false);
        while let Some(line) = lines.read()? {
            let connection = line.text("connection").and_then(|key| places.get(key)).copied();
            match line.record {
                Record::Connection => {
                    let read = CapturedConnection::of(&line);
                    let place = *places.entry(read.key.clone()).or_insert(capture.connections.len());
                    match capture.connections.get_mut(place) {
                        Some(known) => *known = read,
                        None => capture.connections.push(read),
                    }
                }
                Record::Call => {
                    is_left_out = line.text("intervention") == Some("answered");
                    capture.calls.extend((!is_left_out).then(|| CapturedCall::of(&line, connection)));
                }
                Record::Frame if is_left_out && line.number("call").is_some() => {}
                // It would be passed over, and a test would pass without it.
                Record::Frame if is_damaged(&line) => {
                    let problem = "this frame's `text` is not a JSON-RPC message".into();
                    return Err(BadCapture::Line { path: path.into(), line: line.place, problem });
                }
                Record::Frame => capture.add_frame(line, connection),
                _ => {}
            }
        }
        capture.put_in_order();
        Ok(capture)
    }

    /// The names of the servers, sorted.
    pub fn servers(&self) -> Vec<&str> {
        let of_calls = self.calls.iter().map(|call| call.server.as_str());
        let names: std::collections::BTreeSet<_> =
            of_calls.chain(self.connections.iter().map(|it| it.server.as_str())).collect();
        names.into_iter().collect()
    }

    /// How the client opened a connection. `None` if the capture has neither its `initialize` nor a modern request.
    pub fn handshake(&self, connection: usize) -> Option<Handshake> {
        let known = &self.connections[connection];
        let own = || self.calls.iter().filter(move |call| call.connection == Some(connection));
        let legacy =
            own().filter(|call| call.method == INITIALIZE && call.status == Status::Ok).find_map(|call| {
                let version = call.answer()?.greeting().protocol_version?;
                Some((version, call.params()?.get("capabilities")))
            });
        let modern = || {
            own().filter(|call| call.method != DISCOVER || call.status == Status::Ok).find_map(|call| {
                let meta = call.params()?.object("_meta");
                Some((
                    meta.string(handshake::VERSION_KEY)?.into_owned(),
                    meta.get(handshake::CAPABILITIES_KEY),
                ))
            })
        };
        let (protocol_version, capabilities) = legacy.or_else(modern)?;
        Some(Handshake {
            client: known.client.clone().unwrap_or_default(),
            protocol_version,
            capabilities: capabilities.map_or("{}", Json::text).to_owned(),
        })
    }

    /// Each time that a server gave a list such as `tools/list` whole: its pages, oldest list first.
    pub fn lists(&self, server: &str, method: &str) -> Vec<Vec<&CapturedCall>> {
        let (mut whole, mut open) = (Vec::new(), HashMap::new());
        for call in self.calls.iter().filter(|call| call.method == method && call.server == server) {
            let (Some(params), Some(answer)) = (call.params(), call.answer().filter(|it| !it.is_rpc_error))
            else {
                continue;
            };
            let earlier = match params.get("cursor") {
                Some(cursor) => open.remove(&(call.connection, cursor.string())),
                None => Some(Vec::new()),
            };
            let Some(mut pages) = earlier else { continue };
            pages.push(call);
            match answer.value.object().get("nextCursor") {
                Some(next) => _ = open.insert((call.connection, next.string()), pages),
                None => whole.push(pages),
            }
        }
        whole
    }

    fn add_frame(&mut self, mut line: Line, connection: Option<usize>) {
        let frame = CapturedFrame {
            line: line.place,
            id: line.number("id").unwrap_or_default(),
            direction: line.text("direction").and_then(word).unwrap_or(Direction::ServerToClient),
            role: line.text("role").and_then(word).unwrap_or(Role::Noise),
            cut: line.number("cut") == Some(1),
            text: line.take_text("text").unwrap_or_default(),
        };
        let at = line.number("at").unwrap_or_default();
        match (line.number("call"), frame.role, self.calls.last_mut(), connection) {
            (Some(_), _, Some(call), _) => call.frames.push(frame),
            (None, Role::Request, _, Some(place)) => {
                let Some(method) =
                    Message::parse(&frame.text).as_ref().and_then(Request::of).map(|it| it.method)
                else {
                    return;
                };
                self.calls.push(CapturedCall {
                    line: frame.line,
                    id: 0,
                    part: Part::Setup,
                    connection,
                    server: self.connections[place].server.clone(),
                    direction: frame.direction,
                    method,
                    tool: None,
                    status: Status::Pending,
                    started_at: at,
                    duration_us: None,
                    frames: vec![frame],
                });
            }
            (None, Role::Response, Some(call), _)
                if call.part == Part::Setup && call.connection == connection && call.frames.len() == 1 =>
            {
                let is_error = Answer::of(&frame.text).is_some_and(|answer| answer.is_rpc_error);
                call.status = if is_error { Status::RpcError } else { Status::Ok };
                call.duration_us = Some((at - call.started_at).max(0));
                call.frames.push(frame);
            }
            _ => {}
        }
    }

    /// Captures that follow each other in a file may share calls. The one that knows most of a call counts.
    fn put_in_order(&mut self) {
        self.calls.sort_by_key(|call| call.started_at);
        let (mut kept, mut same_time) = (0, HashMap::new());
        for at in 0..self.calls.len() {
            if kept > 0 && self.calls[kept - 1].started_at != self.calls[at].started_at {
                same_time = HashMap::new();
            }
            let call = &self.calls[at];
            let request = call.frames.first().map(|frame| xxhash_rust::xxh3::xxh3_64(frame.text.as_bytes()));
            // Two lines with ids of their own are two calls, however alike.
            let twin = same_time.insert((call.connection, request), kept).filter(|twin: &usize| {
                let known = &self.calls[*twin];
                known.id == call.id || known.part == Part::Setup || call.part == Part::Setup
            });
            let knows = |call: &CapturedCall| (call.frames.len(), std::cmp::Reverse(call.part as u8));
            match twin {
                Some(twin) => {
                    same_time.insert((call.connection, request), twin);
                    if knows(call) > knows(&self.calls[twin]) {
                        self.calls.swap(twin, at);
                    }
                }
                None => {
                    self.calls.swap(kept, at);
                    kept += 1;
                }
            }
        }
        self.calls.truncate(kept);
    }
}

/// Only a message gets one of these roles, and it stays one unless it is cut.
fn is_damaged(frame: &Line) -> bool {
    frame.text("connection").is_some()
        && frame.number("cut") != Some(1)
        && matches!(frame.text("role").and_then(word), Some(Role::Request | Role::Response))
        && frame.text("text").and_then(Message::parse).is_none()
}

impl CapturedConnection {
    fn of(line: &Line) -> Self {
        let text = |name| line.text(name).map(String::from);
        Self {
            line: line.place,
            key: text("key").unwrap_or_default(),
            server: text("server").unwrap_or_default(),
            client: text("client"),
            command: line.text("command").and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default(),
            started_at: line.number("startedAt").unwrap_or_default(),
            cwd: text("cwd"),
            project: text("project"),
            protocol_version: text("protocolVersion"),
            server_name: text("serverName"),
            server_version: text("serverVersion"),
            capabilities: text("capabilities"),
        }
    }
}

impl CapturedCall {
    fn of(line: &Line, connection: Option<usize>) -> Self {
        let text = |name| line.text(name).map(String::from);
        Self {
            line: line.place,
            id: line.number("id").unwrap_or_default(),
            part: if line.number("leadUp") == Some(1) { Part::LeadUp } else { Part::Chosen },
            connection,
            server: text("server").unwrap_or_default(),
            direction: line.text("direction").and_then(word).unwrap_or(Direction::ClientToServer),
            method: text("method").unwrap_or_default(),
            tool: text("tool"),
            status: line.text("status").and_then(word).unwrap_or(Status::Pending),
            started_at: line.number("startedAt").unwrap_or_default(),
            duration_us: line.number("durationUs"),
            frames: Vec::with_capacity(2),
        }
    }

    /// The frame in which it was first sent.
    pub fn request(&self) -> Option<&CapturedFrame> {
        self.frames.iter().find(|frame| frame.role == Role::Request)
    }

    /// `None` unless the request is there whole.
    pub fn params(&self) -> Option<Object<'_>> {
        match Message::parse(&self.request().filter(|frame| !frame.cut)?.text)?.body {
            Body::Request { params, .. } => Some(params),
            Body::Result(_) | Body::Error(_) => None,
        }
    }

    /// Its last word, which may have come after a cancellation, and may be cut.
    pub fn response(&self) -> Option<&CapturedFrame> {
        self.frames.iter().rfind(|frame| matches!(frame.role, Role::Response | Role::Late))
    }

    /// The result or error, if the server itself gave it and it is there whole.
    pub fn answer(&self) -> Option<Answer<'_>> {
        let answer = Answer::of(&self.response().filter(|frame| !frame.cut)?.text)?;
        (!answer.is_rpc_error || BridgeFailure::read(answer.value.text()).is_none()).then_some(answer)
    }
}
