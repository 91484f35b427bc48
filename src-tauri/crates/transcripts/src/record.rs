//! What a transcript says, in the same terms for every client. Times are microseconds since the Unix epoch.

use chrono::{DateTime, Utc};
use scry_wire::{
    Status,
    json::{Json, Object},
};

use crate::{RawOutput, Text};

pub enum Record<'a> {
    /// The file is being read from its beginning, perhaps because it has been rewritten.
    Start,
    Entry(Box<Entry<'a>>),
    /// Something about the sub-agent with this id.
    Agent(Text<'a>, AgentFacts<'a>),
    /// The real names of some of the session's MCP servers.
    Servers(Vec<Text<'a>>),
    /// Not JSON, or part of the conversation in a shape that this version does not know.
    Unreadable,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    User,
    #[default]
    Assistant,
}

/// A message, or some of its blocks.
#[derive(Default)]
pub struct Entry<'a> {
    pub role: Role,
    /// Unique among all transcripts, but the same in a forked session's copy, and when a message is written again.
    pub uuid: Text<'a>,
    pub at: i64,
    /// The main agent's, also for a sub-agent.
    pub session: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    /// `None` for the main agent.
    pub agent: Option<Text<'a>>,
    pub agent_type: Option<Text<'a>>,
    /// The user's turn. Without it the main agent's prompt opens one, a sub-agent's brief belongs to the turn that its
    /// session is in, and anything else to that of the entry before it.
    pub turn: Option<Text<'a>>,
    /// What opened the turn, if no person did.
    pub origin: Option<Text<'a>>,
    /// Put in by the client, such as a reminder. Only its turn counts.
    pub is_meta: bool,
    /// The same for all the entries of one request to the model, within an agent and a turn.
    pub message_id: Option<Text<'a>>,
    /// The whole request's, or zero while that is not known. `None` unless the model wrote this.
    pub usage: Option<Usage>,
    pub thinking_ms: Option<f64>,
    pub blocks: Vec<Block<'a>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Without the two cache counters.
    pub input: i64,
    /// With the thinking.
    pub output: i64,
    pub cache_creation: i64,
    pub cache_read: i64,
    pub thinking: Option<i64>,
}

pub enum Block<'a> {
    Text(Text<'a>),
    /// Empty when the model's thinking is hidden.
    Thinking(Text<'a>),
    ToolUse(ToolUse<'a>),
    ToolResult {
        id: Text<'a>,
        /// As the client marked it. The words of an error may say more: see [`crate::status_of_error`].
        status: Status,
        output: RawOutput<'a>,
    },
    /// The client has replaced the agent's conversation so far by a summary.
    Compaction,
}

pub struct ToolUse<'a> {
    pub id: Text<'a>,
    /// The tool's own name if there is a `server`, and otherwise the one that the client gave it.
    pub name: Text<'a>,
    pub server: Option<Text<'a>>,
    /// As JSON text.
    pub input: Option<Text<'a>>,
    /// The call cannot have been sent before this.
    pub earliest: i64,
}

/// What is known of a sub-agent. It comes from several places, in any order.
#[derive(Debug, Default)]
pub struct AgentFacts<'a> {
    pub agent_type: Option<Text<'a>>,
    pub description: Option<Text<'a>>,
    pub spawned_by: Option<Text<'a>>,
    pub parent: Option<Text<'a>>,
}

impl<'a> From<Entry<'a>> for Record<'a> {
    fn from(entry: Entry<'a>) -> Self {
        Self::Entry(Box::new(entry))
    }
}

impl Record<'_> {
    /// A copy that outlives its line.
    pub(crate) fn owned(&self) -> Record<'static> {
        let text = |text: &Text| Text::Owned(text.as_ref().to_owned());
        let optional = |it: &Option<Text>| it.as_ref().map(text);
        let block = |block: &Block| match block {
            Block::Text(words) => Block::Text(text(words)),
            Block::Thinking(words) => Block::Thinking(text(words)),
            Block::ToolUse(it) => Block::ToolUse(ToolUse {
                id: text(&it.id),
                name: text(&it.name),
                server: optional(&it.server),
                input: optional(&it.input),
                earliest: it.earliest,
            }),
            Block::ToolResult { id, status, output } => {
                Block::ToolResult { id: text(id), status: *status, output: output.owned() }
            }
            Block::Compaction => Block::Compaction,
        };
        match self {
            Self::Start => Record::Start,
            Self::Entry(it) => Record::from(Entry {
                role: it.role,
                uuid: text(&it.uuid),
                at: it.at,
                session: optional(&it.session),
                cwd: optional(&it.cwd),
                agent: optional(&it.agent),
                agent_type: optional(&it.agent_type),
                turn: optional(&it.turn),
                origin: optional(&it.origin),
                is_meta: it.is_meta,
                message_id: optional(&it.message_id),
                usage: it.usage,
                thinking_ms: it.thinking_ms,
                blocks: it.blocks.iter().map(block).collect(),
            }),
            Self::Agent(id, it) => {
                let [agent_type, description, spawned_by, parent] =
                    [&it.agent_type, &it.description, &it.spawned_by, &it.parent].map(optional);
                Record::Agent(text(id), AgentFacts { agent_type, description, spawned_by, parent })
            }
            Self::Servers(names) => Record::Servers(names.iter().map(text).collect()),
            Self::Unreadable => Record::Unreadable,
        }
    }
}

impl Entry<'_> {
    /// Whether this is somebody asking, rather than a tool's result.
    pub fn is_prompt(&self) -> bool {
        self.role == Role::User
            && !self.is_meta
            && !self.blocks.iter().any(|block| matches!(block, Block::ToolResult { .. } | Block::Compaction))
    }
}

impl Usage {
    /// For a client whose count of the input includes what was cached.
    pub(crate) fn less_cache(self) -> Self {
        Self { input: (self.input - self.cache_read - self.cache_creation).max(0), ..self }
    }
}

impl<'a> AgentFacts<'a> {
    /// An `agent-<id>.meta.json`, as Claude Code and Qwen Code write it.
    pub(crate) fn of(facts: &Object<'a>) -> Self {
        Self {
            agent_type: facts.string("agentType"),
            description: facts.string("description"),
            spawned_by: facts.string("toolUseId"),
            parent: facts.string("parentAgentId"),
        }
    }
}

/// A number of tokens. The bound keeps a sum over any number of messages inside an i64.
pub(crate) fn count(object: &Object, key: &str) -> Option<i64> {
    object.get(key)?.number().map(|number| number.clamp(0.0, 1e9) as i64)
}

/// From RFC 3339, or from milliseconds.
pub(crate) fn time(object: &Object, key: &str) -> Option<i64> {
    let value = object.get(key)?;
    match value.string() {
        Some(text) => Some(text.parse::<DateTime<Utc>>().ok()?.timestamp_micros()),
        None => value.number().map(|ms| ms * 1000.0).map(|micros| micros as i64),
    }
    .filter(|micros| (0..1 << 57).contains(micros))
}

pub(crate) fn objects<'a>(object: &Object<'a>, key: &str) -> Vec<Object<'a>> {
    object.get(key).map(Json::objects).unwrap_or_default()
}

pub(crate) fn json_text<'a>(object: &Object<'a>, key: &str) -> Option<Text<'a>> {
    object.get(key).map(|json| json.text().into())
}

/// Of a reader's state, for a record that outlives the next change to it.
pub(crate) fn copy<'a>(kept: &Option<String>) -> Option<Text<'a>> {
    kept.clone().map(Text::Owned)
}
