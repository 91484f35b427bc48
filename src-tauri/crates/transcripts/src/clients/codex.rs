//! Codex: a rollout for each thread in `sessions/<year>/<month>/<day>/`. A sub-agent is a thread of its own, and its
//! rollout may begin with a copy of its parent's. Older rollouts have an event where newer ones have an item.

use std::{path::Path, sync::LazyLock};

use regex::Regex;
use scry_wire::{
    Status,
    describe::shorten,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    AgentFacts, Block, Claim, Client, Entry, Format, Join, Mark, Output, Part, RawOutput, Record, Role, Text,
    ToolUse, Usage,
    layout::{Found, Kind, file_name},
    reading,
    record::{copy, count, json_text, objects, time},
};

pub static CLIENT: Client = Client {
    id: "codex",
    name: "Codex",
    wire_name: "codex-mcp-client",
    variables: &[("CODEX_HOME", "")],
    in_home: ".codex",
    folders: &["sessions", "archived_sessions"],
    outer_folders: 2,
    has_other_files: false,
    opening_lines: 12,
    find,
    session_file: |_, _| None,
    agents_folder: |_| None,
    read: reading::lines::<Rollout>,
    spelling: None,
    join: Join::Thread(claim),
};

/// An item's start is noted before the request is sent, but an event's follows only from its duration.
const START_MARGIN_US: i64 = 250_000;
const MAX_DIRECT_CALLS: usize = 256;
const RESOURCE_TOOLS: &[&str] = &["list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"];

fn find(path: &Path) -> Found {
    let name = file_name(path);
    let is_rollout = name.starts_with("rollout-") && name.trim_end_matches(".zst").ends_with(".jsonl");
    if is_rollout { Found::Transcript(Kind::Session) } else { Found::Unknown }
}

fn claim(meta: &Object) -> Option<Claim> {
    // It began life as an HTTP header, so it may be JSON in a string.
    let turn = meta.get("x-codex-turn-metadata").map(|it| it.string().unwrap_or(it.text().into()));
    let turn = turn.as_deref().and_then(Object::parse).unwrap_or_default();
    let id =
        |object: &Object, key| object.string(key).filter(|id| !id.is_empty()).map(|id| shorten(&id, 256));
    let thread = id(meta, "threadId").or_else(|| id(&turn, "thread_id"))?;
    let session = id(&turn, "session_id").or_else(|| id(meta, "sessionId")).unwrap_or_else(|| thread.clone());
    Some(Claim {
        tool_use_id: id(meta, "callId"),
        is_main: thread == session && turn.string("thread_source").as_deref() == Some("user"),
        agent_id: Some(thread).filter(|thread| *thread != session),
        session,
        turn: id(&turn, "turn_id"),
        turn_started_at: time(&turn, "turn_started_at_unix_ms"),
    })
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rollout {
    session: Option<String>,
    project: Option<String>,
    agent: Option<String>,
    /// The ordinal at which a sub-agent's own lines start.
    own_from: Option<f64>,
    /// The lines are of a turn that began before this sub-agent did.
    is_inherited: bool,
    /// The thread's own turn, and the user's.
    turn: Option<String>,
    root_turn: Option<String>,
    /// For rollouts without turn ids: a hash of the thread that the lines were first written in, and its prompts.
    writer: u64,
    prompts: u32,
    has_turn_ids: bool,
    /// Within the turn.
    requests: u32,
    entries: u32,
    has_usage_records: bool,
    total_tokens: i64,
    /// The MCP calls that the model made itself rather than from a script, with whether each went well.
    direct_calls: Vec<(String, Option<bool>)>,
}

impl Format for Rollout {
    fn can_skip(line: &str) -> bool {
        static LONG_AND_DULL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(concat!(
                r#"^\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:world_state|turn_context|"#,
                r#"event_msg","payload":\{"type":"item_completed",[^{]*"item":\{"type":"(?:CommandExecution|FileChange)|"#,
                r#"response_item","payload":\{"type":"additional_tools|"#,
                r#"response_item","payload":\{"type":"message",(?:"id":"[^"]*",)?"role":"(?:developer|user))""#,
            ))
            .expect("the pattern is valid")
        });
        LONG_AND_DULL.is_match(line)
    }

    fn read<'a>(&mut self, line: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        let (kind, payload) = (line.string("type")?, line.get("payload")?.object());
        if kind == "session_meta" {
            return self.open(&payload, records);
        }
        self.session.as_ref()?;
        let ordinal = line.get("ordinal").and_then(Json::number);
        if ordinal.zip(self.own_from).is_some_and(|(ordinal, own_from)| ordinal < own_from) {
            return Some(());
        }
        let (at, subtype) = (time(line, "timestamp")?, payload.string("type").unwrap_or_default());
        match (kind.as_ref(), subtype.as_ref()) {
            ("event_msg", "task_started" | "turn_started") => self.start_turn(&payload),
            _ if self.is_inherited => {}
            ("event_msg", "item_completed") => self.item(&payload, at, records)?,
            ("event_msg", "user_message") => records.push(self.prompt(at, vec![payload.string("message")?])),
            ("event_msg", "mcp_tool_call_end") => self.mcp_event(&payload, at, records)?,
            ("event_msg", "sub_agent_activity") => self.sub_agent(&payload, "event_id", records),
            ("event_msg", "token_count") if !self.has_usage_records => {
                let info = payload.object("info");
                let total =
                    count(&info.object("total_token_usage"), "total_tokens").unwrap_or(self.total_tokens);
                // It is repeated when only the rate limits change.
                if std::mem::replace(&mut self.total_tokens, total) != total {
                    records.push(self.request(&info.object("last_token_usage"), at)?);
                }
            }
            ("token_usage_record", _) => {
                self.has_usage_records = true;
                records.push(self.request(&payload.object("usage"), at)?);
            }
            ("compacted", _) => records.push(self.of_client(at, Block::Compaction).into()),
            ("response_item", _) => self.response_item(&subtype, &payload, at, records)?,
            _ => {}
        }
        Some(())
    }
}

impl Rollout {
    fn open<'a>(&mut self, meta: &Object<'a>, records: &mut Vec<Record<'a>>) -> Option<()> {
        let thread = meta.string("id")?;
        self.writer = xxh3_64(thread.as_bytes());
        // A later one is part of the copy of another thread.
        if self.session.is_some() {
            return Some(());
        }
        let source = meta.object("source").get("subagent");
        let spawn = source.map(|it| it.object().object("thread_spawn")).unwrap_or_default();
        let fact = |key| meta.string(key).or_else(|| spawn.string(key));
        let parent = fact("parent_thread_id");
        let session = meta.string("session_id").filter(|session| *session != thread).or(parent.clone());
        let session = session.or(source.map(|_| thread.clone()));
        if let Some(session) = &session {
            let facts = AgentFacts {
                // Codex's own helpers, such as `review`, have no role but a source.
                agent_type: fact("agent_role")
                    .or_else(|| source.and_then(Json::string))
                    .or_else(|| source?.object().string("other"))
                    .or(Some("default".into())),
                description: fact("agent_path"),
                parent: parent.filter(|parent| parent != session),
                spawned_by: None,
            };
            records.push(Record::Agent(thread.clone(), facts));
            self.agent = Some(thread.to_string());
            self.own_from = meta.get("subagent_history_start_ordinal").and_then(Json::number);
        }
        self.session = Some(session.unwrap_or(thread).into_owned());
        self.project = meta.string("cwd").map(Text::into_owned);
        Some(())
    }

    fn start_turn(&mut self, event: &Object) {
        let Some(turn) = event.string("turn_id") else { return };
        // Both are UUIDs of version 7, which begin with their time.
        let began = |id: &str| id.get(..13).filter(|_| id.get(13..15) == Some("-7")).map(str::to_owned);
        let times = began(&turn).zip(self.agent.as_deref().and_then(began));
        self.is_inherited = self.own_from.is_none() && times.is_some_and(|(turn, thread)| turn < thread);
        self.root_turn = event.string("root_turn_id").map(Text::into_owned);
        (self.turn, self.has_turn_ids, self.requests, self.entries) = (Some(turn.into_owned()), true, 0, 0);
        self.direct_calls.clear();
    }

    /// Few lines have an id, and a fork's copy has new times, so an entry goes by its place in its turn.
    fn entry<'a>(&mut self, at: i64, blocks: Vec<Block<'a>>) -> Entry<'a> {
        let writer = self.writer;
        let turn = self.turn.get_or_insert_with(|| format!("{writer:x}"));
        self.entries = self.entries.wrapping_add(1);
        Entry {
            uuid: format!("{turn} {}", self.entries).into(),
            message_id: Some(format!("{turn} request {}", self.requests).into()),
            at,
            session: copy(&self.session),
            cwd: copy(&self.project),
            agent: copy(&self.agent),
            turn: copy(if self.agent.is_none() { &self.turn } else { &self.root_turn }),
            usage: Some(Usage::default()),
            blocks,
            ..Entry::default()
        }
    }

    fn of_client<'a>(&mut self, at: i64, block: Block<'a>) -> Entry<'a> {
        Entry { role: Role::User, message_id: None, usage: None, ..self.entry(at, vec![block]) }
    }

    fn prompt<'a>(&mut self, at: i64, texts: Vec<Text<'a>>) -> Record<'a> {
        if !self.has_turn_ids {
            self.prompts = self.prompts.wrapping_add(1);
            // A fork and its original go on with different prompts.
            let turn =
                format!("{:x}-{}-{:x}", self.writer, self.prompts, xxh3_64(texts.concat().as_bytes()) as u16);
            (self.turn, self.requests, self.entries) = (Some(turn), 0, 0);
        }
        let entry = self.entry(at, texts.into_iter().map(Block::Text).collect());
        Entry { role: Role::User, message_id: None, usage: None, ..entry }.into()
    }

    /// A request's usage follows all that the model wrote in it.
    fn request<'a>(&mut self, usage: &Object, at: i64) -> Option<Record<'a>> {
        let usage = Usage {
            input: count(usage, "input_tokens")?,
            output: count(usage, "output_tokens")?,
            cache_creation: count(usage, "cache_write_input_tokens").unwrap_or(0),
            cache_read: count(usage, "cached_input_tokens").unwrap_or(0),
            thinking: count(usage, "reasoning_output_tokens"),
        };
        let entry = Entry { usage: Some(usage.less_cache()), ..self.entry(at, Vec::new()) };
        self.requests = self.requests.wrapping_add(1);
        Some(entry.into())
    }

    fn item<'a>(&mut self, event: &Object<'a>, at: i64, records: &mut Vec<Record<'a>>) -> Option<()> {
        let item = event.object("item");
        match item.string("type")?.as_ref() {
            "UserMessage" => records.push(self.prompt(at, texts(&item, "content"))),
            "SubAgentActivity" => self.sub_agent(&item, "id", records),
            "McpToolCall" => {
                let status = match item.string("status")?.as_ref() {
                    "completed" => Status::Ok,
                    "failed" => Status::ToolError,
                    _ => return None,
                };
                let started = time(event, "started_at_ms").unwrap_or(at - duration(&item));
                let result = item.get("result").or_else(|| item.object("error").get("message"));
                self.mcp_call(item.string("id")?, &item, started..at, (status, result), records)?;
            }
            _ => {}
        }
        Some(())
    }

    fn mcp_event<'a>(&mut self, event: &Object<'a>, at: i64, records: &mut Vec<Record<'a>>) -> Option<()> {
        let result = event.object("result");
        let outcome = match result.get("Ok") {
            Some(ok) if !ok.object().is_true("isError") => (Status::Ok, Some(ok)),
            failed => (Status::ToolError, Some(failed.or(result.get("Err"))?)),
        };
        let during = at - duration(event)..at;
        self.mcp_call(event.string("call_id")?, &event.object("invocation"), during, outcome, records)
    }

    fn mcp_call<'a>(
        &mut self,
        id: Text<'a>,
        call: &Object<'a>,
        during: std::ops::Range<i64>,
        (status, result): (Status, Option<Json<'a>>),
        records: &mut Vec<Record<'a>>,
    ) -> Option<()> {
        // Codex reports these as items too, but they are its own tools.
        if RESOURCE_TOOLS.contains(&call.string("tool")?.as_ref()) {
            return Some(());
        }
        let tool_use = ToolUse {
            id: id.clone(),
            name: call.string("tool")?,
            server: Some(call.string("server")?),
            input: json_text(call, "arguments"),
            earliest: during.start - START_MARGIN_US,
        };
        // The request that asked for it has been counted.
        let request = self.requests.saturating_sub(u32::from(self.has_usage_records));
        let entry = self.entry(during.start, vec![Block::ToolUse(tool_use)]);
        let message_id = self.turn.as_ref().map(|turn| format!("{turn} request {request}").into());
        records.push(Entry { message_id, usage: None, ..entry }.into());
        match self.direct_calls.iter_mut().find(|(direct, _)| *direct == id) {
            Some((_, outcome)) => *outcome = Some(status == Status::Ok),
            None => {
                let result = Block::ToolResult { id, status, output: RawOutput::new(result, copy_of_result) };
                records.push(self.of_client(during.end, result).into());
            }
        }
        Some(())
    }

    fn sub_agent<'a>(&self, activity: &Object<'a>, id: &str, records: &mut Vec<Record<'a>>) {
        let has_started = activity.string("kind").as_deref() == Some("started");
        if let Some(thread) = activity.string("agent_thread_id").filter(|_| has_started) {
            records.push(Record::Agent(
                thread,
                AgentFacts { spawned_by: activity.string(id), ..AgentFacts::default() },
            ));
        }
    }

    fn response_item<'a>(
        &mut self,
        kind: &str,
        item: &Object<'a>,
        at: i64,
        records: &mut Vec<Record<'a>>,
    ) -> Option<()> {
        let blocks = match kind {
            "message" if item.string("role")? == "assistant" => {
                texts(item, "content").into_iter().map(Block::Text).collect()
            }
            "reasoning" => vec![Block::Thinking(texts(item, "summary").join("\n\n").into())],
            // A sub-agent's brief. Its words are encrypted, as a rule.
            "agent_message" if self.agent.is_some() && self.entries == 0 => {
                let brief = texts(item, "content").concat();
                let words = brief.split_once("Payload:\n").map_or(&brief[..], |(_, words)| words);
                records.push(self.prompt(at, vec![words.to_owned().into()]));
                return Some(());
            }
            "function_call" | "custom_tool_call" => {
                let (id, name) = (item.string("call_id")?, item.string("name")?);
                // The item that follows has the real names.
                if item.string("namespace").unwrap_or(name.clone()).starts_with("mcp__") {
                    self.direct_calls.truncate(MAX_DIRECT_CALLS);
                    self.direct_calls.push((id.into_owned(), None));
                    return Some(());
                }
                vec![Block::ToolUse(ToolUse {
                    id,
                    name,
                    server: None,
                    input: item.string("arguments"),
                    earliest: at,
                })]
            }
            "function_call_output" | "custom_tool_call_output" => {
                let id = item.string("call_id")?;
                let direct = self.direct_calls.iter().position(|(direct, _)| *direct == id);
                let Some(went_well) = direct.map_or(Some(true), |index| self.direct_calls.remove(index).1)
                else {
                    // It was never made, unless the rollout is too old to record MCP calls.
                    return self.has_usage_records.then_some(());
                };
                let status = if went_well { Status::Ok } else { Status::ToolError };
                let result =
                    Block::ToolResult { id, status, output: RawOutput::new(item.get("output"), output) };
                records.push(self.of_client(at, result).into());
                return Some(());
            }
            _ => return Some(()),
        };
        records.push(self.entry(at, blocks).into());
        Some(())
    }
}

fn texts<'a>(object: &Object<'a>, key: &str) -> Vec<Text<'a>> {
    objects(object, key).iter().filter_map(|part| part.string("text")).collect()
}

fn duration(call: &Object) -> i64 {
    let duration = call.object("duration");
    count(&duration, "secs").unwrap_or(0) * 1_000_000 + count(&duration, "nanos").unwrap_or(0) / 1000
}

/// A script's call. What the model sees of it is up to the script.
fn copy_of_result(result: Json<'_>) -> Output<'_> {
    let members = result.object();
    let mut output = Output::of_content(members.get("content").unwrap_or(result));
    if output.parts.is_empty() {
        output.parts.extend(json_text(&members, "structuredContent").map(Part::Text));
    }
    Output { is_copy: true, size: result.text().len(), ..output }
}

fn output(content: Json<'_>) -> Output<'_> {
    static CUT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"…\d+ (?:tokens|chars) truncated…").expect("the pattern is valid"));
    let mut output = Output::of_content(content).marked(Mark::Cut, |text| CUT.is_match(text));
    if let Some(Part::Text(first)) = output.parts.first_mut()
        && let Some((_, rest)) = first.split_once("\nOutput:").filter(|_| first.starts_with("Wall time: "))
    {
        match rest.strip_prefix('\n') {
            Some(rest) => *first = rest.to_owned().into(),
            None => drop(output.parts.remove(0)),
        }
    }
    output
}
