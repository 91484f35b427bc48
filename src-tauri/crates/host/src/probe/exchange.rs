//! Requests and their replies, with every line in either direction shown to the inspector.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use chrono::Utc;
use scry_checks::{Catalog, Excerpts, Finding, Inspector, Observed, Report, Reported, Rule, Side, rules::*};
use scry_redact::{Lines, Redactor};
use scry_wire::{
    Body, CallId, Direction, MAX_FRAME, Message, PROBE_ID_PREFIX, Pairing, Role, TIMEOUT,
    describe::shorten,
    handshake::{self, ClientHello, INITIALIZE},
    json::Object,
};
use serde_json::{Value, json};
use tokio::{
    process::ChildStdout,
    time::{Instant, timeout_at},
};

use super::reply::Reply;
use crate::{
    Error, Event, Launch, Launcher,
    client::{
        connection::cancellation,
        framing::{Framing, Line, LineReader, Part},
        process::{EXIT_GRACE, Process},
        questions,
    },
    lock,
};

/// More output than this is a flood. The probe's own requests come to a few hundred lines at most.
const MAX_LINES: u64 = 20_000;
const MAX_BYTES: u64 = 256 << 20;
/// One era's checks end after this many times the limit for a request.
const TIMEOUTS_IN_ALL: u32 = 3;
/// A line longer than this is a flood, whether or not it would end.
const MAX_LINE: usize = 4 * MAX_FRAME;
const STDERR_LINES: usize = 20;

/// Why nothing more has come.
enum Silence {
    Closed,
    TimedOut,
}

pub(super) struct Exchange<'a> {
    pub hello: ClientHello,
    /// The latest reply that had no id, which is how an unreadable line is answered.
    pub unaddressed: Option<Reply>,
    process: Process,
    lines: LineReader<ChildStdout>,
    /// Its last lines, redacted.
    stderr: Arc<Mutex<(Lines, VecDeque<String>)>>,
    server: &'a str,
    redactor: &'a Redactor,
    timeout: Duration,
    deadline: Instant,
    /// The server has ended or flooded, or time is up. Nothing more is sent.
    over: bool,
    pairing: Pairing,
    inspector: Inspector,
    catalog: Catalog,
    findings: Report,
    noise: Lines,
    last_call: CallId,
    requests: u64,
    lines_read: u64,
    bytes_read: u64,
    /// The call that is waited for, and its reply.
    awaited: Option<(CallId, Option<Reply>)>,
    /// That call has reported progress since its clock last started.
    progressed: bool,
}

impl<'a> Exchange<'a> {
    pub fn start(
        (launcher, launch): (&dyn Launcher, &Launch),
        server: &'a str,
        redactor: &'a Redactor,
        hello: ClientHello,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let stderr = Arc::<Mutex<(Lines, VecDeque<String>)>>::default();
        let (tail, rules) = (stderr.clone(), redactor.clone());
        let keep_tail = move |event| {
            let Event::Output(_, line) = event else { return };
            let (state, kept) = &mut *lock(&tail);
            kept.push_back(shorten(&rules.line(state, &line), 200));
            kept.drain(..kept.len().saturating_sub(STDERR_LINES));
        };
        let (process, lines) = Process::start(launcher, launch, MAX_FRAME, Arc::new(keep_tail))?;
        Ok(Self {
            hello,
            unaddressed: None,
            process,
            lines,
            stderr,
            server,
            redactor,
            timeout,
            deadline: Instant::now() + timeout * TIMEOUTS_IN_ALL,
            over: false,
            pairing: Pairing::default(),
            inspector: Inspector::default(),
            catalog: Catalog::default(),
            findings: Report::default(),
            noise: Lines::default(),
            last_call: 0,
            requests: 0,
            lines_read: 0,
            bytes_read: 0,
            awaited: None,
            progressed: false,
        })
    }

    /// `None` if no reply came, which is a finding already.
    pub async fn ask(&mut self, method: &str, params: Value) -> Option<Reply> {
        self.ask_within(method, params, self.timeout).await
    }

    pub async fn ask_within(&mut self, method: &str, params: Value, limit: Duration) -> Option<Reply> {
        let request = self.request(method, params);
        self.await_reply(&request, limit, &NO_ANSWER).await
    }

    /// A call that the user asked for. Its id does not mark it as a probe's, so a failure is recorded as one.
    pub async fn call(&mut self, tool: &str, arguments: &Value) -> Option<Reply> {
        let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.requests}});
        let mut request = self.request("tools/call", params);
        request["id"] = self.requests.into();
        self.await_reply(&request, self.timeout, &NO_ANSWER).await
    }

    /// Opens a subscription, waits for its first message, and ends it.
    pub async fn listen(&mut self, filter: Value) -> Option<Reply> {
        let request = self.request("subscriptions/listen", json!({"notifications": filter}));
        let first = self.await_reply(&request, self.timeout, &SUBSCRIPTION_UNACKNOWLEDGED).await?;
        self.send(cancellation(request["id"].clone(), None));
        Some(first)
    }

    pub fn notify(&mut self, method: &str) {
        self.send(handshake::notification(method, Some(json!({}))));
    }

    pub fn send(&mut self, line: String) {
        if !self.over {
            self.inspect(Direction::ClientToServer, &Line::sent(&line));
            self.process.input.send(line);
        }
    }

    pub fn is_remote(&self) -> bool {
        self.process.is_remote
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
    pub async fn drain(&mut self) {
        self.process.input.close();
        let deadline = Instant::now() + EXIT_GRACE;
        while !self.over && self.read(deadline).await.is_ok() {}
        self.over = true;
    }

    pub async fn close(self) -> Report {
        self.process.stop().await;
        self.findings
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.hello.request(format!("{PROBE_ID_PREFIX}{}", self.requests), method, params)
    }

    async fn await_reply(
        &mut self,
        request: &Value,
        limit: Duration,
        silence: &'static Rule,
    ) -> Option<Reply> {
        let method = request["method"].as_str().unwrap_or_default();
        let mut deadline = self.deadline.min(Instant::now() + limit);
        self.send(request.to_string());
        self.awaited = Some((self.last_call, None));
        while !self.over && matches!(self.awaited, Some((_, None))) {
            match self.read(deadline).await {
                Ok(()) => {}
                Err(Silence::Closed) => self.exited(method).await,
                Err(Silence::TimedOut) if self.process.waits.extension(limit).is_some() => {
                    self.deadline = Instant::now() + self.timeout * TIMEOUTS_IN_ALL;
                    self.progressed = true;
                }
                Err(Silence::TimedOut) if deadline == self.deadline => {
                    let limit = (self.timeout * TIMEOUTS_IN_ALL).as_secs_f32();
                    self.end_with(
                        &NO_ANSWER,
                        &format!("The checks were stopped at `{method}`, after {limit} s in all"),
                    );
                }
                Err(Silence::TimedOut) => {
                    let message = format!("`{method}` got no response in {} s", limit.as_secs_f32());
                    self.find(silence, message, Some(&Reply(request.to_string())));
                    if method != INITIALIZE {
                        self.send(cancellation(request["id"].clone(), Some(TIMEOUT)));
                    }
                    break;
                }
            }
            if std::mem::take(&mut self.progressed) {
                deadline = self.deadline.min(Instant::now() + limit);
            }
        }
        let reply = self.awaited.take()?.1?;
        let Some((words, fix)) = reply.out_of_reach().filter(|_| self.is_remote()) else {
            return Some(reply);
        };
        self.find_in_setup(&START_FAILED, &format!("Scry could not reach the server: {words}"), fix, "");
        None
    }

    async fn exited(&mut self, method: &str) {
        self.over = true;
        let deadline = Instant::now() + EXIT_GRACE;
        let code = timeout_at(deadline, self.process.exited()).await.ok().and_then(|exit| exit.code());
        // What has been read by then will do.
        let _ = timeout_at(deadline, &mut self.process.stderr_reader).await;
        let stderr = Vec::from(lock(&self.stderr).1.clone()).join("\n");
        // The relay exits with these as a shell does, and so does a launcher that cannot find its program.
        match code.filter(|_| self.lines_read == 0) {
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

    fn end_with(&mut self, rule: &'static Rule, message: &str) {
        self.over = true;
        self.find(rule, message, None);
    }

    /// Reads once, and judges the line that this ends, if any.
    async fn read(&mut self, deadline: Instant) -> Result<(), Silence> {
        // A timeout does not pass while there is always more to read.
        if Instant::now() >= deadline {
            return Err(Silence::TimedOut);
        }
        let read = timeout_at(deadline, self.lines.line()).await.map_err(|_| Silence::TimedOut)?;
        if let Some(line) = read.ok_or(Silence::Closed)? {
            self.lines_read += 1;
            self.bytes_read += line.framing.size;
            self.inspect(Direction::ServerToClient, &line);
        }
        if self.lines.unfinished > MAX_LINE {
            self.end_with(&FLOOD, "A line on stdout had not ended after 64 MiB");
        } else if self.lines_read > MAX_LINES || self.bytes_read > MAX_BYTES {
            self.end_with(
                &FLOOD,
                "The server wrote more than 20,000 lines or 256 MiB, so the checks were stopped",
            );
        }
        Ok(())
    }

    fn inspect(&mut self, from: Direction, line: &Line) {
        for part in line.parts() {
            match part {
                Part::Message(message, framing) => self.message(from, &message, framing),
                Part::Noise(text) => self.noise(from, text),
            }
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
        let http_context = Default::default();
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
            http_context,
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
                self.send(questions::response(id.text(), questions::plain_answer(method)));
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
