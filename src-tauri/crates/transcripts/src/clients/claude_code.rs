//! Claude Code: `projects/<project>/<session>.jsonl`, and each sub-agent in `<session>/subagents/`. A line is a
//! message, or as a rule one block of one.

use std::{path::Path, sync::LazyLock};

use regex::Regex;
use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};

use crate::{
    AgentFacts, Block, Client, Entry, Format, Join, Mark, Output, RawOutput, Record, Role, Spelling, ToolUse,
    Usage,
    layout::{plain, session_or_agent},
    reading,
    record::{count, json_text, time},
};

pub static CLIENT: Client = Client {
    id: "claude-code",
    name: "Claude Code",
    wire_name: "claude-code",
    variables: &[("CLAUDE_CONFIG_DIR", "")],
    in_home: ".claude",
    folders: &["projects"],
    outer_folders: 0,
    has_other_files: true,
    opening_lines: 0,
    find: session_or_agent,
    session_file: |project, session| Some(Path::new(&plain(project)).join(plain(session) + ".jsonl")),
    agents_folder: |session| Some(session.with_extension("")),
    read: reading::lines::<Lines>,
    spelling: Some(Spelling::PREFIXED),
    join: Join::Id,
};

#[derive(Default, Serialize, Deserialize)]
pub struct Lines;

impl Format for Lines {
    fn can_skip(line: &str) -> bool {
        static OF_INTEREST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#""message"|"type" *: *"(?:user|assistant)"|mcp_instructions_delta"#)
                .expect("the pattern is valid")
        });
        line.contains(r#""type":""#) && !OF_INTEREST.is_match(line)
    }

    fn read<'a>(&mut self, line: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        match line.string("type")?.as_ref() {
            "user" => message(line, Role::User, records),
            "assistant" => message(line, Role::Assistant, records),
            "attachment" => {
                if let Some(delta) =
                    line.get("attachment").filter(|it| it.text().contains("mcp_instructions_delta"))
                {
                    let names = delta.object().get("addedNames").map(Json::items).unwrap_or_default();
                    records.push(Record::Servers(names.into_iter().filter_map(Json::string).collect()));
                }
                Some(())
            }
            // A new kind of line is expected. One that looks like part of the conversation is a loss.
            kind => {
                (kind == "system" || !(line.has("uuid") && line.object("message").has("role"))).then_some(())
            }
        }
    }
}

fn message<'a>(line: &Object<'a>, role: Role, records: &mut Vec<Record<'a>>) -> Option<()> {
    let (message, at) = (line.object("message"), time(line, "timestamp")?);
    let content = message.get("content")?;
    let blocks = match content.type_name() {
        _ if line.is_true("isCompactSummary") => vec![Block::Compaction],
        "string" => vec![Block::Text(content.string()?)],
        "array" => content.objects().iter().filter_map(|it| block(it, at)).collect(),
        _ => return None,
    };
    // Early versions marked a sub-agent's lines without saying which one.
    let agent = line.string("agentId").or(line.is_true("isSidechain").then_some("sidechain".into()));
    // The client wrote it in the model's place, as it does the text of an API error.
    let is_synthetic = message.string("model").as_deref() == Some("<synthetic>");
    let usage = usage(&message.object("usage"));
    // It must not pass for zero tokens.
    if usage.is_none() && message.get("usage").is_some() {
        records.push(Record::Unreadable);
    }
    if let [Block::ToolResult { id, .. }] = &blocks[..]
        && let Some(result) = line.get("toolUseResult").filter(|it| it.text().contains(r#""agentId""#))
        && let result = result.object()
        && let Some(started) = result.string("agentId").filter(|_| result.has("prompt"))
    {
        let facts =
            AgentFacts { spawned_by: Some(id.clone()), parent: agent.clone(), ..AgentFacts::of(&result) };
        records.push(Record::Agent(started, facts));
    }
    records.push(Record::from(Entry {
        role,
        uuid: line.string("uuid")?,
        at,
        session: line.string("sessionId"),
        cwd: line.string("cwd"),
        agent,
        agent_type: line.string("attributionAgent"),
        turn: line.string("promptId"),
        origin: line.object("origin").string("kind"),
        is_meta: line.is_true("isMeta") || (is_synthetic && !line.is_true("isApiErrorMessage")),
        message_id: message.string("id"),
        usage: (role == Role::Assistant && !is_synthetic).then(|| usage.unwrap_or_default()),
        thinking_ms: line.get("thinkingDurationMs").and_then(Json::number),
        blocks,
    }));
    Some(())
}

fn block<'a>(block: &Object<'a>, at: i64) -> Option<Block<'a>> {
    Some(match block.string("type")?.as_ref() {
        "text" => Block::Text(block.string("text")?),
        "thinking" | "redacted_thinking" => Block::Thinking(block.string("thinking").unwrap_or_default()),
        "tool_use" => Block::ToolUse(ToolUse {
            id: block.string("id")?,
            name: block.string("name")?,
            server: None,
            input: json_text(block, "input"),
            earliest: at,
        }),
        "tool_result" => Block::ToolResult {
            id: block.string("tool_use_id")?,
            status: if block.is_true("is_error") { Status::ToolError } else { Status::Ok },
            output: RawOutput::new(block.get("content"), output),
        },
        _ => return None,
    })
}

fn output(content: Json<'_>) -> Output<'_> {
    Output::of_content(content)
        .marked(Mark::File, |text| {
            text.starts_with("<persisted-output>")
                || (text.starts_with("Error: result (") && text.contains("has been saved to"))
        })
        .marked(Mark::Cut, |text| text.contains("[OUTPUT TRUNCATED - exceeded "))
}

fn usage(usage: &Object) -> Option<Usage> {
    Some(Usage {
        input: count(usage, "input_tokens")?,
        output: count(usage, "output_tokens").unwrap_or(0),
        cache_creation: count(usage, "cache_creation_input_tokens").unwrap_or(0),
        cache_read: count(usage, "cache_read_input_tokens").unwrap_or(0),
        thinking: count(&usage.object("output_tokens_details"), "thinking_tokens"),
    })
}
