//! Joins the messages of one connection into calls.
//!
//! A call is one logical request. It may span several JSON-RPC requests: the rounds after
//! `input_required`, or the polls of a task ([`tasks`]). The state is saved with the indexer's checkpoint,
//! so it holds hashes of ids and tokens, never text from the wire.

mod scopes;
mod status;
mod tasks;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
pub use status::{Status, TIMEOUT, is_timeout};

use crate::{
    Body, Direction, Id, Message,
    json::{Json, Object},
};

pub type CallId = i64;

/// Beyond this many open calls, the oldest is given up as lost.
const MAX_OPEN: usize = 200_000;
/// How many ended calls can still be matched with a late reply.
const MAX_ENDED: usize = 1024;

/// What a frame is to its call, or what it is if it has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Request,
    /// The reply that holds the call's result or error.
    Response,
    /// A reply after which the call goes on: `input_required`, or a task's state.
    Interim,
    /// The request sent again with the input that the server asked for.
    Retry,
    /// A request about the call's task.
    Poll,
    Progress,
    Cancel,
    /// A reply to a call that had been cancelled or given up.
    Late,
    Notification,
    /// A reply to no known request.
    Unmatched,
    /// A line that is not JSON-RPC.
    Noise,
    Stderr,
    /// No message, but what a transcript says that the model got in place of the response.
    Received,
    /// What the client got from Scry: a reply that a rule edited or gave, or a notification.
    Delivered,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CallEnd {
    pub call: CallId,
    pub status: Status,
    /// `tool_error`, a JSON-RPC code, or why the call was lost.
    pub error_type: Option<String>,
    pub duration_ns: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    pub call: Option<CallId>,
    pub role: Role,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    calls: BTreeMap<CallId, Call>,
    /// Unanswered requests by sender and id, oldest first, because some clients reuse an id that is in flight.
    requests: BTreeMap<u64, VecDeque<Request>>,
    /// Progress tokens by sender.
    tokens: BTreeMap<u64, CallId>,
    /// Task ids by the side that runs them.
    tasks: BTreeMap<u64, CallId>,
    /// Calls that wait to be retried, with the `requestState` that they were given.
    awaiting_input: Vec<(CallId, Option<u64>)>,
    /// Calls that have ended but may still hear something, oldest first.
    ended: VecDeque<CallId>,
    #[serde(skip)]
    outcomes: Vec<CallEnd>,
    #[serde(skip)]
    scope: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Call {
    kind: Kind,
    started_ns: u64,
    fingerprint: u64,
    /// The keys of its unanswered requests.
    requests: Vec<u64>,
    /// The key of the request that it was last sent as.
    last_request: u64,
    /// The scope that it was last sent in.
    #[serde(default)]
    scope: u64,
    token: Option<u64>,
    task: Option<u64>,
    end: Option<(Status, u64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Kind {
    Ordinary,
    Probe,
    Subscription,
    TaskList,
}

impl Kind {
    fn may_go_unanswered(self) -> bool {
        matches!(self, Self::Probe | Self::Subscription)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Request {
    call: CallId,
    poll: Option<tasks::Poll>,
}

impl Pairing {
    /// Places one message, sent `now_ns` into the connection. A new call takes `next_id`.
    /// `fingerprint` is [`crate::describe::Request::fingerprint`], which finds the call that a retry continues.
    pub fn observe(
        &mut self,
        from: Direction,
        message: &Message,
        fingerprint: u64,
        now_ns: u64,
        next_id: CallId,
    ) -> Link {
        match (&message.body, message.id) {
            (Body::Request { method, params }, Some(id)) => {
                let (call, role, poll) = if let Some((call, poll)) = self.polled_task(from, method, params) {
                    (call, Role::Poll, Some(poll))
                } else if let Some(call) = self.retried(from, params, fingerprint) {
                    (call, Role::Retry, None)
                } else {
                    self.start(next_id, method, message.is_probing(), fingerprint, now_ns);
                    (next_id, Role::Request, None)
                };
                let token =
                    params.object("_meta").get("progressToken").map(|token| self.scoped_key(from, token));
                self.expect_reply(self.scoped_key(from, id), Request { call, poll }, token);
                Link { call: Some(call), role }
            }
            (Body::Request { method, params }, None) => self.notification(from, method, params, now_ns),
            (reply, id) => match id.and_then(|id| self.take_request(self.scoped_key(from.reversed(), id))) {
                Some(request) => {
                    Link { call: Some(request.call), role: self.reply(from, request, reply, now_ns) }
                }
                None => Link { call: None, role: Role::Unmatched },
            },
        }
    }

    /// Some traffic was not recorded, so open calls may have been answered unseen. A reply that still comes corrects that.
    pub fn gap(&mut self, now_ns: u64) {
        for call in self.open_calls(|call| call.kind != Kind::Subscription) {
            self.give_up(call, "recording_gap", now_ns);
        }
    }

    /// The connection has ended.
    pub fn close(&mut self, now_ns: u64) {
        for call in self.open_calls(|_| true) {
            self.give_up(call, "connection_ended", now_ns);
        }
        *self = Self { outcomes: std::mem::take(&mut self.outcomes), ..Self::default() };
    }

    /// The calls that have ended since this was last asked. A later outcome of a call replaces an earlier one.
    pub fn take_outcomes(&mut self) -> Vec<CallEnd> {
        std::mem::take(&mut self.outcomes)
    }

    fn start(&mut self, id: CallId, method: &str, probing: bool, fingerprint: u64, now_ns: u64) {
        // A client that hears nothing from its probe moves on to the handshake.
        if method == "initialize" {
            for probe in self.open_calls(|call| call.kind == Kind::Probe) {
                self.end(probe, Status::Closed, None, now_ns);
            }
        }
        if self.calls.len() >= MAX_OPEN + MAX_ENDED
            && let Some((&oldest, _)) = self.calls.iter().find(|(_, call)| call.end.is_none())
        {
            self.give_up(oldest, "too_many_open_calls", now_ns);
        }
        let kind = match method {
            "server/discover" => Kind::Probe,
            "subscriptions/listen" => Kind::Subscription,
            "tasks/list" => Kind::TaskList,
            _ if probing => Kind::Probe,
            _ => Kind::Ordinary,
        };
        let call = Call {
            kind,
            started_ns: now_ns,
            fingerprint,
            requests: Vec::new(),
            last_request: 0,
            scope: 0,
            token: None,
            task: None,
            end: None,
        };
        self.calls.insert(id, call);
    }

    fn retried(&mut self, from: Direction, params: &Object, fingerprint: u64) -> Option<CallId> {
        let state = params.get("requestState").map(|state| key(from, state));
        if state.is_none() && !params.has("inputResponses") {
            return None;
        }
        let same_call =
            |call: &CallId| self.calls.get(call).is_some_and(|call| call.fingerprint == fingerprint);
        let waiting = || self.awaiting_input.iter();
        // Of identical calls the latest is taken, because an earlier one may have been abandoned.
        let at = waiting()
            .rposition(|(call, given)| *given == state && same_call(call))
            .or_else(|| waiting().position(|(_, given)| given.is_some() && *given == state))?;
        Some(self.awaiting_input.remove(at).0)
    }

    fn expect_reply(&mut self, id: u64, request: Request, token: Option<u64>) {
        let Some(call) = self.calls.get_mut(&request.call) else { return };
        call.requests.push(id);
        if request.poll.is_none() {
            (call.last_request, call.scope) = (id, self.scope);
        }
        self.requests.entry(id).or_default().push_back(request);
        if let Some(token) = token.filter(|_| request.poll.is_none()) {
            unlink(&mut self.tokens, call.token.replace(token), request.call);
            self.tokens.insert(token, request.call);
        }
    }

    /// An open call comes before an ended one with the same id: the id was free to use again.
    fn find_request(&self, id: u64) -> Option<(usize, Request)> {
        let queue = self.requests.get(&id)?;
        let at = queue.iter().position(|request| self.status(request.call) == Status::Pending).unwrap_or(0);
        Some((at, *queue.get(at)?))
    }

    fn take_request(&mut self, id: u64) -> Option<Request> {
        let (at, request) = self.find_request(id)?;
        let queue = self.requests.get_mut(&id)?;
        queue.remove(at);
        if queue.is_empty() {
            self.requests.remove(&id);
        }
        let unanswered = &mut self.calls.get_mut(&request.call)?.requests;
        unanswered.remove(unanswered.iter().position(|key| *key == id)?);
        Some(request)
    }

    fn reply(&mut self, from: Direction, request: Request, reply: &Body, now_ns: u64) -> Role {
        let id = request.call;
        if let Some(poll) = request.poll {
            return self.poll_reply(id, poll, reply, now_ns);
        }
        let kind = self.calls.get(&id).map_or(Kind::Ordinary, |call| call.kind);
        if matches!(self.status(id), Status::Cancelled | Status::Closed) {
            self.forget(id);
            return Role::Late;
        }
        if let Body::Result(result) = reply {
            if result.string("resultType").as_deref() == Some("input_required") {
                let state = result.get("requestState").map(|state| key(from.reversed(), state));
                self.awaiting_input.push((id, state));
                return Role::Interim;
            }
            if kind == Kind::TaskList {
                self.tasks_listed(from, result, now_ns);
            }
            if let Some(role) = self.task_created(from, id, result, now_ns) {
                return role;
            }
        }
        match (kind, reply) {
            (Kind::Probe, Body::Error(_)) | (Kind::Subscription, Body::Result(_)) => {
                self.end(id, Status::Closed, None, now_ns);
            }
            (Kind::Probe, Body::Result(result)) if result.is_true("isError") => {
                self.end(id, Status::Closed, None, now_ns);
            }
            _ => self.answer(id, reply, now_ns),
        }
        self.forget(id);
        Role::Response
    }

    fn notification(&mut self, from: Direction, method: &str, params: &Object, now_ns: u64) -> Link {
        let link = |call: Option<CallId>, role| Link {
            call,
            role: if call.is_some() { role } else { Role::Notification },
        };
        match method {
            "notifications/progress" => {
                let token = params.get("progressToken").map(|token| self.scoped_key(from.reversed(), token));
                link(token.and_then(|token| self.tokens.get(&token).copied()), Role::Progress)
            }
            "notifications/cancelled" => {
                let timed_out = params.string("reason").is_some_and(|reason| is_timeout(&reason));
                let call = params.get("requestId").and_then(|id| self.cancel(from, id, timed_out, now_ns));
                link(call, Role::Cancel)
            }
            "notifications/tasks" | "notifications/tasks/status" => match self.task_named(from, params) {
                Some(call) => link(Some(call), self.task_state(call, params, now_ns)),
                None => link(None, Role::Notification),
            },
            _ => {
                let meta = params.object("_meta");
                let subscription = meta.get("io.modelcontextprotocol/subscriptionId");
                let call = subscription.and_then(|id| self.subscription(from.reversed(), id));
                let task = || self.task_named(from, &meta.object("io.modelcontextprotocol/related-task"));
                link(call.or_else(task), Role::Notification)
            }
        }
    }

    fn cancel(&mut self, from: Direction, id: Json, timed_out: bool, now_ns: u64) -> Option<CallId> {
        // A side cancels its own requests, except that a server may end the client's subscription.
        let own = self.find_request(self.scoped_key(from, id)).map(|(_, request)| request);
        // A client that gives up between rounds names the request that was answered with `input_required`.
        let between_rounds = || {
            let mut waiting = self.awaiting_input.iter().map(|(call, _)| *call);
            waiting.rfind(|call| self.calls.get(call).is_some_and(|call| call.last_request == key(from, id)))
        };
        let other = || {
            self.subscription(from.reversed(), id)
                .or_else(between_rounds)
                .or_else(|| self.only_call_with_id(from, id))
        };
        let request = own.or_else(|| Some(Request { call: other()?, poll: None }))?;
        let call = self.calls.get(&request.call)?;
        if matches!(request.poll, None | Some(tasks::Poll::Result)) && call.end.is_none() {
            let status = if call.kind.may_go_unanswered() { Status::Closed } else { Status::Cancelled };
            self.end(request.call, status, None, now_ns);
            // For pairing it stays cancelled, so that a reply after this is late and undoes no failure.
            if let Some(outcome) =
                self.outcomes.last_mut().filter(|_| timed_out && status == Status::Cancelled)
            {
                (outcome.status, outcome.error_type) = (Status::Lost, Some(TIMEOUT.to_owned()));
            }
        }
        Some(request.call)
    }

    fn subscription(&self, from: Direction, id: Json) -> Option<CallId> {
        let (_, request) = self.find_request(self.scoped_key(from, id))?;
        (self.calls.get(&request.call)?.kind == Kind::Subscription).then_some(request.call)
    }

    fn answer(&mut self, id: CallId, reply: &Body, now_ns: u64) {
        match reply {
            Body::Error(error) => {
                let code = error.get("code").and_then(Json::number);
                let error_type = code.map_or("rpc_error".to_owned(), |code| code.to_string());
                self.end(id, Status::RpcError, Some(error_type), now_ns);
            }
            Body::Result(result) if result.is_true("isError") => {
                self.end(id, Status::ToolError, Some("tool_error".to_owned()), now_ns);
            }
            _ => self.end(id, Status::Ok, None, now_ns),
        }
    }

    fn give_up(&mut self, id: CallId, why: &str, now_ns: u64) {
        if self.calls.get(&id).is_some_and(|call| call.kind.may_go_unanswered()) {
            self.end(id, Status::Closed, None, now_ns);
        } else {
            self.end(id, Status::Lost, Some(why.to_owned()), now_ns);
        }
    }

    fn end(&mut self, id: CallId, status: Status, error_type: Option<String>, now_ns: u64) {
        let Some(call) = self.calls.get_mut(&id) else { return };
        // A task's result may be fetched long after it finished; the work took until it first said so.
        let duration_ns = match call.end {
            Some((Status::Ok | Status::ToolError, duration_ns)) => duration_ns,
            _ => now_ns.saturating_sub(call.started_ns),
        };
        if call.end.replace((status, duration_ns)).is_none() {
            self.ended.push_back(id);
        }
        self.outcomes.push(CallEnd { call: id, status, error_type, duration_ns });
        if self.ended.len() > MAX_ENDED {
            self.forget(self.ended[0]);
        }
    }

    fn forget(&mut self, id: CallId) {
        if let Some(at) = self.ended.iter().rposition(|ended| *ended == id) {
            self.ended.remove(at);
        }
        let Some(call) = self.calls.remove(&id) else { return };
        unlink(&mut self.tokens, call.token, id);
        unlink(&mut self.tasks, call.task, id);
        self.awaiting_input.retain(|(waiting, _)| *waiting != id);
        for key in call.requests {
            let Some(queue) = self.requests.get_mut(&key) else { continue };
            queue.retain(|request| request.call != id);
            if queue.is_empty() {
                self.requests.remove(&key);
            }
        }
    }

    fn status(&self, id: CallId) -> Status {
        self.calls.get(&id).and_then(|call| call.end).map_or(Status::Pending, |(status, _)| status)
    }

    fn open_calls(&self, wanted: impl Fn(&Call) -> bool) -> Vec<CallId> {
        self.calls.iter().filter(|(_, call)| call.end.is_none() && wanted(call)).map(|(id, _)| *id).collect()
    }
}

/// Removes a key unless a later call has taken it over.
fn unlink(index: &mut BTreeMap<u64, CallId>, key: Option<u64>, call: CallId) {
    if let Some(key) = key.filter(|key| index.get(key) == Some(&call)) {
        index.remove(&key);
    }
}

/// Identifies an id or token, of which each side has its own.
fn key(owner: Direction, value: Json) -> u64 {
    Id::of(value).digest(owner)
}
