use std::collections::BTreeMap;

use chrono::{DateTime, Local, SecondsFormat, Utc};
use scry_wire::Status;
use serde::Serialize;

use super::{AgentName, Selection, calendar};
use crate::{
    Error, Traces,
    columns::{Word, time},
    filter,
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

/// Calls and errors.
#[derive(Clone, Default)]
struct Counts {
    servers: BTreeMap<String, (u32, u32)>,
    agents: BTreeMap<AgentName, (u32, u32)>,
}

impl Traces {
    pub fn timeline(&self, selection: &Selection) -> Result<Timeline, Error> {
        let _snapshot = self.db.unchecked_transaction()?;
        let (from, to) = self.charted_range(selection)?;
        let (bucket_seconds, edges) = calendar::bucket_edges(&Local, from, to);
        let mut counts = vec![Counts::default(); edges.len() - 1];
        let clause = selection.matching();
        let mut query = self.db.prepare(&format!(
            "SELECT started_at, server, status, agent, client FROM calls WHERE {}",
            clause.sql()
        ))?;
        let mut rows = query.query(clause.params())?;
        while let Some(row) = rows.next()? {
            let (at, server, Word::<Status>(status), agent, client): (i64, _, _, _, _) = row.try_into()?;
            let bucket = edges.partition_point(|edge| *edge <= at).clamp(1, counts.len()) - 1;
            let Counts { servers, agents } = &mut counts[bucket];
            for (calls, errors) in
                [servers.entry(server).or_default(), agents.entry(AgentName::new(agent, client)).or_default()]
            {
                *calls += 1;
                *errors += u32::from(status.is_error());
            }
        }
        let buckets = edges.windows(2).zip(counts).map(|(edges, counts)| bucket(edges[0], edges[1], counts));
        Ok(Timeline { bucket_seconds, buckets: buckets.collect() })
    }

    /// The selection's time range, with open ends at its first call and at now.
    fn charted_range(&self, selection: &Selection) -> Result<(i64, i64), Error> {
        let (since, until) = selection.filter.time_range();
        let scoped = selection.scoped();
        let extreme = |which| {
            let sql = format!("SELECT {which}(started_at) FROM calls WHERE {}", scoped.sql());
            self.db.query_row(&sql, scoped.params(), |row| row.get::<_, Option<i64>>(0))
        };
        // A clock that was set back leaves calls in the future.
        let latest = extreme("max")?.unwrap_or(0).max(selection.now.timestamp_micros());
        let to = until.map_or(latest, |until| latest.min(until - 1)).max(0);
        let from = match since {
            Some(since) => since,
            None => extreme("min")?.unwrap_or(to).min(to - SHORTEST_US),
        };
        Ok((from.clamp(0, to), to))
    }
}

fn bucket(start: i64, end: i64, counts: Counts) -> Bucket {
    let local = |at| time(at).with_timezone(&Local).to_rfc3339_opts(SecondsFormat::AutoSi, true);
    let query = format!("since:{} until:{}", local(start), local(end));
    let count = |(server, (calls, errors)): (String, _)| ServerCount {
        query: format!("{} {query}", filter::term("server", &server)),
        server,
        calls,
        errors,
    };
    let servers: Vec<_> = counts.servers.into_iter().map(count).collect();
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
        agents: counts.agents.into_iter().map(count).collect(),
        query,
    }
}
