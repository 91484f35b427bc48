//! The journal of one turn of Scry's model loop. It is no connection, and needs no checkpoint: each step has a
//! key from its place in the journal, so reading a segment again changes nothing.

use rusqlite::{Connection, params};
use scry_db::{OWN_NAME, StepKind, columns::Word};
use scry_journal::{ConnectionFiles, Event, Header, Position, ReadError, TurnNote, Usage};
use scry_redact::Redactor;
use scry_wire::{Status, describe::shorten};
use xxhash_rust::xxh3::xxh3_64;

use super::Gap;
use crate::{
    Error,
    calls::{
        attribution,
        steps::{ERROR_CHARS, PREVIEW_CHARS, PROMPT_BYTES, Step, one_line},
    },
};

/// One record on its way into the store.
struct TurnRecord<'a> {
    db: &'a Connection,
    redactor: &'a Redactor,
    turn: i64,
    /// Its message's, and its first step's. The other steps count up from it.
    key: i64,
    at: i64,
}

/// Returns how far it has read.
pub(super) fn index(
    db: &Connection,
    redactor: &Redactor,
    header: &Header,
    files: &ConnectionFiles,
) -> Result<Position, Error> {
    let mut reader = files.read_from(Position::default());
    for item in reader.by_ref() {
        let (Position { segment, offset }, record) = match item {
            Err(ReadError::Damaged { .. }) => continue,
            item => item?,
        };
        let at = record.at.wall_us;
        match record.event {
            Event::Turn(TurnNote::End { shortfall }) => {
                let shortfall = shortfall.map(|text| redactor.excerpt(&text, PROMPT_BYTES));
                let sql = "UPDATE turns SET shortfall = ?, ended_at = max(ended_at, ?), open_journal = NULL
                           WHERE open_journal = ?";
                db.prepare_cached(sql)?.execute(params![shortfall, at, files.id])?;
            }
            Event::Turn(TurnNote::Unknown) => {}
            Event::Turn(note) => {
                let key = xxh3_64(format!("{} {segment} {offset}", files.id).as_bytes()) as i64;
                let mut find = db.prepare_cached("SELECT 1 FROM steps WHERE key = ?")?;
                if !find.exists([key])? {
                    TurnRecord { db, redactor, turn: open_turn(db, header, at)?, key, at }.store(note)?;
                }
            }
            Event::Gap { since, cause, .. } => {
                Gap { journal_id: &files.id, server: None, since, until: Some(at), cause: &cause }
                    .save(db)?;
            }
            _ => {}
        }
    }
    Ok(reader.position())
}

/// A journal's writer has gone. If it was a turn's and noted no end, it was killed.
pub(super) fn end_unseen(db: &Connection, journal_id: &str) -> rusqlite::Result<()> {
    let sql = "UPDATE turns SET shortfall = 'Scry ended before the turn did.', open_journal = NULL
               WHERE open_journal = ?";
    db.prepare_cached(sql)?.execute([journal_id]).map(drop)
}

/// The turn's calls may have been indexed first, and have made it as a turn from the wire.
fn open_turn(db: &Connection, header: &Header, at: i64) -> rusqlite::Result<i64> {
    let session = header.session_hint.as_deref().unwrap_or_default();
    let key = attribution::turn_key(Some(OWN_NAME), session, Some(&header.connection));
    db.prepare_cached(
        "INSERT INTO turns (key, source, session_id, client, project, started_at, ended_at, shown, agent, open_journal)
         VALUES (?1, 'model', ?2, ?3, ?4, ?5, ?5, TRUE, ?6, ?7)
         ON CONFLICT DO UPDATE SET source = 'model', project = coalesce(?4, project), agent = ?6, open_journal = ?7,
            started_at = min(started_at, ?5), ended_at = max(ended_at, ?5)
         RETURNING id",
    )?
    .query_row(params![key, session, OWN_NAME, header.project, at, header.agent, header.connection], |row| row.get(0))
}

impl TurnRecord<'_> {
    fn store(&self, note: TurnNote) -> rusqlite::Result<()> {
        let step = |kind, text| Step {
            key: self.key,
            turn: self.turn,
            agent: None,
            at: self.at,
            kind,
            message: self.key,
            usage: None,
            duration_us: None,
            text,
        };
        match &note {
            TurnNote::Prompt { model, text } => {
                let (prompt, model) = (
                    self.redactor.excerpt(text, PROMPT_BYTES),
                    one_line(self.redactor, model, PREVIEW_CHARS),
                );
                let sql = "UPDATE turns SET prompt = ?, model = ? WHERE id = ?";
                self.db.prepare_cached(sql)?.execute(params![prompt, model, self.turn])?;
                self.message([step(StepKind::Prompt, text)], None)
            }
            TurnNote::Reply { thoughts, thought_until, thought_us, text, usage } => {
                let thinking = thoughts.iter().enumerate().map(|(index, text)| Step {
                    at: thought_until.unwrap_or(self.at),
                    duration_us: thought_us.filter(|_| index == 0),
                    ..step(StepKind::Thinking, text)
                });
                let said = step(if text.is_empty() { StepKind::Other } else { StepKind::Text }, text);
                self.message(thinking.chain([said]), *usage)
            }
            TurnNote::Unsent { server, tool, arguments, declined, reason } => {
                let sql = "INSERT INTO tool_uses (tool_use_id, turn_id, transcript_id, server, name, started_at, status, error, preview)
                           SELECT ?, ?, 0, ?, ?, ?, ?, iif(deleted, NULL, ?), iif(deleted, NULL, ?)
                           FROM (SELECT (SELECT text_deleted FROM turns WHERE id = ?2) AS deleted)";
                self.db.prepare_cached(sql)?.execute(params![
                    format!("unsent_{:x}", self.key),
                    self.turn,
                    server.as_ref().map(|server| self.redactor.text(server)),
                    one_line(self.redactor, tool, PREVIEW_CHARS),
                    self.at,
                    Word(if *declined { Status::Cancelled } else { Status::ToolError }),
                    one_line(self.redactor, reason, ERROR_CHARS),
                    shorten(&self.redactor.damaged(arguments), PREVIEW_CHARS),
                ])?;
                self.message([step(StepKind::Other, "")], None)
            }
            _ => self.message([step(StepKind::Other, "")], None),
        }
    }

    fn message<'s>(
        &self,
        steps: impl IntoIterator<Item = Step<'s>>,
        usage: Option<Usage>,
    ) -> rusqlite::Result<()> {
        let usage = usage.map(|Usage { input, output, cache_creation, cache_read, thinking }| {
            scry_transcripts::Usage { input, output, cache_creation, cache_read, thinking: Some(thinking) }
        });
        steps.into_iter().zip(0..).try_for_each(|(step, index)| {
            Step { key: self.key.wrapping_add(index), usage, ..step }.store(self.db, self.redactor).map(drop)
        })
    }
}
