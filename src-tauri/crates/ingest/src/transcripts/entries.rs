//! Storing a transcript's turns and messages. A line that is already there, from any file, changes nothing.

use std::{borrow::Cow, collections::HashSet};

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::StepKind;
use scry_redact::Redactor;
use scry_transcripts::{AgentFacts, Block, CLIENT, Entry, Role, readable_prompt};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::tools::{Context, Tools};
use crate::{
    Error,
    calls::steps::{PROMPT_BYTES, Step},
};

/// Where in its conversation a file's reader stands.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ReadPosition {
    turn: Option<Turn>,
    /// The first working directory. Later ones follow the agent's `cd`.
    project: Option<String>,
    agent_type: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Turn {
    pub id: i64,
    key: String,
    pub session: Option<String>,
    pub project: Option<String>,
}

/// What new lines add to their turn. It is written when the turn changes, rather than with each line.
struct TurnUpdate {
    turn: i64,
    from: i64,
    to: i64,
    shown: bool,
}

pub(super) struct Entries<'a> {
    db: &'a Connection,
    redactor: &'a Redactor,
    pub tools: Tools<'a>,
    update: Option<TurnUpdate>,
    asked: &'a HashSet<Option<String>>,
    /// The last entry was not stored, because it uses a server of this project whose real name is in doubt.
    pub doubtful_project: Option<Option<String>>,
}

impl<'a> Entries<'a> {
    pub fn new(
        db: &'a Connection,
        redactor: &'a Redactor,
        asked: &'a HashSet<Option<String>>,
    ) -> Result<Self, Error> {
        Ok(Self {
            db,
            redactor,
            tools: Tools::new(db, redactor)?,
            update: None,
            asked,
            doubtful_project: None,
        })
    }

    pub fn must_stop(&self) -> bool {
        self.tools.is_full() || self.doubtful_project.is_some()
    }

    pub fn add(&mut self, transcript: i64, place: &mut ReadPosition, entry: &Entry) -> Result<(), Error> {
        if place.project.is_none() {
            place.project = entry.cwd.as_deref().map(str::to_owned);
        }
        if let (Some(agent), Some(kind)) = (&entry.agent, &entry.agent_type)
            && place.agent_type.as_deref() != Some(kind)
        {
            place.agent_type = Some(kind.to_string());
            self.tools.describe_agent(
                agent,
                &AgentFacts { agent_type: Some(kind.clone()), ..AgentFacts::default() },
            )?;
        }
        let turn = self.turn(place, entry)?;
        if entry.is_meta {
            return Ok(());
        }
        let is_in_doubt = |block: &Block| matches!(block, Block::ToolUse { name, .. } if self.tools.names.is_in_doubt(name));
        if entry.blocks.iter().any(is_in_doubt) && !self.asked.contains(&turn.project) {
            self.doubtful_project = Some(turn.project.clone());
            return Ok(());
        }
        // A message of only unknown blocks still counts, and so do its tokens.
        let blocks = entry.blocks.iter().map(Some).chain(entry.blocks.is_empty().then_some(None));
        for (index, block) in blocks.enumerate() {
            if !self.add_step(turn.id, entry, index, block)? {
                return Ok(());
            }
            let context = Context { transcript, turn, entry };
            match block {
                Some(Block::ToolUse { id, name, input }) => self.tools.start(&context, id, name, *input)?,
                Some(Block::ToolResult { id, is_error, content }) => {
                    self.tools.end(&context, id, *is_error, *content)?
                }
                _ => {}
            }
        }
        let typed = entry.agent.is_none() && entry.is_prompt() && self.set_prompt(turn.id, entry)?;
        self.update_turn(TurnUpdate {
            turn: turn.id,
            from: entry.at,
            to: entry.at,
            shown: typed || entry.role == Role::Assistant,
        })
    }

    /// Returns how many calls are new.
    pub fn finish(mut self) -> Result<u64, Error> {
        self.write_update()?;
        self.tools.finish()
    }

    fn turn<'p>(&self, place: &'p mut ReadPosition, entry: &Entry) -> Result<&'p Turn, Error> {
        // Before the client had prompt ids, each prompt of the main agent opened a turn.
        let opens = entry.agent.is_none() && entry.is_prompt();
        let key = entry.prompt_id.as_ref().or(opens.then_some(&entry.uuid));
        let current = place.turn.take().filter(|turn| key.is_none_or(|key| turn.key == *key));
        let turn = match current {
            Some(turn) => turn,
            None => self.find_or_add_turn(entry, key.map(AsRef::as_ref), place.project.as_deref())?,
        };
        Ok(place.turn.insert(turn))
    }

    fn find_or_add_turn(
        &self,
        entry: &Entry,
        key: Option<&str>,
        project: Option<&str>,
    ) -> rusqlite::Result<Turn> {
        let read = |row: &rusqlite::Row| {
            let (id, session, project) = row.try_into()?;
            Ok(Turn { id, key: key.unwrap_or_default().to_owned(), session, project })
        };
        let copied =
            "SELECT id, session_id, project FROM turns WHERE id = (SELECT turn_id FROM steps WHERE key = ?)";
        if let Some(turn) =
            self.db.prepare_cached(copied)?.query_row([step_key(entry, 0)], read).optional()?
        {
            return Ok(turn);
        }
        // A sub-agent's line without a prompt id belongs to the turn that its session was in.
        let ongoing = "SELECT id, session_id, project FROM turns WHERE session_id = ? AND started_at <= ? ORDER BY started_at DESC";
        if key.is_none()
            && let Some(turn) = self
                .db
                .prepare_cached(ongoing)?
                .query_row(params![entry.session, entry.at], read)
                .optional()?
        {
            return Ok(turn);
        }
        self.db
            .prepare_cached(
                "INSERT INTO turns (key, source, session_id, client, project, started_at, ended_at)
                 VALUES (?, 'transcript', ?, ?, ?, ?5, ?5)
                 ON CONFLICT DO UPDATE SET project = coalesce(project, excluded.project) RETURNING id, session_id, project",
            )?
            .query_row(params![key.unwrap_or(&entry.uuid), entry.session, CLIENT, project, entry.at], read)
    }

    /// Says whether the step is new.
    fn add_step(
        &self,
        turn: i64,
        entry: &Entry,
        index: usize,
        block: Option<&Block>,
    ) -> rusqlite::Result<bool> {
        let (kind, text) = match (block, entry.role) {
            (Some(Block::Text(text)), Role::User) if entry.is_prompt() => {
                (StepKind::Prompt, readable_prompt(text))
            }
            (Some(Block::Text(text)), Role::Assistant) => (StepKind::Text, Cow::Borrowed(text.as_ref())),
            (Some(Block::Thinking(text)), _) => (StepKind::Thinking, Cow::Borrowed(text.as_ref())),
            _ => (StepKind::Other, Cow::default()),
        };
        let thought = entry.thinking_ms.filter(|_| kind == StepKind::Thinking);
        let step = Step {
            key: step_key(entry, index),
            turn,
            agent: entry.agent.as_deref(),
            at: entry.at,
            kind,
            message: xxh3_64(entry.message_id.as_ref().unwrap_or(&entry.uuid).as_bytes()) as i64,
            usage: (entry.role == Role::Assistant && !entry.synthetic)
                .then(|| entry.usage.unwrap_or_default()),
            duration_us: thought.map(|ms| (ms.clamp(0.0, 1e9) * 1000.0) as i64),
            text: &text,
        };
        step.store(self.db, self.redactor)
    }

    /// Says whether a person typed the prompt for the model, rather than for the client.
    fn set_prompt(&self, turn: i64, entry: &Entry) -> rusqlite::Result<bool> {
        let texts = || {
            entry
                .blocks
                .iter()
                .filter_map(|block| if let Block::Text(text) = block { Some(text) } else { None })
        };
        // An editor puts what it has open in a tagged block before the question.
        let typed = texts().find(|text| !text.starts_with('<'));
        let prompt =
            typed.or(texts().next()).map(|text| self.redactor.excerpt(&readable_prompt(text), PROMPT_BYTES));
        let sql = "UPDATE turns SET prompt = ?, origin = ? WHERE id = ? AND prompt IS NULL";
        self.db.prepare_cached(sql)?.execute(params![prompt, entry.origin, turn])?;
        Ok(typed.is_some())
    }

    fn update_turn(&mut self, more: TurnUpdate) -> Result<(), Error> {
        match &mut self.update {
            Some(update) if update.turn == more.turn => {
                (update.from, update.to) = (update.from.min(more.from), update.to.max(more.to));
                update.shown |= more.shown;
            }
            _ => {
                self.write_update()?;
                self.update = Some(more);
            }
        }
        Ok(())
    }

    fn write_update(&mut self) -> rusqlite::Result<()> {
        let Some(TurnUpdate { turn, from, to, shown }) = self.update.take() else { return Ok(()) };
        let sql = "UPDATE turns SET started_at = min(started_at, ?), ended_at = max(ended_at, ?), shown = shown OR ? WHERE id = ?";
        self.db.prepare_cached(sql)?.execute(params![from, to, shown, turn]).map(drop)
    }
}

fn step_key(entry: &Entry, block: usize) -> i64 {
    xxh3_64_with_seed(entry.uuid.as_bytes(), block as u64) as i64
}
