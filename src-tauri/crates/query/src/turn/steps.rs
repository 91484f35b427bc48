use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use rusqlite::Connection;
use scry_db::{
    StepKind,
    columns::{self, Word, millis, time},
};
use scry_transcripts::Usage;
use serde::Serialize;

/// Something that an agent was told, thought or said.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct TurnStep {
    /// `None` for the main agent.
    pub agent_id: Option<String>,
    pub kind: StepKind,
    /// When it was finished.
    pub at: DateTime<Utc>,
    /// How long the thinking took, if the client noted it.
    pub duration_ms: Option<f64>,
    /// `None` for thinking that the model kept hidden.
    pub text: Option<String>,
    /// How long the text was before it was cut.
    pub chars: i64,
}

pub(super) struct Row {
    pub step: TurnStep,
    message: i64,
    /// `None` on the user's side.
    usage: Option<Usage>,
}

pub(super) fn load(db: &Connection, turn: i64) -> rusqlite::Result<Vec<Row>> {
    let sql = "SELECT agent_id, kind, at, duration_us, text, chars, message, input_tokens, output_tokens,
                      cache_creation_tokens, cache_read_tokens, thinking_tokens FROM steps WHERE turn_id = ? ORDER BY at, id";
    columns::all(db, sql, [turn], |row| {
        let usage = |input| {
            Ok::<_, rusqlite::Error>(Usage {
                input,
                output: row.get(8)?,
                cache_creation: row.get(9)?,
                cache_read: row.get(10)?,
                thinking: row.get(11)?,
            })
        };
        let (agent_id, Word(kind), at, duration, text, chars, message, input): (
            _,
            _,
            _,
            Option<_>,
            _,
            _,
            _,
            Option<_>,
        ) = row.try_into()?;
        let step = TurnStep { agent_id, kind, at: time(at), duration_ms: duration.map(millis), text, chars };
        Ok(Row { step, message, usage: input.map(usage).transpose()? })
    })
}

/// Each message once, with its usage. An early line of one may hold a provisional count, so the largest wins.
pub(super) fn messages<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<Option<Usage>> {
    let mut messages = BTreeMap::<_, Option<Usage>>::new();
    for row in rows.filter(|row| row.step.kind != StepKind::Compaction) {
        let known = messages.entry((&row.step.agent_id, row.message)).or_default();
        *known = [*known, row.usage]
            .into_iter()
            .flatten()
            .max_by_key(|usage| (usage.output, usage.input, usage.thinking));
    }
    messages.into_values().collect()
}

pub(super) fn answer(rows: &[Row]) -> String {
    let said = || rows.iter().filter(|row| row.step.agent_id.is_none() && row.step.kind == StepKind::Text);
    let last = said().next_back().map(|row| row.message);
    let blocks = said().filter(|row| Some(row.message) == last).filter_map(|row| row.step.text.as_deref());
    blocks.collect::<Vec<_>>().join("\n\n")
}
