//! The HTTP exchanges of one connection: which calls each carries, and what its end means for them. No I/O.

use std::collections::BTreeMap;

use scry_checks::{Finding, HttpExchange};
use scry_db::Cause;
use scry_journal::{Http, Stream};
use scry_wire::{BridgeCause, BridgeFailure, CallId, Status};
use serde::{Deserialize, Serialize};

const METHOD_NOT_FOUND: i64 = -32601;

/// Saved with the checkpoint, so all its text has been redacted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Exchanges {
    open: BTreeMap<u64, Exchange>,
    /// For each stream, the exchange that its next line belongs to.
    marks: [Option<u64>; 3],
    /// Some exchange has succeeded.
    reached: bool,
    /// The first to succeed opened a stream, as in HTTP+SSE, whose rules are not those of Streamable HTTP.
    began_with_stream: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Exchange {
    /// What pairing keeps its ids apart by; 0 if they are the connection's.
    pub scope: u64,
    pub status: Option<u16>,
    /// The client's calls in it that it has not answered.
    pub calls: Vec<CallId>,
    /// Its latest frame and call, which a finding points at.
    pub frame: i64,
    pub call: Option<CallId>,
    /// The JSON-RPC code and the words in the body of a refusal.
    pub code: Option<i64>,
    pub said: Option<String>,
    was_sent: bool,
    in_session: bool,
    /// It carries `server/discover`, which an older server may refuse as it would a wrong path.
    is_discovery: bool,
    /// Its messages are now the bridge's own.
    pub failure: Option<BridgeFailure>,
    /// `None` if its start was not recorded.
    pub check: Option<HttpExchange>,
}

/// What becomes of the calls that an exchange leaves unanswered.
pub(super) struct Ending {
    pub status: Status,
    pub error_type: Option<String>,
    pub message: Option<String>,
}

/// What an exchange says of the server, for a diagnosis.
pub(super) struct Health {
    pub status: Option<u16>,
    pub fault: Option<Cause>,
    pub error: Option<String>,
}

impl Exchanges {
    /// Takes any record of an exchange but its last.
    pub fn step(&mut self, record: &Http, is_sse: bool) -> (&mut Exchange, Vec<Finding>) {
        if let Some(stream) = record.line {
            self.marks[stream as usize] = Some(record.exchange);
        }
        let is_head = record.status.is_some() && record.line.is_none();
        if is_head && record.status < Some(300) && !std::mem::replace(&mut self.reached, true) {
            self.began_with_stream = record.method == "GET";
        }
        let is_checked = !is_sse && !self.began_with_stream;
        let exchange = self.open.entry(record.exchange).or_default();
        exchange.scope = if record.own_ids { record.exchange } else { 0 };
        (exchange.status, exchange.failure) = (record.status, record.failure);
        // The bridge sends its first request again, in the same exchange, when it falls back to HTTP+SSE.
        exchange.check.take_if(|_| !is_checked);
        let findings = match record.status {
            None if record.line != Some(Stream::Server) => {
                exchange.was_sent = true;
                exchange.in_session = record.headers.contains_key("mcp-session-id");
                exchange.is_discovery =
                    record.headers.get("mcp-method").is_some_and(|it| it == "server/discover");
                exchange.check =
                    is_checked.then(|| HttpExchange::new(&record.method, record.headers.clone()));
                None
            }
            Some(status) if is_head => {
                (exchange.code, exchange.said) = (None, None);
                exchange.check.as_mut().map(|check| check.response(status, &record.headers))
            }
            _ => None,
        };
        (exchange, findings.unwrap_or_default())
    }

    pub fn end(&mut self, record: &Http) -> Exchange {
        self.open.remove(&record.exchange).unwrap_or_default()
    }

    /// The exchange of the line that a stream is in.
    pub fn current(&mut self, stream: Stream) -> Option<&mut Exchange> {
        self.open.get_mut(&self.marks[stream as usize]?)
    }

    pub fn end_line(&mut self, stream: Stream) {
        self.marks[stream as usize] = None;
    }

    /// The ends of the open exchanges may never be seen.
    pub fn forget_open(&mut self) {
        (self.open, self.marks) = Default::default();
    }

    /// `None` if it says nothing: a server need not offer a stream, or let a session be deleted.
    pub fn health(&self, exchange: &Exchange, record: &Http, error: Option<&str>) -> Option<Health> {
        if record.method == "DELETE" || (record.method == "GET" && self.reached) {
            return None;
        }
        let cause = record.failure.map(|failure| failure.cause);
        let fault = match record.status {
            _ if is_unreachable(record) => Some(Cause::Unreachable),
            _ if record.failure.is_some_and(|it| it.sign_in_unsupported) => Some(Cause::SignInUnsupported),
            Some(404 | 405) if cause == Some(BridgeCause::Unauthorized) => Some(Cause::Unauthorized),
            Some(404 | 405) if exchange.is_discovery => return None,
            Some(300..=399) if cause.is_some() => Some(Cause::EndpointNotFound),
            // The newer era refuses an unknown method with 404.
            Some(404) if exchange.code == Some(METHOD_NOT_FOUND) => None,
            Some(404) if exchange.in_session => Some(Cause::SessionExpired),
            Some(401) => Some(Cause::Unauthorized),
            Some(403) => Some(Cause::Forbidden),
            Some(404 | 405 | 410) => Some(Cause::EndpointNotFound),
            Some(429) => Some(Cause::RateLimited),
            Some(500..) => Some(Cause::ServerError),
            Some(_) => None,
            // The request went out, and the connection was dropped.
            None if cause == Some(BridgeCause::Lost) && exchange.was_sent => Some(Cause::Unreachable),
            None => return None,
        };
        let error = fault.and(error.map(str::to_owned).or_else(|| exchange.said.clone()));
        Some(Health { status: record.status, fault, error })
    }
}

impl Exchange {
    /// Whether its body is about the HTTP request, so that it need be no reply, nor JSON-RPC at all.
    pub fn is_refused(&self) -> bool {
        self.status >= Some(300)
    }

    /// `None` if its calls may yet be answered in another exchange. `error` is the record's, redacted.
    pub fn ending(&self, record: &Http, error: Option<&str>) -> Option<Ending> {
        let lost = |why: &str, message| (Status::Lost, Some(why.to_owned()), message);
        let (status, error_type, message) = match (record.status, self.code) {
            _ if is_unreachable(record) => lost("unreachable", error.map(str::to_owned)),
            // The client sends it again, to where it was pointed.
            (Some(300..400), _) if error.is_none() => (Status::Closed, None, None),
            (Some(400..), Some(code)) => (Status::RpcError, Some(code.to_string()), None),
            (Some(status @ 400..), None) => {
                let said = self.said.as_ref().map_or(String::new(), |said| format!(": {said}"));
                lost("http_error", Some(format!("HTTP {status}{said}")))
            }
            _ if error.is_some() => lost("stream_ended", error.map(str::to_owned)),
            _ if !record.own_ids => return None,
            _ if record.client_left => (Status::Cancelled, None, None),
            _ => lost("stream_ended", None),
        };
        Some(Ending { status, error_type, message })
    }
}

/// The proxy answers for a target that it cannot reach with a 502 of its own.
fn is_unreachable(record: &Http) -> bool {
    match record.failure {
        Some(failure) => failure.cause == BridgeCause::Unreachable,
        None => record.error.is_some() && matches!(record.status, None | Some(502)),
    }
}
