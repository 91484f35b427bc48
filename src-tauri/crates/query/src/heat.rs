//! Tool calls by agent and server. Handshakes and listings are the client's, not an agent's.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::{
    AgentName,
    series::{self, Series},
    tally::{Facets, Tallies, owned},
};

const NAMED_SERVERS: usize = 4;
const TOOL_CALLS: &str = "method:tools/call";

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct HeatMap {
    pub columns: Vec<Series>,
    /// The busiest first, and unknown agents last.
    pub rows: Vec<HeatRow>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct HeatRow {
    pub agent: AgentName,
    pub calls: u32,
    pub query: String,
    /// One for each column.
    pub cells: Vec<HeatCell>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct HeatCell {
    pub calls: u32,
    pub errors: u32,
    pub query: String,
}

/// `counted` ends each query.
pub(crate) fn of(tallies: &Tallies, counted: &str) -> HeatMap {
    let server = |facets: &Facets| facets.is_tool_call.then(|| facets.server.to_string());
    let agent = |facets: &Facets| AgentName::new(owned(&facets.agent), owned(&facets.client));
    let servers = tallies.by(server);
    let top =
        series::of_servers(servers.iter().map(|(name, tally)| (name.clone(), tally.calls)), NAMED_SERVERS);
    let places: HashMap<_, _> = servers.iter().map(|(name, _)| name).zip(top.places).collect();
    let column =
        |series: Series| Series { query: format!("{} {TOOL_CALLS}{counted}", series.query), ..series };
    let columns: Vec<_> = top.series.into_iter().map(column).collect();

    let mut rows = BTreeMap::<AgentName, HeatRow>::new();
    for ((agent, place), tally) in tallies.by(|facets| Some((agent(facets), places[&server(facets)?]?))) {
        let row = rows.entry(agent).or_insert_with_key(|agent| empty_row(agent, &columns, counted));
        row.calls += tally.calls;
        (row.cells[place].calls, row.cells[place].errors) = (tally.calls, tally.errors);
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by_key(|row| (row.agent.name.is_none(), std::cmp::Reverse(row.calls)));
    HeatMap { columns, rows }
}

fn empty_row(agent: &AgentName, columns: &[Series], counted: &str) -> HeatRow {
    let query = agent.query();
    let cell = |column: &Series| HeatCell { calls: 0, errors: 0, query: format!("{query} {}", column.query) };
    HeatRow {
        agent: agent.clone(),
        calls: 0,
        cells: columns.iter().map(cell).collect(),
        query: format!("{query} {TOOL_CALLS}{counted}"),
    }
}
