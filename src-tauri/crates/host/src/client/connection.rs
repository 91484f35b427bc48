//! JSON-RPC over a [`Process`]: requests that overlap, each with its time limit, and what the server sends unasked.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use scry_wire::{
    Body, Message, TIMEOUT,
    describe::Progress,
    handshake::{self, ClientHello},
    json::Json,
};
use serde_json::{Value, json};
use tokio::{
    process::ChildStdout,
    sync::{oneshot, watch},
    task::AbortHandle,
    time::{Instant, sleep_until},
};

use super::{
    Event, Listener, OutputSource,
    framing::{LineReader, Part},
    process::{Input, Process},
    questions::{self, Answerer},
    reply::{MAX_REPLY_MIB, NoReply},
};
use crate::{Error, Launch, Launcher, lock};

/// Past this many lines of stdout in a row that are not JSON-RPC, reading slows down. A command that is no
/// server, and prints without end, would otherwise fill the store before its time is up.
const NOISE_AT_FULL_SPEED: usize = 2000;

pub(super) type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);

pub(super) struct Connection {
    pub process: Process,
    pub answerer: Answerer,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// A request's id is its number, and so is its progress token.
    sent: u64,
    pending: HashMap<u64, Pending>,
    /// The revision, once the server has agreed to one.
    agreed: Option<String>,
    is_closed: bool,
}

struct Pending {
    reply: oneshot::Sender<Result<String, NoReply>>,
    progress: watch::Sender<Progress>,
}

impl Connection {
    pub fn start(
        launcher: &dyn Launcher,
        launch: &Launch,
        roots: Value,
        listener: &Listener,
    ) -> Result<Self, Error> {
        let (process, lines) = Process::start(launcher, launch, MAX_REPLY_MIB << 20, listener.clone())?;
        let answerer = Answerer { roots, listener: listener.clone(), waits: process.waits.clone() };
        let state = Arc::<Mutex<State>>::default();
        let (input, questions) = (process.input.clone(), HashMap::new());
        tokio::spawn(
            Reader { state: state.clone(), input, answerer: answerer.clone(), questions }.run(lines),
        );
        Ok(Self { process, answerer, state })
    }

    pub fn agree_on(&self, version: &str) {
        lock(&self.state).agreed = Some(version.into());
    }

    /// Sends a request whose answer nobody waits for, and gives its id.
    pub fn send(&self, hello: &ClientHello, method: &str, params: Value) -> u64 {
        self.send_as(hello, method, params, None)
    }

    fn send_as(&self, hello: &ClientHello, method: &str, mut params: Value, pending: Option<Pending>) -> u64 {
        let mut state = lock(&self.state);
        let id = state.sent;
        state.sent += 1;
        state.pending.retain(|_, pending| !pending.reply.is_closed());
        if let Some(pending) = pending.filter(|_| !state.is_closed) {
            state.pending.insert(id, pending);
        }
        if !handshake::is_opening(method) {
            params["_meta"]["progressToken"] = id.into();
        }
        self.process.input.send(hello.request(id, method, params).to_string());
        id
    }

    /// One request, and the frame that answers it. Progress starts `limit` again, and a wait for the user stops it.
    pub async fn exchange(
        &self,
        hello: &ClientHello,
        (method, params): (&str, Value),
        limit: Duration,
        on_progress: OnProgress<'_>,
        mut cancel: impl Future<Output = ()> + Unpin,
    ) -> Result<String, NoReply> {
        let ((reply, mut replied), (progress, mut progressed)) =
            (oneshot::channel(), watch::channel(Progress::default()));
        let id = self.send_as(hello, method, params, Some(Pending { reply, progress }));
        let mut deadline = Instant::now() + limit;
        let (reason, no_reply) = loop {
            tokio::select! {
                biased;
                () = &mut cancel => break ("cancelled by the user", NoReply::Cancelled),
                reply = &mut replied => return reply.unwrap_or(Err(NoReply::Closed)),
                () = sleep_until(deadline) => match self.process.waits.extension(limit) {
                    Some(later) => deadline = later,
                    None => break (TIMEOUT, NoReply::TimedOut(limit)),
                },
                Ok(()) = progressed.changed() => {
                    on_progress(progressed.borrow().clone());
                    deadline = Instant::now() + limit;
                }
            }
        };
        tracing::debug!(id, method, reason, "gave up on a request");
        if !handshake::is_opening(method) {
            self.process.input.send(cancellation(id.into(), Some(reason)));
        }
        Err(no_reply)
    }
}

pub(crate) fn cancellation(id: Value, reason: Option<&str>) -> String {
    let mut params = json!({ "requestId": id });
    if let Some(reason) = reason {
        params["reason"] = reason.into();
    }
    handshake::notification("notifications/cancelled", Some(params))
}

struct Reader {
    state: Arc<Mutex<State>>,
    input: Input,
    answerer: Answerer,
    /// The server's requests that are being answered, by their ids as it wrote them.
    questions: HashMap<String, AbortHandle>,
}

impl Reader {
    /// It outlasts the connection, or the server could not write its last words.
    async fn run(mut self, mut lines: LineReader<ChildStdout>) {
        let mut noise = 0;
        while let Some(line) = lines.line().await {
            let Some(line) = line else { continue };
            noise += 1;
            for part in line.parts() {
                match part {
                    Part::Noise(text) => self.output(OutputSource::Noise, text),
                    Part::Message(message, framing) => {
                        noise = 0;
                        self.receive(&message, framing.cut);
                    }
                }
            }
            if noise > NOISE_AT_FULL_SPEED {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
        self.questions.values().for_each(AbortHandle::abort);
        let mut state = lock(&self.state);
        state.is_closed = true;
        state.pending.clear();
    }

    fn receive(&mut self, message: &Message, is_cut: bool) {
        let (method, params) = match (&message.body, message.id) {
            (Body::Result(_) | Body::Error(_), Some(id)) => {
                return self
                    .settle(id, if is_cut { Err(NoReply::TooLarge) } else { Ok(message.text.into()) });
            }
            _ if is_cut => return,
            (Body::Request { method, .. }, Some(id)) => return self.answer(id.text(), method, message.text),
            (Body::Request { method, params }, None) => (method.as_ref(), params),
            (Body::Result(body) | Body::Error(body), None) => ("", body),
        };
        match method {
            "notifications/cancelled" => {
                let withdrawn = params.get("requestId").and_then(|id| self.questions.remove(id.text()));
                withdrawn.inspect(|question| question.abort());
            }
            "notifications/progress" => {
                let (state, id) = (lock(&self.state), params.get("progressToken").and_then(own_id));
                if let Some(pending) = id.and_then(|id| state.pending.get(&id)) {
                    pending.progress.send_replace(Progress::of(message));
                }
            }
            "notifications/message" => {
                let data = params.get("data").map(|data| data.string().unwrap_or(data.text().into()));
                let words = [params.string("level"), params.string("logger"), data];
                self.output(OutputSource::Log, &words.into_iter().flatten().collect::<Vec<_>>().join(" "));
            }
            "notifications/subscriptions/acknowledged" => {}
            _ if method.ends_with("/list_changed") => (self.answerer.listener)(Event::ListChanged),
            _ => self.output(OutputSource::Notification, message.text),
        }
    }

    fn settle(&self, id: Json, reply: Result<String, NoReply>) {
        let mut state = lock(&self.state);
        let (id, reply) = match own_id(id).filter(|id| *id < state.sent) {
            Some(id) => (id, reply),
            // A server that gets its first id wrong would otherwise seem silent.
            None if state.agreed.is_none() => (state.sent.wrapping_sub(1), Err(NoReply::WrongId)),
            None => return,
        };
        if let Some(pending) = state.pending.remove(&id) {
            // The request may have been given up.
            let _ = pending.reply.send(reply);
        }
    }

    fn answer(&mut self, id: &str, method: &str, frame: &str) {
        // A modern server asks in its results, and may send no request.
        if lock(&self.state).agreed.as_deref().is_some_and(handshake::is_modern) {
            return self.input.send(questions::response(id, Err(questions::unknown(method))));
        }
        let params =
            serde_json::from_str(frame).map_or(Value::Null, |mut frame: Value| frame["params"].take());
        let (answerer, input, own, method) =
            (self.answerer.clone(), self.input.clone(), id.to_owned(), method.to_owned());
        let answering =
            async move { input.send(questions::response(&own, answerer.answer(&method, params).await)) };
        self.questions.retain(|_, question| !question.is_finished());
        self.questions.insert(id.into(), tokio::spawn(answering).abort_handle());
    }

    fn output(&self, source: OutputSource, text: &str) {
        (self.answerer.listener)(Event::Output(source, text.into()));
    }
}

/// Some servers give a number back as a string.
fn own_id(id: Json) -> Option<u64> {
    id.text().trim_matches('"').parse().ok()
}
