//! Counting and timing calls in groups. The charts and the reports share this, so they agree.

use std::{collections::BTreeMap, rc::Rc};

use scry_db::{Db, Error, Source, blocks::Subject, columns::millis, own};
use scry_wire::{Direction, Status};
use serde::Serialize;

use crate::{Selection, groups::Groups, percentiles, scan::Scan};

/// The calls whose duration says how fast a server is: those that it answered, except the
/// handshake, which mostly measures how long the process took to start.
fn timed_terms() -> String {
    let answers = Status::ANSWERS.map(Status::word).join(",");
    format!("from:client status:{answers} -method:initialize,server/discover")
}

/// [`timed_terms`], for a call's subject.
fn is_timed(subject: &Subject) -> bool {
    let is_handshake =
        ["initialize", "server/discover"].iter().any(|name| subject.method.eq_ignore_ascii_case(name));
    subject.direction == Direction::ClientToServer && !is_handshake
}

/// An agent, or the unknown agent of one client.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, specta::Type)]
pub struct AgentName {
    pub name: Option<String>,
    /// Given only when the agent is unknown.
    pub client: Option<String>,
}

impl AgentName {
    pub(crate) fn new(name: Option<String>, client: Option<String>) -> Self {
        Self { client: client.filter(|_| name.is_none()), name }
    }

    pub(crate) fn query(&self) -> String {
        let agent = scry_filter::term_or_unknown("agent", self.name.as_deref());
        match self.name {
            Some(_) => agent,
            None => format!("{agent} {}", scry_filter::term_or_unknown("client", self.client.as_deref())),
        }
    }
}

/// Exact percentiles, by nearest rank.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Latency {
    pub calls: u32,
    pub min_ms: f64,
    pub avg_ms: f64,
    pub max_ms: f64,
    pub p50_ms: f64,
    pub p90_ms: f64,
    pub p99_ms: f64,
    /// The terms that narrow the selection to the calls that were timed.
    pub query: String,
}

/// What a question needs told apart and kept. Each of these costs time.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Detail {
    pub agents: bool,
    /// Without this, only an unknown agent has a client.
    pub clients: bool,
    pub tools: bool,
    /// For [`Tally::latency`].
    pub durations: bool,
}

/// What a call is grouped by. What the [`Detail`] leaves out is `None`.
#[derive(Debug, Clone)]
pub(crate) struct Facets {
    pub server: Rc<str>,
    pub client: Option<Rc<str>>,
    pub agent: Option<Rc<str>>,
    pub transport: Option<Rc<str>>,
    pub is_tool_call: bool,
    pub tool: Option<Rc<str>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    pub calls: u32,
    pub errors: u32,
    /// The agents' tool calls that succeeded, and those that failed. Every rate is of these.
    pub succeeded: u32,
    pub failed: u32,
    pub from_transcripts: u32,
    pub result_tokens: u64,
    /// On the wire, and from transcripts, whose times include any wait for the user's permission.
    times: [Times; 2],
}

#[derive(Debug, Clone, Default)]
struct Times {
    calls: u32,
    sum: u128,
    /// The durations, in the lists that they were gathered in.
    lists: Vec<Rc<Vec<i64>>>,
}

fn place_of(source: Source) -> usize {
    usize::from(source == Source::Transcript)
}

pub(crate) struct Tallies {
    groups: Vec<(Facets, Tally)>,
}

/// The calls of one group of callers and one of subjects, while they are counted.
#[derive(Default)]
struct Cell {
    calls: u32,
    errors: u32,
    ok: u32,
    timed: u32,
    sum: u128,
    result_tokens: u64,
}

pub(crate) fn of(db: &Db, selection: &Selection, detail: Detail) -> Result<Tallies, Error> {
    let (legend, scan) = Scan::new(db, &selection.by_server())?.labelled()?;
    let shared = |text: &Option<String>| text.as_deref().map(Rc::<str>::from);
    let callers = Groups::new(&legend.callers, |caller| {
        let has_client = detail.clients || (detail.agents && caller.agent.is_none());
        let (client, agent) = (shared(&caller.client), shared(&caller.agent));
        (
            client.filter(|_| has_client),
            agent.filter(|_| detail.agents),
            own::is_own(caller.client.as_deref()),
        )
    });
    let subjects = Groups::new(&legend.subjects, |subject| {
        let tool = shared(&subject.tool).filter(|_| detail.tools);
        let kind = (subject.method == "tools/call", subject.source, is_timed(subject));
        (Rc::<str>::from(subject.server.as_str()), shared(&subject.transport), tool, kind)
    });
    let statuses: Vec<Status> = legend.outcomes.iter().map(|outcome| outcome.status).collect();
    // For each pair of groups, its cell's place plus one. A caller's row is made when it first has a call.
    let mut places: Vec<Vec<u32>> = vec![Vec::new(); callers.keys.len()];
    let (mut cells, mut pairs) = (Vec::<Cell>::new(), Vec::new());
    let mut lists = Vec::<Vec<i64>>::new();
    scan.for_each(|point| {
        let (caller, subject) = (callers.of[point.caller], subjects.of[point.subject]);
        let row = &mut places[caller];
        if row.is_empty() {
            row.resize(subjects.keys.len(), 0);
        }
        if row[subject] == 0 {
            cells.push(Cell::default());
            lists.push(Vec::new());
            pairs.push((caller, subject));
            row[subject] = cells.len() as u32;
        }
        let place = row[subject] as usize - 1;
        let (cell, status) = (&mut cells[place], statuses[point.outcome]);
        cell.calls += 1;
        cell.result_tokens += point.tokens.max(0) as u64;
        cell.ok += u32::from(status == Status::Ok);
        cell.errors += u32::from(status.is_error());
        if point.duration >= 0 && status.is_answer() {
            cell.timed += 1;
            cell.sum += point.duration as u128;
            if detail.durations {
                lists[place].push(point.duration);
            }
        }
    })?;
    let group = |(((caller, subject), cell), list): (((usize, usize), Cell), Vec<i64>)| {
        let Cell { calls, errors, ok, timed, sum, result_tokens } = cell;
        let (client, agent, is_own) = callers.keys[caller].clone();
        let (server, transport, tool, (is_tool_call, source, is_timed)) = subjects.keys[subject].clone();
        let from_transcripts = if source == Source::Transcript { calls } else { 0 };
        let (succeeded, failed) = if is_tool_call && !is_own { (ok, errors) } else { (0, 0) };
        let mut tally =
            Tally { calls, errors, succeeded, failed, from_transcripts, result_tokens, ..Tally::default() };
        if is_timed {
            let lists = Vec::from_iter(detail.durations.then(|| Rc::new(list)));
            tally.times[place_of(source)] = Times { calls: timed, sum, lists };
        }
        (Facets { server, client, agent, transport, is_tool_call, tool }, tally)
    };
    let groups = pairs.into_iter().zip(cells).zip(lists).map(group).collect();
    Ok(Tallies { groups })
}

impl Tallies {
    /// Merges the groups that have the same key, and leaves out those with none. The busiest come first.
    pub fn by<K: Ord>(&self, key: impl Fn(&Facets) -> Option<K>) -> Vec<(K, Tally)> {
        let mut merged = BTreeMap::<K, Tally>::new();
        for (facets, tally) in &self.groups {
            if let Some(key) = key(facets) {
                merged.entry(key).or_default().merge(tally);
            }
        }
        let mut groups: Vec<_> = merged.into_iter().collect();
        groups.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.calls));
        groups
    }

    pub fn total(&self) -> Tally {
        self.by(|_| Some(())).pop().map(|(_, tally)| tally).unwrap_or_default()
    }
}

impl Tally {
    /// From 0 to 100. `None` if no call has either succeeded or failed.
    pub fn success_rate(&self) -> Option<f64> {
        let decided = self.succeeded + self.failed;
        (decided > 0).then(|| f64::from(self.succeeded) * 100.0 / f64::from(decided))
    }

    pub fn average_ms(&self, source: Source) -> Option<f64> {
        let Times { calls, sum, .. } = self.times[place_of(source)];
        (calls > 0).then(|| millis((sum as f64 / f64::from(calls)).round() as i64))
    }

    /// `group` is the terms that pick this tally's calls.
    pub fn latency(&self, source: Source, group: &str) -> Option<Latency> {
        let lists: Vec<_> = self.times[place_of(source)].lists.iter().map(|list| list.as_slice()).collect();
        let spread = percentiles::spread(&lists)?;
        let word = if source == Source::Wire { "wire" } else { "transcript" };
        let [p50_ms, p90_ms, p99_ms] = spread.percentiles.map(millis);
        Some(Latency {
            calls: spread.count as u32,
            min_ms: millis(spread.min),
            avg_ms: self.average_ms(source)?,
            max_ms: millis(spread.max),
            p50_ms,
            p90_ms,
            p99_ms,
            query: format!("{group} source:{word} {}", timed_terms()).trim_start().to_owned(),
        })
    }

    fn merge(&mut self, other: &Self) {
        self.calls += other.calls;
        self.errors += other.errors;
        self.succeeded += other.succeeded;
        self.failed += other.failed;
        self.from_transcripts += other.from_transcripts;
        self.result_tokens += other.result_tokens;
        for (times, more) in self.times.iter_mut().zip(&other.times) {
            times.calls += more.calls;
            times.sum += more.sum;
            times.lists.extend_from_slice(&more.lists);
        }
    }
}

/// A facet as a report gives it.
pub(crate) fn owned(facet: &Option<Rc<str>>) -> Option<String> {
    facet.as_deref().map(str::to_owned)
}
