//! What one server of a capture was asked, and what it answered each time.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::OnceLock,
};

use scry_db::capture::{Capture, CapturedCall, Question};
use scry_wire::{
    Direction, Role, Status,
    handshake::{self, LISTS},
    json::{self, Json, Object},
};
use serde_json::json;

use crate::{greeting::Greeting, lists::Lists, masks::Masked, nearest::Index, params, reply::Outcome};

/// The mock answers these itself, since they only keep up a connection.
const OWN: [&str; 5] =
    ["ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen"];

pub struct Recording {
    pub server: String,
    pub greeting: Greeting,
    pub lists: Lists,
    /// Each different request once.
    pub requests: Vec<Request>,
    /// By method, and then by tool or prompt.
    pub groups: HashMap<String, BTreeMap<String, Group>>,
    /// The lines of the calls whose request is not there whole.
    unreadable: Vec<u64>,
}

pub struct Request {
    /// See [`params::relevant`].
    pub params: Box<str>,
    pub takes: Vec<Take>,
}

/// One time that a request was made.
pub struct Take {
    pub line: u64,
    /// Its place among all calls, from 1.
    pub position: usize,
    /// Or why there is none.
    pub outcome: Result<Outcome, &'static str>,
    /// The parameters of each report.
    pub progress: Vec<Box<str>>,
    pub questions: Vec<Question>,
}

#[derive(Default)]
pub struct Group {
    /// Places in [`Recording::requests`], by [`params::key`].
    pub by_key: HashMap<u64, usize>,
    masked: Masked,
    /// Made at the first miss.
    pub index: OnceLock<Index>,
}

impl Recording {
    pub fn of(mut capture: Capture, server: String) -> Self {
        let mut questions = capture.questions();
        capture.calls.retain(|call| call.server == server && call.direction == Direction::ClientToServer);
        // Connections that ran side by side would mix their states, so they are played one after the other.
        let mut order = HashMap::new();
        for call in &capture.calls {
            let next = order.len();
            order.entry(call.connection).or_insert(next);
        }
        capture.calls.sort_by_cached_key(|call| order[&call.connection]);
        let mut recording = Self {
            greeting: Greeting::of(&capture, &server),
            lists: Lists::of(&capture, &server),
            server,
            requests: Vec::new(),
            groups: HashMap::new(),
            unreadable: Vec::new(),
        };
        for (at, call) in capture.calls.into_iter().enumerate() {
            if is_work(&call) || (handshake::is_list(&call.method) && !recording.lists.has(&call.method)) {
                recording.add(&call, at + 1, questions.remove(&call.line).unwrap_or_default());
            }
        }
        recording
    }

    /// The place of the request that `sent`, from [`params::relevant`], is.
    pub fn find(&self, method: &str, subject: &str, sent: &str) -> Option<usize> {
        let group = self.groups.get(method)?.get(subject)?;
        group.by_key.get(&params::key(&params::all_leaves(sent))).copied().or_else(|| group.masked.find(sent))
    }

    /// In place of a list that the capture lacks: the names that the server knew, and nothing about them.
    pub fn names(&self, method: &str) -> Option<Outcome> {
        let (_, member, feature) = LISTS[..3].iter().find(|list| list.0 == method)?;
        if !self.greeting.offers(feature) || self.groups.contains_key(method) {
            return None;
        }
        let groups = |method| self.groups.get(method).into_iter().flatten();
        let is_known = |request: &usize| {
            self.requests[*request].takes.iter().any(|take| !matches!(take.outcome, Ok(Outcome::Error(_))))
        };
        let named = |method| {
            groups(method).filter(|(_, group)| group.by_key.values().any(is_known)).map(|(name, _)| name)
        };
        let items: Vec<_> = match *feature {
            "tools" => named("tools/call")
                .map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }))
                .collect(),
            "prompts" => named("prompts/get").map(|name| json!({ "name": name })).collect(),
            _ => {
                let read = groups("resources/read").flat_map(|(_, group)| group.by_key.values().copied());
                let uri = |request: usize| Object::parse(&self.requests[request].params)?.string("uri");
                let uris: BTreeSet<_> = read.filter(is_known).filter_map(uri).collect();
                uris.iter().map(|uri| json!({ "uri": uri, "name": uri })).collect()
            }
        };
        Some(Outcome::result(json!({ *member: items })))
    }

    /// What a user should know before a client finds it out.
    pub fn gaps(&self) -> Vec<String> {
        let (server, mut gaps) = (&self.server, Vec::new());
        if !self.greeting.is_recorded {
            gaps.push(format!(
                "the capture has no handshake of `{server}`, so a client gets none of its instructions"
            ));
        }
        for (method, member, feature) in &LISTS[..3] {
            if self.greeting.offers(feature) && !self.lists.has(method) {
                gaps.push(format!(
                    "the capture has no whole `{method}`, so a client gets only the names of the {member} that were used"
                ));
            }
        }
        if let [first, others @ ..] = &self.unreadable[..] {
            let more =
                if others.is_empty() { String::new() } else { format!(", like {} more", others.len()) };
            gaps.push(format!("the call in line {first} has no whole request, so it is left out{more}"));
        }
        gaps
    }

    fn add(&mut self, call: &CapturedCall, position: usize, questions: Vec<Question>) {
        let Some(recorded) = call.params() else { return self.unreadable.push(call.line) };
        let outcome = outcome(call);
        // It was the client's headers or its version that were refused, and not the call.
        if outcome.as_ref().is_ok_and(|outcome| matches!(outcome.code(), Some(-32020 | -32022))) {
            return;
        }
        let (subject, relevant) = (params::subject(&call.method, &recorded), params::relevant(&recorded));
        let group = self.groups.entry(call.method.clone()).or_default().entry(subject.into()).or_default();
        let key = params::key(&params::all_leaves(&relevant));
        let place = *group.by_key.entry(key).or_insert(self.requests.len());
        if place == self.requests.len() {
            group.masked.add(place, &relevant);
            self.requests.push(Request { params: relevant.into(), takes: Vec::with_capacity(1) });
        }
        let reports = call.frames.iter().filter(|frame| frame.role == Role::Progress && !frame.cut);
        let progress =
            reports.filter_map(|frame| Some(on_one_line(Object::parse(&frame.text)?.get("params")?.text())));
        let progress = progress.collect();
        self.requests[place].takes.push(Take { line: call.line, position, outcome, progress, questions });
    }
}

pub fn on_one_line(json: &str) -> Box<str> {
    json::lossy(&json::one_line(json.as_bytes())).into()
}

/// Whether it asks for more than the server's description.
pub fn is_work(call: &CapturedCall) -> bool {
    let method = call.method.as_str();
    !handshake::is_opening(method) && !handshake::is_list(method) && !OWN.contains(&method)
}

pub fn outcome(call: &CapturedCall) -> Result<Outcome, &'static str> {
    // A task that ended without a result leaves only its state.
    let is_task = |value: Json| {
        value.text().contains("\"taskId\"") && {
            let members = value.object();
            members.has("taskId") && members.has("status") && !members.has("content")
        }
    };
    match call.answer() {
        Some(answer) if call.method == "tools/call" && is_task(answer.value) => {
            Err("its task ended without a result")
        }
        Some(answer) => {
            let text = on_one_line(answer.value.text());
            Ok(if answer.is_rpc_error { Outcome::Error(text) } else { Outcome::Result(text) })
        }
        None if call.response().is_some_and(|frame| frame.cut) => {
            Err("the answer was too large to store whole")
        }
        None => Err(match call.status {
            Status::Pending => "it was still waiting when the capture was made",
            Status::Cancelled => "it was cancelled",
            Status::Lost | Status::Closed => "it timed out, or its connection failed or ended first",
            Status::Ok | Status::ToolError | Status::RpcError => "the answer is missing or damaged",
        }),
    }
}
