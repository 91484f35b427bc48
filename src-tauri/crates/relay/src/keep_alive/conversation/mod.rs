//! One client's conversation with a succession of server processes.
//!
//! It is shown each line, without its newline, and told what becomes of the process. It answers with what to do with
//! the line, and leaves [`Command`]s for [`Conversation::take_commands`].

mod lines;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    mem,
    time::{Duration, Instant},
};

pub use lines::Admission;
use scry_wire::{
    Id,
    handshake::{INITIALIZE, INITIALIZED, notification},
};
use serde_json::json;

use super::setup::{CANCELLED, Setup};

const OPENING_LIMIT: Duration = Duration::from_secs(60);
/// A server that is slow to confirm a log level or a subscription holds the client's calls no longer than this.
const SETTLING_LIMIT: Duration = Duration::from_secs(2);
/// JSON-RPC's internal error. Clients take -32000 for a closed connection.
const ERROR_CODE: i32 = -32603;

#[derive(Debug, PartialEq)]
pub enum Command {
    ToServer(String),
    ToClient(String),
    /// Scry's answer to the client's request with this id, which is JSON text.
    Fail {
        request: String,
        line: String,
    },
    /// The new process takes the client's lines.
    Ready {
        lists_changed: bool,
    },
    /// The new process is of no use, for this reason.
    Unusable(&'static str),
}

#[derive(Default)]
pub struct Conversation {
    phase: Phase,
    setup: Setup,
    /// The client's requests that the process has got and not answered.
    calls: HashMap<Id, Call>,
    /// The process's own open requests, by the id that the client knows.
    asked: HashMap<Id, Asked>,
    /// Scry's requests to the process, whose answers are not for the client.
    repeated: HashSet<Id>,
    /// The client has had a result, so it takes the server for working.
    is_established: bool,
    has_answered: bool,
    has_served: bool,
    has_restarted: bool,
    serial: u64,
    commands: Vec<Command>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Running,
    /// Calls in flight may finish, and new ones wait.
    Finishing,
    /// The process is ending, or there is none.
    Down,
    /// The new process has been sent the first request.
    Opening { id: Id, until: Instant },
    /// It has been sent the log level and the subscriptions.
    Settling { awaited: HashSet<Id>, until: Instant },
    /// With what the client is told.
    GivenUp(String),
}

struct Call {
    serial: u64,
    /// As JSON text.
    id: String,
    method: String,
    /// Kept only for a request whose effect lasts.
    params: Option<String>,
}

/// A request's id as JSON text, on each side.
struct Asked {
    for_client: String,
    for_server: String,
}

impl Conversation {
    pub fn take_commands(&mut self) -> Vec<Command> {
        mem::take(&mut self.commands)
    }

    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Running)
    }

    /// Whether the client's requests have to wait.
    pub fn is_holding(&self) -> bool {
        !matches!(self.phase, Phase::Running | Phase::GivenUp(_))
    }

    /// Whether it would pass every line as it is from now on, if no restart came.
    pub fn is_idle(&self) -> bool {
        self.is_running() && self.repeated.is_empty() && (self.asked.is_empty() || !self.has_restarted)
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub fn is_established(&self) -> bool {
        self.is_established
    }

    /// Whether this process has answered anything.
    pub fn has_answered(&self) -> bool {
        self.has_answered
    }

    /// Whether it has answered more than a handshake or a list.
    pub fn has_served(&self) -> bool {
        self.has_served
    }

    /// A restart is coming. The client's new requests wait from now on.
    pub fn finish_calls(&mut self) {
        if self.is_running() {
            self.phase = Phase::Finishing;
        }
    }

    /// That restart is off.
    pub fn resume(&mut self) {
        if matches!(self.phase, Phase::Finishing) {
            self.phase = Phase::Running;
        }
    }

    /// The process is ending. Its last answers still count, and it is sent nothing more.
    pub fn server_stopping(&mut self) {
        if !matches!(self.phase, Phase::GivenUp(_)) {
            self.phase = Phase::Down;
        }
    }

    /// All its output is in. `what` completes "The server …".
    pub fn server_ended(&mut self, what: &str) {
        self.phase = Phase::Down;
        self.repeated.clear();
        // The handshake is the one request that is safe to repeat, and a client that has an error for it leaves.
        self.fail_calls(
            |call| call.method != INITIALIZE,
            &format!(
                "The server {what} before it answered. The request may or may not have taken effect, and Scry has \
                 not sent it again."
            ),
        );
        let mut asked: Vec<_> = self.asked.drain().map(|(_, asked)| asked.for_client).collect();
        asked.sort();
        self.commands.extend(asked.into_iter().map(|id| {
            let params = format!(r#"{{"requestId":{id},"reason":"The server has ended"}}"#);
            Command::ToClient(format!(r#"{{"jsonrpc":"2.0","method":"{CANCELLED}","params":{params}}}"#))
        }));
    }

    /// No process follows for now, so each request gets `message`.
    pub fn give_up(&mut self, message: String) {
        self.fail_calls(|_| true, &message);
        self.phase = Phase::GivenUp(message);
    }

    /// A process is to follow after all.
    pub fn try_again(&mut self) {
        (self.phase, self.has_answered, self.has_served) = (Phase::Down, false, false);
    }

    pub fn server_started(&mut self, now: Instant) {
        self.has_restarted = true;
        let until = now + OPENING_LIMIT;
        if let Some((id, call)) = self.calls.iter().find(|(_, call)| call.method == INITIALIZE) {
            let line = request(&call.id, INITIALIZE, call.params.as_deref().unwrap_or("{}"));
            self.commands.push(Command::ToServer(line));
            self.phase = Phase::Opening { id: id.clone(), until };
        } else if let Some((method, params)) = self.setup.opening() {
            let params = params.to_owned();
            self.phase = Phase::Opening { id: self.repeat(method, &params), until };
        } else {
            self.settle(now);
        }
    }

    /// When to call [`Self::tick`].
    pub fn next_due(&self) -> Option<Instant> {
        match self.phase {
            Phase::Opening { until, .. } | Phase::Settling { until, .. } => Some(until),
            _ => None,
        }
    }

    pub fn tick(&mut self, now: Instant) {
        match self.phase {
            Phase::Opening { until, .. } if until <= now => {
                self.unusable("did not answer the handshake within a minute");
            }
            Phase::Settling { until, .. } if until <= now => self.ready(true),
            _ => {}
        }
    }

    /// Repeats all that follows the first request.
    fn settle(&mut self, now: Instant) {
        if self.setup.is_initialized {
            self.commands.push(Command::ToServer(notification(INITIALIZED, None)));
        }
        let lasting = self.setup.session.requests().map(|(method, params)| (method, params.to_owned()));
        let mut awaited = HashSet::new();
        for (method, params) in lasting.collect::<Vec<_>>() {
            awaited.insert(self.repeat(method, &params));
        }
        // Under the client's own id, since each of a subscription's notifications carries it.
        for (id, line) in &self.setup.listens {
            awaited.insert(id.clone());
            self.commands.push(Command::ToServer(line.clone()));
        }
        if awaited.is_empty() {
            self.ready(true);
        } else {
            self.phase = Phase::Settling { awaited, until: now + SETTLING_LIMIT };
        }
    }

    fn confirmed(&mut self, id: &Id) {
        if let Phase::Settling { awaited, .. } = &mut self.phase
            && awaited.remove(id)
            && awaited.is_empty()
        {
            self.ready(true);
        }
    }

    fn repeat(&mut self, method: &str, params: &str) -> Id {
        let id = self.new_id("restart");
        self.commands.push(Command::ToServer(request(&format!("\"{id}\""), method, params)));
        self.repeated.insert(Id::Text(id.clone()));
        Id::Text(id)
    }

    fn new_id(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("scry-{kind}-{}", self.serial)
    }

    fn ready(&mut self, lists_changed: bool) {
        self.phase = Phase::Running;
        self.commands.push(Command::Ready { lists_changed });
    }

    fn unusable(&mut self, why: &'static str) {
        self.phase = Phase::Down;
        self.commands.push(Command::Unusable(why));
    }

    fn fail_calls(&mut self, is_lost: impl Fn(&Call) -> bool, message: &str) {
        let mut lost: Vec<_> = self.calls.extract_if(|_, call| is_lost(call)).map(|(_, call)| call).collect();
        lost.sort_by_key(|call| call.serial);
        self.commands.extend(lost.iter().map(|call| failure(&call.id, message)));
    }
}

fn request(id: &str, method: &str, params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
}

fn failure(id: &str, message: &str) -> Command {
    let error = json!({ "code": ERROR_CODE, "message": message });
    Command::Fail { request: id.into(), line: format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#) }
}
