//! The numbers behind the Overview screen. Each `query` is the terms that narrow the selection to that item's calls.

use scry_db::{Db, Error, Source, not_own};
use serde::Serialize;

use crate::{
    AgentName, Latency, Selection,
    heat::{self, HeatMap},
    tally::{self, Detail, Facets, Tally, owned},
};

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    #[serde(flatten)]
    pub totals: Period,
    /// The stretch of the same length just before, if the selection has a start.
    pub previous: Option<Period>,
    /// The busiest first, as in the lists below.
    pub servers: Vec<ServerSummary>,
    pub agents: Vec<AgentSummary>,
    pub heat: HeatMap,
    pub transports: Vec<TransportSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Period {
    pub calls: u32,
    pub errors: u32,
    pub rate: ErrorRate,
    /// Estimated, and counted once however often a model read them.
    pub result_tokens: u64,
    /// On the wire.
    pub latency: Option<Latency>,
    /// Of the calls that no relay saw. It can include a wait for permission.
    pub transcript_latency: Option<Latency>,
    pub query: String,
}

/// The agents' tool calls that succeeded or failed, as the reports' success rate has them.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ErrorRate {
    pub calls: u32,
    pub errors: u32,
    /// The terms for the calls, which `status:error` or `status:ok,error` completes.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ServerSummary {
    pub server: String,
    #[serde(flatten)]
    pub totals: Period,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct AgentSummary {
    pub agent: AgentName,
    #[serde(flatten)]
    pub totals: Period,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct TransportSummary {
    /// `None` for the calls that no relay saw.
    pub transport: Option<String>,
    #[serde(flatten)]
    pub totals: Period,
}

pub fn of(db: &Db, selection: &Selection) -> Result<Overview, Error> {
    let _snapshot = db.unchecked_transaction()?;
    let counted = selection.by_server().by_server_terms(db)?;
    let period = |tally, query: String| period(tally, (query + counted).trim_start().to_owned());
    let timed = Detail { durations: true, ..Detail::default() };
    let tallies = tally::of(db, selection, Detail { agents: true, ..timed })?;
    let agent = |facets: &Facets| AgentName::new(owned(&facets.agent), owned(&facets.client));
    let servers = tallies.by(|facets| Some(facets.server.to_string())).into_iter();
    let agents = tallies.by(|facets| Some(agent(facets))).into_iter();
    let transports = tallies.by(|facets| Some(owned(&facets.transport))).into_iter();
    let transport = |(transport, tally): (Option<String>, Tally)| {
        let query = transport
            .as_ref()
            .map_or("source:transcript".to_owned(), |name| scry_filter::term("transport", name));
        TransportSummary { totals: period(tally, query), transport }
    };
    let previous = selection.previous().map(|before| tally::of(db, &before, timed)).transpose()?;
    Ok(Overview {
        totals: period(tallies.total(), String::new()),
        previous: previous.map(|tallies| period(tallies.total(), String::new())),
        servers: servers
            .map(|(server, tally)| ServerSummary {
                totals: period(tally, scry_filter::term("server", &server)),
                server,
            })
            .collect(),
        agents: agents
            .map(|(agent, tally)| AgentSummary { totals: period(tally, agent.query()), agent })
            .collect(),
        heat: heat::of(&tallies, counted),
        transports: transports.map(transport).collect(),
    })
}

fn period(tally: Tally, query: String) -> Period {
    Period {
        calls: tally.calls,
        errors: tally.errors,
        rate: ErrorRate {
            calls: tally.succeeded + tally.failed,
            errors: tally.failed,
            query: format!("{query} method:tools/call {}", not_own()).trim_start().to_owned(),
        },
        result_tokens: tally.result_tokens,
        latency: tally.latency(Source::Wire, &query),
        transcript_latency: tally.latency(Source::Transcript, &query),
        query,
    }
}
