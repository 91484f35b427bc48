//! The wire calls and tool uses that could be taken for each other: those of one tool, with the same arguments, whose
//! times overlap.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use rusqlite::{Connection, Params, Row};
use scry_db::columns::{self, Word};
use scry_transcripts::{Client, Join};
use scry_wire::{CallId, Status};

use super::{LONGEST_US, LOOSE_US, arguments::Arguments, name_hash, subject};
use crate::calls::attribution::Attribution;

/// The two records are stamped by different processes, and a client's only to the millisecond.
const STAMP_US: i64 = 100_000;
/// A client starts a server before the model can ask for its tools, but may not have heard from it yet.
const STARTING_US: i64 = 5_000_000;

pub(super) struct WireCall {
    pub id: CallId,
    pub client: &'static Client,
    subject: i64,
    tool: String,
    project: Option<String>,
    pub started_at: i64,
    answered_at: Option<i64>,
    pub status: Status,
    connected_at: i64,
    /// The thread or the session that it must be in.
    owner: Option<String>,
    pub is_captured: bool,
    /// The tool use that it stands for now.
    tool_use: Option<i64>,
}

pub(super) struct ToolUse {
    pub id: i64,
    pub client: &'static Client,
    pub subject: i64,
    /// `None` if it is part of the name.
    server: Option<String>,
    name: String,
    pub project: Option<String>,
    pub sent: (i64, i64),
    pub started_at: i64,
    pub status: Status,
    /// What stands for it now.
    pub call: CallId,
    pub is_on_wire: bool,
    pub told: Attribution,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Node {
    Call(CallId),
    Use(i64),
}

/// What speaks against a pair, the weightier first. Neither rules it out: a relay may have been given any name, and a
/// server may run in any folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Doubt {
    other_server: bool,
    other_project: bool,
}

#[derive(Default)]
pub(super) struct Group {
    pub calls: BTreeMap<CallId, WireCall>,
    pub uses: BTreeMap<i64, ToolUse>,
    /// Each tool use with the calls that look like it and are near it in time.
    pub alike: BTreeMap<(i64, CallId), Doubt>,
    arguments: HashMap<CallId, Arguments>,
}

impl Group {
    /// All that can be reached from `seed`. `once_until` gives the end of a tool use's time before this batch.
    pub fn around(db: &Connection, seed: Node, once_until: &BTreeMap<i64, i64>) -> rusqlite::Result<Self> {
        let (mut group, mut waiting) = (Self::default(), vec![seed]);
        while let Some(node) = waiting.pop() {
            match node {
                Node::Call(id) if !group.calls.contains_key(&id) => {
                    let Some(call) = wire_calls(db, "c.id = ?", [id])?.pop() else { continue };
                    let at = call.started_at;
                    let near = "sent_until BETWEEN ? AND ? AND sent_from <= ?";
                    for tool_use in
                        tool_uses(db, near, [at - LOOSE_US, at + LONGEST_US + LOOSE_US, at + LOOSE_US])?
                    {
                        waiting
                            .extend(group.are_alike(db, &tool_use, &call)?.then_some(Node::Use(tool_use.id)));
                    }
                    waiting.extend(call.tool_use.map(Node::Use));
                    group.calls.insert(id, call);
                }
                Node::Use(id) if !group.uses.contains_key(&id) => {
                    let Some(tool_use) = tool_uses(db, "u.id = ?", [id])?.pop() else { continue };
                    let (from, until) = tool_use.sent;
                    let until = once_until.get(&id).map_or(until, |once| until.max(*once));
                    for call in
                        wire_calls(db, "c.started_at BETWEEN ? AND ?", [from - LOOSE_US, until + LOOSE_US])?
                    {
                        waiting.extend(group.are_alike(db, &tool_use, &call)?.then_some(Node::Call(call.id)));
                    }
                    waiting.extend(tool_use.is_on_wire.then_some(Node::Call(tool_use.call)));
                    group.uses.insert(id, tool_use);
                }
                _ => {}
            }
        }
        Ok(group)
    }

    /// A tool use has the arguments of the call that stands for it, so those are stored only once.
    fn are_alike(&mut self, db: &Connection, tool_use: &ToolUse, call: &WireCall) -> rusqlite::Result<bool> {
        let told = &tool_use.told;
        let owner =
            told.agent_id.as_ref().filter(|_| tool_use.client.has_threads()).or(told.session.as_ref());
        let other_server = tool_use.subject != call.subject;
        if call.owner.as_ref().is_some_and(|own| Some(own) != owner)
            || (other_server && !tool_use.may_be_renamed(db, call)?)
        {
            return Ok(false);
        }
        for id in [tool_use.call, call.id] {
            if let Entry::Vacant(unread) = self.arguments.entry(id) {
                unread.insert(Arguments::of(db, id)?);
            }
        }
        let are_alike = self.arguments[&tool_use.call].fit(&self.arguments[&call.id]);
        let doubt = Doubt { other_server, other_project: tool_use.project != call.project };
        self.alike.extend(are_alike.then_some(((tool_use.id, call.id), doubt)));
        Ok(are_alike)
    }
}

impl ToolUse {
    /// Its server as the transcript has it, if it can be a use of `tool`.
    pub fn server_of(&self, tool: &str) -> Option<&str> {
        let Some(spelling) = self.client.spelling else {
            return self.server.as_deref().filter(|_| self.name == tool);
        };
        let nameless = spelling.name("", tool);
        self.name.strip_prefix(spelling.opening)?.strip_suffix(nameless.strip_prefix(spelling.opening)?)
    }

    /// Whether the call's server can be this one's under another name, which it is not if its own was recorded then.
    fn may_be_renamed(&self, db: &Connection, call: &WireCall) -> rusqlite::Result<bool> {
        if self.client != call.client || self.server_of(&call.tool).is_none() {
            return Ok(false);
        }
        let sql = "SELECT DISTINCT server FROM connections
                   WHERE instr(client, ?1) = 1 AND started_at <= ?2 AND coalesce(ended_at >= ?2, TRUE)";
        let running: Vec<String> =
            columns::all(db, sql, (call.client.wire_name, call.started_at), |row| row.get(0))?;
        Ok(running.iter().all(|server| subject(call.client, server, &call.tool) != self.subject))
    }

    /// Whether it can have made the call, if the two clocks are up to `slack` apart.
    pub fn spans(&self, call: &WireCall, slack: i64) -> bool {
        // Without the server's name the times have to tell, so they must be known and exact.
        let slack = match self.subject == call.subject {
            true => slack,
            false if self.status == Status::Pending => return false,
            false => 0,
        };
        let (from, until) = (self.sent.0 - slack, self.sent.1 + slack.max(STAMP_US));
        (from..=until).contains(&call.started_at)
            && match self.status {
                // It may have been abandoned, by a client that has been started again since.
                Status::Pending => call.connected_at <= self.started_at + STARTING_US,
                Status::Ok => call.answered_at.is_none_or(|answered| answered <= until),
                // The client may have stopped waiting.
                _ => true,
            }
    }
}

/// Those that are, or may be, joined by their content.
fn wire_calls(db: &Connection, which: &str, values: impl Params) -> rusqlite::Result<Vec<WireCall>> {
    // A session's variable may have come from another client that started this one, and then names none of its own.
    let sql = format!(
        "SELECT c.id, c.client, c.server, tool, c.started_at, duration_us, c.status, run.started_at, origin_id IS NOT NULL,
            u.id, c.tool_use_id IS NOT NULL, coalesce(c.agent_id, c.session_id),
            (SELECT session_id FROM turns WHERE session_id = session_hint AND client = c.client), run.project
         FROM calls c CROSS JOIN connections run ON run.id = connection_id LEFT JOIN tool_uses u ON call_id = c.id
         WHERE {which} AND +method = 'tools/call' AND +c.client IS NOT NULL AND +tool IS NOT NULL
         AND (u.id IS NULL OR sent_until IS NOT NULL)"
    );
    let read = |row: &Row| {
        let (
            id,
            client,
            server,
            tool,
            started_at,
            duration,
            Word(status),
            connected_at,
            is_captured,
            tool_use,
        ): (_, String, String, String, i64, Option<i64>, Word<Status>, _, _, Option<i64>) = row.try_into()?;
        let Some(client) = Client::by_wire_name(&client) else { return Ok(None) };
        let owner = match client.join {
            Join::Id => return Ok(None),
            Join::Thread(_) if tool_use.is_none() && row.get(10)? => return Ok(None),
            Join::Thread(_) => row.get(11)?,
            Join::ContentInSession => row.get(12)?,
            Join::Content => None,
        };
        let answered_at =
            duration.filter(|_| status.is_answer()).map(|duration| started_at.saturating_add(duration));
        let subject = subject(client, &server, &tool);
        Ok(Some(WireCall {
            id,
            client,
            subject,
            tool,
            project: row.get(13)?,
            started_at,
            answered_at,
            status,
            connected_at,
            owner,
            is_captured,
            tool_use,
        }))
    };
    Ok(columns::all(db, &sql, values, read)?.into_iter().flatten().collect())
}

fn tool_uses(db: &Connection, which: &str, values: impl Params) -> rusqlite::Result<Vec<ToolUse>> {
    let sql = format!(
        "SELECT u.id, t.client, u.server, name, sent_from, sent_until, u.started_at, u.status, call_id, c.source = 'wire',
            iif(u.agent_id IS NULL, 'main', a.type), u.agent_id, t.session_id, t.id, u.tool_use_id, t.project
         FROM tool_uses u CROSS JOIN turns t ON t.id = u.turn_id CROSS JOIN calls c ON c.id = call_id
         LEFT JOIN agents a ON a.id = u.agent_id WHERE {which} AND sent_until IS NOT NULL"
    );
    let read = |row: &Row| {
        let (id, client, server, name, from, until, started_at, Word(status), call, is_on_wire): (
            _,
            Option<String>,
            Option<String>,
            String,
            _,
            _,
            _,
            _,
            _,
            _,
        ) = row.try_into()?;
        let Some(client) = client.as_deref().and_then(Client::by_wire_name) else { return Ok(None) };
        let told = Attribution {
            agent: row.get(10)?,
            agent_id: row.get(11)?,
            session: row.get(12)?,
            turn: row.get(13)?,
            tool_use_id: row.get(14)?,
            evidence: None,
        };
        let subject =
            server.as_ref().map_or_else(|| name_hash(client, &name), |server| subject(client, server, &name));
        Ok(Some(ToolUse {
            id,
            client,
            subject,
            server,
            name,
            project: row.get(15)?,
            sent: (from, until),
            started_at,
            status,
            call,
            is_on_wire,
            told,
        }))
    };
    Ok(columns::all(db, &sql, values, read)?.into_iter().flatten().collect())
}
