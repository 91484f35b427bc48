use chrono::{DateTime, Local, SecondsFormat, Utc};
use scry_db::{Db, Error, columns::time};
use serde::Serialize;

use crate::{
    AgentName, Selection, calendar,
    calls::{self, Page},
    groups::Groups,
    scan::Scan,
};

/// A chart of a store that is seconds old still gets an axis of some length.
const SHORTEST_US: i64 = 60_000_000;

/// Matching calls over time, in buckets that follow the local clock. Empty ones are included.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub bucket_seconds: i64,
    pub buckets: Vec<Bucket>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Bucket {
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
    pub calls: u32,
    pub errors: u32,
    /// The servers that have calls in it, by name.
    pub servers: Vec<ServerCount>,
    pub agents: Vec<AgentCount>,
    /// The terms that narrow the selection to this bucket.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct ServerCount {
    pub server: String,
    pub calls: u32,
    pub errors: u32,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct AgentCount {
    pub agent: AgentName,
    pub calls: u32,
    pub errors: u32,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

/// Calls and errors, for each group.
type Counts = Vec<(u32, u32)>;

pub fn of(db: &Db, selection: &Selection) -> Result<Timeline, Error> {
    let _snapshot = db.unchecked_transaction()?;
    let (from, to) = charted_range(db, selection)?;
    let (bucket_seconds, edges) = calendar::bucket_edges(&Local, from, to);
    let (legend, scan) = Scan::new(db, selection)?.labelled()?;
    let servers = Groups::new(&legend.subjects, |subject| subject.server.clone());
    let agents =
        Groups::new(&legend.callers, |caller| AgentName::new(caller.agent.clone(), caller.client.clone()));
    let failed: Vec<u32> = legend.outcomes.iter().map(|outcome| outcome.status.is_error().into()).collect();
    let empty: [Counts; 2] = [vec![(0, 0); servers.keys.len()], vec![(0, 0); agents.keys.len()]];
    let (mut counts, mut index) = (vec![empty; edges.len() - 1], 0);
    scan.for_each(|point| {
        // Most calls fall in the same bucket as the one before.
        if !(edges[index]..edges[index + 1]).contains(&point.at) {
            index = edges.partition_point(|edge| *edge <= point.at).clamp(1, counts.len()) - 1;
        }
        let [by_server, by_agent] = &mut counts[index];
        for (calls, errors) in
            [&mut by_server[servers.of[point.subject]], &mut by_agent[agents.of[point.caller]]]
        {
            *calls += 1;
            *errors += failed[point.outcome];
        }
    })?;
    let buckets = edges.windows(2).zip(counts).map(|(edges, [by_server, by_agent])| {
        bucket(edges[0], edges[1], named(&servers, by_server), named(&agents, by_agent))
    });
    Ok(Timeline { bucket_seconds, buckets: buckets.collect() })
}

/// The selection's time range, with open ends at its first call and at now.
fn charted_range(db: &Db, selection: &Selection) -> Result<(i64, i64), Error> {
    let (since, until) = selection.filter.time_range();
    let extreme = |descending| {
        let first = calls::page(db, &selection.whole_scope(), Page { descending, ..Page::newest(1) })?.pop();
        Ok::<_, Error>(first.map(|call| call.started_at.timestamp_micros()))
    };
    // A clock that was set back leaves calls in the future.
    let latest = extreme(true)?.unwrap_or(0).max(selection.now.timestamp_micros());
    let to = until.map_or(latest, |until| latest.min(until - 1)).max(0);
    let from = match since {
        Some(since) => since,
        None => extreme(false)?.unwrap_or(to).min(to - SHORTEST_US),
    };
    Ok((from.clamp(0, to), to))
}

/// The groups that have calls, by name.
fn named<K: Ord + Clone>(groups: &Groups<K>, counts: Counts) -> Vec<(K, (u32, u32))> {
    let used = groups.keys.iter().zip(counts).filter(|(_, (calls, _))| *calls > 0);
    let mut named: Vec<_> = used.map(|(key, counts)| (key.clone(), counts)).collect();
    named.sort();
    named
}

fn bucket(
    start: i64,
    end: i64,
    servers: Vec<(String, (u32, u32))>,
    agents: Vec<(AgentName, (u32, u32))>,
) -> Bucket {
    let local = |at| time(at).with_timezone(&Local).to_rfc3339_opts(SecondsFormat::AutoSi, true);
    let query = format!("since:{} until:{}", local(start), local(end));
    let count = |(server, (calls, errors)): (String, _)| ServerCount {
        query: format!("{} {query}", scry_filter::term("server", &server)),
        server,
        calls,
        errors,
    };
    let servers: Vec<_> = servers.into_iter().map(count).collect();
    let count = |(agent, (calls, errors)): (AgentName, _)| AgentCount {
        query: format!("{} {query}", agent.query()),
        agent,
        calls,
        errors,
    };
    Bucket {
        start: time(start),
        end: time(end),
        calls: servers.iter().map(|server| server.calls).sum(),
        errors: servers.iter().map(|server| server.errors).sum(),
        servers,
        agents: agents.into_iter().map(count).collect(),
        query,
    }
}
