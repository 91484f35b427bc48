//! Storing a transcript's tool uses. An MCP one is joined to its wire call, or else becomes a call of its own.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{
    Evidence,
    columns::{self, Word},
};
use scry_journal::Moment;
use scry_redact::Redactor;
use scry_transcripts::{AgentFacts, CLIENT, Entry, ServerNames, status_of_error};
use scry_wire::{
    CallEnd, CallId, Direction, Link, Message, Role, Status, TIMEOUT,
    describe::{Answer, Request, shorten},
    json::Json,
};
use serde_json::{Value, json};

use super::entries::Turn;
use crate::{
    Error,
    calls::{
        attribution::{self, Attribution},
        drafts::{Drafts, Origin},
        frames::{self, FrameInfo},
        steps::{ERROR_CHARS, PREVIEW_CHARS, one_line},
        timeouts,
    },
};

/// How much of its arguments and of its result a call keeps when only a transcript tells of it.
const KEPT_BYTES: usize = 32 << 10;
const SPAWNING_TOOLS: &[&str] = &["Agent", "Task"];
/// The argument that says most about a use of a built-in tool. Nothing else of those tools is kept.
const TELLING_ARGUMENTS: &[&str] =
    &["description", "pattern", "file_path", "url", "query", "uri", "skill", "command"];

/// The line in which a tool use or its result stands.
pub(super) struct Context<'a> {
    pub transcript: i64,
    pub turn: &'a Turn,
    pub entry: &'a Entry<'a>,
}

pub(super) struct Tools<'a> {
    db: &'a Connection,
    redactor: &'a Redactor,
    drafts: Drafts<'a>,
    pub names: ServerNames,
    /// Names that are learnt once this batch's calls are stored, so that those are corrected too.
    new_names: HashSet<String>,
}

impl<'a> Tools<'a> {
    pub fn new(db: &'a Connection, redactor: &'a Redactor) -> Result<Self, Error> {
        let (drafts, names) = (Drafts::new(db)?, attribution::server_names(db)?);
        Ok(Self { db, redactor, drafts, names, new_names: HashSet::new() })
    }

    /// Calls are held in memory until the batch ends.
    pub fn is_full(&self) -> bool {
        self.drafts.count() >= 4000
    }

    pub fn learn_server(&mut self, name: &str) {
        self.new_names.insert(self.redactor.text(name).into_owned());
        self.names.learn(name);
    }

    /// Adds to what is known of a sub-agent, whose facts come from several files in any order.
    pub fn describe_agent(&self, id: &str, facts: &AgentFacts) -> Result<(), Error> {
        let description = facts.description.as_ref().map(|text| self.redactor.excerpt(text, PREVIEW_CHARS));
        let sql = "INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET
            type = coalesce(type, ?2), description = coalesce(description, ?3),
            parent_id = coalesce(parent_id, ?4), spawned_by = coalesce(spawned_by, ?5)";
        let kind = facts.agent_type.as_ref().map(|kind| shorten(&self.redactor.text(kind), PREVIEW_CHARS));
        self.db.prepare_cached(sql)?.execute(params![
            id,
            kind,
            description,
            facts.parent,
            facts.spawned_by
        ])?;
        Ok(())
    }

    pub fn start(
        &mut self,
        context: &Context,
        id: &str,
        name: &str,
        input: Option<Json>,
    ) -> Result<(), Error> {
        let is_mcp = self.names.split(name).is_some();
        if is_mcp && crate::deletion::was_deleted(self.db, id, context.turn.id)? {
            return Ok(());
        }
        let arguments = input.filter(|_| !is_mcp).map(Json::object).unwrap_or_default();
        let telling = TELLING_ARGUMENTS.iter().find_map(|key| arguments.string(key));
        let preview = telling.map(|text| one_line(self.redactor, &text, PREVIEW_CHARS));
        let sql = "INSERT OR IGNORE INTO tool_uses (tool_use_id, turn_id, transcript_id, agent_id, name, started_at, preview)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        let Context { transcript, turn, entry } = context;
        let added = self.db.prepare_cached(sql)?.execute(params![
            id,
            turn.id,
            transcript,
            entry.agent,
            self.redactor.text(name),
            entry.at,
            preview
        ])?;
        if added > 0 && is_mcp {
            let row = self.db.last_insert_rowid();
            let call = match attribution::join_tool_use(self.db, row, id)? {
                Some(call) => call,
                None => self.open_call(context, id, name, input)?,
            };
            self.db.prepare_cached("UPDATE tool_uses SET call_id = ? WHERE id = ?")?.execute([call, row])?;
        }
        Ok(())
    }

    pub fn end(
        &mut self,
        context: &Context,
        id: &str,
        failed: bool,
        content: Option<Json>,
    ) -> Result<(), Error> {
        let Context { transcript, entry, .. } = context;
        let sql = "SELECT u.id, name, u.started_at, call_id, c.source IS 'wire' FROM tool_uses u LEFT JOIN calls c ON c.id = call_id
                   WHERE u.tool_use_id = ? AND ended_at IS NULL ORDER BY transcript_id = ? DESC, u.id DESC LIMIT 1";
        let open: Option<(i64, String, i64, Option<CallId>, bool)> = self
            .db
            .prepare_cached(sql)?
            .query_row(params![id, transcript], |row| row.try_into())
            .optional()?;
        let Some((row, name, started_at, call, on_wire)) = open else { return Ok(()) };
        let (wire_call, call) = (call.filter(|_| on_wire), call.filter(|_| !on_wire));
        let blocks = if failed || call.is_some() { result_blocks(content) } else { Vec::new() };
        let error = blocks.iter().filter(|_| failed).find_map(|block| block.as_deref().ok());
        let error = error.map(|text| one_line(self.redactor, text, ERROR_CHARS));
        let status = match &error {
            Some(error) => status_of_error(error),
            _ if failed => Status::ToolError,
            _ => Status::Ok,
        };
        let sql = "UPDATE tool_uses SET ended_at = ?, status = ?, error = ? WHERE id = ?";
        self.db.prepare_cached(sql)?.execute(params![entry.at, Word(status), error, row])?;
        if let Some(call) = wire_call.filter(|_| status == Status::Lost) {
            timeouts::take_from_transcript(self.db, call)?;
        }
        if let Some(call) = call {
            let size = content.map_or(0, |content| content.text().len());
            self.end_call(
                call,
                &blocks,
                seen(Direction::ServerToClient, entry.at, size),
                status,
                started_at,
            )?;
        }
        if let Some((agent, facts)) =
            SPAWNING_TOOLS.contains(&name.as_str()).then(|| entry.spawned()).flatten()
        {
            self.describe_agent(
                &agent,
                &AgentFacts { spawned_by: Some(id.into()), parent: entry.agent.clone(), ..facts },
            )?;
        }
        Ok(())
    }

    /// A transcript has ended for good, so the calls that only it tells of and that have no result are lost.
    pub fn give_up(&mut self, transcript: i64) -> Result<(), Error> {
        let sql = "SELECT call_id FROM tool_uses u LEFT JOIN calls c ON c.id = call_id
                   WHERE transcript_id = ? AND ended_at IS NULL AND call_id IS NOT NULL AND c.source IS NOT 'wire'";
        for call in columns::all(self.db, sql, [transcript], |row| row.get(0))? {
            self.drafts.end(CallEnd {
                call,
                status: Status::Lost,
                error_type: Some("transcript_ended".into()),
                duration_ns: 0,
            });
        }
        Ok(())
    }

    pub fn finish(self) -> Result<u64, Error> {
        let added = self.drafts.write()?;
        self.new_names.iter().try_for_each(|name| attribution::learn_server(self.db, name))?;
        // An agent's type may be known only after its calls.
        self.db.execute_batch(
            "UPDATE calls SET agent = a.type FROM agents a
             WHERE calls.agent IS NULL AND evidence = 'transcript' AND a.id = calls.agent_id AND a.type IS NOT NULL",
        )?;
        Ok(added)
    }

    fn open_call(
        &mut self,
        context: &Context,
        id: &str,
        name: &str,
        input: Option<Json>,
    ) -> Result<CallId, Error> {
        let Context { turn, entry, .. } = context;
        let (server, tool) = self.names.split(name).unwrap_or(("unknown", name));
        let server = &*self.redactor.text(server);
        let arguments = input.map_or("{}", Json::text);
        // Stored in the wire's shape, so that search, the detail pane and replay need no second one.
        let sent = format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":{},"_meta":{{"claudecode/toolUseId":{}}},"arguments":{arguments}}}}}"#,
            json!(tool),
            json!(id),
        );
        let redacted = self.redactor.frame(&sent);
        let describe = |text| Message::parse(text).as_ref().and_then(Request::of);
        let call = self.drafts.next_id;
        let Some(request) = describe(&redacted) else { return Ok(call) };
        let types = (redacted != sent).then(|| describe(&sent)).flatten();
        let seen = FrameInfo {
            cut: redacted.len() > KEPT_BYTES,
            ..seen(Direction::ClientToServer, entry.at, arguments.len())
        };
        frames::store(
            self.db,
            None,
            Link { call: Some(call), role: Role::Request },
            seen,
            &redacted[..redacted.floor_char_boundary(KEPT_BYTES)],
        )?;
        let origin = Origin {
            server: server.to_owned(),
            client: Some(CLIENT.to_owned()),
            project: turn.project.clone(),
            ..Origin::default()
        };
        attribution::list_server(self.db, server)?;
        let agent = match &entry.agent {
            Some(agent) => self
                .db
                .prepare_cached("SELECT type FROM agents WHERE id = ?")?
                .query_row([agent], |row| row.get(0))
                .optional()?
                .flatten(),
            None => Some("main".to_owned()),
        };
        let attribution = Attribution {
            agent,
            agent_id: entry.agent.as_deref().map(str::to_owned),
            session: turn.session.clone(),
            turn: Some(turn.id),
            evidence: Some(Evidence::Transcript),
        };
        self.drafts.open(&origin, attribution, &request, types.as_ref().unwrap_or(&request), seen);
        self.drafts.note_frame(call, &redacted);
        Ok(call)
    }

    fn end_call(
        &mut self,
        call: CallId,
        blocks: &[Block],
        seen: FrameInfo,
        status: Status,
        started_at: i64,
    ) -> Result<(), Error> {
        let failed = status.is_error();
        let (mut room, mut cut) = (KEPT_BYTES, false);
        let keep = |block: &Block| match block {
            Ok(text) => {
                cut |= text.len() > room;
                let kept = self.redactor.excerpt(text, room);
                room = room.saturating_sub(text.len());
                json!({"type": "text", "text": kept})
            }
            Err(kind) => json!({"type": "text", "text": format!("[{kind} not imported]")}),
        };
        let content: Vec<Value> = blocks.iter().map(keep).collect();
        let frame = json!({"jsonrpc": "2.0", "result": {"content": content, "isError": failed}}).to_string();
        frames::store(
            self.db,
            None,
            Link { call: Some(call), role: Role::Response },
            FrameInfo { cut, ..seen },
            &frame,
        )?;
        self.drafts.note_frame(call, &frame);
        self.drafts.answer(call, Answer::of(&frame).as_ref(), FrameInfo { cut, ..seen });
        self.drafts
            .count_tokens(call, blocks.iter().flatten().map(|text| scry_wire::tokens::estimate(text)).sum());
        self.drafts.end(CallEnd {
            call,
            status,
            error_type: failed
                .then(|| if status == Status::Lost { TIMEOUT } else { status.word() }.to_owned()),
            duration_ns: u64::try_from(seen.at.wall_us - started_at).unwrap_or(0).saturating_mul(1000),
        });
        Ok(())
    }
}

/// A result's text, or else the kind of a block that has none.
type Block<'a> = Result<std::borrow::Cow<'a, str>, String>;

fn result_blocks(content: Option<Json<'_>>) -> Vec<Block<'_>> {
    let Some(content) = content else { return Vec::new() };
    if let Some(text) = content.string() {
        return vec![Ok(text)];
    }
    let block = |block: &scry_wire::json::Object<'_>| shorten(&block.string("type").unwrap_or_default(), 40);
    content.objects().iter().map(|object| object.string("text").ok_or_else(|| block(object))).collect()
}

fn seen(direction: Direction, wall_us: i64, size: usize) -> FrameInfo {
    FrameInfo::new(direction, Moment { wall_us, mono_ns: 0 }, size as u64)
}
