//! The calls that one batch touches. Most begin and end within it, so each is written once, at its end.

use std::collections::BTreeMap;

use rusqlite::Connection;
use scry_db::{
    Intervention, Source,
    calls::{self, CallRow},
    columns::{AsJson, Word},
    edit::RESTARTED,
};
use scry_store::damage;
use scry_wire::{
    AppliedRule, CallEnd, CallId, Status, TIMEOUT,
    describe::{Answer, Progress, Request},
    tokens, words,
};

use super::{
    attribution::Attribution, edits, frames::FrameInfo, joins, matching::Changed, threads::Sessions,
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
    /// What the client told the server as it started it.
    pub session_hint: Option<String>,
}

impl Origin {
    pub fn of_connection(db: &Connection, id: i64) -> rusqlite::Result<Self> {
        let sql =
            "SELECT server, client, project, transport, agent, session_hint FROM connections WHERE id = ?";
        let (server, client, project, transport, agent, session_hint) =
            db.prepare_cached(sql)?.query_row([id], |row| row.try_into())?;
        Ok(Self { connection: Some(id), server, client, project, transport, agent, session_hint })
    }
}

/// What one record of the journal says that rules did to a call.
pub(crate) struct Edited<'a> {
    pub rules: &'a [AppliedRule],
    pub intervention: Option<Intervention>,
    pub sent_tokens: Option<u64>,
    pub delivered_tokens: Option<u64>,
    pub kept: Option<i64>,
}

pub(crate) struct Drafts<'a> {
    db: &'a Connection,
    pub next_id: CallId,
    /// With the error of a stored call that could not be read.
    calls: BTreeMap<CallId, rusqlite::Result<Draft>>,
    /// What has to be joined or grouped anew once the calls are written.
    pub changed: Changed,
    pub sessions: Sessions,
}

struct Draft {
    row: CallRow,
    /// Those of a new call's frames so far. `None` if an earlier batch stored the call.
    words: Option<String>,
    /// Its words have to be read from what is stored. Progress may come all the time, so it waits for the next step.
    is_stale: bool,
}

impl<'a> Drafts<'a> {
    pub fn new(db: &'a Connection) -> Result<Self, Error> {
        let (calls, changed, sessions) = Default::default();
        Ok(Self { db, next_id: calls::last_id(db)? + 1, calls, changed, sessions })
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
        let row = CallRow {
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
            tool_use_id: attribution.tool_use_id.or_else(|| request.tool_use_id()),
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
            result_tokens: None,
            result_type: None,
            rounds: 1,
            cut: seen.cut,
            progress_updates: 0,
            progress: None,
            mark: None,
            result_changes: None,
            rules: None,
            intervention: None,
            sent_tokens: None,
            delivered_tokens: None,
            kept: None,
            continues: None,
        };
        self.calls.insert(self.next_id, Ok(Draft { row, words: Some(String::new()), is_stale: false }));
        self.next_id += 1;
    }

    /// Spares reading a new call's frames back to make it searchable.
    pub fn note_frame(&mut self, call: CallId, text: &str) {
        if let Some(Ok(Draft { words: Some(words), .. })) = self.calls.get_mut(&call) {
            words::collect(text, words);
        }
    }

    pub fn retry(&mut self, call: CallId, seen: FrameInfo) {
        self.change(call, true, |row| {
            (row.rounds, row.cut) = (row.rounds.saturating_add(1), row.cut | seen.cut)
        });
    }

    pub fn progress(&mut self, call: CallId, progress: Progress) {
        self.change(call, false, |row| {
            row.progress = Some(AsJson(progress));
            row.progress_updates = row.progress_updates.saturating_add(1);
        });
    }

    pub fn answer(&mut self, call: CallId, answer: Option<&Answer>, seen: FrameInfo) {
        self.change(call, true, |row| {
            (row.result_bytes, row.cut) = (Some(seen.size as i64), row.cut | seen.cut);
            row.result_type = answer.and_then(Answer::result_type);
            row.error_message = answer.and_then(Answer::error_message);
            let is_counted = !seen.cut && tokens::METHODS.contains(&row.method.as_str());
            row.result_tokens = answer.filter(|_| is_counted).map(|answer| tokens::of_answer(answer) as i64);
        });
    }

    /// Whether a model reads its result.
    pub fn has_tokens(&mut self, call: CallId) -> bool {
        self.draft(call).as_ref().is_ok_and(|draft| tokens::METHODS.contains(&draft.row.method.as_str()))
    }

    pub fn edit(&mut self, call: CallId, edited: Edited) {
        let has_tokens = self.has_tokens(call);
        self.change(call, true, |row| {
            let rules = row.rules.get_or_insert_default();
            edited.rules.iter().for_each(|rule| rules.add(rule));
            if row.intervention.is_none() || edited.intervention == Some(Intervention::Answered) {
                row.intervention = edited.intervention.map(Word);
            }
            row.kept = edited.kept.or(row.kept);
            if let Some(tokens) = edited.delivered_tokens {
                row.sent_tokens = edited.sent_tokens.map(|tokens| tokens as i64);
                row.delivered_tokens = Some(tokens as i64);
                row.result_tokens = row.delivered_tokens.filter(|_| has_tokens);
            }
        });
    }

    /// For a result that was counted before it was cut.
    pub fn count_tokens(&mut self, call: CallId, tokens: u64) {
        self.change(call, false, |row| row.result_tokens = Some(tokens as i64));
    }

    pub fn http_status(&mut self, call: CallId, status: u16) {
        self.change(call, false, |row| row.http_status = Some(status));
    }

    /// Why the transport gave up on it, which is in no frame.
    pub fn fail(&mut self, call: CallId, message: Option<String>) {
        if let (Some(message), Ok(draft)) = (message, self.draft(call)) {
            (draft.row.error_message, draft.is_stale) = (Some(message), true);
        }
    }

    pub fn end(&mut self, CallEnd { call, status, error_type, duration_ns }: CallEnd) {
        // Nobody saw a lost call end, unless it timed out.
        let is_timed = status != Status::Lost || error_type.as_deref() == Some(TIMEOUT);
        self.change(call, true, |row| {
            if error_type.as_deref() == Some(RESTARTED) {
                row.intervention = Some(Word(Intervention::Answered));
            }
            (row.status, row.error_type) = (Word(status), error_type);
            row.duration_us = is_timed.then_some((duration_ns / 1000) as i64);
        });
    }

    fn change(&mut self, call: CallId, is_step: bool, change: impl FnOnce(&mut CallRow)) {
        if let Ok(draft) = self.draft(call) {
            change(&mut draft.row);
            draft.is_stale |= is_step && draft.words.is_none();
        }
    }

    fn draft(&mut self, call: CallId) -> &mut rusqlite::Result<Draft> {
        let load = || CallRow::load(self.db, call).map(|row| Draft { row, words: None, is_stale: false });
        self.calls.entry(call).or_insert_with(load)
    }

    /// Returns how many calls are new.
    pub fn write(self) -> Result<u64, Error> {
        let (Self { db, calls, mut changed, mut sessions, .. }, mut added) = (self, 0);
        for (id, mut draft) in calls {
            // A reply that comes after its sender has given up reaches no model.
            if let Ok(Draft { row, .. }) = &mut draft {
                row.result_tokens = row.result_tokens.filter(|_| row.status.0.is_answer());
            }
            match draft {
                Ok(Draft { row, words: Some(words), is_stale }) => {
                    row.insert(db)?;
                    edits::settle(db, &row)?;
                    added += 1;
                    if is_stale || row.cut { search::rewrite(db, id) } else { search::add(db, id, &words) }?;
                    if let (Some(tool_use), Source::Wire) = (&row.tool_use_id, row.source.0) {
                        joins::of_wire_call(db, id, tool_use)?;
                    }
                    changed.add_call(&row);
                    sessions.add_call(&row);
                }
                Ok(Draft { row, is_stale, .. }) => {
                    row.save_outcome(db)?;
                    edits::settle(db, &row)?;
                    if is_stale {
                        search::rewrite(db, id)?;
                    }
                    joins::joined(db, id)?;
                    changed.add_call(&row);
                }
                // The user deleted it while it ran.
                Err(rusqlite::Error::QueryReturnedNoRows) => deletion::delete_calls(db, &[id])?,
                // No reader can show it either, and it must not hold up its connection.
                Err(cause)
                    if damage::is_bad_value(&cause) && !damage::explains(scry_db::FILE_NAME, &cause) =>
                {
                    tracing::error!("cannot update call {id}: {cause}");
                }
                Err(cause) => return Err(cause.into()),
            }
        }
        changed.settle(db)?;
        sessions.regroup(db)?;
        Ok(added)
    }
}
