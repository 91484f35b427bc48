//! Redacting, pairing and storing the frames of one batch.

mod edits;
mod http;

use std::collections::HashMap;

use rusqlite::{Connection, params};
use scry_checks::HttpContext;
use scry_db::{columns::Word, edit::RESTARTED};
use scry_journal::{Moment, Stream};
use scry_redact::{Lines, Redactor};
use scry_wire::{
    Body, CallId, Direction, Frame, Id, Link, Message, Pairing, Piece, Role, Status,
    describe::{Answer, Progress, Request},
    json,
};
use serde::{Deserialize, Serialize};

pub(super) use self::edits::Server;
use super::{
    exchanges::{Exchanges, Health},
    inspection::{Inspection, InspectionState},
    streams::Line,
};
use crate::{
    Error,
    calls::{
        attribution::Attribution,
        drafts::{Drafts, Origin},
        frames::{self, FrameInfo, without_last_word},
    },
    index::Indexed,
};

/// What a connection's frames so far mean for the next one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Conversation {
    pairing: Pairing,
    inspected: InspectionState,
    logs: [Lines; 3],
    /// For each stream, the stored head of the oversize frame that it is in.
    heads: [Option<i64>; 3],
    /// The latest `initialize` or `server/discover`, with the version that it asked for.
    handshake: Option<(CallId, Option<String>)>,
    exchanges: Exchanges,
}

pub(super) struct Frames<'a> {
    db: &'a Connection,
    pub redactor: &'a Redactor,
    connection: i64,
    conversation: Conversation,
    origin: Origin,
    drafts: Drafts<'a>,
    inspection: Inspection<'a>,
    /// The call of each of the client's ids that this batch has seen.
    ids: HashMap<Id, CallId>,
    protocol_version: Option<String>,
    health: Option<Health>,
    /// The server has given a result in this batch.
    served: bool,
    pub count: u64,
    pub bytes: u64,
}

impl<'a> Frames<'a> {
    pub fn new(
        db: &'a Connection,
        redactor: &'a Redactor,
        connection: i64,
        mut conversation: Conversation,
    ) -> Result<Self, Error> {
        let (origin, drafts) = (Origin::of_connection(db, connection)?, Drafts::new(db)?);
        Ok(Self {
            db,
            redactor,
            connection,
            inspection: Inspection::resume(db, connection, std::mem::take(&mut conversation.inspected)),
            conversation,
            origin,
            drafts,
            ids: HashMap::new(),
            protocol_version: None,
            health: None,
            served: false,
            count: 0,
            bytes: 0,
        })
    }

    pub fn server(&self) -> &str {
        &self.origin.server
    }

    pub fn client(&self) -> Option<&str> {
        self.origin.client.as_deref()
    }

    pub fn add(&mut self, stream: Stream, at: Moment, line: Line, piece: Piece) -> Result<(), Error> {
        let direction =
            if stream == Stream::Client { Direction::ClientToServer } else { Direction::ServerToClient };
        let seen = |size, cut| FrameInfo { cut, ..FrameInfo::new(direction, at, size) };
        let may_be_message = stream != Stream::Stderr && matches!(line, Line::Whole | Line::Doubtful);
        let ends_line = !matches!(piece, Piece::Head(_));
        match piece {
            _ if line == Line::Fragment => {}
            Piece::Head(_) if line == Line::Doubtful => {}
            Piece::Frame(bytes) => {
                let text = json::lossy(&bytes);
                let seen = FrameInfo {
                    misencoded: text.as_bytes() != &bytes[..],
                    bom: text.starts_with('\u{feff}'),
                    ..seen(bytes.len() as u64, false)
                };
                let text = text.trim_end_matches('\r');
                match if may_be_message { Frame::parse(text) } else { Frame::Noise } {
                    Frame::Single(message) => self.message(&message, seen)?,
                    Frame::Batch(items) => {
                        for item in items {
                            let seen = FrameInfo { size: item.text().len() as u64, batched: true, ..seen };
                            match Message::parse(item.text()) {
                                Some(message) => self.message(&message, seen)?,
                                None => self.text(stream, item.text(), seen)?,
                            }
                        }
                    }
                    Frame::Noise if text.trim().is_empty() || line == Line::Doubtful => {}
                    Frame::Noise => self.text(stream, text, seen)?,
                }
            }
            Piece::Head(bytes) => {
                let text = json::lossy(&bytes);
                self.text(stream, without_last_word(&text), seen(bytes.len() as u64, true))?;
                self.conversation.heads[stream as usize] = Some(self.db.last_insert_rowid());
            }
            Piece::Tail { size, messages } => {
                let messages = if may_be_message { messages.as_slice() } else { &[] };
                self.tail(stream, messages, seen(size, true))?;
            }
        }
        if ends_line {
            self.conversation.exchanges.end_line(stream);
        }
        Ok(())
    }

    pub fn gap(&mut self, at: Moment) {
        self.conversation.pairing.gap(at.mono_ns);
        self.conversation.exchanges.forget_open();
        self.inspection.inspector().gap();
    }

    pub fn close(&mut self, at: Moment, is_restart: bool) {
        self.conversation.pairing.close(at.mono_ns);
        for mut outcome in self.conversation.pairing.take_outcomes() {
            let is_cut_off =
                outcome.status == Status::Lost && outcome.error_type.as_deref() == Some("connection_ended");
            if is_restart && is_cut_off {
                outcome.error_type = Some(RESTARTED.to_owned());
            }
            self.drafts.end(outcome);
        }
        self.conversation.exchanges.forget_open();
    }

    pub fn finish(mut self, indexed: &mut Indexed) -> Result<Conversation, Error> {
        for outcome in self.conversation.pairing.take_outcomes() {
            self.drafts.end(outcome);
        }
        self.save_health()?;
        indexed.frames += self.count;
        // First, since a call that Scry answered takes its findings back.
        self.conversation.inspected = self.inspection.finish()?;
        indexed.calls += self.drafts.write()?;
        let sql =
            "UPDATE connections SET protocol_version = coalesce(?1, protocol_version), served = served OR ?2
                   WHERE id = ?3 AND (?1 IS NOT NULL OR served < ?2)";
        self.db.prepare_cached(sql)?.execute((&self.protocol_version, self.served, self.connection))?;
        Ok(self.conversation)
    }

    fn message(&mut self, sent: &Message, seen: FrameInfo) -> Result<(), Error> {
        let text = self.redactor.frame(sent.text);
        let link = self.pair(sent, &text, seen)?;
        self.insert(link, seen, &text)?;
        self.inspect(sent, &text, link, seen, self.db.last_insert_rowid())
    }

    fn inspect(
        &mut self,
        sent: &Message,
        text: &str,
        link: Link,
        seen: FrameInfo,
        frame: i64,
    ) -> Result<(), Error> {
        if self.bridge_failure(seen).is_some() {
            link.call.into_iter().for_each(|call| self.inspection.inspector().abandon(call));
            return Ok(());
        }
        let http_context = self.http_context(seen);
        self.inspection.message(sent, text, link, seen, http_context, frame)?;
        self.check_carried(sent, link, seen, frame)
    }

    fn http_context(&mut self, seen: FrameInfo) -> HttpContext {
        let exchange = self.conversation.exchanges.current(http::stream_of(seen));
        exchange
            .map_or(HttpContext::default(), |it| HttpContext { scope: it.scope, refused: it.is_refused() })
    }

    /// Pairing reads the message as `sent`, so that no redaction rule can break it. What is kept comes from `redacted`.
    fn pair(&mut self, sent: &Message, redacted: &str, seen: FrameInfo) -> Result<Link, Error> {
        let reparsed = if redacted == sent.text { None } else { Message::parse(redacted) };
        let shown = reparsed.as_ref().unwrap_or(sent);
        let request = sent.id.and_then(|_| Request::of(shown));
        let fingerprint = request.as_ref().map_or(0, Request::fingerprint);
        let scope = self.http_context(seen).scope;
        self.conversation.pairing.enter_scope(scope);
        let (failure, now_ns) = (self.bridge_failure(seen), seen.at.mono_ns);
        let pairing = &mut self.conversation.pairing;
        let link = match failure {
            Some(failure) => pairing.fail(sent.id, failure.error_type(), now_ns),
            None => pairing.observe(seen.direction, sent, fingerprint, now_ns, self.drafts.next_id),
        };
        self.note_id(sent, link, seen.direction);
        let Some(call) = link.call else { return Ok(self.carried(sent, redacted, link, seen)) };
        match (link.role, request) {
            (Role::Request, Some(request)) => {
                self.introduce_client(call, &request, seen)?;
                // A masked number has become a string.
                let types = reparsed.as_ref().and_then(|_| Request::of(sent));
                let sent = types.as_ref().unwrap_or(&request);
                let attribution =
                    Attribution::claimed(self.db, &self.origin, &request, sent, seen.at.wall_us)?;
                self.drafts.open(&self.origin, attribution, &request, sent, seen);
            }
            (Role::Retry, _) => self.drafts.retry(call, seen),
            (Role::Progress, _) => self.drafts.progress(call, Progress::of(shown)),
            (Role::Response | Role::Late, _) => {
                let answer = Answer::of(shown.text);
                if let (Some(answer), Body::Result(_)) = (&answer, &sent.body) {
                    self.served |= seen.direction == Direction::ServerToClient;
                    self.introduce_server(call, answer)?;
                }
                // An outline has lost its content, and would pass for an empty result.
                self.drafts.answer(call, answer.as_ref().filter(|_| !seen.cut), seen);
            }
            _ => {}
        }
        Ok(self.carried(sent, redacted, link, seen))
    }

    /// Pairs an oversize frame by its outline, and gives its stored head to the call.
    fn tail(&mut self, stream: Stream, messages: &[String], seen: FrameInfo) -> Result<(), Error> {
        let (mut first, head) = (None, self.conversation.heads[stream as usize].take());
        for message in messages.iter().filter_map(|text| Message::parse(text)) {
            let text = self.redactor.frame(message.text);
            let link = self.pair(&message, &text, seen)?;
            self.inspect(&message, &text, link, seen, head.unwrap_or_default())?;
            first.get_or_insert(link);
        }
        let sql = "UPDATE frames SET size = ?, call_id = ?, role = coalesce(?, role) WHERE id = ?";
        let (call, role) = (first.and_then(|link| link.call), first.map(|link| Word(link.role)));
        self.db.execute(sql, (seen.size as i64, call, role, head))?;
        Ok(())
    }

    fn text(&mut self, stream: Stream, text: &str, seen: FrameInfo) -> Result<(), Error> {
        let is_head = seen.cut && stream != Stream::Stderr && text.starts_with(['{', '[']);
        let logs = &mut self.conversation.logs[stream as usize];
        let text = if is_head { self.redactor.frame(text) } else { self.redactor.line(logs, text) };
        let role = if stream == Stream::Stderr { Role::Stderr } else { Role::Noise };
        let plain_body = self.plain_body(stream, &text);
        self.insert(plain_body.unwrap_or(Link { call: None, role }), seen, &text)?;
        if role == Role::Noise && !is_head && plain_body.is_none() {
            let is_remote = self.origin.transport.as_deref() != Some("stdio");
            self.inspection.noise(seen, is_remote, self.db.last_insert_rowid())?;
        }
        Ok(())
    }

    fn insert(&mut self, link: Link, seen: FrameInfo, text: &str) -> Result<(), Error> {
        self.count += 1;
        self.bytes += text.len() as u64;
        frames::store(self.db, Some(self.connection), link, seen, text)?;
        if let Some(call) = link.call {
            self.drafts.note_frame(call, text);
        }
        Ok(())
    }

    fn introduce_client(&mut self, call: CallId, request: &Request, seen: FrameInfo) -> Result<(), Error> {
        if seen.direction != Direction::ClientToServer {
            return Ok(());
        }
        let version = request.protocol_version();
        // A probe's version counts only once the server accepts it.
        if matches!(request.method.as_str(), "initialize" | "server/discover") {
            self.conversation.handshake = Some((call, version));
        } else if version.is_some() {
            self.protocol_version = version;
        }
        if let Some(client) =
            request.client().filter(|client| self.origin.client.as_ref() != Some(&client.name))
        {
            let sql = "UPDATE connections SET client = ?, client_version = ? WHERE id = ?";
            self.db.execute(sql, params![client.name, client.version, self.connection])?;
            self.origin.client = Some(client.name);
        }
        Ok(())
    }

    fn introduce_server(&mut self, call: CallId, answer: &Answer) -> Result<(), Error> {
        let Some((_, asked)) = self.conversation.handshake.take_if(|(handshake, _)| *handshake == call)
        else {
            return Ok(());
        };
        let greeting = answer.greeting();
        self.protocol_version = greeting.protocol_version.or(asked);
        let (name, version) = greeting.server.map(|server| (server.name, server.version)).unzip();
        let sql = "UPDATE connections SET server_name = ?, server_version = ?, capabilities = ? WHERE id = ?";
        self.db.execute(sql, params![name, version.flatten(), greeting.capabilities, self.connection])?;
        Ok(())
    }
}
