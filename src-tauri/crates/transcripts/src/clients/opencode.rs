//! OpenCode: one SQLite database, of which only `session`, `message` and `part` are read. A sub-agent is a session with
//! a parent. Rows change in place until their message is complete.

use std::{collections::HashMap, io, path::Path};

use rusqlite::{Connection, OptionalExtension};
use scry_store::{columns, foreign};
use scry_wire::{
    Status,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};

use crate::{
    AgentFacts, Block, Bookmark, Client, Cursor, Entry, Join, MAX_LINE, Mark, Output, Part, Progress,
    RawOutput, Record, Role, Sink, Spelling, Text, ToolUse, Usage,
    layout::{Found, Kind, TranscriptFile, file_name},
    record::{count, json_text, objects, time},
};

pub static CLIENT: Client = Client {
    id: "opencode",
    name: "OpenCode",
    wire_name: "opencode",
    variables: &[("XDG_DATA_HOME", "opencode")],
    in_home: ".local/share/opencode",
    folders: &[""],
    outer_folders: 0,
    has_other_files: false,
    opening_lines: 12,
    find,
    session_file: |_, _| None,
    agents_folder: |_| None,
    read,
    spelling: Some(Spelling { opening: "", separator: "_", built_in: BUILT_IN, ..Spelling::PREFIXED }),
    join: Join::Content,
};

const BUILT_IN: &[&str] = &[
    "apply_patch",
    "plan_enter",
    "plan_exit",
    "repo_clone",
    "repo_overview",
    "task_status",
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
];
/// Rows are held in memory until it is sure that they were all of one commit.
const CHUNK_BYTES: usize = 4 << 20;
/// A message that is still incomplete when one this much later is read has been abandoned.
const ABANDONED_MS: i64 = 24 * 3600 * 1000;
const MAX_OPEN: usize = 256;
/// Parents that point at each other must not loop.
const MAX_HOPS: usize = 64;

fn find(path: &Path) -> Found {
    let name = file_name(path);
    match path.iter().count() {
        // Each release channel has its own.
        1 if name.starts_with("opencode") && name.ends_with(".db") => Found::Transcript(Kind::Database),
        // Before the database, each message was a file.
        _ if path == Path::new("storage/session") => Found::Unsupported,
        1 if name == "storage" => Found::Unknown,
        _ => Found::Unrelated,
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Place {
    /// The rowid, id and time of the last message that was read.
    last: Option<(i64, String, i64)>,
    /// The ids and times of earlier ones that may still change.
    open: Vec<(String, i64)>,
}

/// A row of `message` with its parts, and what other rows say of it.
#[derive(Default)]
pub struct Message {
    pub id: String,
    pub data: String,
    /// The id and data of each. The data is empty if it is too long.
    pub parts: Vec<(String, String)>,
    pub session: Session,
    pub turn: Option<String>,
}

#[derive(Clone, Default)]
pub struct Session {
    pub id: String,
    pub root: String,
    parent: Option<String>,
    directory: String,
    created: i64,
}

fn read(file: &TranscriptFile, cursor: &mut Cursor, sink: &mut Sink) -> io::Result<Progress> {
    let before = Place::deserialize(&cursor.reader).unwrap_or_default();
    let (messages, place, ended) = foreign::read(&file.path, |db| Chunk::read(db, before.clone()))?;
    if before.last.is_none() {
        sink(&[Record::Start], 0);
    }
    let mut bytes = 0;
    for message in &messages {
        bytes += message.size() as u64;
        sink(&message.records(), bytes);
    }
    // It only serves to show progress.
    let offset = if ended { file.size } else { cursor.bookmark.offset + bytes };
    *cursor = Cursor { bookmark: Bookmark::at(offset), reader: serde_json::to_value(place)? };
    Ok(Progress { bytes, ended })
}

struct Chunk<'a> {
    db: &'a Connection,
    sessions: HashMap<String, Option<Session>>,
    /// By the id of a user's message.
    turns: HashMap<String, String>,
}

impl Chunk<'_> {
    /// The messages that may have changed and the next new ones, the place after them, and whether that is the end.
    fn read(db: &Connection, mut place: Place) -> rusqlite::Result<(Vec<Message>, Place, bool)> {
        let mut chunk = Chunk { db, sessions: HashMap::new(), turns: HashMap::new() };
        let (mut messages, mut bytes, mut open) = (Vec::new(), 0, Vec::new());
        let columns = "rowid, id, time_created, session_id, data";
        let mut by_id = db.prepare(&format!("SELECT {columns} FROM message WHERE id = ?"))?;
        let mut take = |row: &rusqlite::Row| -> rusqlite::Result<((i64, String, i64), usize)> {
            let (rowid, id, created, session, data): (i64, String, i64, String, String) = row.try_into()?;
            let Some((message, is_open)) = chunk.message(id.clone(), created, &session, data)? else {
                return Ok(((rowid, id, created), 0));
            };
            open.extend(is_open.then(|| (id.clone(), created)));
            let size = message.size();
            messages.push(message);
            Ok(((rowid, id, created), size))
        };
        for (id, _) in &place.open {
            by_id.query_row([id], &mut take).optional()?;
        }
        let mut after =
            db.prepare(&format!("SELECT {columns} FROM message WHERE rowid > ? ORDER BY rowid"))?;
        let mut rows = after.query([last_rowid(db, &place)?])?;
        while bytes < CHUNK_BYTES
            && let Some(row) = rows.next()?
        {
            let (last, size) = take(row)?;
            (place.last, bytes) = (Some(last), bytes + size);
        }
        let latest = place.last.as_ref().map_or(0, |(.., created)| *created);
        open.retain(|(_, created)| latest.saturating_sub(*created) < ABANDONED_MS);
        place.open = open.split_off(open.len().saturating_sub(MAX_OPEN));
        // Sessions whose messages are in another table.
        let sql = "SELECT 1 FROM session WHERE time_updated > time_created + 1000 AND NOT EXISTS (SELECT 1 FROM message)";
        if place.last.is_none() && db.prepare(sql)?.exists([])? {
            messages.push(Message::default());
        }
        Ok((messages, place, bytes < CHUNK_BYTES))
    }

    /// With whether it may still change. `None` for a fork's copy, which has new ids but its original's times.
    fn message(
        &mut self,
        id: String,
        created: i64,
        session: &str,
        data: String,
    ) -> rusqlite::Result<Option<(Message, bool)>> {
        let members = Object::parse(&data).unwrap_or_default();
        let times = members.object("time");
        let began = time(&times, "created").map_or(created, |micros| micros / 1000);
        let Some(session) = self.session(session)?.filter(|session| began >= session.created) else {
            return Ok(None);
        };
        let sql =
            "SELECT id, iif(octet_length(data) > ?, '', data) FROM part WHERE message_id = ? ORDER BY id";
        let parts: Vec<(String, String)> =
            columns::all(self.db, sql, (MAX_LINE as i64, &id), |row| row.try_into())?;
        let (is_open, prompt) = match members.string("parentID") {
            Some(prompt) => (times.get("completed").is_none(), prompt.into_owned()),
            // Its parts are written after it, and before the reply.
            None => {
                let sql = "SELECT 1 FROM message WHERE session_id = ? AND time_created > ?";
                (!self.db.prepare_cached(sql)?.exists((&session.id, created))?, id.clone())
            }
        };
        let turn = match self.turns.get(&prompt) {
            Some(turn) => turn.clone(),
            None => self.turn(prompt.clone())?,
        };
        self.turns.insert(prompt, turn.clone());
        Ok(Some((Message { id, parts, session, turn: Some(turn), data }, is_open)))
    }

    fn session(&mut self, id: &str) -> rusqlite::Result<Option<Session>> {
        if let Some(known) = self.sessions.get(id) {
            return Ok(known.clone());
        }
        let sql = "WITH RECURSIVE line (id, parent, hops) AS (
                SELECT id, parent_id, 0 FROM session WHERE id = ?1 UNION ALL
                SELECT s.id, parent_id, hops + 1 FROM line JOIN session s ON s.id = parent WHERE hops < ?2)
            SELECT (SELECT coalesce(parent, id) FROM line ORDER BY hops DESC), parent_id, directory, time_created
            FROM session WHERE id = ?1";
        let found =
            self.db.prepare_cached(sql)?.query_row((id, MAX_HOPS as i64), |row| row.try_into()).optional()?;
        let session = found.map(|(root, parent, directory, created)| Session {
            id: id.into(),
            root,
            parent,
            directory,
            created,
        });
        Ok(self.sessions.entry(id.to_owned()).or_insert(session).clone())
    }

    /// From a message in the user's role to the one that a person typed. A sub-agent's brief leads to the message that its
    /// parent was answering, and one of the client's own, as around a compaction, to the one before it.
    fn turn(&mut self, mut prompt: String) -> rusqlite::Result<String> {
        for _ in 0..MAX_HOPS {
            let sql = "SELECT session_id, time_created FROM message WHERE id = ?";
            let found = self.db.prepare_cached(sql)?.query_row([&prompt], |row| row.try_into()).optional()?;
            let Some((session, created)): Option<(String, i64)> = found else { break };
            let parent = self.session(&session)?.and_then(|session| session.parent);
            if parent.is_none() {
                let sql = "SELECT data FROM part WHERE message_id = ?1 AND octet_length(data) <= ?2";
                let parts: Vec<String> =
                    columns::all(self.db, sql, (&prompt, MAX_LINE as i64), |row| row.get(0))?;
                if parts.iter().filter_map(|part| Object::parse(part)).any(|part| is_typed(&part)) {
                    break;
                }
            }
            let sql = "SELECT data ->> 'parentID' FROM message
                       WHERE session_id = ? AND time_created <= ? AND iif(json_valid(data), data ->> 'parentID', NULL) != ?
                       ORDER BY time_created DESC LIMIT 1";
            let values = (parent.unwrap_or(session), created, &prompt);
            let Some(earlier) =
                self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0)).optional()?
            else {
                break;
            };
            prompt = earlier;
        }
        Ok(prompt)
    }
}

/// Rowids are given again after the last messages have been undone, and change with a vacuum.
fn last_rowid(db: &Connection, place: &Place) -> rusqlite::Result<i64> {
    let Some((rowid, id, created)) = &place.last else { return Ok(0) };
    let sql = "SELECT coalesce(
        (SELECT rowid FROM message WHERE rowid = ? AND id = ?),
        (SELECT min(rowid) - 1 FROM message WHERE time_created >= ?),
        (SELECT max(rowid) FROM message), 0)";
    db.query_row(sql, (rowid, id, created), |row| row.get(0))
}

fn is_typed(part: &Object) -> bool {
    match part.string("type").as_deref() {
        Some("text") => !part.is_true("synthetic") && !part.is_true("ignored"),
        kind => matches!(kind, Some("subtask" | "file")),
    }
}

impl Message {
    fn size(&self) -> usize {
        self.data.len() + self.parts.iter().map(|(_, data)| data.len()).sum::<usize>()
    }

    pub fn records(&self) -> Vec<Record<'_>> {
        let Some(message) = Object::parse(&self.data) else { return vec![Record::Unreadable] };
        let (mut records, mut requests) = (Vec::new(), 0);
        for (id, data) in &self.parts {
            if Object::parse(data)
                .and_then(|part| self.part(&message, id, &part, &mut requests, &mut records))
                .is_none()
            {
                records.push(Record::Unreadable);
            }
        }
        records
    }

    fn part<'a>(
        &'a self,
        message: &Object<'a>,
        id: &'a str,
        part: &Object<'a>,
        requests: &mut u32,
        records: &mut Vec<Record<'a>>,
    ) -> Option<()> {
        let Session { id: session, root, parent, directory, .. } = &self.session;
        let (kind, times, own_times) = (part.string("type")?, message.object("time"), part.object("time"));
        let (created, completed) = (time(&times, "created")?, time(&times, "completed"));
        let agent = (session != root).then_some(Text::from(session));
        let entry = |at, blocks| Entry {
            role: Role::User,
            uuid: id.into(),
            at,
            session: Some(root.into()),
            cwd: Some(directory.into()),
            agent: agent.clone(),
            turn: self.turn.as_deref().map(Text::from),
            blocks,
            ..Entry::default()
        };
        match message.string("role")?.as_ref() {
            "user" if kind == "compaction" => records.push(entry(created, vec![Block::Compaction]).into()),
            "user" => {
                let Some(text) = part.string("text").or(part.string("prompt")).filter(|_| is_typed(part))
                else {
                    return Some(());
                };
                if let Some(agent) = agent.clone() {
                    let parent = parent.as_deref().filter(|parent| parent != root).map(Text::from);
                    let facts =
                        AgentFacts { agent_type: message.string("agent"), parent, ..AgentFacts::default() };
                    records.push(Record::Agent(agent, facts));
                }
                let prompt = entry(created, vec![Block::Text(unquoted(text))]);
                records.push(Entry { message_id: Some(self.id.as_str().into()), ..prompt }.into());
            }
            "assistant" => {
                let request = format!("{} {requests}", self.id);
                let of_model = |at, blocks, usage| Entry {
                    role: Role::Assistant,
                    message_id: Some(request.clone().into()),
                    usage: Some(usage),
                    ..entry(at, blocks)
                };
                let ended = time(&own_times, "end").or(completed);
                match (kind.as_ref(), ended) {
                    // The summary of a compaction is no answer.
                    ("text", Some(at)) if !message.is_true("summary") => {
                        records.push(
                            of_model(at, vec![Block::Text(part.string("text")?)], Usage::default()).into(),
                        );
                    }
                    ("reasoning", Some(at)) => {
                        let thought =
                            of_model(at, vec![Block::Thinking(part.string("text")?)], Usage::default());
                        let thinking_ms = time(&own_times, "start").map(|start| (at - start) as f64 / 1000.0);
                        records.push(Entry { thinking_ms, ..thought }.into());
                    }
                    // At the request's start, since the results of its calls were no part of it.
                    ("step-finish", _) => {
                        records.push(of_model(created, Vec::new(), usage(&part.object("tokens"))?).into());
                        *requests += 1;
                    }
                    ("tool", _) => {
                        let (json, call_id) = (part.get("state")?, part.string("callID")?);
                        let state = json.object();
                        let status = match state.string("status")?.as_ref() {
                            "pending" => return Some(()),
                            "running" => None,
                            "completed" => Some(Status::Ok),
                            "error" => Some(Status::ToolError),
                            _ => return None,
                        };
                        let (name, span) = (part.string("tool")?, state.object("time"));
                        if let Some(started) =
                            (name == "task").then(|| state.object("metadata").string("sessionId")).flatten()
                        {
                            let (description, spawned_by) =
                                (state.object("input").string("description"), Some(call_id.clone()));
                            records.push(Record::Agent(
                                started,
                                AgentFacts { description, spawned_by, ..AgentFacts::default() },
                            ));
                        }
                        // The part's own start is noted while the call is already on its way.
                        let input = json_text(&state, "input");
                        let tool_use =
                            ToolUse { id: call_id.clone(), name, server: None, input, earliest: created };
                        records.push(
                            of_model(time(&span, "start")?, vec![Block::ToolUse(tool_use)], Usage::default())
                                .into(),
                        );
                        if let Some(status) = status {
                            let result = Block::ToolResult {
                                id: call_id,
                                status,
                                output: RawOutput::new(Some(json), output),
                            };
                            let uuid = format!("{id} result").into();
                            records.push(Entry { uuid, ..entry(time(&span, "end")?, vec![result]) }.into());
                        }
                    }
                    _ => {}
                }
            }
            _ => return None,
        }
        Some(())
    }
}

/// `opencode run` quotes an argument that has spaces in it.
fn unquoted(text: Text<'_>) -> Text<'_> {
    let inner = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    match inner.filter(|inner| inner.contains(' ') && !inner.replace("\\\"", "").contains('"')) {
        Some(inner) => inner.replace("\\\"", "\"").into(),
        None => text,
    }
}

fn usage(tokens: &Object) -> Option<Usage> {
    let (cache, thinking) = (tokens.object("cache"), count(tokens, "reasoning"));
    let (cache_creation, cache_read) =
        (count(&cache, "write").unwrap_or(0), count(&cache, "read").unwrap_or(0));
    let (input, said) = (count(tokens, "input")?, count(tokens, "output")?);
    // Older versions count the reasoning in the output as well.
    let is_apart =
        count(tokens, "total").is_none_or(|total| total > input + said + cache_creation + cache_read);
    Some(Usage {
        input,
        output: said + thinking.filter(|_| is_apart).unwrap_or(0),
        cache_creation,
        cache_read,
        thinking,
    })
}

fn output(state: Json<'_>) -> Output<'_> {
    let state = state.object();
    let mut output = state.get("output").or(state.get("error")).map(Output::of_content).unwrap_or_default();
    let media = objects(&state, "attachments");
    output.parts.extend(media.iter().map(|it| Part::media(&it.string("mime").unwrap_or_default())));
    let metadata = state.object("metadata");
    let mark = if metadata.has("outputPath") { Mark::File } else { Mark::Cut };
    Output { mark: metadata.is_true("truncated").then_some(mark), ..output }
}
