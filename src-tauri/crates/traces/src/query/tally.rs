//! Counting and timing calls in groups. The charts and the reports share this, so they agree.

use std::collections::BTreeMap;

use scry_wire::Status;
use serde::Serialize;

use super::{Selection, Source};
use crate::{
    Error, Traces,
    columns::{Word, millis},
    filter::{self, Filter, sql::Where},
};

/// The calls whose duration says how fast a server is: those that it answered, except the
/// handshake, which mostly measures how long the process took to start.
const TIMED: &str = "from:client status:ok,tool_error,rpc_error -method:initialize,server/discover";

/// An agent, or the unknown agent of one client.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, specta::Type)]
pub struct AgentName {
    pub name: Option<String>,
    /// Given only when the agent is unknown.
    pub client: Option<String>,
}

impl AgentName {
    pub(super) fn new(name: Option<String>, client: Option<String>) -> Self {
        Self { client: client.filter(|_| name.is_none()), name }
    }

    pub(super) fn query(&self) -> String {
        match (&self.name, &self.client) {
            (Some(name), _) => filter::term("agent", name),
            (None, Some(client)) => format!("agent:unknown {}", filter::quoted_term("client", client)),
            (None, None) => "agent:unknown client:unknown".to_owned(),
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

/// What a call is grouped by.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Facets {
    pub server: String,
    pub client: Option<String>,
    pub agent: Option<String>,
    pub transport: Option<String>,
    pub is_tool_call: bool,
    /// Only in the reports, because the index that covers the charts leaves it out.
    pub tool: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Tally {
    pub calls: u32,
    pub errors: u32,
    ok: u32,
    pub from_transcripts: u32,
    wire_us: Vec<i64>,
    /// Kept apart, because these include any wait for the user's permission.
    transcript_us: Vec<i64>,
}

pub(super) struct Tallies(BTreeMap<Facets, Tally>);

impl Traces {
    pub(super) fn tally(&self, selection: &Selection, by_tool: bool) -> Result<Tallies, Error> {
        let (timed, matching) = (Where::of(&Filter::parse(TIMED, &selection.now)?), selection.matching());
        let sql = format!(
            "SELECT server, client, agent, transport, method = 'tools/call', {}, source, status, iif({}, duration_us, NULL)
             FROM calls WHERE {}",
            if by_tool { "tool" } else { "NULL" },
            timed.sql(),
            matching.sql(),
        );
        let mut query = self.db.prepare(&sql)?;
        let mut rows =
            query.query(rusqlite::params_from_iter(timed.values().iter().chain(matching.values())))?;
        let mut tallies = BTreeMap::<Facets, Tally>::new();
        while let Some(row) = rows.next()? {
            let (server, client, agent, transport, is_tool_call, tool, Word(source), Word(status), duration) =
                row.try_into()?;
            tallies
                .entry(Facets { server, client, agent, transport, is_tool_call, tool })
                .or_default()
                .add(source, status, duration);
        }
        Ok(Tallies(tallies))
    }
}

impl Tallies {
    /// Merges the groups that have the same key, and leaves out those with none. The busiest come first.
    pub fn by<K: Ord>(&self, key: impl Fn(&Facets) -> Option<K>) -> Vec<(K, Tally)> {
        let mut merged = BTreeMap::<K, Tally>::new();
        for (facets, tally) in &self.0 {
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
        let decided = self.ok + self.errors;
        (decided > 0).then(|| f64::from(self.ok) * 100.0 / f64::from(decided))
    }

    /// `group` is the terms that pick this tally's calls.
    pub fn latency(&mut self, source: Source, group: &str) -> Option<Latency> {
        let (durations, word) = match source {
            Source::Wire => (&mut self.wire_us, "wire"),
            Source::Transcript => (&mut self.transcript_us, "transcript"),
        };
        durations.sort_unstable();
        let (min, max) = (*durations.first()?, *durations.last()?);
        let percentile = |percent: usize| millis(durations[(durations.len() * percent).div_ceil(100) - 1]);
        let sum: f64 = durations.iter().map(|micros| *micros as f64).sum();
        Some(Latency {
            calls: durations.len() as u32,
            min_ms: millis(min),
            avg_ms: millis((sum / durations.len() as f64).round() as i64),
            max_ms: millis(max),
            p50_ms: percentile(50),
            p90_ms: percentile(90),
            p99_ms: percentile(99),
            query: format!("{group} source:{word} {TIMED}").trim_start().to_owned(),
        })
    }

    fn add(&mut self, source: Source, status: Status, duration: Option<i64>) {
        self.calls += 1;
        self.errors += u32::from(status.is_error());
        self.ok += u32::from(status == Status::Ok);
        self.from_transcripts += u32::from(source == Source::Transcript);
        if source == Source::Wire { &mut self.wire_us } else { &mut self.transcript_us }.extend(duration);
    }

    fn merge(&mut self, other: &Self) {
        self.calls += other.calls;
        self.errors += other.errors;
        self.ok += other.ok;
        self.from_transcripts += other.from_transcripts;
        self.wire_us.extend(&other.wire_us);
        self.transcript_us.extend(&other.transcript_us);
    }
}
