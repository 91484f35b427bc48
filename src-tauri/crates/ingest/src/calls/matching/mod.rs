//! Joining calls to tool uses by their content, for the clients that send no id.
//!
//! Each tool use has one call that stands for it: a wire call that it is paired with, or else one of its own. So that
//! none counts twice, as many are paired as can be. But identical calls can be paired in several ways, and so a wire
//! call gets only what every such way agrees on. Whatever arrives later has its [`group`] worked out again.

mod arguments;
mod graph;
mod group;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use graph::Matching;
use group::{Doubt, Group, Node, ToolUse, WireCall};
use rusqlite::Connection;
use scry_db::{Evidence, Source, calls::CallRow};
use scry_journal::Moment;
use scry_transcripts::Client;
use scry_wire::{CallEnd, CallId, Direction, Link, Message, Role, Status, describe::Request};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    attribution::Attribution,
    drafts::{Drafts, Origin},
    frames::{self, FrameInfo},
    joins, servers,
};
use crate::{Error, deletion};

/// How long after it was asked for a call may be sent while its transcript has no result: it may wait for permission.
pub(crate) const PENDING_US: i64 = 3600 * 1_000_000;
/// The same once it has one.
pub(crate) const LONGEST_US: i64 = 24 * PENDING_US;
/// How far apart the two clocks may be, if that pairs more calls.
const LOOSE_US: i64 = 2_000_000;

/// The wire calls and tool uses that a batch has added or ended.
#[derive(Default)]
pub(crate) struct Changed {
    calls: Vec<CallId>,
    earliest: Option<i64>,
    /// Each with its `sent_until` before the batch.
    tool_uses: BTreeMap<i64, i64>,
    clients: BTreeSet<&'static str>,
}

/// Equal for the calls of one client to one tool of one server.
pub(crate) fn subject(client: &Client, server: &str, tool: &str) -> i64 {
    name_hash(
        client,
        &client.spelling.map_or_else(|| format!("{server}\0{tool}"), |it| it.name(server, tool)),
    )
}

fn name_hash(client: &Client, name: &str) -> i64 {
    xxh3_64_with_seed(name.as_bytes(), xxh3_64(client.id.as_bytes())) as i64
}

impl Changed {
    pub fn add_call(&mut self, call: &CallRow) {
        let client = call.client.as_deref().filter(|_| call.source.0 == Source::Wire && call.tool.is_some());
        if client.and_then(Client::by_wire_name).is_some_and(Client::joins_by_content) {
            self.calls.push(call.id);
            self.earliest = Some(self.earliest.map_or(call.started_at, |at| at.min(call.started_at)));
        }
    }

    /// `once_until` is `None` for a new one.
    pub fn add_tool_use(&mut self, client: &'static Client, id: i64, once_until: Option<i64>) {
        self.tool_uses.entry(id).or_insert(once_until.unwrap_or(i64::MIN));
        self.clients.insert(client.wire_name);
    }

    pub fn settle(self, db: &Connection) -> Result<(), Error> {
        // As a rule only one of the two sides exists, and then there is nothing to look for.
        let mut seeds = BTreeSet::new();
        if let Some(earliest) = self.earliest
            && db
                .prepare_cached("SELECT 1 FROM tool_uses WHERE sent_until >= ?")?
                .exists([earliest - LOOSE_US])?
        {
            seeds.extend(self.calls.iter().map(|id| Node::Call(*id)));
        }
        for client in &self.clients {
            if db.prepare_cached("SELECT 1 FROM connections WHERE instr(client, ?) = 1")?.exists([client])? {
                seeds.extend(self.tool_uses.keys().map(|id| Node::Use(*id)));
            }
        }
        while let Some(seed) = seeds.pop_first() {
            let group = Group::around(db, seed, &self.tool_uses)?;
            for node in
                group.calls.keys().map(|id| Node::Call(*id)).chain(group.uses.keys().map(|id| Node::Use(*id)))
            {
                seeds.remove(&node);
            }
            settle(db, &group)?;
        }
        Ok(())
    }
}

fn settle(db: &Connection, group: &Group) -> Result<(), Error> {
    if group.uses.is_empty() {
        return Ok(());
    }
    let (mut calls, mut uses) = (Vec::from_iter(group.calls.values()), Vec::from_iter(group.uses.values()));
    calls.sort_by_key(|call| (call.started_at, call.id));
    // One that went well has surely been sent.
    uses.sort_by_key(|it| {
        (it.status != Status::Ok, it.status == Status::Cancelled, !it.is_on_wire, it.started_at, it.id)
    });
    let places: HashMap<_, _> = calls.iter().enumerate().map(|(place, call)| (call.id, place)).collect();
    let pair = |slack| {
        let calls_of = |tool_use: &&ToolUse| {
            let alike = group.alike.range((tool_use.id, i64::MIN)..=(tool_use.id, i64::MAX));
            let alike = alike.filter_map(|((_, call), doubt)| Some((*places.get(call)?, *doubt)));
            BTreeMap::from_iter(alike.filter(|(call, _)| tool_use.spans(calls[*call], slack)))
        };
        Matching::of(&likeliest(&Vec::from_iter(uses.iter().map(calls_of))), calls.len())
    };
    let (exact, loose) = (pair(0), pair(LOOSE_US));
    let matching = if loose.size() > exact.size() { loose } else { exact };
    for (tool_use, paired) in uses.iter().zip(&matching.call_of) {
        relink(db, tool_use, paired.map(|call| calls[call].id))?;
    }
    for (place, call) in calls.iter().enumerate() {
        let candidates = Vec::from_iter(matching.candidates(place).into_iter().map(|place| uses[place]));
        match agreed(call, &candidates) {
            // It has what its own request, or another store, says.
            None if call.is_captured || call.client.has_threads() => {}
            told => joins::attribute(db, call.client, call.id, &told.unwrap_or_default())?,
        }
        joins::joined(db, call.id)?;
    }
    Ok(())
}

/// The calls of each tool use, without the pairs of which either side has a less doubtful one.
fn likeliest(calls_of: &[BTreeMap<usize, Doubt>]) -> Vec<Vec<usize>> {
    let mut least = HashMap::new();
    for (call, doubt) in calls_of.iter().flatten() {
        least.entry(call).and_modify(|least: &mut &Doubt| *least = doubt.min(least)).or_insert(doubt);
    }
    let keep = |calls: &BTreeMap<usize, Doubt>| {
        let own = calls.values().min();
        let kept = calls.iter().filter(|(call, doubt)| Some(*doubt) == own && least[call] == *doubt);
        kept.map(|(call, _)| *call).collect()
    };
    calls_of.iter().map(keep).collect()
}

/// What all the candidates say of the call.
fn agreed(call: &WireCall, candidates: &[&ToolUse]) -> Option<Attribution> {
    // Such a one may never have been sent, and the call may be that of an agent whose record is still to come.
    let is_unsure = |it: &&ToolUse| {
        it.status == Status::Pending || (it.status == Status::Cancelled && call.status.is_answer())
    };
    let first = &candidates.first().filter(|_| !candidates.iter().any(is_unsure))?.told;
    let shared = |fact: fn(&Attribution) -> &Option<String>| {
        fact(first).clone().filter(|_| candidates.iter().all(|other| fact(&other.told) == fact(first)))
    };
    let (agent, agent_id) = (shared(|it| &it.agent), shared(|it| &it.agent_id));
    Some(Attribution {
        evidence: agent.as_ref().or(agent_id.as_ref()).map(|_| Evidence::Match),
        agent,
        agent_id,
        session: shared(|it| &it.session),
        turn: first.turn.filter(|_| candidates.iter().all(|other| other.told.turn == first.turn)),
        tool_use_id: first.tool_use_id.clone().filter(|_| candidates.len() == 1),
    })
}

fn relink(db: &Connection, tool_use: &ToolUse, paired: Option<CallId>) -> Result<(), Error> {
    let call = match (paired, tool_use.is_on_wire) {
        (Some(call), true) => call,
        (Some(call), false) => joins::replace(db, tool_use.call, call).map(|()| call)?,
        (None, true) => restore(db, tool_use)?,
        (None, false) => {
            let turn = tool_use.told.turn.unwrap_or_default();
            if deletion::was_deleted_during(db, tool_use.subject, tool_use.sent, turn)? {
                deletion::delete_calls(db, &[tool_use.call])?;
            }
            return Ok(());
        }
    };
    if call != tool_use.call {
        db.prepare_cached("UPDATE tool_uses SET call_id = ? WHERE id = ?")?.execute([call, tool_use.id])?;
    }
    Ok(())
}

/// The wire call that stood for a tool use has turned out to be another's. So it gets one of its own again, with the
/// same request. Its result is no longer at hand.
fn restore(db: &Connection, tool_use: &ToolUse) -> Result<CallId, Error> {
    let (twin, mut drafts) = (CallRow::load(db, tool_use.call)?, Drafts::new(db)?);
    let bare = serde_json::json!({"method": twin.method, "params": {"name": twin.tool}}).to_string();
    let text =
        Some(arguments::request(db, twin.id)?).filter(|text| Message::parse(text).is_some()).unwrap_or(bare);
    let Some(request) = Message::parse(&text).as_ref().and_then(Request::of) else { return Ok(twin.id) };
    let (call, at) = (drafts.next_id, Moment { wall_us: tool_use.started_at, mono_ns: 0 });
    let has_ended = tool_use.status != Status::Pending;
    let seen = FrameInfo::new(Direction::ClientToServer, at, twin.request_bytes as u64);
    frames::store(db, None, Link { call: Some(call), role: Role::Request }, seen, &text)?;
    let tool = twin.tool.unwrap_or_default();
    let is_renamed = subject(tool_use.client, &twin.server, &tool) != tool_use.subject;
    let server = tool_use.server_of(&tool).filter(|_| is_renamed).map_or(twin.server, str::to_owned);
    servers::list(db, &server)?;
    let origin =
        Origin { server, client: twin.client, project: tool_use.project.clone(), ..Origin::default() };
    let told = Attribution { evidence: Some(Evidence::Transcript), ..tool_use.told.clone() };
    drafts.open(&origin, told, &request, &request, FrameInfo { cut: has_ended, ..seen });
    drafts.note_frame(call, &text);
    if has_ended {
        drafts.end(told_end(call, tool_use.status, tool_use.sent.1 - tool_use.started_at));
    }
    drafts.write()?;
    Ok(call)
}

/// The end of a call that only a transcript tells of.
pub(crate) fn told_end(call: CallId, status: Status, duration_us: i64) -> CallEnd {
    let error_type = if status == Status::Lost { scry_wire::TIMEOUT } else { status.word() };
    let duration_ns = u64::try_from(duration_us).unwrap_or(0).saturating_mul(1000);
    CallEnd { call, status, error_type: status.is_error().then(|| error_type.to_owned()), duration_ns }
}
