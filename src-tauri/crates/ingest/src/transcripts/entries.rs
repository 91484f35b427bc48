//! Storing a transcript's records. An entry that is already there, from any file, changes nothing.

use std::{borrow::Cow, collections::HashSet};

use rusqlite::{Connection, params};
use scry_db::StepKind;
use scry_redact::Redactor;
use scry_transcripts::{AgentFacts, Block, Client, Entry, Record, Role, readable_prompt, typed_text};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    tools::{Context, Tools},
    turns::{self, Turn},
};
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
    pub project: Option<String>,
    agent_type: Option<String>,
}

/// The file that records come from.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub transcript: i64,
    pub client: &'static Client,
}

/// What new entries add to their turn. It is written when the turn changes, rather than with each.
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

    pub fn add(&mut self, source: Source, place: &mut ReadPosition, record: &Record) -> Result<(), Error> {
        match record {
            Record::Entry(entry) => self.add_entry(source, place, entry)?,
            Record::Agent(id, facts) => self.tools.describe_agent(source.client, id, facts)?,
            Record::Servers(names) => names.iter().for_each(|name| self.tools.learn_server(name)),
            Record::Start | Record::Unreadable => {}
        }
        Ok(())
    }

    /// Returns how many calls are new.
    pub fn finish(mut self) -> Result<u64, Error> {
        self.write_update()?;
        let added = self.tools.finish()?;
        turns::adopt_strays(self.db)?;
        Ok(added)
    }

    fn add_entry(&mut self, source: Source, place: &mut ReadPosition, entry: &Entry) -> Result<(), Error> {
        let client = source.client;
        if place.project.is_none() {
            place.project = entry.cwd.as_deref().map(str::to_owned);
        }
        if let (Some(agent), Some(kind)) = (&entry.agent, &entry.agent_type)
            && place.agent_type.as_deref() != Some(kind)
        {
            place.agent_type = Some(kind.to_string());
            let facts = AgentFacts { agent_type: Some(kind.clone()), ..AgentFacts::default() };
            self.tools.describe_agent(client, agent, &facts)?;
        }
        let turn = self.turn(client, place, entry)?;
        if entry.is_meta {
            return Ok(());
        }
        let is_in_doubt =
            |block: &Block| matches!(block, Block::ToolUse(it) if self.tools.is_in_doubt(client, it));
        if entry.blocks.iter().any(is_in_doubt) && !self.asked.contains(&turn.project) {
            self.doubtful_project = Some(turn.project.clone());
            return Ok(());
        }
        // A message of only unknown blocks still counts, and so do its tokens.
        let blocks = entry.blocks.iter().map(Some).chain(entry.blocks.is_empty().then_some(None));
        for (index, block) in blocks.enumerate() {
            let step = step_key(entry, index);
            if !self.add_step(turn.id, entry, step, block)? {
                return Ok(());
            }
            let context = Context { source, turn, entry, step };
            match block {
                Some(Block::ToolUse(tool_use)) => self.tools.start(&context, tool_use)?,
                Some(Block::ToolResult { id, status, output }) => {
                    self.tools.end(&context, id, *status, output)?
                }
                _ => {}
            }
        }
        let typed = entry.agent.is_none() && entry.is_prompt() && self.set_prompt(turn.id, entry)?;
        let shown = typed || entry.role == Role::Assistant;
        self.update_turn(TurnUpdate { turn: turn.id, from: entry.at, to: entry.at, shown })
    }

    fn turn<'p>(
        &mut self,
        client: &'static Client,
        place: &'p mut ReadPosition,
        entry: &Entry,
    ) -> Result<&'p Turn, Error> {
        let opens = entry.agent.is_none() && entry.is_prompt();
        let key = entry.turn.as_deref().or(opens.then_some(&entry.uuid));
        let goes_on = |turn: &Turn| key.map_or(!entry.is_prompt(), |key| turn.key == key);
        if let Some(turn) = place.turn.take().filter(goes_on) {
            return Ok(place.turn.insert(turn));
        }
        let turn =
            turns::find_or_add(self.db, client, entry, step_key(entry, 0), key, place.project.as_deref())?;
        turn.session.iter().for_each(|session| self.tools.drafts.sessions.add(client, session, entry.at));
        Ok(place.turn.insert(turn))
    }

    /// Says whether the step is new.
    fn add_step(&self, turn: i64, entry: &Entry, key: i64, block: Option<&Block>) -> rusqlite::Result<bool> {
        let (kind, text) = match (block, entry.role) {
            (Some(Block::Text(text)), Role::User) if entry.is_prompt() => {
                let text = readable_prompt(text);
                (if text.is_empty() { StepKind::Other } else { StepKind::Prompt }, text)
            }
            (Some(Block::Text(text)), Role::Assistant) => (StepKind::Text, Cow::Borrowed(text.as_ref())),
            (Some(Block::Thinking(text)), _) => (StepKind::Thinking, Cow::Borrowed(text.as_ref())),
            (Some(Block::Compaction), _) => (StepKind::Compaction, Cow::default()),
            _ => (StepKind::Other, Cow::default()),
        };
        let thought = entry.thinking_ms.filter(|_| kind == StepKind::Thinking);
        let step = Step {
            key,
            turn,
            agent: entry.agent.as_deref(),
            at: entry.at,
            kind,
            message: xxh3_64(entry.message_id.as_ref().unwrap_or(&entry.uuid).as_bytes()) as i64,
            usage: entry.usage,
            duration_us: thought.map(|ms| (ms.clamp(0.0, 1e9) * 1000.0) as i64),
            text: &text,
        };
        step.store(self.db, self.redactor)
    }

    /// Says whether a person typed the prompt for the model, rather than for the client.
    fn set_prompt(&self, turn: i64, entry: &Entry) -> rusqlite::Result<bool> {
        let texts = entry
            .blocks
            .iter()
            .filter_map(|block| if let Block::Text(text) = block { Some(typed_text(text)) } else { None });
        let mut texts = texts.filter(|text| !text.is_empty());
        let typed = texts.clone().find(|text| !text.starts_with('<'));
        let prompt =
            typed.or(texts.next()).map(|text| self.redactor.excerpt(&readable_prompt(text), PROMPT_BYTES));
        let sql =
            "UPDATE turns SET prompt = ?, origin = ? WHERE id = ? AND prompt IS NULL AND NOT text_deleted";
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
