//! The calls that one batch touches. Most begin and end within it, so each is written once, at its end.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, ToSql, params};
use scry_wire::{
    CallId, Outcome, Status,
    describe::{Answer, Progress, Request, collect_words},
};

use super::frames::Seen;
use crate::{
    Error,
    body::Body,
    columns::{AsJson, Word},
    query::exchange,
};

/// How much of a call the search index covers. Arguments get up to half, so that a result is never left out.
pub const SEARCHED_BYTES: usize = 4096;

/// What every call of a connection has in common.
pub(super) struct Origin {
    pub server: String,
    pub client: Option<String>,
    project: Option<String>,
    transport: String,
}

pub(super) struct Drafts<'a> {
    db: &'a Connection,
    connection: i64,
    pub origin: Origin,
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
    cut: bool,
}

struct Opened {
    seen: Seen,
    client: Option<String>,
    method: String,
    tool: Option<String>,
    target: Option<String>,
    tool_use_id: Option<String>,
    fingerprint: u64,
    preview: String,
    argument_types: String,
    words: String,
}

#[derive(Default)]
struct Answered {
    size: i64,
    result_type: Option<String>,
    error_message: Option<String>,
    words: String,
}

impl<'a> Drafts<'a> {
    pub fn new(db: &'a Connection, connection: i64) -> Result<Self, Error> {
        let sql = "SELECT server, client, project, transport, (SELECT seq FROM sqlite_sequence WHERE name = 'calls')
                   FROM connections WHERE id = ?";
        let (server, client, project, transport, last_id): (_, _, _, _, Option<CallId>) =
            db.prepare_cached(sql)?.query_row([connection], |row| row.try_into())?;
        let origin = Origin { server, client, project, transport };
        Ok(Self { db, connection, origin, next_id: last_id.unwrap_or(0) + 1, calls: BTreeMap::new() })
    }

    /// Starts the call that takes `next_id`. Only the types of `sent`'s arguments are kept.
    pub fn open(&mut self, request: &Request, sent: &Request, fingerprint: u64, seen: Seen) {
        let opened = Opened {
            seen,
            client: self.origin.client.clone(),
            method: request.method.clone(),
            tool: request.tool.clone(),
            target: request.target.clone(),
            tool_use_id: request.tool_use_id(),
            fingerprint,
            preview: request.preview(),
            argument_types: request.argument_types(sent),
            words: request_words(
                request.tool.as_deref().or(request.target.as_deref()),
                &request.arguments_json(),
            ),
        };
        self.calls.insert(self.next_id, Draft { opened: Some(opened), cut: seen.cut, ..Draft::default() });
        self.next_id += 1;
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
        // An outline has lost its content, and would pass for an empty result.
        if let Some(answer) = answer.filter(|_| !seen.cut) {
            answered.result_type = answer.result_type();
            answered.error_message = answer.error_message();
            collect_words(answer.value.text(), SEARCHED_BYTES, &mut answered.words);
        }
        let draft = self.calls.entry(call).or_default();
        draft.answered = Some(answered);
        draft.cut |= seen.cut;
    }

    pub fn end(&mut self, outcome: Outcome) {
        let draft = self.calls.entry(outcome.call).or_default();
        draft.outcome = Some(outcome);
    }

    /// Returns how many calls are new.
    pub fn write(&self) -> Result<u64, Error> {
        for (&id, draft) in &self.calls {
            self.write_call(id, draft)?;
            if draft.opened.is_some() || draft.answered.is_some() {
                self.write_words(id, draft)?;
            }
        }
        Ok(self.calls.values().filter(|draft| draft.opened.is_some()).count() as u64)
    }

    fn write_call(&self, id: CallId, draft: &Draft) -> rusqlite::Result<usize> {
        let (outcome, answered) = (draft.outcome.as_ref(), draft.answered.as_ref());
        // Nobody saw a lost call end.
        let timed = outcome.filter(|outcome| outcome.status != Status::Lost);
        let changes = params![
            id,
            Word(outcome.map_or(Status::Pending, |outcome| outcome.status)),
            outcome.and_then(|outcome| outcome.error_type.as_ref()),
            timed.map(|outcome| (outcome.duration_ns / 1000) as i64),
            answered.map(|answered| answered.size),
            answered.and_then(|answered| answered.result_type.as_ref()),
            answered.and_then(|answered| answered.error_message.as_ref()),
            draft.progress.as_ref().map(AsJson),
            draft.progress_updates,
            draft.retries,
            draft.cut,
        ];
        let Some(opened) = &draft.opened else {
            let sql = "UPDATE calls SET
                status = iif(?2 = 'pending', status, ?2),
                error_type = iif(?2 = 'pending', error_type, ?3),
                duration_us = iif(?2 = 'pending', duration_us, ?4),
                result_bytes = coalesce(?5, result_bytes),
                result_type = iif(?5 IS NULL, result_type, ?6),
                error_message = iif(?5 IS NULL, error_message, ?7),
                progress = coalesce(?8, progress),
                progress_updates = progress_updates + ?9,
                rounds = rounds + ?10,
                cut = cut OR ?11
                WHERE id = ?1";
            return self.db.prepare_cached(sql)?.execute(changes);
        };
        let sql = "INSERT INTO calls (
                id, status, error_type, duration_us, result_bytes, result_type, error_message, progress,
                progress_updates, rounds, cut, connection_id, project, server, transport, client, started_at,
                direction, request_bytes, method, tool, target, tool_use_id, fingerprint, preview, argument_types
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1 + ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let facts = params![
            self.connection,
            self.origin.project,
            self.origin.server,
            self.origin.transport,
            opened.client,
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
        ];
        let values: Vec<&dyn ToSql> = [changes, facts].concat();
        self.db.prepare_cached(sql)?.execute(values.as_slice())
    }

    fn write_words(&self, id: CallId, draft: &Draft) -> Result<(), Error> {
        let mut words = match &draft.opened {
            Some(opened) if !draft.cut => opened.words.clone(),
            _ => self.stored_request_words(id)?,
        };
        match &draft.answered {
            Some(_) if draft.cut => {
                let result = exchange::answer(self.db, id)?.map(|answer| answer.text).unwrap_or_default();
                collect_words(&result, SEARCHED_BYTES, &mut words);
            }
            Some(answered) => {
                words += &answered.words[..answered.words.floor_char_boundary(SEARCHED_BYTES - words.len())]
            }
            None => {}
        }
        if draft.opened.is_none() {
            self.db.prepare_cached("DELETE FROM search WHERE rowid = ?")?.execute([id])?;
        }
        self.db
            .prepare_cached("INSERT INTO search (rowid, words) VALUES (?, ?)")?
            .execute(params![id, words])?;
        Ok(())
    }

    fn stored_request_words(&self, id: CallId) -> Result<String, Error> {
        let sql = "SELECT coalesce(tool, target), body FROM calls JOIN frames ON call_id = calls.id
                   WHERE calls.id = ? AND role = 'request'";
        let stored: Option<(Option<String>, Body<String>)> =
            self.db.prepare_cached(sql)?.query_row([id], |row| row.try_into()).optional()?;
        Ok(stored.map_or(String::new(), |(subject, Body(frame))| {
            request_words(subject.as_deref(), &exchange::arguments(&frame))
        }))
    }
}

fn request_words(subject: Option<&str>, arguments: &str) -> String {
    let mut words = subject.map_or(String::new(), |subject| format!("{subject} "));
    collect_words(arguments, SEARCHED_BYTES / 2, &mut words);
    words
}
