//! Applies the rules to one connection, message by message.
//!
//! Messages are judged as they were sent, so redaction causes no finding. Whatever is kept or quoted goes
//! through [`Notes::safe`], because the state is saved with the indexer's checkpoint.

mod content;
mod envelope;
mod features;
mod lists;
mod members;
mod methods;
mod notifications;
mod opening;
mod replies;
mod requests;
mod sampling;
mod shapes;
mod tools;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use scry_wire::{Body, CallId, Direction, Id, Link, Message, Role, json::Json};
use serde::{Deserialize, Serialize};

use crate::{Catalog, Finding, Revision, finding::Notes, rules::*};
use features::{Features, Lacks};
pub use lists::MAX_PAGES;
pub(crate) use tools::is_plain_name;

/// Beyond this many open requests the oldest goes unchecked, which keeps the state small.
const MAX_OPEN: usize = 1024;
/// How many ids of answered requests are remembered.
const MAX_ANSWERED: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inspector {
    revision: Option<Revision>,
    /// The client has tried a handshake, or has been told off for skipping it.
    greeted: bool,
    /// The client has sent `initialize`, and has not yet said that it is done with the handshake.
    owes_initialized: bool,
    discovery_refused: bool,
    speaks: Speaks,
    /// For each direction: what its sender has not declared.
    lacks: [Lacks; 2],
    server: Option<Features>,
    client: Option<Features>,
    open: BTreeMap<CallId, Open>,
    /// Hashes of the ids of the open requests.
    ids: BTreeSet<u64>,
    /// And of the latest that got a result.
    answered: VecDeque<u64>,
    /// The methods of the open requests about a task, by the hashes of their ids.
    polls: BTreeMap<u64, String>,
    /// The lists that are being paged through, by method.
    listings: BTreeMap<String, lists::Listing>,
    /// The last list of tools was whole, and the server has not announced a change since.
    knows_tools: bool,
    /// Part of the conversation is unknown, so a message that seems to match nothing may be in order.
    blind: bool,
    /// A request that asked for logs was cancelled.
    logs_in_flight: bool,
    /// For each direction: something unreadable was sent, which may be answered without an id.
    garbled: [bool; 2],
    /// For each direction: the next line may be only the end of one, because recording has just resumed.
    torn: [bool; 2],
}

/// The era that the server has shown itself to be of. A client may try the newer one on any server.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Speaks {
    #[default]
    Unknown,
    Older,
    Newer,
}

/// What is remembered of a request until its reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Open {
    method: String,
    id: Option<u64>,
    revision: Option<Revision>,
    tool: Option<String>,
    /// The request was itself at fault, so refusing it is right.
    faulty: bool,
    /// A hash of the cursor that it sent.
    cursor: Option<u64>,
    wants_logs: bool,
    as_task: bool,
    /// A hash of its progress token.
    token: Option<u64>,
    progress: Option<f64>,
    subscription: Option<notifications::Subscription>,
}

/// One message, with what pairing made of it.
pub struct Observed<'a> {
    pub from: Direction,
    pub message: &'a Message<'a>,
    /// The message's text after redaction.
    pub redacted: &'a str,
    pub link: Link,
    /// Bytes on the wire.
    pub size: u64,
    /// Only an outline of it is known.
    pub cut: bool,
    pub batched: bool,
    /// Its bytes were not UTF-8, so its text has replacement characters.
    pub misencoded: bool,
    /// Its line began with a byte order mark.
    pub bom: bool,
    pub http_context: HttpContext,
}

/// What the HTTP exchange around a message changes about it. The default is that of a message without one.
#[derive(Debug, Clone, Copy, Default)]
pub struct HttpContext {
    /// See [`scry_wire::Pairing::enter_scope`].
    pub scope: u64,
    /// The status is not a success, so an error may be about the HTTP request rather than the call.
    pub refused: bool,
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub tools_page: Option<ToolsPage>,
    /// The message is the result of a handshake or of discovery, which holds the server's instructions.
    pub greeting: bool,
}

/// The message is the next page of an unbroken list of tools.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ToolsPage {
    pub first: bool,
    pub last: bool,
}

impl Inspector {
    pub fn revision(&self) -> Option<Revision> {
        self.revision
    }

    /// The revision, unless it is the newer one and only the client has spoken it so far.
    pub fn agreed(&self) -> Option<Revision> {
        self.revision.filter(|revision| !revision.is_modern() || self.speaks == Speaks::Newer)
    }

    /// Equal for clients that declare the same capabilities.
    pub fn client_features(&self) -> u16 {
        self.client.map_or(0, Features::bits)
    }

    pub fn client_sent_noise(&self) -> bool {
        self.garbled[Direction::ClientToServer as usize]
    }

    /// `catalog` holds the tools of the last whole list, which the caller gathers from each [`ToolsPage`].
    pub fn message(&mut self, seen: &Observed, catalog: &mut Catalog) -> Verdict {
        let redacted = Some(seen.redacted).filter(|redacted| *redacted != seen.message.text);
        let mut notes = Notes::new(seen.from, self.revision, redacted);
        if seen.from == Direction::ServerToClient {
            self.learn_era(seen);
            notes.revision = self.binding_the_server(self.revision);
        }
        let mut verdict = Verdict::default();
        self.torn[seen.from as usize] = false;
        match (&seen.message.body, seen.message.id) {
            (Body::Request { method, params }, Some(id)) => {
                self.request(seen, id, method, params, catalog, &mut notes);
            }
            (Body::Request { .. }, None) if seen.cut => {}
            (Body::Request { method, params }, None) => self.notification(seen, method, params, &mut notes),
            _ => self.reply(seen, catalog, &mut notes, &mut verdict),
        }
        self.garbled[seen.from as usize] |= !envelope::check(seen, &mut notes);
        Verdict { findings: notes.findings, ..verdict }
    }

    /// A line that is not JSON-RPC.
    pub fn noise(&mut self, from: Direction) -> Vec<Finding> {
        self.garbled[from as usize] = true;
        let mut notes = Notes::new(from, self.revision, None);
        match from {
            _ if std::mem::take(&mut self.torn[from as usize]) => {}
            Direction::ServerToClient => {
                notes.add(&STDOUT_NOISE, "A line on stdout is not a JSON-RPC message")
            }
            Direction::ClientToServer => {
                notes.add(&MESSAGE_INVALID, "A line on stdin is not a JSON-RPC message")
            }
        }
        notes.findings
    }

    /// A body, an event or a WebSocket message that is not JSON-RPC.
    pub fn remote_noise(&mut self, from: Direction) -> Vec<Finding> {
        self.garbled[from as usize] = true;
        let mut notes = Notes::new(from, self.revision, None);
        notes.add(&MESSAGE_INVALID, "A body or an event is not a JSON-RPC message");
        notes.findings
    }

    /// The transport says that a handshake has been made, perhaps before recording began.
    pub fn assume_handshake(&mut self) {
        self.greeted = true;
    }

    /// The transport gave up on a call, so its id is free and an error about it is not the server's.
    pub fn abandon(&mut self, call: CallId) {
        self.forget(call);
    }

    /// Some traffic was not recorded.
    pub fn gap(&mut self) {
        *self = Self {
            revision: self.revision,
            server: self.server,
            speaks: self.speaks,
            blind: true,
            torn: [true; 2],
            ..Self::default()
        };
    }

    fn learn_era(&mut self, seen: &Observed) {
        let asked = seen.link.call.and_then(|call| self.open.get(&call));
        let Some(open) = asked.filter(|open| open.revision.is_some_and(Revision::is_modern)) else { return };
        if is_of_newer_era(seen.message) {
            self.speaks = Speaks::Newer;
        } else if self.speaks == Speaks::Unknown
            && seen.message.method().is_none()
            && (open.method == "server/discover" || seen.http_context.refused)
        {
            self.speaks = Speaks::Older;
        }
    }

    /// An older server is not held to the revision that a client has tried on it.
    fn binding_the_server(&self, revision: Option<Revision>) -> Option<Revision> {
        revision.filter(|revision| !revision.is_modern() || self.speaks != Speaks::Older)
    }

    fn remember(&mut self, call: CallId, open: Open) {
        if self.open.len() >= MAX_OPEN
            && let Some(&oldest) = self.open.keys().next()
        {
            self.forget(oldest);
            self.blind = true;
        }
        self.open.insert(call, open);
    }

    fn forget(&mut self, call: CallId) -> Option<Open> {
        let open = self.open.remove(&call)?;
        if let Some(id) = open.id {
            self.ids.remove(&id);
        }
        Some(open)
    }

    /// The request that a reply answers. After an interim reply the call goes on, under other ids.
    fn answered(&mut self, link: Link) -> Option<Open> {
        let call = link.call?;
        let open = self.forget(call)?;
        if link.role == Role::Interim {
            self.open.insert(call, Open { id: None, ..open.clone() });
        }
        Some(open)
    }
}

/// Whether only a server of revision 2026-07-28 or later would answer so.
pub(crate) fn is_of_newer_era(message: &Message) -> bool {
    match &message.body {
        Body::Result(result) => result.has("resultType") || result.has("supportedVersions"),
        Body::Error(error) => {
            error.get("code").and_then(Json::number).is_some_and(|code| (-32022.0..=-32020.0).contains(&code))
        }
        Body::Request { method, .. } => method == "notifications/subscriptions/acknowledged",
    }
}

/// Tells the ids and tokens of the two sides apart, and those of different scopes.
fn key(id: Json, owner: Direction, http_context: HttpContext) -> u64 {
    Id::of(id).digest(owner) ^ (http_context.scope << 1)
}

fn hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}

fn is_a(value: Option<Json>, kind: &str) -> bool {
    value.is_some_and(|value| value.type_name() == kind)
}

fn is_integer(value: Json) -> bool {
    value.number().is_some_and(|number| number.fract() == 0.0)
}
