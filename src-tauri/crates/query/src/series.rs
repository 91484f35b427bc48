//! The few servers or agents that a chart shows by name, and the rest of them as one.

use std::cmp::Reverse;

use serde::Serialize;

use crate::AgentName;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, specta::Type)]
#[serde(tag = "kind", content = "of", rename_all = "camelCase")]
pub enum SeriesName {
    Server(String),
    Agent(AgentName),
    /// How many it stands for.
    Other(u32),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct Series {
    pub name: SeriesName,
    pub calls: u32,
    /// The terms that narrow the selection to its calls.
    pub query: String,
}

pub(crate) struct Top {
    /// The busiest first, and the rest last.
    pub series: Vec<Series>,
    /// For each of those given, its place in `series`. One without calls has none.
    pub places: Vec<Option<usize>>,
}

pub(crate) fn of_servers(servers: impl IntoIterator<Item = (String, u32)>, most: usize) -> Top {
    let series = |(server, calls): (String, u32)| Series {
        query: scry_filter::term("server", &server),
        name: SeriesName::Server(server),
        calls,
    };
    top(servers.into_iter().map(series).collect(), most, None)
}

pub(crate) fn of_agents(agents: impl IntoIterator<Item = (AgentName, u32)>, most: usize) -> Top {
    let series = |(agent, calls): (AgentName, u32)| Series {
        query: agent.query(),
        name: SeriesName::Agent(agent),
        calls,
    };
    top(agents.into_iter().map(series).collect(), most, Some("-agent:unknown"))
}

/// `known` is the term that leaves out unknown agents. Each of those is picked by two terms, which no filter can
/// negate, so they are never among the rest.
fn top(all: Vec<Series>, most: usize, known: Option<&str>) -> Top {
    let is_unknown = |at: &usize| matches!(&all[*at].name, SeriesName::Agent(AgentName { name: None, .. }));
    let mut ranked: Vec<usize> = (0..all.len()).filter(|at| all[*at].calls > 0).collect();
    ranked.sort_by_key(|at| (Reverse(all[*at].calls), &all[*at].name));
    let mut rest: Vec<usize> = ranked.iter().copied().skip(most).filter(|at| !is_unknown(at)).collect();
    // One alone takes no more room by its name.
    if rest.len() == 1 {
        rest.clear();
    }
    let mut places = vec![None; all.len()];
    rest.iter().for_each(|at| places[*at] = Some(ranked.len() - rest.len()));
    ranked.retain(|at| places[*at].is_none());
    ranked.iter().enumerate().for_each(|(place, at)| places[*at] = Some(place));
    let mut series: Vec<Series> = ranked.iter().map(|at| all[*at].clone()).collect();
    if !rest.is_empty() {
        let named = ranked.iter().filter(|at| !is_unknown(at)).map(|at| format!("-{}", all[*at].query));
        series.push(Series {
            name: SeriesName::Other(rest.len() as u32),
            calls: rest.iter().map(|at| all[*at].calls).sum(),
            query: Vec::from_iter(known.map(str::to_owned).into_iter().chain(named)).join(" "),
        });
    }
    Top { series, places }
}

impl Top {
    /// Adds up counts, which are in the order of those given, by series.
    pub fn fold(&self, counts: &[u32]) -> Vec<u32> {
        let mut sums = vec![0; self.series.len()];
        for (place, count) in self.places.iter().zip(counts) {
            if let Some(place) = place {
                sums[*place] += count;
            }
        }
        sums
    }
}
