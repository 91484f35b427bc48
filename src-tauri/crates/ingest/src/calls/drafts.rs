//! The calls that one batch touches. Most begin and end within it, so each is written once, at its end.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension};
use scry_db::{
    Source,
    calls::CallRow,
    columns::{AsJson, Word},
};
use scry_store::damage;
use scry_wire::{
    CallEnd, CallId, Status, TIMEOUT,
    describe::{Answer, Progress, Request},
    words,
};

use super::{
    attribution::{self, Attribution},
    frames::FrameInfo,
    timeouts,
};
use crate::{Error, deletion, search};

/// Where a call was seen. One without a connection is from a transcript.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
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

pub(crate) struct Drafts<'a> {
    db: &'a Connection,
    pub next_id: CallId,
    calls: BTreeMap<CallId, Draft>,
}

#[derive(Default)]
struct Draft {
    /// `None` if an earlier batch stored the call.
    opened: Option<Box<CallRow>>,
    /// Of a new call's frames so far.
    words: String,
    outcome: Option<CallEnd>,
    answered: Option<Answered>,
    progress: Option<Progress>,
    progress_updates: u32,
    retries: u32,
    http_status: Option<u16>,
    /// Why the transport gave up on it.
    failure: Option<String>,
    cut: bool,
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
        origin: &Origin,
        attribution: Attribution,
        request: &Request,
        sent: &Request,
        seen: FrameInfo,
    ) {
        let opened = Box::new(CallRow {
            id: self.next_id,
            connection_id: origin.connection,
            source: Word(if origin.connection.is_some() { Source::Wire } else { Source::Transcript }),
            project: origin.project.clone(),
            server: origin.server.clone(),
            client: origin.client.clone(),
            transport: origin.transport.clone(),
            started_at: seen.at.wall_us,
            direction: Word(seen.direction),
            request_bytes: seen.size as i64,
            method: request.method.clone(),
            tool: request.tool.clone(),
            target: request.target.clone(),
            tool_use_id: request.tool_use_id(),
            fingerprint: request.fingerprint() as i64,
            preview: request.preview(),
            argument_types: request.argument_types(sent),
            turn_id: attribution.turn,
            session_id: attribution.session,
            agent: attribution.agent,
            agent_id: attribution.agent_id,
            evidence: attribution.evidence.map(Word),
            status: Word(Status::Pending),
            error_type: None,
            error_message: None,
            http_status: None,
            duration_us: None,
            result_bytes: None,
            result_type: None,
            rounds: 1,
            cut: false,
            progress_updates: 0,
            progress: None,
            mark: None,
        });
        self.calls.insert(self.next_id, Draft { opened: Some(opened), cut: seen.cut, ..Draft::default() });
        self.next_id += 1;
    }

    /// Spares reading a new call's frames back to make it searchable.
    pub fn note_frame(&mut self, call: CallId, text: &str) {
        if let Some(Draft { opened: Some(_), words, .. }) = self.calls.get_mut(&call) {
            words::collect(text, words);
        }
    }

    pub fn retry(&mut self, call: CallId, seen: FrameInfo) {
        let draft = self.calls.entry(call).or_default();
        draft.retries += 1;
        draft.cut |= seen.cut;
    }

    pub fn progress(&mut self, call: CallId, progress: Progress) {
        let draft = self.calls.entry(call).or_default();
        draft.progress = Some(progress);
        draft.progress_updates += 1;
    }

    pub fn answer(&mut self, call: CallId, answer: Option<&Answer>, seen: FrameInfo) {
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

    pub fn end(&mut self, outcome: CallEnd) {
        let draft = self.calls.entry(outcome.call).or_default();
        draft.outcome = Some(outcome);
    }

    /// Returns how many calls are new.
    pub fn write(self) -> Result<u64, Error> {
        let mut added = 0;
        for (id, mut draft) in self.calls {
            match draft.opened.take() {
                Some(row) => draft.insert(self.db, *row).map(|()| added += 1),
                None => draft.update(self.db, id),
            }?;
        }
        Ok(added)
    }
}

impl Draft {
    fn insert(mut self, db: &Connection, mut row: CallRow) -> rusqlite::Result<()> {
        let words = (!self.cut && self.failure.is_none()).then(|| std::mem::take(&mut self.words));
        self.apply(&mut row);
        row.insert(db)?;
        match words {
            Some(words) => search::add(db, row.id, &words)?,
            None => search::rewrite(db, row.id)?,
        }
        match (&row.tool_use_id, row.source.0) {
            (Some(tool_use), Source::Wire) => attribution::join_wire_call(db, row.id, tool_use, &row.server),
            _ => Ok(()),
        }
    }

    fn update(self, db: &Connection, id: CallId) -> rusqlite::Result<()> {
        let mut row = match CallRow::load(db, id).optional() {
            Ok(Some(row)) => row,
            // The user deleted it while it ran.
            Ok(None) => return deletion::delete_calls(db, &[id]),
            // No reader can show it either, and it must not hold up its connection.
            Err(cause) if damage::is_bad_value(&cause) && !damage::explains(scry_db::FILE_NAME, &cause) => {
                tracing::error!("cannot update call {id}: {cause}");
                return Ok(());
            }
            Err(cause) => return Err(cause),
        };
        // Progress may come all the time, so its words wait for the call's next step.
        let has_words = self.outcome.is_some() || self.answered.is_some() || self.retries > 0;
        self.apply(&mut row);
        row.save_outcome(db)?;
        if has_words {
            search::rewrite(db, id)?;
        }
        timeouts::take_from_transcript(db, id)
    }

    fn apply(self, row: &mut CallRow) {
        if let Some(CallEnd { status, error_type, duration_ns, .. }) =
            self.outcome.filter(|outcome| outcome.status != Status::Pending)
        {
            // Nobody saw a lost call end, unless it timed out.
            let is_timed = status != Status::Lost || error_type.as_deref() == Some(TIMEOUT);
            row.duration_us = is_timed.then_some((duration_ns / 1000) as i64);
            (row.status, row.error_type) = (Word(status), error_type);
        }
        if let Some(Answered { size, result_type, error_message }) = self.answered {
            (row.result_bytes, row.result_type, row.error_message) = (Some(size), result_type, error_message);
        }
        row.error_message = self.failure.or(row.error_message.take());
        row.http_status = self.http_status.or(row.http_status);
        row.progress = self.progress.map(AsJson).or(row.progress.take());
        row.progress_updates = row.progress_updates.saturating_add(self.progress_updates);
        row.rounds = row.rounds.saturating_add(self.retries);
        row.cut |= self.cut;
    }
}
