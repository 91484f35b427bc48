use chrono::{DateTime, Local, SecondsFormat, Utc};
use scry_db::{Db, Error, columns::time};
use serde::Serialize;

use crate::{
    AgentName, Selection, calendar,
    calls::{self, Page},
    groups::Groups,
    scan::Scan,
    series::{self, Series},
};

/// A chart of a store that is seconds old still gets an axis of some length.
const SHORTEST_US: i64 = 60_000_000;
/// How many servers or agents are told apart.
const NAMED_SERIES: usize = 5;

/// Matching calls over time, in buckets that follow the local clock. Empty ones are included.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub bucket_seconds: i64,
    pub buckets: Vec<Bucket>,
    pub servers: Vec<Series>,
    pub agents: Vec<Series>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Bucket {
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
    pub calls: u32,
    pub errors: u32,
    /// The calls of each of the timeline's series.
    pub servers: Vec<u32>,
    pub agents: Vec<u32>,
    /// The terms that narrow the selection to this bucket.
    pub query: String,
}

#[derive(Clone)]
struct Counts {
    by_server: Vec<u32>,
    by_agent: Vec<u32>,
    errors: u32,
}

pub fn of(db: &Db, selection: &Selection) -> Result<Timeline, Error> {
    let _snapshot = db.unchecked_transaction()?;
    let (from, to) = charted_range(db, selection)?;
    let (bucket_seconds, edges) = calendar::bucket_edges(&Local, from, to);
    let selection = &selection.by_server();
    let counted = selection.by_server_terms(db)?;
    let (legend, scan) = Scan::new(db, selection)?.labelled()?;
    let servers = Groups::new(&legend.subjects, |subject| subject.server.clone());
    let agents =
        Groups::new(&legend.callers, |caller| AgentName::new(caller.agent.clone(), caller.client.clone()));
    let failed: Vec<u32> = legend.outcomes.iter().map(|outcome| outcome.status.is_error().into()).collect();
    let empty =
        Counts { by_server: vec![0; servers.keys.len()], by_agent: vec![0; agents.keys.len()], errors: 0 };
    let (mut counts, mut index) = (vec![empty; edges.len() - 1], 0);
    scan.for_each(|point| {
        // Most calls fall in the same bucket as the one before.
        if !(edges[index]..edges[index + 1]).contains(&point.at) {
            index = edges.partition_point(|edge| *edge <= point.at).clamp(1, counts.len()) - 1;
        }
        let counts = &mut counts[index];
        counts.by_server[servers.of[point.subject]] += 1;
        counts.by_agent[agents.of[point.caller]] += 1;
        counts.errors += failed[point.outcome];
    })?;
    let of_server = (0..).map(|at: usize| counts.iter().map(|bucket| bucket.by_server[at]).sum());
    let of_agent = (0..).map(|at: usize| counts.iter().map(|bucket| bucket.by_agent[at]).sum());
    let servers = series::of_servers(servers.keys.into_iter().zip(of_server), NAMED_SERIES);
    let agents = series::of_agents(agents.keys.into_iter().zip(of_agent), NAMED_SERIES);
    let local = |at| time(at).with_timezone(&Local).to_rfc3339_opts(SecondsFormat::AutoSi, true);
    let bucket = |(edges, counts): (&[i64], &Counts)| Bucket {
        start: time(edges[0]),
        end: time(edges[1]),
        calls: counts.by_server.iter().sum(),
        errors: counts.errors,
        servers: servers.fold(&counts.by_server),
        agents: agents.fold(&counts.by_agent),
        query: format!("since:{} until:{}{counted}", local(edges[0]), local(edges[1])),
    };
    let buckets = edges.windows(2).zip(&counts).map(bucket).collect();
    Ok(Timeline { bucket_seconds, buckets, servers: servers.series, agents: agents.series })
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
