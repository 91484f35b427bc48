//! What a [`Conversation`] learns from each line, and the few that it changes.

use std::time::Instant;

use scry_rules::Line;
use scry_wire::{
    Body, Frame, Id, Message,
    handshake::{DISCOVER, INITIALIZE},
    json::{self, Json, Object},
};

use super::{Asked, Call, Conversation, Phase, failure};
use crate::keep_alive::setup::{CANCELLED, LISTEN, Setup};

const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
/// Of the requests that either side leaves open.
const MAX_OPEN: usize = 100_000;

/// What becomes of a line from the client.
#[derive(Debug, PartialEq)]
pub enum Admission {
    Now(Line),
    /// It waits for the next process. With its id, if it is a request.
    Later(Option<Id>),
    /// It cancels this request, which may be among those that wait.
    Cancels(Id),
}

/// What becomes of one message.
enum Fate<'a> {
    Pass,
    /// This id is written otherwise.
    Rename(Json<'a>, String),
    Drop,
}

impl Conversation {
    /// Learns from a line that passed before there was a rule, and takes it that the server agreed.
    pub fn recall(&mut self, client_line: &[u8]) {
        for message in messages(&json::lossy(client_line)) {
            if let Body::Request { method, params } = &message.body {
                self.setup.sent(method, params, message.id, message.text);
                if Setup::lasts(method) && method != DISCOVER {
                    self.setup.succeeded(method, &params_text(&message));
                }
                self.is_established = true;
            }
        }
    }

    pub fn admit(&mut self, line: &[u8]) -> Admission {
        if self.is_running() && !self.has_restarted && self.asked.is_empty() {
            return Admission::Now(Line::Pass);
        }
        let text = json::lossy(line);
        let messages = messages(&text);
        let are_answers = !messages.is_empty() && messages.iter().all(|it| it.method().is_none());
        if self.is_holding() && !are_answers {
            let [message] = &messages[..] else { return Admission::Later(None) };
            return match cancelled(message).map(Id::of) {
                Some(id) if self.calls.contains_key(&id) => Admission::Now(Line::Pass),
                Some(id) => Admission::Cancels(id),
                None => Admission::Later(message.id.map(Id::of)),
            };
        }
        let fates = messages.iter().map(|message| match (message.method(), message.id) {
            (None, Some(id)) => match self.asked.remove(&Id::of(id)) {
                Some(asked) if asked.for_server != asked.for_client => Fate::Rename(id, asked.for_server),
                // The process that asked is gone, and the next may use the same id.
                None if self.has_restarted || matches!(self.phase, Phase::Down | Phase::GivenUp(_)) => {
                    Fate::Drop
                }
                _ => Fate::Pass,
            },
            _ => Fate::Pass,
        });
        Admission::Now(rewrite(&text, fates.collect()))
    }

    /// An admitted line is on its way to the server. `false` if there is none, and its requests have been failed.
    pub fn sending(&mut self, line: &[u8]) -> bool {
        if let Phase::GivenUp(message) = &self.phase {
            let message = message.clone();
            self.refuse(line, &message);
            return false;
        }
        for message in messages(&json::lossy(line)) {
            let Body::Request { method, params } = &message.body else { continue };
            self.setup.sent(method, params, message.id, message.text);
            if let Some(id) = cancelled(&message) {
                self.calls.remove(&Id::of(id));
            } else if let Some(id) = message.id.filter(|_| method != LISTEN && self.calls.len() < MAX_OPEN) {
                self.serial += 1;
                let params = Setup::lasts(method).then(|| params_text(&message));
                let call =
                    Call { serial: self.serial, id: id.text().into(), method: method.to_string(), params };
                self.calls.insert(Id::of(id), call);
            }
        }
        true
    }

    /// Fails the requests of a line that will never be sent.
    pub fn refuse(&mut self, line: &[u8], why: &str) {
        for message in messages(&json::lossy(line)) {
            self.commands.extend(message.method().and(message.id).map(|id| failure(id.text(), why)));
        }
    }

    /// A line over the limit passes as it is, so what it asks keeps its id. `outline` stands for one of its messages.
    pub fn server_outline(&mut self, outline: &str, now: Instant) {
        match Message::parse(outline).map(|message| (message.method().is_some(), message.id)) {
            Some((true, Some(id))) => self.ask(id, id.text().into()),
            _ => drop(self.server_line(outline.as_bytes(), now)),
        }
    }

    pub fn server_line(&mut self, line: &[u8], now: Instant) -> Line {
        let text = json::lossy(line);
        let fates = messages(&text).into_iter().map(|message| match (&message.body, message.id) {
            (Body::Request { .. }, Some(id)) => self.server_request(id),
            (Body::Request { method, params }, None) => self.server_notification(method, params),
            (body, Some(id)) => self.answer(id, matches!(body, Body::Result(_)), now),
            (_, None) => Fate::Pass,
        });
        rewrite(&text, fates.collect())
    }

    /// Each process counts its requests from the start, and a client must not see an id twice.
    fn server_request<'a>(&mut self, id: Json<'a>) -> Fate<'a> {
        if !self.has_restarted {
            self.ask(id, id.text().into());
            return Fate::Pass;
        }
        let new = format!("\"{}\"", self.new_id("server"));
        self.ask(id, new.clone());
        Fate::Rename(id, new)
    }

    fn ask(&mut self, id: Json, for_client: String) {
        if let Some(known) = Json::parse(&for_client).map(Id::of).filter(|_| self.asked.len() < MAX_OPEN) {
            self.asked.insert(known, Asked { for_client, for_server: id.text().into() });
        }
    }

    fn server_notification<'a>(&mut self, method: &str, params: &Object<'a>) -> Fate<'a> {
        match method {
            ACKNOWLEDGED => {
                if let Some(id) = params.object("_meta").get(SUBSCRIPTION_KEY) {
                    self.confirmed(&Id::of(id));
                }
                Fate::Pass
            }
            CANCELLED => {
                let Some(written) = params.get("requestId") else { return Fate::Pass };
                let id = Id::of(written);
                if self.setup.has_listen(&id) {
                    return self.listen_ended(&id);
                }
                let is_it = |_: &Id, asked: &mut Asked| {
                    Json::parse(&asked.for_server).map(Id::of) == Some(id.clone())
                };
                match self.asked.extract_if(is_it).next() {
                    Some((known, asked)) if known != id => Fate::Rename(written, asked.for_client),
                    _ => Fate::Pass,
                }
            }
            _ => Fate::Pass,
        }
    }

    /// A server that is asked to stop ends its subscriptions, but the client's go on with the next.
    fn listen_ended(&mut self, id: &Id) -> Fate<'static> {
        if matches!(self.phase, Phase::Down) {
            return Fate::Drop;
        }
        self.setup.end_listen(id);
        self.confirmed(id);
        Fate::Pass
    }

    fn answer(&mut self, id: Json, is_result: bool, now: Instant) -> Fate<'static> {
        let id = Id::of(id);
        let opens = matches!(&self.phase, Phase::Opening { id: opening, .. } if *opening == id);
        self.has_answered = true;
        if self.repeated.remove(&id) {
            match (opens, self.setup.opening()) {
                (true, Some((INITIALIZE, _))) if !is_result => self.unusable("refused the handshake"),
                (true, _) => self.settle(now),
                (false, _) => self.confirmed(&id),
            }
            return Fate::Drop;
        }
        if self.setup.has_listen(&id) {
            return self.listen_ended(&id);
        }
        let Some(call) = self.calls.remove(&id).or_else(|| self.calls.remove(&id.as_number()?)) else {
            return Fate::Pass;
        };
        self.is_established |= is_result;
        self.has_served |= call.params.is_none() && call.method != "ping" && !call.method.ends_with("/list");
        if let Some(params) = call.params.filter(|_| is_result) {
            self.setup.succeeded(&call.method, &params);
        }
        if call.method == INITIALIZE && matches!(self.phase, Phase::Opening { .. }) {
            self.ready(false);
        }
        Fate::Pass
    }
}

fn messages(text: &str) -> Vec<Message<'_>> {
    match Frame::parse(text) {
        Frame::Single(message) => vec![message],
        Frame::Batch(items) => items.into_iter().filter_map(|item| Message::parse(item.text())).collect(),
        Frame::Noise => Vec::new(),
    }
}

fn params_text(message: &Message) -> String {
    Object::parse(message.text).and_then(|it| it.get("params")).map_or("{}", Json::text).into()
}

fn cancelled<'a>(message: &Message<'a>) -> Option<Json<'a>> {
    match &message.body {
        Body::Request { method, params } if method == CANCELLED => params.get("requestId"),
        _ => None,
    }
}

/// A batch is dropped only as a whole. An answer that nobody awaits does no harm among others.
fn rewrite(text: &str, fates: Vec<Fate>) -> Line {
    if !fates.is_empty() && fates.iter().all(|fate| matches!(fate, Fate::Drop)) {
        return Line::Drop;
    }
    let (mut line, mut copied) = (String::new(), 0);
    for fate in fates {
        if let Fate::Rename(id, new) = fate {
            let start = id.text().as_ptr().addr() - text.as_ptr().addr();
            line.extend([&text[copied..start], &new]);
            copied = start + id.text().len();
        }
    }
    if copied == 0 { Line::Pass } else { Line::Replace((line + &text[copied..]).into()) }
}
