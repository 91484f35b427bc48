//! What rules and keep-alive did to a connection's calls.

use rusqlite::params;
use scry_db::{
    body::{self, Body, FRAME_TEXT},
    edit::{self, Intervention, delivered},
    exchange,
};
use scry_journal::{Edit, Moment};
use scry_wire::{
    AppliedAction, CallId, Direction, Id, Link, Message, Role,
    describe::{Answer, shorten},
    json::Json,
    tokens,
};
use xxhash_rust::xxh3::xxh3_64;

use super::{FrameInfo, Frames};
use crate::{Error, calls::drafts::Edited};

/// How far back an edit's request is looked for, if an earlier batch has stored its reply.
const EARLIER_CALLS: u32 = 5000;
const CAUSE_CHARS: usize = 500;

/// What is known of the server when keep-alive answers for it.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::journals) enum Server {
    Running,
    Restarting,
    Ended,
}

impl Frames<'_> {
    pub fn edit(&mut self, edit: &Edit, server: Server, at: Moment) -> Result<(), Error> {
        let whole = edit.message.as_deref().map(str::trim_end);
        let seen = FrameInfo::new(Direction::ServerToClient, at, whole.map_or(0, str::len) as u64);
        let shown = with_references(edit).map(|text| self.redactor.frame(text.trim_end()).into_owned());
        let Some(request) = &edit.request else {
            let link = Link { call: None, role: Role::Delivered };
            return shown.map_or(Ok(()), |text| self.insert(link, seen, &text));
        };
        let Some(id) = Json::parse(request) else { return Ok(()) };
        let does = |action| edit.rules.iter().any(|rule| rule.action == action);
        // Its rule may be removed while a server is being replaced.
        let is_outage = does(AppliedAction::KeepAlive) || edit.rules.is_empty();
        self.conversation.pairing.enter_scope(0);
        let ended = match (edit.answered, is_outage) {
            (false, _) => None,
            (true, true) => self.conversation.pairing.fail(Some(id), server.error_type(), at.mono_ns).call,
            (true, false) => self.pair_own_reply(request, whole, at),
        };
        let call = match ended {
            None => self.find_call(id)?,
            call => call,
        };
        let Some(call) = call else { return Ok(()) };
        let intervention = match edit.answered {
            // A call that the server died in is its failure, whoever told the client.
            true if is_outage && (server == Server::Running || ended.is_none()) => None,
            true => Some(Intervention::Answered),
            false => does(AppliedAction::Delay).then_some(Intervention::Delayed),
        };
        if edit.answered {
            self.inspection.inspector().abandon(call);
        }
        if edit.answered && !is_outage {
            self.drafts.answer(call, shown.as_deref().and_then(Answer::of).as_ref(), seen);
        }
        let is_result = self.drafts.has_tokens(call);
        let count = |frame: &str| {
            let answer = Answer::of(frame)?;
            Some(if is_result { tokens::of_answer(&answer) } else { tokens::estimate(answer.value.text()) })
        };
        // A cap that has cut the structured data is for a client that gives its model the data.
        let cuts_data = edit.quotes.iter().any(|quote| quote.pointer == "/structuredContent");
        let count_sent = |frame: &str| {
            let data =
                cuts_data.then(|| Answer::of(frame)?.value.object().get("structuredContent")).flatten();
            count(frame).max(data.map(|data| tokens::estimate(data.text())))
        };
        let sent_tokens = match whole.filter(|_| !edit.answered) {
            Some(_) => self.sent_tokens(call, count_sent)?,
            None => None,
        };
        let kept = edit.kept.as_ref().map(|name| self.kept_key(name)).transpose()?;
        let delivered_tokens = whole.and_then(count);
        self.drafts
            .edit(call, Edited { rules: &edit.rules, intervention, sent_tokens, delivered_tokens, kept });
        shown
            .map_or(Ok(()), |text| self.insert(Link { call: Some(call), role: Role::Delivered }, seen, &text))
    }

    pub fn rule_failed(&self, rule: Option<&str>, cause: &str, at: Moment) -> Result<(), Error> {
        let sql = "INSERT INTO rule_problems (connection_id, rule, cause, last_at) VALUES (?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET count = count + 1, cause = excluded.cause, last_at = excluded.last_at";
        let (rule, cause) = (rule.map(edit::plain_id), shorten(&self.redactor.text(cause), CAUSE_CHARS));
        self.db.prepare_cached(sql)?.execute(params![
            self.connection,
            rule.unwrap_or_default(),
            cause,
            at.wall_us
        ])?;
        Ok(())
    }

    /// Lets an edit that follows in this batch find its call.
    pub(super) fn note_id(&mut self, sent: &Message, link: Link, from: Direction) {
        let is_clients = match link.role {
            Role::Request | Role::Retry | Role::Poll => from == Direction::ClientToServer,
            Role::Response | Role::Interim | Role::Late => from == Direction::ServerToClient,
            _ => false,
        };
        if let (true, Some(id), Some(call)) = (is_clients, sent.id, link.call) {
            self.ids.insert(Id::of(id), call);
        }
    }

    fn pair_own_reply(&mut self, request: &str, message: Option<&str>, at: Moment) -> Option<CallId> {
        // Only a result can be too long to record.
        let stand_in = format!(r#"{{"jsonrpc":"2.0","id":{request},"result":{{}}}}"#);
        let reply = Message::parse(message.unwrap_or(&stand_in)).filter(|reply| reply.method().is_none())?;
        let (pairing, next_id) = (&mut self.conversation.pairing, self.drafts.next_id);
        pairing.observe(Direction::ServerToClient, &reply, 0, at.mono_ns, next_id).call
    }

    fn find_call(&self, id: Json) -> rusqlite::Result<Option<CallId>> {
        let id = Id::of(id);
        if let Some(call) = self.ids.get(&id) {
            return Ok(Some(*call));
        }
        let sql = format!(
            "SELECT call_id, {FRAME_TEXT} FROM (
                SELECT id AS call FROM calls WHERE connection_id = ? AND direction = 'client_to_server'
                ORDER BY id DESC LIMIT {EARLIER_CALLS}
             ) CROSS JOIN frames ON call_id = call WHERE role IN ('request', 'retry', 'poll')"
        );
        let mut query = self.db.prepare_cached(&sql)?;
        let mut rows = query.query([self.connection])?;
        while let Some(row) = rows.next()? {
            let Ok(Body::<String>(frame)) = row.get(1) else { continue };
            if Message::parse(&frame).and_then(|request| request.id).is_some_and(|other| Id::of(other) == id)
            {
                return row.get(0);
            }
        }
        Ok(None)
    }

    fn sent_tokens(
        &self,
        call: CallId,
        count: impl Fn(&str) -> Option<u64>,
    ) -> rusqlite::Result<Option<u64>> {
        let frame = match exchange::last_frame(self.db, call, exchange::ANSWERS) {
            Err(error) if body::is_unreadable(&error) => None,
            frame => frame?,
        };
        let Some(frame) = frame else { return Ok(None) };
        if let Some(tokens) = count(&frame) {
            return Ok(Some(tokens));
        }
        let sql =
            format!("SELECT max(size) FROM frames WHERE call_id = ? AND role IN ({})", exchange::ANSWERS);
        let size: i64 = self.db.query_row(&sql, [call], |row| row.get(0))?;
        Ok(Some(tokens::of_start(&frame, size as u64)))
    }

    /// A name holds for a client's whole connection, whichever process serves it.
    fn kept_key(&self, name: &str) -> rusqlite::Result<i64> {
        let sql = "SELECT coalesce(continues_first, journal_id) FROM connections WHERE id = ?";
        let first: String = self.db.prepare_cached(sql)?.query_row([self.connection], |row| row.get(0))?;
        Ok(xxh3_64(format!("{first} {name}").as_bytes()) as i64)
    }
}

impl Server {
    fn error_type(self) -> &'static str {
        match self {
            Self::Running => "connection_ended",
            Self::Restarting => edit::RESTARTED,
            Self::Ended => edit::SERVER_DOWN,
        }
    }
}

/// The edit's message with no text of a capped result in it. `None` also if its quotes do not fit it.
fn with_references(edit: &Edit) -> Option<String> {
    let (message, mut text, mut done) = (edit.message.as_ref()?, String::new(), 0);
    for quote in &edit.quotes {
        text += message.get(done..quote.at.start).filter(|_| quote.at.start <= quote.at.end)?;
        text += &delivered::reference(&quote.pointer, &quote.bytes, quote.of);
        done = quote.at.end;
    }
    Some(text + message.get(done..)?)
}
