use std::collections::BTreeMap;

use scry_wire::Status;
use serde::Serialize;

use super::Selection;
use crate::{
    Error, Traces,
    columns::{Word, millis},
    filter::{self, Filter, sql::Where},
};

/// The calls whose duration says how fast a server is: those that it answered, except the
/// handshake, which mostly measures how long the process took to start.
const TIMED: &str = "from:client status:ok,tool_error,rpc_error -method:initialize,server/discover";

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Overview {
    pub calls: u32,
    pub errors: u32,
    pub latency: Option<Latency>,
    /// The busiest first.
    pub servers: Vec<ServerSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ServerSummary {
    pub server: String,
    pub calls: u32,
    pub errors: u32,
    pub latency: Option<Latency>,
    /// The term that narrows the selection to this server.
    pub query: String,
}

/// Exact percentiles, by nearest rank.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Latency {
    pub calls: u32,
    pub p50_ms: f64,
    pub p90_ms: f64,
    pub p99_ms: f64,
    /// The terms that narrow the selection to the calls that were timed.
    pub query: String,
}

#[derive(Default)]
struct Tally {
    calls: u32,
    errors: u32,
    durations: Vec<i64>,
}

impl Traces {
    pub fn overview(&self, selection: &Selection) -> Result<Overview, Error> {
        let (timed, matching) = (Where::of(&Filter::parse(TIMED, &selection.now)?), selection.matching());
        let sql = format!(
            "SELECT server, status, iif({}, duration_us, NULL) FROM calls WHERE {}",
            timed.sql(),
            matching.sql()
        );
        let mut query = self.db.prepare(&sql)?;
        let mut rows =
            query.query(rusqlite::params_from_iter(timed.values().iter().chain(matching.values())))?;
        let mut tallies = BTreeMap::<String, Tally>::new();
        while let Some(row) = rows.next()? {
            let (server, Word::<Status>(status), duration): (_, _, Option<i64>) = row.try_into()?;
            let tally = tallies.entry(server).or_default();
            tally.calls += 1;
            tally.errors += u32::from(status.is_error());
            tally.durations.extend(duration);
        }
        let all = tallies.values().flat_map(|tally| &tally.durations).copied().collect();
        let summarise = |(server, tally): (String, Tally)| {
            let query = filter::term("server", &server);
            let latency = Latency::of(tally.durations, format!("{query} {TIMED}"));
            ServerSummary { server, calls: tally.calls, errors: tally.errors, latency, query }
        };
        let mut servers: Vec<_> = tallies.into_iter().map(summarise).collect();
        servers.sort_by_key(|server| std::cmp::Reverse(server.calls));
        Ok(Overview {
            calls: servers.iter().map(|server| server.calls).sum(),
            errors: servers.iter().map(|server| server.errors).sum(),
            latency: Latency::of(all, TIMED.to_owned()),
            servers,
        })
    }
}

impl Latency {
    fn of(mut durations: Vec<i64>, query: String) -> Option<Self> {
        durations.sort_unstable();
        let percentile = |percent: usize| {
            Some(millis(*durations.get((durations.len() * percent).div_ceil(100).checked_sub(1)?)?))
        };
        Some(Self {
            calls: durations.len() as u32,
            p50_ms: percentile(50)?,
            p90_ms: percentile(90)?,
            p99_ms: percentile(99)?,
            query,
        })
    }
}
