//! Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, and each sub-agent in `chats/<session>/<agent>.jsonl`. A message is
//! written again whenever it changes. Older versions kept a session as one JSON document.

use std::{fs, path::Path};

use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    AgentFacts, Block, Client, Entry, Format, Join, Mark, Output, Part, RawOutput, Record, Role, Text,
    ToolUse, Usage,
    layout::{Found, Kind, file_name},
    reading,
    record::{copy, count, json_text, objects, time},
    typed_text,
};

pub static CLIENT: Client = Client {
    id: "gemini",
    name: "Gemini CLI",
    wire_name: "gemini-cli-mcp-client",
    variables: &[("GEMINI_CLI_HOME", ".gemini")],
    in_home: ".gemini",
    folders: &["tmp"],
    outer_folders: 2,
    has_other_files: false,
    opening_lines: 6,
    find,
    session_file: |_, _| None,
    agents_folder: |_| None,
    read: reading::lines::<Chat>,
    spelling: None,
    join: Join::Content,
};

/// How the messages begin that the client sends in the user's name.
const OWN_MESSAGES: &[&str] = &[
    "System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
];
/// It sends these very words when the model has stopped too early.
const GO_ON: &str = "Please continue.";
/// Every session's opening context has this id.
const CONTEXT_ID: &str = "d04923d38bb0f6017037e74183378ef4";
/// The copies of one history are written within this of each other.
const COPYING_US: i64 = 1_000_000;
const MAX_WRITTEN: usize = 256;

fn find(path: &Path) -> Found {
    let name = file_name(path);
    match path.iter().count() {
        1 if name == "bin" => Found::Unrelated,
        2.. if path.iter().nth(1).is_some_and(|folder| folder != "chats") => Found::Unrelated,
        3 if name.ends_with(".jsonl") => Found::Transcript(Kind::Session),
        4 if name.ends_with(".jsonl") => Found::Transcript(Kind::Agent),
        3 | 4 if name.ends_with(".json") => Found::Transcript(Kind::Document),
        _ => Found::Unknown,
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    session: Option<String>,
    project: Option<String>,
    agent: Option<String>,
    has_header: bool,
    /// The times of the latest message and of the one before it.
    latest: i64,
    previous: i64,
    /// The client is writing its history again under new ids, as after a compaction.
    is_copying: bool,
    /// Hashes of the latest message's entries, so that each copy of it gives only what is new.
    written: Vec<u32>,
}

impl Format for Chat {
    fn start(path: &Path) -> Self {
        let chats = path.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"));
        let root = chats.and_then(|chats| fs::read_to_string(chats.with_file_name(".project_root")).ok());
        let session =
            path.parent().filter(|folder| Some(*folder) != chats).map(|it| file_name(it).to_owned());
        Self { session, project: root.map(|root| root.trim().to_owned()), ..Self::default() }
    }

    fn can_skip(line: &str) -> bool {
        let head = &line[..line.floor_char_boundary(160)];
        (line.starts_with(r#"{"$set":{"lastUpdated":"#) && line.len() < 64)
            || head.contains(r#"Z","type":"user","content":[{"functionResponse""#)
    }

    fn read<'a>(&mut self, line: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        if line.has("$patch") || line.has("$rewindTo") {
            self.is_copying = false;
        } else if let Some(changes) = line.get("$set") {
            // The whole history at once. Each real message has had a line of its own.
            let history = objects(&changes.object(), "messages");
            for summary in history.iter().filter(|it| it.get("content").is_some_and(is_summary)) {
                self.message(summary, records)?;
            }
            self.is_copying &= history.is_empty();
        } else if line.has("id") {
            self.has_header.then_some(())?;
            self.message(line, records)?;
        } else {
            let id = line.string("sessionId")?.into_owned();
            if !std::mem::replace(&mut self.has_header, true) {
                let is_sub_agent =
                    self.session.is_some() || line.string("kind").as_deref() == Some("subagent");
                self.agent = is_sub_agent.then(|| id.clone());
                self.session.get_or_insert(id);
            }
            for message in objects(line, "messages") {
                if self.message(&message, records).is_none() {
                    records.push(Record::Unreadable);
                }
            }
        }
        Some(())
    }
}

impl Chat {
    fn message<'a>(&mut self, message: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        let (id, at) = (message.string("id")?, time(message, "timestamp")?);
        let is_first = self.latest == 0;
        self.is_copying &= at - self.latest < COPYING_US;
        if at > self.latest {
            self.previous = std::mem::replace(&mut self.latest, at);
            self.written.clear();
        }
        match message.string("type")?.as_ref() {
            "user" => {
                let content = message.get("content")?;
                // Results are taken from the calls, which say how they ended.
                if content.text().starts_with(r#"[{"functionResponse""#) {
                    return Some(());
                }
                let blocks = if is_summary(content) && !is_first {
                    self.is_copying = true;
                    vec![Block::Compaction]
                } else {
                    let parts = texts(content)?;
                    self.is_copying |=
                        !is_first && parts.first().is_some_and(|it| it.starts_with("<session_context>"));
                    let is_own = (id == CONTEXT_ID && self.agent.is_none() && parts.len() == 1)
                        || parts.first().is_some_and(|it| {
                            it == GO_ON || OWN_MESSAGES.iter().any(|own| it.starts_with(own))
                        });
                    let mut typed = message.get("displayContent").and_then(texts).unwrap_or(parts);
                    typed.retain(|text| !typed_text(text).is_empty());
                    // What it puts at the start of every session has a hash for an id, and a prompt has a UUID.
                    let is_context = id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
                    if self.is_copying || is_own || is_context || typed.is_empty() {
                        return Some(());
                    }
                    typed.into_iter().map(Block::Text).collect()
                };

                self.add(Entry { role: Role::User, uuid: id, at, blocks, ..Entry::default() }, records);
            }
            // One without a model is the client's own, or a copy.
            "gemini" if message.get("model").is_some() || message.get("tokens").is_some() => {
                self.is_copying = false;
                self.reply(message, id, at, records)?;
            }
            "gemini" | "info" | "error" | "warning" => {}
            _ => return None,
        }
        Some(())
    }

    fn reply<'a>(
        &mut self,
        message: &Object<'a>,
        id: Text<'a>,
        at: i64,
        records: &mut Vec<Record<'a>>,
    ) -> Option<()> {
        let usage = message.get("tokens").map(|tokens| usage(&tokens.object()));
        if usage == Some(None) {
            records.push(Record::Unreadable);
        }
        let of_model = |part: &str, blocks| Entry {
            uuid: format!("{id} {part}").into(),
            at,
            message_id: Some(id.clone()),
            usage: Some(usage.flatten().unwrap_or_default()),
            blocks,
            ..Entry::default()
        };
        let thought = |thought: &Object| {
            let parts = ["subject", "description"].map(|key| thought.string(key).unwrap_or_default());
            Block::Thinking(parts.join("\n").trim().to_owned().into())
        };
        let mut blocks = Vec::from_iter(objects(message, "thoughts").iter().map(thought));
        blocks
            .extend(texts(message.get("content")?)?.into_iter().filter(|it| !it.is_empty()).map(Block::Text));
        // The tokens may come with a later copy of the message than its words.
        let has_words = !blocks.is_empty() && self.add(of_model("words", blocks), records);
        if usage.is_some() && !has_words {
            self.add(of_model("tokens", Vec::new()), records);
        }
        for (index, call) in objects(message, "toolCalls").iter().enumerate() {
            let (call_id, state) = (call.string("id")?, call.string("status")?);
            let status = match state.as_ref() {
                "success" => Some(Status::Ok),
                "error" => Some(Status::ToolError),
                "cancelled" => Some(Status::Cancelled),
                _ => None,
            };
            let shown = call.string("displayName").unwrap_or_default();
            let names = shown.strip_suffix(" MCP Server)").and_then(|it| it.split_once(" ("));
            let tool_use = ToolUse {
                id: call_id.clone(),
                name: names.map_or(call.string("name"), |(tool, _)| Some(tool.to_owned().into()))?,
                server: names.map(|(_, server)| server.to_owned().into()),
                input: json_text(call, "args"),
                // Older versions write a call, and perhaps its message, only once it has ended.
                earliest: if status.is_some() && self.previous > 0 { self.previous.min(at) } else { at },
            };
            self.add(of_model(&format!("call {index}"), vec![Block::ToolUse(tool_use)]), records);
            let Some(status) = status else { continue };
            let output = RawOutput::new(call.get("result"), output);
            let result = Entry {
                role: Role::User,
                uuid: format!("{id} result {index}").into(),
                at: time(call, "timestamp")?,
                blocks: vec![Block::ToolResult { id: call_id.clone(), status, output }],
                ..Entry::default()
            };
            if self.add(result, records)
                && let Some(agent) = call.string("agentId")
            {
                // Before `invoke_agent`, each sub-agent was a tool.
                let agent_type = call.object("args").string("agent_name").or(call.string("name"));
                let (spawned_by, parent) = (Some(call_id), copy(&self.agent));
                records.push(Record::Agent(
                    agent,
                    AgentFacts { agent_type, spawned_by, parent, description: None },
                ));
            }
        }
        Some(())
    }

    /// Says whether it is new.
    fn add<'a>(&mut self, entry: Entry<'a>, records: &mut Vec<Record<'a>>) -> bool {
        let hash = xxh3_64(entry.uuid.as_bytes()) as u32;
        if self.written.contains(&hash) {
            return false;
        }
        self.written.drain(..self.written.len().saturating_sub(MAX_WRITTEN));
        self.written.push(hash);
        let (session, cwd, agent) = (copy(&self.session), copy(&self.project), copy(&self.agent));
        records.push(Entry { session, cwd, agent, ..entry }.into());
        true
    }
}

fn is_summary(content: Json) -> bool {
    content.text().contains("</state_snapshot>") && !content.text().contains(r#""functionResponse""#)
}

/// Of a string, a part or a list of parts.
fn texts(content: Json<'_>) -> Option<Vec<Text<'_>>> {
    let parts = match content.type_name() {
        "string" | "object" => vec![content],
        "array" => content.items(),
        _ => return None,
    };
    Some(
        parts.into_iter().filter_map(|part| part.string().or_else(|| part.object().string("text"))).collect(),
    )
}

fn usage(tokens: &Object) -> Option<Usage> {
    let (optional, thinking) = (|key| count(tokens, key).unwrap_or(0), count(tokens, "thoughts"));
    let usage = Usage {
        input: count(tokens, "input")? + optional("tool"),
        output: optional("output") + thinking.unwrap_or(0),
        cache_creation: 0,
        cache_read: optional("cached"),
        thinking,
    };
    Some(usage.less_cache())
}

fn output(parts: Json<'_>) -> Output<'_> {
    let unwrap = |text: &str| {
        let pieces =
            text.split("<untrusted_context>\n").map(|it| it.replacen("\n</untrusted_context>", "", 1));
        let has_wrapping = text.contains("<untrusted_context>\n");
        has_wrapping
            .then(|| String::from_iter(pieces).replace("&lt;/untrusted_context&gt;", "</untrusted_context>"))
    };
    function_response(parts)
        .marked(Mark::File, |text| text.starts_with("Output too large. Showing first "))
        .unwrapped(unwrap)
}

/// The parts that answer one call. Qwen Code has them in the same form.
pub(super) fn function_response(json: Json<'_>) -> Output<'_> {
    let mut output = Output { size: json.text().len(), ..Output::default() };
    for part in if json.type_name() == "array" { json.objects() } else { vec![json.object()] } {
        let call = part.object("functionResponse");
        let response = call.object("response");
        output.parts.extend(response.string("output").or_else(|| part.string("text")).map(Part::Text));
        output.parts.extend(
            response.string("error").map(|error| Part::Text(tools_words(&error).map_or(error, Text::Owned))),
        );
        for holder in objects(&call, "parts").iter().chain([&part]) {
            output
                .parts
                .extend(holder.object("inlineData").string("mimeType").map(|kind| Part::media(&kind)));
        }
    }
    output.unwrapped(|text| {
        let is_note = |line: &&str| line.starts_with("[Tool '") && line.contains("' provided the following ");
        text.contains("[Tool '")
            .then(|| Vec::from_iter(text.split('\n').filter(|it| !is_note(it))).join("\n"))
    })
}

/// The client reports a tool's error by quoting the call and the whole response.
fn tools_words(error: &str) -> Option<String> {
    let (_, quoted) =
        error.strip_prefix("MCP tool '")?.split_once(r#" with response: [{"functionResponse""#)?;
    let parts =
        Json::parse(&error[error.len() - quoted.len() - r#"[{"functionResponse""#.len()..])?.objects();
    let content = parts.first()?.object("functionResponse").object("response").get("content")?;
    Some(Vec::from_iter(Output::of_content(content).texts()).join("\n"))
}
