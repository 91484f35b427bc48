//! Copilot CLI: `session-state/<session>/events.jsonl` holds the events of a whole session, its sub-agents' among them.

use std::{path::Path, sync::LazyLock};

use regex::Regex;
use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};

use crate::{
    AgentFacts, Block, Client, Entry, Format, Join, Mark, Output, Part, RawOutput, Record, Role, Text,
    ToolUse, Usage,
    layout::{Found, Kind, file_name, plain},
    reading,
    record::{copy, count, json_text, objects, time},
};

pub static CLIENT: Client = Client {
    id: "copilot",
    name: "Copilot CLI",
    wire_name: "copilot-cli",
    variables: &[("COPILOT_HOME", "")],
    in_home: ".copilot",
    folders: &["session-state"],
    outer_folders: 0,
    has_other_files: false,
    opening_lines: 12,
    find,
    session_file: |_, session| Some(Path::new(&plain(session)).join(EVENTS)),
    agents_folder: |_| None,
    read: reading::lines::<Events>,
    spelling: None,
    join: Join::ContentInSession,
};

const EVENTS: &str = "events.jsonl";
/// Events are stamped as they are written, which for a sub-agent is often after its call has been sent.
const LATE_US: i64 = 2_000_000;
const MAX_AGENTS: usize = 64;

fn find(path: &Path) -> Found {
    match (path.iter().count(), file_name(path)) {
        // Early versions had no folder for a session.
        (1, name) if name.ends_with(".jsonl") => Found::Transcript(Kind::Session),
        (2, EVENTS) => Found::Transcript(Kind::Session),
        (1, _) => Found::Unknown,
        (2, name) if name.starts_with("events") => Found::Unknown,
        _ => Found::Unrelated,
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Events {
    session: Option<String>,
    project: Option<String>,
    has_usage_records: bool,
    main: Place,
    /// The latest sub-agents.
    agents: Vec<(String, Place)>,
}

/// The user's turn that an agent works for, and its latest request to the model.
#[derive(Default, Serialize, Deserialize)]
struct Place {
    turn: Option<String>,
    request: Option<String>,
}

impl Format for Events {
    fn can_skip(line: &str) -> bool {
        static DULL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^\{"type":"(?:system\.message|assistant\.turn_(?:start|end)|session\.(?:shutdown|binary_asset))""#)
                .expect("the pattern is valid")
        });
        DULL.is_match(line)
    }

    fn read<'a>(&mut self, line: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        let (kind, data) = (line.string("type")?, line.get("data")?.object());
        // Before sub-agents had ids, their events named only the call that started them.
        let agent = line.string("agentId").or_else(|| data.string("parentToolCallId"));
        let (uuid, at) = (line.string("id")?, time(line, "timestamp")?);
        let mut entry = Entry { uuid, at, agent, ..Entry::default() };
        match kind.as_ref() {
            "session.start" if self.session.is_none() => {
                self.session = Some(data.string("sessionId")?.into_owned());
                self.project = data.object("context").string("cwd").map(Text::into_owned);
                return Some(());
            }
            "subagent.started" => {
                let (id, parent) = (entry.agent.or(data.string("toolCallId"))?, data.string("parentId"));
                self.of(Some(&id)).turn = self.of(parent.as_deref()).turn.clone();
                let (agent_type, spawned_by) = (data.string("agentName"), data.string("toolCallId"));
                let description = data.string("agentDescription");
                records.push(Record::Agent(id, AgentFacts { agent_type, description, spawned_by, parent }));
                return Some(());
            }
            "user.message" => {
                let source = data.string("source").filter(|source| source != "user");
                let goes_on = data.string("delivery").as_deref() == Some("steering")
                    || data.is_true("isAutopilotContinuation");
                entry.is_meta = source.as_ref().is_some_and(|source| source.starts_with("skill-"));
                if entry.agent.is_none() && (self.main.turn.is_none() || !(goes_on || entry.is_meta)) {
                    (self.main.turn, entry.origin) = (Some(entry.uuid.to_string()), source);
                }
                (entry.role, entry.blocks) = (Role::User, vec![Block::Text(data.string("content")?)]);
            }
            "session.usage_record" => {
                let usage = data.object("usage");
                self.has_usage_records = true;
                // Such as the request for a session's title.
                if usage.string("interactionType").is_some_and(|kind| kind == "conversation-background") {
                    return Some(());
                }
                (entry.usage, entry.message_id) = (Some(self::usage(&usage)?), usage.string("apiCallId"));
            }
            "assistant.message" => {
                let is_hidden = data.get("reasoningOpaque").or(data.get("encryptedContent")).is_some();
                let thought = data.string("reasoningText").or(is_hidden.then(Text::default));
                entry.blocks.extend(thought.map(Block::Thinking));
                entry
                    .blocks
                    .extend(Some(data.string("content")?).filter(|it| !it.is_empty()).map(Block::Text));
                entry.message_id = data.string("apiCallId").or_else(|| data.string("messageId"));
                // Versions without usage records tell only this.
                entry.usage =
                    Some(Usage { output: count(&data, "outputTokens").unwrap_or(0), ..Usage::default() });
                let request = entry.message_id.as_deref().map(str::to_owned);
                self.of(entry.agent.as_deref()).request = request;
                // A usage record has stood for it already.
                if entry.blocks.is_empty() && self.has_usage_records {
                    return Some(());
                }
            }
            "tool.execution_start" => {
                entry.blocks.push(tool_use(&data, at)?);
                entry.message_id = copy(&self.of(entry.agent.as_deref()).request);
            }
            "tool.execution_complete" => {
                let status = match data.object("error").string("code").as_deref() {
                    _ if data.is_true("success") => Status::Ok,
                    Some("rejected" | "denied") => Status::Cancelled,
                    _ => Status::ToolError,
                };
                let output = RawOutput::new(data.get("result").or(data.get("error")), output);
                entry.role = Role::User;
                entry.blocks.push(Block::ToolResult { id: data.string("toolCallId")?, status, output });
            }
            "session.compaction_complete" if data.is_true("success") => {
                (entry.role, entry.blocks) = (Role::User, vec![Block::Compaction]);
            }
            _ => return Some(()),
        }
        let turn = copy(&self.of(entry.agent.as_deref()).turn);
        records.push(
            Entry { session: Some(copy(&self.session)?), cwd: copy(&self.project), turn, ..entry }.into(),
        );
        Some(())
    }
}

impl Events {
    /// A sub-agent that has not been seen to start belongs to the main agent's turn.
    fn of(&mut self, agent: Option<&str>) -> &mut Place {
        let Some(agent) = agent else { return &mut self.main };
        let index = self.agents.iter().rposition(|(id, _)| id == agent).unwrap_or_else(|| {
            self.agents.drain(..self.agents.len().saturating_sub(MAX_AGENTS));
            self.agents.push((agent.to_owned(), Place { turn: self.main.turn.clone(), request: None }));
            self.agents.len() - 1
        });
        &mut self.agents[index].1
    }
}

fn tool_use<'a>(call: &Object<'a>, at: i64) -> Option<Block<'a>> {
    let (server, tool) = call.string("mcpServerName").zip(call.string("mcpToolName")).unzip();
    Some(Block::ToolUse(ToolUse {
        id: call.string("toolCallId")?,
        name: tool.or_else(|| call.string("toolName"))?,
        server: server.map(|server| call.string("mcpConfigServerName").unwrap_or(server)),
        input: json_text(call, "arguments"),
        earliest: at - LATE_US,
    }))
}

fn usage(usage: &Object) -> Option<Usage> {
    let usage = Usage {
        input: count(usage, "inputTokens")?,
        output: count(usage, "outputTokens").unwrap_or(0),
        cache_creation: count(usage, "cacheWriteTokens").unwrap_or(0),
        cache_read: count(usage, "cacheReadTokens").unwrap_or(0),
        thinking: count(usage, "reasoningTokens"),
    };
    Some(usage.less_cache())
}

/// From a `result` or an `error`.
fn output(outcome: Json<'_>) -> Output<'_> {
    let outcome = outcome.object();
    let mut output = match outcome.get("message") {
        Some(error) => Output::of_content(error)
            .unwrapped(|text| Some(text.strip_prefix("MCP server '")?.split_once("': ")?.1.to_owned())),
        None => outcome.get("content").map(Output::of_content).unwrap_or_default(),
    };
    let media = objects(&outcome, "binaryResultsForLlm");
    output.parts.extend(media.iter().map(|it| Part::media(&it.string("mimeType").unwrap_or_default())));
    output.marked(Mark::File, |text| text.starts_with("Output too large to read at once"))
}
