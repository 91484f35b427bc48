//! Qwen Code: `projects/<project>/chats/<session>.jsonl`, and each sub-agent in `subagents/<session>/` beside that.

use std::path::Path;

use memchr::memmem;
use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};

use super::gemini::function_response;
use crate::{
    Block, Client, Entry, Format, Join, Mark, Output, RawOutput, Record, Role, Spelling, ToolUse, Usage,
    layout::{Found, file_name, plain, session_or_agent},
    reading,
    record::{copy, count, json_text, time},
};

pub static CLIENT: Client = Client {
    id: "qwen",
    name: "Qwen Code",
    wire_name: "qwen-cli-mcp-client",
    variables: &[("QWEN_RUNTIME_DIR", ""), ("QWEN_HOME", "")],
    in_home: ".qwen",
    folders: &["projects"],
    outer_folders: 2,
    has_other_files: false,
    opening_lines: 6,
    find,
    session_file: |project, session| {
        Some(Path::new(&plain(project)).join("chats").join(plain(session) + ".jsonl"))
    },
    agents_folder: |session| Some(session.parent()?.with_file_name("subagents").join(session.file_stem()?)),
    read: reading::lines::<Chat>,
    spelling: Some(Spelling { finish: provider_safe, ..Spelling::PREFIXED }),
    join: Join::Content,
};

/// A sub-agent's line is written as its call starts, rather than before.
const START_MARGIN_US: i64 = 250_000;

fn find(path: &Path) -> Found {
    match path.iter().nth(1) {
        Some(folder) if folder != "chats" && folder != "subagents" => Found::Unrelated,
        // Notes beside a session, such as `<session>.runtime.json` and `<session>.ledger.jsonl`.
        Some(folder) if folder == "chats" && is_note(file_name(path)) => Found::Unrelated,
        _ => session_or_agent(path),
    }
}

fn is_note(name: &str) -> bool {
    name.strip_suffix(".json").or(name.strip_suffix(".jsonl")).is_some_and(|stem| stem.contains('.'))
}

/// A name that had to be changed, or is too long, ends in a hash of the real one.
fn provider_safe(real: &str, mut name: String) -> String {
    const LONGEST: usize = 63;
    if name != real || name.len() > LONGEST {
        let fnv = |hash: u32, unit| (hash ^ u32::from(unit)).wrapping_mul(16_777_619);
        let hash = u64::from(real.encode_utf16().fold(2_166_136_261, fnv));
        name.truncate(LONGEST - 8);
        name.push('_');
        name.extend(
            (0..7).rev().filter_map(|place| char::from_digit((hash / 36_u64.pow(place) % 36) as u32, 36)),
        );
    }
    name
}

#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    turn: Option<String>,
    /// A sub-agent's request has a line with its usage, and then one for each call.
    request: Option<String>,
}

impl Format for Chat {
    fn can_skip(line: &str) -> bool {
        let head = &line.as_bytes()[..line.len().min(320)];
        memmem::find(head, br#"Z","type":"system","#).is_some() && !line.contains(r#""chat_compression""#)
    }

    fn read<'a>(&mut self, line: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        let (kind, subtype) = (line.string("type")?, line.string("subtype"));
        let is_compaction = subtype.as_deref() == Some("chat_compression");
        // A new kind of line is expected. One that looks like part of the conversation is a loss.
        if !is_compaction && (kind == "system" || !line.has("message")) && !line.has("usageMetadata") {
            return (kind != "user" && kind != "tool_result").then_some(());
        }
        let mut entry = Entry {
            role: Role::User,
            uuid: line.string("uuid")?,
            at: time(line, "timestamp")?,
            session: line.string("sessionId"),
            cwd: line.string("cwd"),
            agent: line.string("agentId"),
            agent_type: line.string("agentName"),
            ..Entry::default()
        };
        let whole = line.object("message").get("parts");
        let parts = whole.map(Json::objects).unwrap_or_default();
        match kind.as_ref() {
            _ if is_compaction => entry.blocks.push(Block::Compaction),
            "user" => {
                entry.blocks = match line.object("systemPayload").string("displayText") {
                    Some(typed) => vec![Block::Text(typed)],
                    None => parts.iter().filter_map(|it| it.string("text")).map(Block::Text).collect(),
                };
                let goes_on = subtype.as_deref() == Some("mid_turn_user_message") && self.turn.is_some();
                if entry.agent.is_none() && !goes_on {
                    (self.turn, entry.origin) = (Some(entry.uuid.to_string()), subtype);
                }
            }
            "assistant" => {
                let usage = line.get("usageMetadata").map(|it| usage(&it.object()));
                if usage == Some(None) {
                    records.push(Record::Unreadable);
                }
                if usage.is_some() || line.has("agentRound") || entry.agent.is_none() {
                    self.request = Some(entry.uuid.to_string());
                }
                (entry.role, entry.message_id) = (Role::Assistant, copy(&self.request));
                entry.usage = Some(usage.flatten().unwrap_or_default());
                entry.blocks = parts.iter().filter_map(|part| of_model(part, entry.at)).collect();
            }
            "tool_result" => {
                let said = line.object("toolCallResult").string("status");
                // A line answers one call as a rule, and its other parts are that result's images.
                let responses = parts.iter().map(|part| part.object("functionResponse")).enumerate();
                let responses = Vec::from_iter(responses.filter(|(_, response)| response.has("id")));
                for (index, response) in &responses {
                    let status = match said.as_deref() {
                        Some("cancelled") => Status::Cancelled,
                        Some("success") => Status::Ok,
                        _ if response.object("response").get("error").is_some() => Status::ToolError,
                        Some("error") => Status::ToolError,
                        _ => Status::Ok,
                    };
                    let own = if responses.len() == 1 { whole } else { whole?.items().get(*index).copied() };
                    let output = RawOutput::new(own, output);
                    entry.blocks.push(Block::ToolResult { id: response.string("id")?, status, output });
                }
                entry.blocks.first()?;
            }
            _ => return None,
        }
        records.push(Entry { turn: copy(&self.turn), ..entry }.into());
        Some(())
    }
}

fn of_model<'a>(part: &Object<'a>, at: i64) -> Option<Block<'a>> {
    if let Some(text) = part.string("text") {
        return Some(if part.is_true("thought") { Block::Thinking(text) } else { Block::Text(text) });
    }
    let call = part.get("functionCall")?.object();
    let (name, input) = match call.string("name")? {
        // The model reaches a tool that was not in its list through this one.
        bridge if bridge == "tool_call" => {
            let inner = call.object("args");
            (inner.string("name").unwrap_or(bridge), json_text(&inner, "arguments"))
        }
        name => (name, json_text(&call, "args")),
    };
    Some(Block::ToolUse(ToolUse {
        id: call.string("id")?,
        name,
        server: None,
        input,
        earliest: at - START_MARGIN_US,
    }))
}

fn usage(usage: &Object) -> Option<Usage> {
    let (input, said) =
        (count(usage, "promptTokenCount")?, count(usage, "candidatesTokenCount").unwrap_or(0));
    let thinking = count(usage, "thoughtsTokenCount");
    // Whether the thinking is part of what was said depends on the provider, and the total tells.
    let is_apart = count(usage, "totalTokenCount").is_some_and(|total| total > input + said);
    let output = said + thinking.filter(|_| is_apart).unwrap_or(0);
    let cache_read = count(usage, "cachedContentTokenCount").unwrap_or(0);
    Some(Usage { input, output, cache_creation: 0, cache_read, thinking }.less_cache())
}

fn output(parts: Json<'_>) -> Output<'_> {
    function_response(parts)
        .marked(Mark::File, |text| {
            text.starts_with("<persisted-output>")
                || text.starts_with("Tool output was too large and has been truncated")
        })
        .marked(Mark::Cut, |text| {
            text.starts_with("Output too large (") || text.contains("... [CONTENT TRUNCATED] ...")
        })
}
