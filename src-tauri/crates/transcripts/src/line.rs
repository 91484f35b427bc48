//! One line of a transcript. Fields are looked up one by one, so a new or changed field costs only itself.

use std::{borrow::Cow, sync::LazyLock};

use chrono::{DateTime, Utc};
use regex::Regex;
use scry_wire::json::{Json, Object};

type Text<'a> = Cow<'a, str>;

pub enum Line<'a> {
    Entry(Box<Entry<'a>>),
    /// The real names of some of the session's MCP servers.
    Servers(Vec<Text<'a>>),
    /// One of the client's many other kinds of line.
    Bookkeeping,
    /// Not JSON, or a message in a shape that this version does not know.
    Unreadable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

/// A message, or as a rule one block of one.
pub struct Entry<'a> {
    pub role: Role,
    /// The same in a forked session's copy.
    pub uuid: Text<'a>,
    /// Microseconds since the Unix epoch.
    pub at: i64,
    pub session: Option<Text<'a>>,
    pub cwd: Option<Text<'a>>,
    /// `None` for the main agent.
    pub agent: Option<Text<'a>>,
    pub agent_type: Option<Text<'a>>,
    /// Only user lines have it. The lines after one belong to its turn.
    pub prompt_id: Option<Text<'a>>,
    /// What opened the turn, if no person did.
    pub origin: Option<Text<'a>>,
    /// Put in by the client, such as a reminder or the summary of a compaction.
    pub is_meta: bool,
    /// Written by the client in the model's place, such as the text of an API error.
    pub synthetic: bool,
    pub message_id: Option<Text<'a>>,
    /// The whole message's, repeated on each of its lines.
    pub usage: Option<Usage>,
    /// It has a usage in a shape that this version does not know, which must not pass for zero tokens.
    pub usage_unreadable: bool,
    pub thinking_ms: Option<f64>,
    pub blocks: Vec<Block<'a>>,
    tool_use_result: Option<Json<'a>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Without the two cache counters.
    pub input: i64,
    pub output: i64,
    pub cache_creation: i64,
    pub cache_read: i64,
    pub thinking: Option<i64>,
}

pub enum Block<'a> {
    Text(Text<'a>),
    /// Empty when the model's thinking is hidden.
    Thinking(Text<'a>),
    ToolUse {
        id: Text<'a>,
        name: Text<'a>,
        input: Option<Json<'a>>,
    },
    /// `content` is a string or a list of blocks.
    ToolResult {
        id: Text<'a>,
        is_error: bool,
        content: Option<Json<'a>>,
    },
}

/// What is known of a sub-agent, from its meta file or from the result of the call that started it.
#[derive(Debug, Default)]
pub struct AgentFacts<'a> {
    pub agent_type: Option<Text<'a>>,
    pub description: Option<Text<'a>>,
    pub spawned_by: Option<Text<'a>>,
    pub parent: Option<Text<'a>>,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        if text.is_empty() || is_plainly_bookkeeping(text) {
            return Self::Bookkeeping;
        }
        let Some(line) = Object::parse(text) else { return Self::Unreadable };
        let entry =
            |role| Entry::of(&line, role).map_or(Self::Unreadable, |entry| Self::Entry(Box::new(entry)));
        match line.string("type").as_deref() {
            Some("user") => entry(Role::User),
            Some("assistant") => entry(Role::Assistant),
            Some("attachment") => {
                match line.get("attachment").filter(|it| it.text().contains("mcp_instructions_delta")) {
                    Some(delta) => {
                        let names = delta.object().get("addedNames").map(Json::items).unwrap_or_default();
                        Self::Servers(names.into_iter().filter_map(Json::string).collect())
                    }
                    None => Self::Bookkeeping,
                }
            }
            // A new kind of line is expected. One that looks like part of the conversation is a loss.
            Some(kind) if kind == "system" || !(line.has("uuid") && line.object("message").has("role")) => {
                Self::Bookkeeping
            }
            _ => Self::Unreadable,
        }
    }
}

/// Most of a transcript is lines with no message in them, and a search shows that much sooner than parsing.
fn is_plainly_bookkeeping(line: &str) -> bool {
    static OF_INTEREST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""message"|"type" *: *"(?:user|assistant)"|mcp_instructions_delta"#)
            .expect("the pattern is valid")
    });
    line.starts_with('{')
        && line.ends_with('}')
        && line.contains(r#""type":""#)
        && !OF_INTEREST.is_match(line)
}

impl<'a> Entry<'a> {
    fn of(line: &Object<'a>, role: Role) -> Option<Self> {
        let message = line.object("message");
        let content = message.get("content")?;
        let blocks = match content.type_name() {
            "string" => vec![Block::Text(content.string()?)],
            "array" => content.objects().iter().filter_map(Block::of).collect(),
            _ => return None,
        };
        // Early versions marked a sub-agent's lines without saying which one.
        let unnamed = line.is_true("isSidechain").then_some(Cow::Borrowed("sidechain"));
        let synthetic = message.string("model").as_deref() == Some("<synthetic>");
        let usage = Usage::of(&message.object("usage"));
        Some(Self {
            role,
            uuid: line.string("uuid")?,
            at: line.string("timestamp")?.parse::<DateTime<Utc>>().ok()?.timestamp_micros(),
            session: line.string("sessionId"),
            cwd: line.string("cwd"),
            agent: line.string("agentId").or(unnamed),
            agent_type: line.string("attributionAgent"),
            prompt_id: line.string("promptId"),
            origin: line.object("origin").string("kind"),
            is_meta: line.is_true("isMeta")
                || line.is_true("isCompactSummary")
                || (synthetic && !line.is_true("isApiErrorMessage")),
            synthetic,
            message_id: message.string("id"),
            usage_unreadable: usage.is_none() && message.get("usage").is_some(),
            usage,
            thinking_ms: line.get("thinkingDurationMs").and_then(Json::number),
            blocks,
            tool_use_result: line.get("toolUseResult"),
        })
    }

    /// Whether this is somebody asking, rather than a tool's result.
    pub fn is_prompt(&self) -> bool {
        self.role == Role::User
            && !self.is_meta
            && !self.blocks.iter().any(|block| matches!(block, Block::ToolResult { .. }))
    }

    /// For the result of a call that starts a sub-agent: that agent's id, and what the result says of it.
    pub fn spawned(&self) -> Option<(Text<'a>, AgentFacts<'a>)> {
        let result = self.tool_use_result?.object();
        Some((result.string("agentId")?, AgentFacts::of(&result)))
    }
}

impl<'a> Block<'a> {
    fn of(block: &Object<'a>) -> Option<Self> {
        Some(match block.string("type")?.as_ref() {
            "text" => Self::Text(block.string("text")?),
            "thinking" | "redacted_thinking" => Self::Thinking(block.string("thinking").unwrap_or_default()),
            "tool_use" => Self::ToolUse {
                id: block.string("id")?,
                name: block.string("name")?,
                input: block.get("input"),
            },
            "tool_result" => Self::ToolResult {
                id: block.string("tool_use_id")?,
                is_error: block.is_true("is_error"),
                content: block.get("content"),
            },
            _ => return None,
        })
    }
}

impl Usage {
    fn of(usage: &Object) -> Option<Self> {
        // The bound keeps a sum over any number of messages inside an i64.
        let count =
            |object: &Object, key| object.get(key)?.number().map(|number| number.clamp(0.0, 1e10) as i64);
        Some(Self {
            input: count(usage, "input_tokens")?,
            output: count(usage, "output_tokens").unwrap_or(0),
            cache_creation: count(usage, "cache_creation_input_tokens").unwrap_or(0),
            cache_read: count(usage, "cache_read_input_tokens").unwrap_or(0),
            thinking: count(&usage.object("output_tokens_details"), "thinking_tokens"),
        })
    }
}

impl<'a> AgentFacts<'a> {
    /// An `agent-<id>.meta.json`.
    pub fn parse(text: &'a str) -> Option<Self> {
        Object::parse(text).as_ref().map(Self::of)
    }

    fn of(facts: &Object<'a>) -> Self {
        Self {
            agent_type: facts.string("agentType"),
            description: facts.string("description"),
            spawned_by: facts.string("toolUseId"),
            parent: facts.string("parentAgentId"),
        }
    }
}

/// A prompt as a person would read it: the client wraps slash commands and its own notifications in tags.
pub fn readable_prompt(text: &str) -> Cow<'_, str> {
    let inside =
        |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim());
    if !text.starts_with('<') {
        return text.into();
    }
    match (
        inside("command-name"),
        text.starts_with("<task-notification>").then(|| inside("summary")).flatten(),
    ) {
        (Some(command), _) => {
            format!("{command} {}", inside("command-args").unwrap_or_default()).trim_end().to_owned().into()
        }
        (_, summary) => summary.unwrap_or(text).into(),
    }
}
