//! The rules of Streamable HTTP, applied to one exchange at a time.

use std::collections::BTreeMap;

use scry_wire::{Body, Direction, Message, json::Json};
use serde::{Deserialize, Serialize};

use crate::{Finding, Revision, finding::Notes, inspector::is_of_newer_era, rules::*};

/// By their names in lower case. Of `mcp-name` and `mcp-session-id`, only the presence counts.
pub type Headers = BTreeMap<String, String>;

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";
const NAMED_METHODS: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];

/// One request and its response. It is saved with the indexer's checkpoint, so it keeps nothing from a body.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HttpExchange {
    method: String,
    headers: Headers,
    revision: Option<Revision>,
    /// The request is of the newer era, and nothing has shown yet that the server is.
    is_attempt: bool,
    sets_session: bool,
    /// What the body held.
    requests: u32,
    others: u32,
    /// Its headers contradict its body, or lack what the revision requires.
    mislabelled: bool,
    status: u16,
    streams: bool,
    is_json: bool,
    replies: u32,
}

impl HttpExchange {
    pub fn new(method: &str, headers: Headers) -> Self {
        Self { method: method.to_owned(), headers, ..Self::default() }
    }

    /// A message in the request's body. `agreed` is the revision that the connection has settled on.
    pub fn sent(&mut self, message: &Message, agreed: Option<Revision>) -> Vec<Finding> {
        let (Body::Request { method, params }, Some(_)) = (&message.body, message.id) else {
            self.others += 1;
            self.revision = self.revision.or(agreed);
            return Vec::new();
        };
        self.requests += 1;
        let claimed = params.object("_meta").string("io.modelcontextprotocol/protocolVersion");
        self.revision = match &claimed {
            _ if method == "initialize" => None,
            Some(version) => Revision::parse(version),
            None => agreed,
        };
        let is_modern = |revision: Option<Revision>| revision.is_some_and(Revision::is_modern);
        self.is_attempt = is_modern(self.revision) && !is_modern(agreed);
        let mut notes = Notes::new(Direction::ClientToServer, self.revision, None);
        let header = |name: &str| self.headers.get(name).map(String::as_str);
        let accept = header("accept").unwrap_or_default().to_ascii_lowercase();
        if let Some(missing) = [JSON, EVENTS].iter().find(|kind| !accept.contains(**kind)) {
            notes.add(&HTTP_ACCEPT, format!("A request's `Accept` does not list `{missing}`"));
        }
        let version = header("mcp-protocol-version");
        if version.is_none() {
            notes.add(&HTTP_VERSION_MISSING, "A request has no `MCP-Protocol-Version`");
        }
        let wrong = [
            ("MCP-Protocol-Version", claimed.is_some() && version != claimed.as_deref()),
            ("Mcp-Method", header("mcp-method") != Some(method)),
            ("Mcp-Name", header("mcp-name").is_none() && NAMED_METHODS.contains(&&**method)),
        ];
        if let Some((name, _)) = wrong.iter().find(|(_, is_wrong)| *is_wrong && notes.is_modern()) {
            notes.add(
                &HTTP_HEADERS_WRONG,
                format!("A request's `{name}` is missing or differs from its body"),
            );
            self.mislabelled = true;
        }
        notes.findings
    }

    /// The response's head.
    pub fn response(&mut self, status: u16, headers: &Headers) -> Vec<Finding> {
        let kind = headers.get("content-type").and_then(|value| value.split(';').next());
        let kind = kind.unwrap_or_default().trim().to_ascii_lowercase();
        (self.status, self.streams, self.is_json) = (status, kind == EVENTS, kind == JSON);
        let mut notes = self.notes();
        let wants_stream = self.headers.get("accept").is_some_and(|accept| accept.contains(EVENTS));
        match status {
            401 if !headers.contains_key("www-authenticate") => {
                notes.add(&HTTP_CHALLENGE_MISSING, "A 401 has no `WWW-Authenticate`");
            }
            200 if self.method == "GET" && wants_stream && !self.streams => {
                notes.add(&HTTP_GET_STATUS, "A GET got 200 without an event stream");
            }
            200 if self.requests > 0 && !self.is_json && !self.streams => {
                notes.add(&HTTP_CONTENT_TYPE, "A response is labelled as neither JSON nor an event stream");
            }
            202 | 204 if self.requests > 0 => {
                notes.add(&HTTP_REPLY_MISSING, format!("A request got {status}, which has no reply"));
            }
            200 | 201 | 203..300 if self.requests == 0 && self.others > 0 => {
                notes.add(&HTTP_NOTIFICATION_STATUS, format!("A notification or a reply got {status}"));
            }
            _ => {}
        }
        self.sets_session = headers.contains_key("mcp-session-id");
        self.check_session(&mut notes);
        notes.findings
    }

    /// A message in the response's body.
    pub fn received(&mut self, message: &Message) -> Vec<Finding> {
        let shows_era = self.is_attempt && is_of_newer_era(message);
        self.is_attempt &= !shows_era;
        let mut notes = self.notes();
        if shows_era {
            self.check_session(&mut notes);
        }
        match &message.body {
            Body::Request { .. } => return notes.findings,
            Body::Result(_) if self.mislabelled => {
                notes.add(&HTTP_HEADERS_UNCHECKED, "A request whose headers differ from its body succeeded");
            }
            // A stream's status was sent before its error was known.
            Body::Error(error) if !self.streams => {
                let code = error.get("code").and_then(Json::number).unwrap_or_default() as i64;
                let wanted = match code {
                    -32022..=-32020 => 400,
                    -32601 => 404,
                    _ => self.status,
                };
                if self.status != wanted {
                    let message = format!("The error {code} came with {} rather than {wanted}", self.status);
                    notes.add(&HTTP_ERROR_STATUS, message);
                }
            }
            _ => {}
        }
        self.replies += 1;
        notes.findings
    }

    /// The server finished the response, and the client had not given up on it.
    pub fn finished(&self) -> Vec<Finding> {
        let mut notes = self.notes();
        // In the older era a server may close a stream, and send the reply when the client resumes it.
        let must_reply = self.is_json || (self.streams && notes.is_modern());
        if self.status == 200 && self.replies < self.requests && must_reply {
            notes.add(&HTTP_REPLY_MISSING, "A response ended without the reply to its request");
        }
        notes.findings
    }

    fn check_session(&self, notes: &mut Notes) {
        if self.sets_session {
            notes.add(&HTTP_SESSION_REMOVED, "A response sets `Mcp-Session-Id`");
        }
    }

    /// An older server is not held to the revision that a client has tried on it.
    fn notes(&self) -> Notes<'static> {
        Notes::new(Direction::ServerToClient, self.revision.filter(|_| !self.is_attempt), None)
    }
}
