//! The calls that one batch touches. Most begin and end within it, so each is written once, at its end.

use std::{collections::BTreeMap, rc::Rc};

use rusqlite::{Connection, ToSql, params};
use scry_db::{
    Source,
    columns::{AsJson, Word},
};
use scry_wire::{
    CallId, Outcome, Status, TIMEOUT,
    describe::{Answer, Progress, Request},
    words,
};

use super::{
    attribution::{self, Attribution},
    frames::Seen,
};
use crate::{Error, search};

/// Where a call was seen. One without a connection is from a transcript.
#[derive(Debug, Clone, Default)]
pub(super) struct Origin {
    pub connection: Option<i64>,
    pub server: String,
    pub client: Option<String>,
    pub project: Option<String>,
    pub transport: Option<String>,
    /// `SCRY_AGENT`.
    pub agent: Option<String>,
}

impl Origin {
    pub fn of_connection(db: &Connection, id: i64) -> rusqlite::Result<Self> {
        let sql = "SELECT server, client, project, transport, agent FROM connections WHERE id = ?";
        let (server, client, project, transport, agent) =
            db.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
        Ok(Self { connection: Some(id), server, client, project, transport, agent })
    }
}

pub(super) struct Drafts<'a> {
    db: &'a Connection,

    pub next_id: CallId,
    calls: BTreeMap<CallId, Draft>,
}

#[derive(Default)]
struct Draft {
    /// `None` if an earlier batch stored the call.
    opened: Option<Opened>,
    outcome: Option<Outcome>,
    answered: Option<Answered>,
    progress: Option<Progress>,
    progress_updates: u32,
    retries: u32,
    http_status: Option<u16>,
    /// Why the transport gave up on it.
    failure: Option<String>,
    cut: bool,
}

struct Opened {
    seen: Seen,
    origin: Rc<Origin>,
    attribution: Attribution,
    method: String,
    tool: Option<String>,
    target: Option<String>,
    tool_use_id: Option<String>,
    fingerprint: u64,
    preview: String,
    argument_types: String,
    /// Of its frames so far.
    words: String,
}

#[derive(Default)]
struct Answered {
    size: i64,
    result_type: Option<String>,
    error_message: Option<String>,
}

impl<'a> Drafts<'a> {
    pub fn new(db: &'a Connection) -> Result<Self, Error> {
        let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'calls'), 0) + 1";
        Ok(Self {
            db,
            next_id: db.prepare_cached(sql)?.query_row([], |row| row.get(0))?,
            calls: BTreeMap::new(),
        })
    }

    pub fn count(&self) -> usize {
        self.calls.len()
    }

    /// Starts the call that takes `next_id`. Only the types of `sent`'s arguments are kept.
    pub fn open(
        &mut self,
        origin: Rc<Origin>,
        attribution: Attribution,
        request: &Request,
        sent: &Request,
        seen: Seen,
    ) {
        let opened = Opened {
            seen,
            origin,
            attribution,
            method: request.method.clone(),
            tool: request.tool.clone(),
            target: request.target.clone(),
            tool_use_id: request.tool_use_id(),
            fingerprint: request.fingerprint(),
            preview: request.preview(),
            argument_types: request.argument_types(sent),
            words: String::new(),
        };
        self.calls.insert(self.next_id, Draft { opened: Some(opened), cut: seen.cut, ..Draft::default() });
        self.next_id += 1;
    }

    /// Spares reading a new call's frames back to make it searchable.
    pub fn note_frame(&mut self, call: CallId, text: &str) {
        if let Some(Draft { opened: Some(opened), .. }) = self.calls.get_mut(&call) {
            words::collect(text, &mut opened.words);
        }
    }

    pub fn retry(&mut self, call: CallId, seen: Seen) {
        let draft = self.calls.entry(call).or_default();
        draft.retries += 1;
        draft.cut |= seen.cut;
    }

    pub fn progress(&mut self, call: CallId, progress: Progress) {
        let draft = self.calls.entry(call).or_default();
        draft.progress = Some(progress);
        draft.progress_updates += 1;
    }

    pub fn answer(&mut self, call: CallId, answer: Option<&Answer>, seen: Seen) {
        let mut answered = Answered { size: seen.size as i64, ..Answered::default() };
        if let Some(answer) = answer {
            answered.result_type = answer.result_type();
            answered.error_message = answer.error_message();
        }
        let draft = self.calls.entry(call).or_default();
        (draft.answered, draft.failure) = (Some(answered), None);
        draft.cut |= seen.cut;
    }

    pub fn http_status(&mut self, call: CallId, status: u16) {
        self.calls.entry(call).or_default().http_status = Some(status);
    }

    pub fn fail(&mut self, call: CallId, message: Option<String>) {
        self.calls.entry(call).or_default().failure = message;
    }

    pub fn end(&mut self, outcome: Outcome) {
        let draft = self.calls.entry(outcome.call).or_default();
        draft.outcome = Some(outcome);
    }

    /// Returns how many calls are new.
    pub fn write(&self) -> Result<u64, Error> {
        for (&id, draft) in &self.calls {
            if self.write_call(id, draft)? == 0 {
                // The user deleted it while it ran.
                crate::erase::delete_calls(self.db, &[id])?;
                continue;
            }
            self.write_words(id, draft)?;
            if let Some(Opened { tool_use_id: Some(tool_use_id), origin, .. }) = &draft.opened
                && origin.connection.is_some()
            {
                attribution::join_wire_call(self.db, id, tool_use_id, &origin.server)?;
            }
            if draft.opened.is_none() {
                super::timeouts::take_from_transcript(self.db, id)?;
            }
        }
        Ok(self.calls.values().filter(|draft| draft.opened.is_some()).count() as u64)
    }

    fn write_call(&self, id: CallId, draft: &Draft) -> rusqlite::Result<usize> {
        let (outcome, answered) = (draft.outcome.as_ref(), draft.answered.as_ref());
        // Nobody saw a lost call end, unless it timed out.
        let timed = outcome.filter(|outcome| {
            outcome.status != Status::Lost || outcome.error_type.as_deref() == Some(TIMEOUT)
        });
        let changes = params![
            id,
            Word(outcome.map_or(Status::Pending, |outcome| outcome.status)),
            outcome.and_then(|outcome| outcome.error_type.as_ref()),
            timed.map(|outcome| (outcome.duration_ns / 1000) as i64),
            answered.map(|answered| answered.size),
            answered.and_then(|answered| answered.result_type.as_ref()),
            draft.failure.as_ref().or(answered.and_then(|answered| answered.error_message.as_ref())),
            draft.progress.as_ref().map(AsJson),
            draft.progress_updates,
            draft.retries,
            draft.cut,
            draft.http_status,
        ];
        let Some(opened) = &draft.opened else {
            let sql = "UPDATE calls SET
                status = iif(?2 = 'pending', status, ?2),
                error_type = iif(?2 = 'pending', error_type, ?3),
                duration_us = iif(?2 = 'pending', duration_us, ?4),
                result_bytes = coalesce(?5, result_bytes),
                result_type = iif(?5 IS NULL, result_type, ?6),
                error_message = iif(?5 IS NULL, coalesce(?7, error_message), ?7),
                progress = coalesce(?8, progress),
                progress_updates = progress_updates + ?9,
                rounds = rounds + ?10,
                cut = cut OR ?11,
                http_status = coalesce(?12, http_status)
                WHERE id = ?1";
            return self.db.prepare_cached(sql)?.execute(changes);
        };
        let sql = "INSERT INTO calls (
                id, status, error_type, duration_us, result_bytes, result_type, error_message, progress,
                progress_updates, rounds, cut, http_status, connection_id, project, server, transport, client,
                started_at, direction, request_bytes, method, tool, target, tool_use_id, fingerprint, preview, argument_types,
                source, agent, agent_id, session_id, turn_id, evidence
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1 + ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let Opened { origin, attribution, .. } = opened;
        let facts = params![
            origin.connection,
            origin.project,
            origin.server,
            origin.transport,
            origin.client,
            opened.seen.at.wall_us,
            Word(opened.seen.direction),
            opened.seen.size as i64,
            opened.method,
            opened.tool,
            opened.target,
            opened.tool_use_id,
            opened.fingerprint as i64,
            opened.preview,
            opened.argument_types,
            Word(if origin.connection.is_some() { Source::Wire } else { Source::Transcript }),
            attribution.agent,
            attribution.agent_id,
            attribution.session,
            attribution.turn,
            attribution.evidence.map(Word)
        ];
        let values: Vec<&dyn ToSql> = [changes, facts].concat();
        self.db.prepare_cached(sql)?.execute(values.as_slice())
    }

    fn write_words(&self, id: CallId, draft: &Draft) -> rusqlite::Result<()> {
        match &draft.opened {
            Some(opened) if !draft.cut && draft.failure.is_none() => search::add(self.db, id, &opened.words),
            // Progress may come all the time, so it waits for the call's next step.
            None if draft.outcome.is_none() && draft.answered.is_none() && draft.retries == 0 => Ok(()),
            _ => search::rewrite(self.db, id),
        }
    }
}
