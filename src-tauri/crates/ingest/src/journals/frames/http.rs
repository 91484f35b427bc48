//! What the HTTP exchanges around a connection's frames add to them.

use rusqlite::params;
use scry_db::columns::Word;
use scry_journal::{Http, Moment, Stream};
use scry_wire::{
    Body, BridgeFailure, Direction, Link, Message, Role,
    describe::{Answer, shorten},
    json::Json,
};

use super::{FrameInfo, Frames};
use crate::{Error, journals::exchanges::Health};

/// How much of a refusal's body, or of a failure's cause, becomes a call's error message.
const SAID_CHARS: usize = 300;

impl Frames<'_> {
    pub fn http(&mut self, record: &Http, at: Moment) -> Result<(), Error> {
        if record.ended {
            return self.end_exchange(record, at);
        }
        let (is_sse, mut record) = (self.origin.transport.as_deref() == Some("sse"), record.clone());
        record.headers.values_mut().for_each(|value| *value = self.redactor.text(value).into_owned());
        let names = ["mcp-session-id", "mcp-protocol-version"];
        if record.status.is_none() && names.iter().any(|name| record.headers.contains_key(*name)) {
            self.inspection.inspector().assume_handshake();
        }
        let (exchange, findings) = self.conversation.exchanges.step(&record, is_sse);
        if let Some(status) = record.status.filter(|_| record.line.is_none()) {
            exchange.calls.iter().for_each(|call| self.drafts.http_status(*call, status));
            if status < 300 && record.method != "DELETE" {
                self.health = Some(Health { status: Some(status), fault: None, error: None });
            }
        }
        self.inspection.keep(findings, at, exchange.frame, exchange.call)
    }

    /// Set if the message is the bridge's own error, which says nothing of the server's protocol.
    pub(super) fn bridge_failure(&mut self, seen: FrameInfo) -> Option<BridgeFailure> {
        let exchange = self.conversation.exchanges.current(Stream::Server);
        exchange.filter(|_| seen.direction == Direction::ServerToClient)?.failure
    }

    /// Ties a message that pairing has placed to its exchange, if it has one. `shown` is the message redacted.
    pub(super) fn carried(&mut self, sent: &Message, shown: &str, link: Link, seen: FrameInfo) -> Link {
        let Some(exchange) = self.conversation.exchanges.current(stream_of(seen)) else { return link };
        if let (Body::Error(error), true) = (&sent.body, exchange.is_refused()) {
            let answer = Answer::of(shown);
            exchange.code = error.get("code").and_then(Json::number).map(|code| code as i64);
            exchange.said = answer.as_ref().and_then(Answer::error_message);
            // A server that refuses a request before reading it cannot give its id.
            if let (Role::Unmatched, Some(&first)) = (link.role, exchange.calls.first()) {
                exchange.calls.iter().for_each(|call| self.drafts.answer(*call, answer.as_ref(), seen));
                return Link { call: Some(first), role: Role::Response };
            }
        }
        match (link.role, link.call, exchange.status) {
            (Role::Request | Role::Retry, Some(call), Some(status)) => self.drafts.http_status(call, status),
            (Role::Request | Role::Retry, Some(call), None) => exchange.calls.push(call),
            (Role::Response | Role::Interim | Role::Late, Some(call), _) => {
                exchange.calls.retain(|open| *open != call);
            }
            _ => {}
        }
        link
    }

    /// Applies the transport's rules to a message that has been stored as `frame`.
    pub(super) fn check_carried(
        &mut self,
        sent: &Message,
        link: Link,
        seen: FrameInfo,
        frame: i64,
    ) -> Result<(), Error> {
        let Some(exchange) = self.conversation.exchanges.current(stream_of(seen)) else { return Ok(()) };
        (exchange.frame, exchange.call) = (frame, exchange.call.or(link.call));
        // An outline lacks the metadata that the headers must agree with.
        exchange.check.take_if(|_| seen.cut);
        let Some(check) = &mut exchange.check else { return Ok(()) };
        let findings = match seen.direction {
            Direction::ClientToServer => check.sent(sent, self.inspection.inspector().agreed()),
            Direction::ServerToClient => check.received(sent),
        };
        self.inspection.keep(findings, seen.at, frame, link.call)
    }

    /// If redacted `text` is the body of a refusal or of a mere acknowledgement, the link to store it with.
    pub(super) fn plain_body(&mut self, stream: Stream, text: &str) -> Option<Link> {
        let exchange = self.conversation.exchanges.current(stream)?;
        if !exchange.is_refused() && exchange.status != Some(202) {
            return None;
        }
        exchange.said = Some(shorten(text, SAID_CHARS));
        Some(Link { call: exchange.calls.first().copied(), role: Role::Noise })
    }

    pub(super) fn save_health(&self) -> Result<(), Error> {
        if let Some(Health { status, fault, error }) = &self.health {
            let sql = "UPDATE connections SET http_status = ?, http_fault = ?, http_error = ? WHERE id = ?";
            self.db.execute(sql, params![status, fault.map(Word), error, self.connection])?;
        }
        Ok(())
    }

    fn end_exchange(&mut self, record: &Http, at: Moment) -> Result<(), Error> {
        let exchange = self.conversation.exchanges.end(record);
        let error = record.error.as_ref().map(|error| self.said_of(error));
        // A success counted when its head came. A stream that ends long after says nothing new.
        if record.status.is_none() || exchange.is_refused() {
            let health = self.conversation.exchanges.health(&exchange, record, error.as_deref());
            self.health = health.or(self.health.take());
        }
        let mut was_awaited = false;
        for &call in &exchange.calls {
            let Some(ending) = exchange.ending(record, error.as_deref()) else {
                was_awaited |= self.conversation.pairing.awaits_reply(call);
                continue;
            };
            if self.conversation.pairing.cut_short(call, ending.status, ending.error_type, at.mono_ns) {
                was_awaited = true;
                self.drafts.fail(call, ending.message);
                self.inspection.inspector().abandon(call);
            }
        }
        let check = exchange.check.filter(|_| was_awaited && error.is_none() && !record.client_left);
        let findings = check.map(|check| check.finished()).unwrap_or_default();
        self.inspection.keep(findings, at, exchange.frame, exchange.call)
    }

    /// A failure's cause may quote the server's address, whose path can be a secret.
    fn said_of(&self, error: &str) -> String {
        shorten(&self.redactor.url(error), SAID_CHARS)
    }
}

pub(super) fn stream_of(seen: FrameInfo) -> Stream {
    if seen.direction == Direction::ClientToServer { Stream::Client } else { Stream::Server }
}
