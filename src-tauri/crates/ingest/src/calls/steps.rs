//! The blocks of a turn's messages, from a transcript or from Scry's own model loop.

use rusqlite::{Connection, params};
use scry_db::{StepKind, columns::Word};
use scry_redact::Redactor;
use scry_transcripts::Usage;
use scry_wire::describe::shorten;

/// How much is kept of a prompt or a thought, of what an agent says, and of a tool use.
pub(crate) const PROMPT_BYTES: usize = 2000;
const ANSWER_BYTES: usize = 32 << 10;
pub(crate) const PREVIEW_CHARS: usize = 160;
pub(crate) const ERROR_CHARS: usize = 400;

pub(crate) struct Step<'a> {
    pub key: i64,
    pub turn: i64,
    pub agent: Option<&'a str>,
    pub at: i64,
    pub kind: StepKind,
    pub message: i64,
    pub usage: Option<Usage>,
    pub duration_us: Option<i64>,
    /// Not redacted yet.
    pub text: &'a str,
}

impl Step<'_> {
    /// Says whether it is new.
    pub fn store(&self, db: &Connection, redactor: &Redactor) -> rusqlite::Result<bool> {
        let sql = "INSERT OR IGNORE INTO steps (
                key, turn_id, agent_id, at, kind, message, input_tokens, output_tokens, cache_creation_tokens,
                cache_read_tokens, thinking_tokens, duration_us, chars, text
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
                iif(?14 IS NULL OR (SELECT text_deleted FROM turns WHERE id = ?2), NULL, ?14))";
        let limit = if self.kind == StepKind::Text { ANSWER_BYTES } else { PROMPT_BYTES };
        let added = db.prepare_cached(sql)?.execute(params![
            self.key,
            self.turn,
            self.agent,
            self.at,
            Word(self.kind),
            self.message,
            self.usage.map(|usage| usage.input),
            self.usage.map(|usage| usage.output),
            self.usage.map(|usage| usage.cache_creation),
            self.usage.map(|usage| usage.cache_read),
            self.usage.and_then(|usage| usage.thinking),
            self.duration_us,
            self.text.chars().count() as i64,
            (!self.text.is_empty()).then(|| redactor.excerpt(self.text, limit)),
        ])?;
        Ok(added > 0)
    }
}

/// The redacted start of `text`, on one line.
pub(crate) fn one_line(redactor: &Redactor, text: &str, chars: usize) -> String {
    shorten(&redactor.excerpt(text, 4 * chars), chars)
}
