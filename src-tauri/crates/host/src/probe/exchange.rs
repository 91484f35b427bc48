//! Requests and their replies, with every line in either direction shown to the inspector.

use std::time::{Duration, Instant};

use chrono::Utc;
use scry_checks::{
    Catalog, Excerpts, Finding, Inspector, Observed, Reported, Revision, Rule, Side, rules::*,
};
use scry_wire::{
    Body, BridgeCause, BridgeFailure, CallId, Direction, Frame, Lines, Message, PROBE_ID_PREFIX, Pairing,
    Piece, Redactor, Role,
    json::{Json, Object, lossy},
};
use serde_json::{Value, json};

use super::process::{EXIT_GRACE, Heard, Process};
use crate::CLIENT_NAME;

/// More output than this is a flood. The probe's own requests come to a few hundred lines at most.
const MAX_LINES: u64 = 20_000;
const MAX_BYTES: u64 = 256 << 20;
/// One era's checks end after this many times the limit for a request.
const TIMEOUTS_IN_ALL: u32 = 3;
const MAX_FINDINGS: usize = 1000;

/// Findings with their repeats counted.
#[derive(Default)]
pub(super) struct Findings(Vec<Reported>);

impl Findings {
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|finding| self.add(finding));
    }

    pub fn count(&self, rule: &Rule) -> i64 {
        self.0.iter().filter(|found| found.rule == rule.id).map(|found| found.count).sum()
    }

    pub fn into_vec(self) -> Vec<Reported> {
        self.0
    }

    pub fn add(&mut self, new: Reported) {
        let is_full = self.0.len() >= MAX_FINDINGS;
        match self.0.iter_mut().find(|old| old.rule == new.rule && (is_full || old.message == new.message)) {
            Some(old) => old.count += new.count,
            None => self.0.push(new),
        }
    }
}

/// The frame that answered a request, as it was sent.
pub(super) struct Reply(String);

impl Reply {
    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn result(&self) -> Option<Object<'_>> {
        Object::parse(&self.0)?.get("result").map(Json::object)
    }

    pub fn code(&self) -> Option<i64> {
        Some(Object::parse(&self.0)?.object("error").get("code")?.number()? as i64)
    }

    /// The server wants a capability or an elicitation, and the probe offers none.
    pub fn needs_more_of_client(&self) -> bool {
        matches!(self.code(), Some(-32021 | -32042))
    }

    /// Why the bridge to a remote server has answered in its place, and its words.
    fn bridge_failure(&self) -> Option<(BridgeFailure, String)> {
        BridgeFailure::read(Object::parse(&self.0)?.get("error")?.text())
    }

    /// If the bridge did not get the request through, or the answer back: its words, and the fix.
    fn out_of_reach(&self) -> Option<(String, &'static str)> {
        let (failure, words) = self.bridge_failure()?;
        let fix = match failure.cause {
            BridgeCause::Unreachable => "Check the URL, and that the server is running.",
            BridgeCause::Unauthorized => "Give its key in a header, or sign in with `scry login`.",
            BridgeCause::Refused if failure.http_status < Some(400) => "Check the URL.",
            BridgeCause::TooLarge => "Have the server send less at once.",
            _ => return None,
        };
        Some((words, fix))
    }

    /// What the server did, to follow the request's description.
    pub fn outcome(&self) -> String {
        if let Some((_, words)) = self.bridge_failure() {
            return format!("failed: {words}");
        }
        match (self.code(), self.result()) {
            (Some(code), _) => format!("got the error {code}"),
            (_, Some(result)) if result.is_true("isError") => "got a result with `isError`".to_owned(),
            (_, Some(_)) => "succeeded".to_owned(),
            (_, None) => "got an error without a code".to_owned(),
        }
    }
}

/// How a message was on the wire.
#[derive(Clone, Copy, Default)]
struct Framing {
    size: u64,
    cut: bool,
    batched: bool,
    misencoded: bool,
    bom: bool,
}

pub(super) struct Exchange<'a> {
    pub revision: Revision,
    /// The latest reply that had no id, which is how an unreadable line is answered.
    pub unaddressed: Option<Reply>,
    process: Process,
    server: &'a str,
    redactor: &'a Redactor,
    timeout: Duration,
    deadline: Instant,
    /// The server has ended or flooded, or time is up. Nothing more is sent.
    over: bool,
    pairing: Pairing,
    inspector: Inspector,
    catalog: Catalog,
    findings: Findings,
    noise: Lines,
    last_call: CallId,
    requests: u64,
    heard: (u64, u64),
    /// The call that is waited for, and what it has heard.
    awaited: Option<(CallId, Option<Reply>)>,
    /// That call has reported progress since its clock last started.
    progressed: bool,
}

impl<'a> Exchange<'a> {
    pub fn new(
        process: Process,
        server: &'a str,
        redactor: &'a Redactor,
        revision: Revision,
        timeout: Duration,
    ) -> Self {
        Self {
            revision,
            unaddressed: None,
            process,
            server,
            redactor,
            timeout,
            deadline: Instant::now() + timeout * TIMEOUTS_IN_ALL,
            over: false,
            pairing: Pairing::default(),
            inspector: Inspector::default(),
            catalog: Catalog::default(),
            findings: Findings::default(),
            noise: Lines::default(),
            last_call: 0,
            requests: 0,
            heard: (0, 0),
            awaited: None,
            progressed: false,
        }
    }

    /// `None` if no reply came, which is a finding already.
    pub fn ask(&mut self, method: &str, params: Value) -> Option<Reply> {
        self.ask_within(method, params, self.timeout)
    }

    pub fn ask_within(&mut self, method: &str, params: Value, limit: Duration) -> Option<Reply> {
        let request = self.request(method, params);
        self.await_reply(&request, limit, &NO_ANSWER)
    }

    /// A call that the user asked for. Its id does not mark it as a probe's, so a failure is recorded as one.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Option<Reply> {
        let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.requests}});
        let mut request = self.request("tools/call", params);
        request["id"] = self.requests.into();
        self.await_reply(&request, self.timeout, &NO_ANSWER)
    }

    /// Opens a subscription, waits for its first message, and ends it.
    pub fn listen(&mut self, filter: Value) -> Option<Reply> {
        let request = self.request("subscriptions/listen", json!({"notifications": filter}));
        let first = self.await_reply(&request, self.timeout, &SUBSCRIPTION_UNACKNOWLEDGED)?;
        self.notify("notifications/cancelled", json!({"requestId": request["id"]}));
        Some(first)
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn send(&mut self, line: String) {
        if !self.over {
            self.line(
                Direction::ClientToServer,
                &line,
                Framing { size: line.len() as u64, ..Framing::default() },
            );
            self.process.say(line);
        }
    }

    pub fn is_remote(&self) -> bool {
        self.process.sign_in.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.over
    }

    pub fn lists_tool(&self, tool: &str) -> bool {
        self.catalog.has(tool)
    }

    pub fn count(&self, rule: &Rule) -> i64 {
        self.findings.count(rule)
    }

    /// A fault in what the probe was told to run or call, for which the server is not to blame.
    pub fn find_in_setup(&mut self, rule: &'static Rule, message: &str, fix: &str, frame: &str) {
        let finding = Finding { rule, side: Side::Client, message: self.redactor.text(message).into_owned() };
        let frame = (!frame.is_empty()).then(|| Excerpts::of(&self.redactor.frame(frame)));
        let reported = Reported::new(finding, self.server, Utc::now(), frame.as_ref());
        self.findings.add(Reported { fix: fix.to_owned(), ..reported });
    }

    pub fn find(&mut self, rule: &'static Rule, message: impl Into<String>, reply: Option<&Reply>) {
        let frame = reply.map(|reply| self.redactor.frame(&reply.0));
        let message = self.redactor.text(&message.into()).into_owned();
        self.keep(vec![Finding::of_server(rule, message)], frame.as_deref());
    }

    /// Closes the server's stdin, and judges what it still had to say.
    pub fn drain(&mut self) {
        self.process.close_input();
        let deadline = Instant::now() + EXIT_GRACE;
        while !self.over
            && let Heard::Piece(piece) = self.process.hear(deadline)
        {
            self.piece(piece);
        }
        self.over = true;
    }

    pub fn close(self) -> Findings {
        self.findings
    }

    /// In the newer era, `_meta` gets the required keys that `params` does not set. Null leaves one out.
    fn request(&mut self, method: &str, mut params: Value) -> Value {
        self.requests += 1;
        if self.revision.is_modern() {
            let defaults = [
                ("protocolVersion", self.revision.name().into()),
                ("clientCapabilities", json!({})),
                ("clientInfo", client_info()),
            ];
            let mut meta = params["_meta"].as_object().cloned().unwrap_or_default();
            for (key, value) in defaults {
                meta.entry(format!("io.modelcontextprotocol/{key}")).or_insert(value);
            }
            meta.retain(|_, value| !value.is_null());
            params["_meta"] = meta.into();
        }
        json!({"jsonrpc": "2.0", "id": format!("{PROBE_ID_PREFIX}{}", self.requests), "method": method, "params": params})
    }

    fn await_reply(&mut self, request: &Value, limit: Duration, silence: &'static Rule) -> Option<Reply> {
        let method = request["method"].as_str().unwrap_or_default();
        let mut deadline = self.deadline.min(Instant::now() + limit);
        self.send(request.to_string());
        self.awaited = Some((self.last_call, None));
        while !self.over {
            match self.process.hear(deadline) {
                Heard::Piece(piece) => self.piece(piece),
                Heard::EndlessLine => self.flooded("A line on stdout had not ended after 64 MiB"),
                Heard::Closed => self.exited(method),
                Heard::Nothing if self.process.sign_in.as_ref().is_some_and(|it| it.took_part_of(limit)) => {
                    self.deadline = Instant::now() + self.timeout * TIMEOUTS_IN_ALL;
                    self.progressed = true;
                }
                Heard::Nothing if deadline == self.deadline => {
                    let limit = (self.timeout * TIMEOUTS_IN_ALL).as_secs_f32();
                    self.find(
                        &NO_ANSWER,
                        format!("The checks were stopped at `{method}`, after {limit} s in all"),
                        None,
                    );
                    self.over = true;
                }
                Heard::Nothing => {
                    let message = format!("`{method}` got no answer in {} s", limit.as_secs_f32());
                    self.find(silence, message, Some(&Reply(request.to_string())));
                    if method != "initialize" {
                        let timed_out = json!({"requestId": request["id"], "reason": scry_wire::TIMEOUT});
                        self.notify("notifications/cancelled", timed_out);
                    }
                    break;
                }
            }
            if std::mem::take(&mut self.progressed) {
                deadline = self.deadline.min(Instant::now() + limit);
            }
            if self.awaited.as_ref().is_some_and(|(_, reply)| reply.is_some()) {
                break;
            }
        }
        let reply = self.awaited.take()?.1?;
        let Some((words, fix)) = reply.out_of_reach().filter(|_| self.is_remote()) else {
            return Some(reply);
        };
        self.find_in_setup(&START_FAILED, &format!("Scry could not reach the server: {words}"), fix, "");
        None
    }

    fn exited(&mut self, method: &str) {
        self.over = true;
        let (code, stderr) = self.process.last_words();
        // The relay exits with these as a shell does, and so does a launcher that cannot find its program.
        match code.filter(|_| self.heard.0 == 0) {
            Some(127) => {
                let message = "The command, or a program that it runs, was not found";
                return self.find_in_setup(&START_FAILED, message, START_FAILED.fix, &stderr);
            }
            Some(126) => {
                let fix = "Make it executable with `chmod +x`, or put its interpreter first, as in `node server.js`.";
                return self.find_in_setup(&START_FAILED, "The command cannot be run", fix, &stderr);
            }
            _ => {}
        }
        let ending = code.map_or("closed its stdout".to_owned(), |code| format!("exited with code {code}"));
        let when = match self.inspector.client_sent_noise() {
            true => "after a line of malformed JSON".to_owned(),
            false => format!("before it answered `{method}`"),
        };
        let finding = Finding::of_server(&SERVER_EXITED, format!("The server {ending} {when}"));
        self.keep(vec![finding], Some(stderr.as_str()).filter(|stderr| !stderr.is_empty()));
    }

    fn flooded(&mut self, message: &str) {
        self.over = true;
        self.find(&FLOOD, message, None);
    }

    fn piece(&mut self, piece: Piece) {
        let from = Direction::ServerToClient;
        match piece {
            Piece::Head(_) => {}
            Piece::Frame(bytes) => {
                self.heard.1 += bytes.len() as u64;
                let text = lossy(&bytes);
                let misencoded = text.as_bytes() != &bytes[..];
                let bom = text.starts_with('\u{feff}');
                self.line(
                    from,
                    &text,
                    Framing { size: bytes.len() as u64, misencoded, bom, ..Framing::default() },
                );
            }
            Piece::Tail { size, messages } => {
                self.heard.1 += size;
                let framing = Framing { size, cut: true, ..Framing::default() };
                messages.iter().for_each(|outline| self.line(from, outline, framing));
            }
        }
        self.heard.0 += 1;
        if self.heard.0 > MAX_LINES || self.heard.1 > MAX_BYTES {
            self.flooded("The server wrote more than 20,000 lines or 256 MiB, so the checks were stopped");
        }
    }

    fn line(&mut self, from: Direction, text: &str, framing: Framing) {
        match Frame::parse(text) {
            Frame::Single(message) => self.message(from, &message, framing),
            Frame::Batch(items) => {
                for item in items {
                    let framing = Framing { size: item.text().len() as u64, batched: true, ..framing };
                    match Message::parse(item.text()) {
                        Some(message) => self.message(from, &message, framing),
                        None => self.noise(from, item.text()),
                    }
                }
            }
            Frame::Noise if text.trim().is_empty() => {}
            Frame::Noise => self.noise(from, text),
        }
    }

    fn noise(&mut self, from: Direction, text: &str) {
        let shown = self.redactor.line(&mut self.noise, text);
        let findings = self.inspector.noise(from);
        self.keep(findings, Some(&shown));
    }

    fn message(&mut self, from: Direction, message: &Message, framing: Framing) {
        let Framing { size, cut, batched, misencoded, bom } = framing;
        let redacted = self.redactor.frame(message.text);
        let link = self.pairing.observe(from, message, 0, 0, self.last_call + 1);
        self.pairing.take_outcomes();
        self.last_call += CallId::from(link.role == Role::Request);
        let carrier = Default::default();
        let observed = Observed {
            from,
            message,
            redacted: &redacted,
            link,
            size,
            cut,
            batched,
            misencoded,
            bom,
            carrier,
        };
        let is_bridges = matches!(message.body, Body::Error(_))
            && self.is_remote()
            && Reply(message.text.to_owned()).out_of_reach().is_some();
        let verdict = match link.call.filter(|_| is_bridges) {
            Some(call) => {
                self.inspector.abandon(call);
                Default::default()
            }
            None => self.inspector.message(&observed, &mut self.catalog),
        };
        self.keep(verdict.findings, Some(&redacted));
        if let Some(page) = verdict.tools_page {
            if page.first {
                self.catalog = Catalog::default();
            }
            if let Some(tools) =
                Object::parse(&redacted).and_then(|frame| frame.object("result").get("tools"))
            {
                self.catalog.extend(tools);
            }
        }
        if from == Direction::ClientToServer {
            return;
        }
        match (&message.body, message.id, &mut self.awaited) {
            (Body::Request { method, .. }, Some(id), _) => {
                let answer = match &**method {
                    "ping" => r#""result":{}"#,
                    _ => r#""error":{"code":-32601,"message":"Method not found"}"#,
                };
                self.send(format!(r#"{{"jsonrpc":"2.0","id":{},{answer}}}"#, id.text()));
            }
            (Body::Error(_), None, _) => self.unaddressed = Some(Reply(message.text.to_owned())),
            (_, _, Some((call, reply))) if link.call == Some(*call) => match link.role {
                Role::Progress => self.progressed = true,
                _ => *reply = Some(Reply(message.text.to_owned())),
            },
            _ => {}
        }
    }

    /// The probe's own faults are deliberate. Only arguments that the user gave can be wrong by mistake.
    fn keep(&mut self, findings: Vec<Finding>, frame: Option<&str>) {
        let frame = frame.filter(|_| !findings.is_empty()).map(Excerpts::of);
        for finding in findings {
            if finding.side == Side::Server || finding.rule.id == ARGUMENTS_INVALID.id {
                self.findings.add(Reported::new(finding, self.server, Utc::now(), frame.as_ref()));
            }
        }
    }
}

pub(super) fn client_info() -> Value {
    json!({"name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION")})
}
