//! Storing a transcript's tool uses. An MCP one is joined to its wire call, or else becomes a call of its own.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{
    Evidence, ResultChange,
    columns::{self, Word},
};
use scry_journal::Moment;
use scry_redact::Redactor;
use scry_transcripts::{
    AgentFacts, CLIENTS, Client, Entry, Output, Part, RawOutput, ServerNames, ToolUse, status_of_error,
};
use scry_wire::{
    CallEnd, CallId, Direction, Link, Message, Role, Status,
    describe::{Answer, Request, shorten},
    json::Object,
    tokens,
};
use serde_json::{Value, json};

use super::{entries::Source, parts, turns::Turn};
use crate::{
    Error,
    calls::{
        attribution::{Attribution, MAIN},
        drafts::{Drafts, Origin},
        frames::{self, FrameInfo},
        joins::{self, HAS_ID},
        matching::{self, LONGEST_US, PENDING_US},
        received, servers,
        steps::{ERROR_CHARS, PREVIEW_CHARS, one_line},
    },
};

/// How much of its arguments and of its result a call keeps when only a transcript tells of it.
const KEPT_BYTES: usize = 32 << 10;
/// The argument that says most about a use of a built-in tool. Nothing else of those tools is kept.
#[rustfmt::skip]
const TELLING_ARGUMENTS: &[&str] = &[
    "description", "pattern", "file_path", "filePath", "url", "query", "uri", "skill", "command", "cmd", "path", "dir_path",
    "agent_name", "task_name",
];

/// The entry in which a tool use or its result stands.
pub(super) struct Context<'a> {
    pub source: Source,
    pub turn: &'a Turn,
    pub entry: &'a Entry<'a>,
    pub step: i64,
}

/// A tool use that has no result yet.
struct Open {
    row: i64,
    started_at: i64,
    call: Option<CallId>,
    is_on_wire: bool,
    sent_until: Option<i64>,
}

/// How much of a result the model read.
#[derive(Clone, Copy)]
struct Read {
    bytes: usize,
    /// Counted before the text goes.
    tokens: Option<u64>,
    is_withheld: bool,
}

impl Read {
    fn of(output: &Output, is_withheld: bool) -> Self {
        let tokens = is_withheld.then(|| output.texts().map(tokens::estimate).sum());
        Self { bytes: output.texts().map(str::len).sum(), tokens, is_withheld }
    }
}

pub(super) struct Tools<'a> {
    db: &'a Connection,
    redactor: &'a Redactor,
    pub drafts: Drafts<'a>,
    /// For each client that makes one name of a server's and a tool's.
    names: HashMap<&'static str, ServerNames>,
    /// Names that are learnt once this batch's calls are stored, so that those are corrected too.
    new_names: HashSet<String>,
    listed: HashSet<String>,
    /// The calls of this batch that only a transcript tells of, and whose result the client says it has shortened.
    noticed: Vec<(CallId, ResultChange)>,
}

impl<'a> Tools<'a> {
    pub fn new(db: &'a Connection, redactor: &'a Redactor) -> Result<Self, Error> {
        let spellings = CLIENTS.iter().filter_map(|client| Some((client.id, client.spelling?)));
        let names = spellings.map(|(id, spelling)| Ok((id, servers::names(db, spelling)?)));
        let names = names.collect::<rusqlite::Result<_>>()?;
        Ok(Self {
            db,
            redactor,
            drafts: Drafts::new(db)?,
            names,
            new_names: HashSet::new(),
            listed: HashSet::new(),
            noticed: Vec::new(),
        })
    }

    /// Calls are held in memory until the batch ends.
    pub fn is_full(&self) -> bool {
        self.drafts.count() >= 4000
    }

    pub fn learn_server(&mut self, name: &str) {
        self.new_names.insert(self.redactor.text(name).into_owned());
        self.names.values_mut().for_each(|names| names.learn(name));
    }

    pub fn is_in_doubt(&self, client: &Client, tool_use: &ToolUse) -> bool {
        self.names.get(client.id).is_some_and(|names| names.is_in_doubt(&tool_use.name))
    }

    pub fn describe_agent(&self, client: &Client, id: &str, facts: &AgentFacts) -> Result<(), Error> {
        let description = facts.description.as_ref().map(|text| self.redactor.excerpt(text, PREVIEW_CHARS));
        let sql = "INSERT INTO agents VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET
            type = coalesce(type, ?2), description = coalesce(description, ?3),
            parent_id = coalesce(parent_id, ?4), spawned_by = coalesce(spawned_by, ?5), client_id = ?6";
        let kind = facts.agent_type.as_ref().map(|kind| shorten(&self.redactor.text(kind), PREVIEW_CHARS));
        self.db.prepare_cached(sql)?.execute(params![
            id,
            kind,
            description,
            facts.parent,
            facts.spawned_by,
            client.id
        ])?;
        Ok(())
    }

    pub fn start(&mut self, context: &Context, tool_use: &ToolUse) -> Result<(), Error> {
        let Context { source: Source { transcript, client }, turn, entry, step } = *context;
        let mcp = match &tool_use.server {
            Some(server) => Some((server.as_ref(), tool_use.name.as_ref())),
            None => self.names.get(client.id).and_then(|names| names.split(&tool_use.name)),
        };
        let mcp = mcp.map(|(server, tool)| (self.redactor.text(server).into_owned(), tool.to_owned()));
        if mcp.is_some()
            && client.sends_ids()
            && crate::deletion::was_deleted(self.db, &tool_use.id, turn.id)?
        {
            return Ok(());
        }
        let arguments =
            tool_use.input.as_deref().filter(|_| mcp.is_none()).and_then(Object::parse).unwrap_or_default();
        let telling = TELLING_ARGUMENTS.iter().find_map(|key| arguments.string(key));
        let preview = telling.map(|text| one_line(self.redactor, &text, PREVIEW_CHARS));
        let server = mcp.as_ref().filter(|_| tool_use.server.is_some()).map(|(server, _)| server);
        // As a rule it has a call of its own, at least until the batch ends.
        let own_call = mcp.as_ref().map(|_| self.drafts.next_id);
        let sent = own_call
            .filter(|_| client.joins_by_content())
            .map(|_| (tool_use.earliest, entry.at + PENDING_US));
        let (from, until) = sent.unzip();
        let (name, mut id) = (self.redactor.text(&tool_use.name), tool_use.id.to_string());
        let sql = "INSERT OR IGNORE INTO tool_uses (
                tool_use_id, turn_id, transcript_id, agent_id, server, name, started_at, preview, call_id, sent_from, sent_until
            ) VALUES (?, ?, ?, ?, ?, ?, ?, iif((SELECT text_deleted FROM turns WHERE id = ?2), NULL, ?8), ?, ?, ?)";
        let insert = |id: &str| {
            let values = params![
                id,
                turn.id,
                transcript,
                entry.agent,
                server,
                name,
                entry.at,
                preview,
                own_call,
                from,
                until
            ];
            Ok::<_, Error>(self.db.prepare_cached(sql)?.execute(values)? > 0)
        };
        if !insert(&id)? {
            // Some models number their calls from 0 in each reply.
            id = format!("{id}#{step:x}");
            if !client.joins_by_content() || !insert(&id)? {
                return Ok(());
            }
        }
        let (row, Some((server, tool))) = (self.db.last_insert_rowid(), mcp) else { return Ok(()) };
        let on_wire = if client.sends_ids() { joins::of_tool_use(self.db, row, &tool_use.id)? } else { None };
        if let Some(call) = on_wire {
            let sql = "UPDATE tool_uses SET call_id = ?, sent_from = NULL, sent_until = NULL WHERE id = ?";
            self.db.prepare_cached(sql)?.execute([call, row])?;
            return Ok(joins::joined(self.db, call)?);
        }
        if sent.is_some() {
            self.drafts.changed.add_tool_use(client, row, None);
        }
        self.open_call(context, id, (server, &tool), tool_use.input.as_deref())
    }

    pub fn end(
        &mut self,
        context: &Context,
        id: &str,
        marked: Status,
        output: &RawOutput,
    ) -> Result<(), Error> {
        let Context { source, entry, .. } = context;
        let Some(open) = self.find_open(context, id)? else { return Ok(()) };
        let mut output =
            if marked != Status::Ok || open.call.is_some() { output.read() } else { Output::default() };
        let read = Read::of(&output, parts::is_part(self.db, open.call, marked, &output)?);
        if read.is_withheld {
            parts::withhold(&mut output);
        }
        let error = output.texts().next().filter(|_| marked != Status::Ok);
        let error = error.map(|text| one_line(self.redactor, text, ERROR_CHARS));
        let status = error.as_deref().filter(|_| marked == Status::ToolError).map_or(marked, status_of_error);
        let sql = "UPDATE tool_uses SET ended_at = ?1, status = ?2,
                   error = iif(?3 IS NULL OR (SELECT text_deleted FROM turns WHERE id = turn_id), NULL, ?3) WHERE id = ?4";
        let timed = "UPDATE tool_uses SET ended_at = ?1, status = ?2, sent_until = ?1, sent_from = max(sent_from, ?5),
                     error = iif(?3 IS NULL OR (SELECT text_deleted FROM turns WHERE id = turn_id), NULL, ?3) WHERE id = ?4";
        if open.sent_until.is_some() {
            self.db.prepare_cached(timed)?.execute(params![
                entry.at,
                Word(status),
                error,
                open.row,
                entry.at - LONGEST_US
            ])?;
            self.drafts.changed.add_tool_use(source.client, open.row, open.sent_until);
        } else {
            self.db.prepare_cached(sql)?.execute(params![entry.at, Word(status), error, open.row])?;
        }
        if let Some(call) = open.call.filter(|_| status.is_answer() && !output.is_copy) {
            self.note_received(call, &open, (&output, read), entry.at)?;
        }
        match open.call {
            // One that is joined by its content has its turn when the batch ends.
            Some(call) if open.is_on_wire && open.sent_until.is_none() => joins::joined(self.db, call)?,
            Some(call) if !open.is_on_wire => {
                self.end_call(call, (&output, read), entry.at, status, open.started_at)?
            }
            _ => {}
        }
        Ok(())
    }

    /// The calls of a transcript that began before this time will get no result now. Those that only it tells of are
    /// lost.
    pub fn give_up(&mut self, transcript: i64, before: i64) -> Result<(), Error> {
        let sql = "SELECT call_id FROM tool_uses u LEFT JOIN calls c ON c.id = call_id
                   WHERE transcript_id = ? AND ended_at IS NULL AND u.started_at < ? AND call_id IS NOT NULL
                   AND c.source IS NOT 'wire' AND c.status IS NOT 'lost'";
        for call in columns::all(self.db, sql, [transcript, before], |row| row.get(0))? {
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
        self.noticed
            .iter()
            .try_for_each(|(call, notice)| received::set(self.db, *call, Some(vec![*notice])))?;
        self.new_names.iter().try_for_each(|name| servers::learn(self.db, name))?;
        // An agent's type may be known only after its calls.
        self.db.execute_batch(
            "UPDATE calls SET agent = a.type FROM agents a WHERE calls.agent IS NULL AND evidence IN ('transcript', 'match')
             AND a.id = calls.agent_id AND a.type IS NOT NULL",
        )?;
        Ok(added)
    }

    fn note_received(
        &mut self,
        call: CallId,
        open: &Open,
        (output, read): (&Output, Read),
        at: i64,
    ) -> rusqlite::Result<()> {
        // A call of its own keeps only the start. The rest is worth keeping only if a relay may have seen the call.
        let sql = "SELECT 1 FROM connections WHERE started_at <= ? AND coalesce(ended_at >= ?, TRUE)";
        let is_long = read.bytes > KEPT_BYTES;
        let has_text =
            open.is_on_wire || (is_long && self.db.prepare_cached(sql)?.exists([at, open.started_at])?);
        self.noticed
            .extend(received::notice(output).filter(|_| !open.is_on_wire).map(|notice| (call, notice)));
        received::note(self.db, self.redactor, open.row, output, read.bytes, has_text)
    }

    fn find_open(&self, context: &Context, id: &str) -> rusqlite::Result<Option<Open>> {
        let Context { source, turn, entry, .. } = context;
        let select = "SELECT u.id, u.started_at, call_id, c.source IS 'wire', sent_until FROM tool_uses u";
        let read = |row: &rusqlite::Row| {
            let (row, started_at, call, is_on_wire, sent_until) = row.try_into()?;
            Ok(Open { row, started_at, call, is_on_wire, sent_until })
        };
        let usual = format!(
            "{select} LEFT JOIN calls c ON c.id = call_id
             WHERE u.tool_use_id = ? AND u.turn_id = ? AND u.agent_id IS ? AND ended_at IS NULL"
        );
        let found =
            self.db.prepare_cached(&usual)?.query_row(params![id, turn.id, entry.agent], read).optional()?;
        if found.is_some() {
            return Ok(found);
        }
        // Its id was taken, or its result has come in another turn, or in a fork's file.
        let any = format!(
            "{select} LEFT JOIN calls c ON c.id = call_id WHERE {HAS_ID} AND ended_at IS NULL
             AND (transcript_id = ?2 AND u.agent_id IS ?3 OR ?4) ORDER BY transcript_id = ?2 DESC, u.turn_id DESC, u.id LIMIT 1"
        );
        let values = params![id, source.transcript, entry.agent, !source.client.joins_by_content()];
        self.db.prepare_cached(&any)?.query_row(values, read).optional()
    }

    fn open_call(
        &mut self,
        context: &Context,
        id: String,
        (server, tool): (String, &str),
        input: Option<&str>,
    ) -> Result<(), Error> {
        let Context { source: Source { client, .. }, turn, entry, .. } = context;
        let arguments = input.unwrap_or("{}");
        // Stored in the wire's shape, so that search, the detail pane and replay need no second one.
        let sent = format!(
            r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"name":{},"arguments":{arguments}}}}}"#,
            json!(tool)
        );
        let redacted = self.redactor.frame(&sent);
        let describe = |text| Message::parse(text).as_ref().and_then(Request::of);
        let call = self.drafts.next_id;
        let Some(request) = describe(&redacted) else {
            self.db
                .prepare_cached("UPDATE tool_uses SET call_id = NULL WHERE call_id = ?")?
                .execute([call])?;
            return Ok(());
        };
        let types = (redacted != sent).then(|| describe(&sent)).flatten();
        let seen = FrameInfo {
            cut: redacted.len() > KEPT_BYTES,
            ..seen(Direction::ClientToServer, entry.at, arguments.len())
        };
        let kept = &redacted[..redacted.floor_char_boundary(KEPT_BYTES)];
        frames::store(self.db, None, Link { call: Some(call), role: Role::Request }, seen, kept)?;
        if !self.listed.contains(&server) {
            servers::list(self.db, &server)?;
            self.listed.insert(server.clone());
        }
        let origin = Origin {
            server,
            client: Some(client.wire_name.to_owned()),
            project: turn.project.clone(),
            ..Origin::default()
        };
        let agent = match &entry.agent {
            Some(agent) => self
                .db
                .prepare_cached("SELECT type FROM agents WHERE id = ?")?
                .query_row([agent], |row| row.get(0))
                .optional()?
                .flatten(),
            None => Some(MAIN.to_owned()),
        };
        let attribution = Attribution {
            agent,
            agent_id: entry.agent.as_deref().map(str::to_owned),
            session: turn.session.clone(),
            turn: Some(turn.id),
            tool_use_id: Some(id),
            evidence: Some(Evidence::Transcript),
        };
        self.drafts.open(&origin, attribution, &request, types.as_ref().unwrap_or(&request), seen);
        self.drafts.note_frame(call, &redacted);
        Ok(())
    }

    fn end_call(
        &mut self,
        call: CallId,
        (output, read): (&Output, Read),
        at: i64,
        status: Status,
        started_at: i64,
    ) -> Result<(), Error> {
        let (mut room, mut cut) = (KEPT_BYTES, read.is_withheld);
        let keep = |part: &Part| match part {
            Part::Text(text) => {
                cut |= text.len() > room;
                let kept = self.redactor.excerpt(text, room);
                room = room.saturating_sub(text.len());
                json!({"type": "text", "text": kept})
            }
            Part::Media(kind) => {
                json!({"type": "text", "text": format!("[{} not imported]", self.redactor.text(kind))})
            }
        };
        let content: Vec<Value> = output.parts.iter().map(keep).collect();
        let frame = json!({"jsonrpc": "2.0", "result": {"content": content, "isError": status.is_error()}})
            .to_string();
        let seen = FrameInfo { cut, ..seen(Direction::ServerToClient, at, output.size) };
        frames::store(self.db, None, Link { call: Some(call), role: Role::Response }, seen, &frame)?;
        self.drafts.note_frame(call, &frame);
        self.drafts.answer(call, Answer::of(&frame).as_ref(), seen);
        self.drafts
            .count_tokens(call, read.tokens.unwrap_or_else(|| output.texts().map(tokens::estimate).sum()));
        self.drafts.end(matching::told_end(call, status, at - started_at));
        Ok(())
    }
}

fn seen(direction: Direction, wall_us: i64, size: usize) -> FrameInfo {
    FrameInfo::new(direction, Moment { wall_us, mono_ns: 0 }, size as u64)
}
