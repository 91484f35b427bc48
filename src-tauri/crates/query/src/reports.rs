//! The `scry analytics` reports. They count agents' tool calls, and their field names are a public contract.
//!
//! Times are those on the wire. A transcript's can include a wait for permission, so they have fields of their own.

use std::{collections::BTreeMap, rc::Rc};

use chrono::{DateTime, Utc};
use scry_db::{
    Db, Error, Source,
    columns::{self, AsJson, time},
};
use serde::Serialize;

use crate::{
    Latency, Selection,
    groups::Groups,
    scan::Scan,
    tally::{self, Detail, Facets, Tally, owned},
};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolUsage {
    pub client: Option<String>,
    pub agent: Option<String>,
    pub server: String,
    pub tool: Option<String>,
    pub calls: u32,
    pub avg_ms: Option<f64>,
    pub success_rate: Option<f64>,
    /// How many of `calls` no relay saw.
    pub transcript_calls: u32,
    pub transcript_avg_ms: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Performance {
    pub server: String,
    pub tool: Option<String>,
    pub calls: u32,
    pub avg_ms: Option<f64>,
    pub min_ms: Option<f64>,
    pub max_ms: Option<f64>,
    pub p50_ms: Option<f64>,
    pub p90_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub success_rate: Option<f64>,
    pub transcript_calls: u32,
    pub transcript_avg_ms: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pattern {
    pub client: Option<String>,
    pub agent: Option<String>,
    /// Calls by server.
    pub servers: BTreeMap<String, u32>,
    pub unique_servers: usize,
}

/// What the store knows of a server, from its latest run if a relay has seen one.
#[derive(Debug, Clone, PartialEq)]
pub struct SeenServer {
    pub name: String,
    pub client: Option<String>,
    pub transport: Option<String>,
    pub command: Option<Vec<String>>,
    pub capabilities: Option<serde_json::Value>,
    pub first_seen: DateTime<Utc>,
    pub last_seen: DateTime<Utc>,
}

/// A server's name, the client of its latest call, and the times of its first and latest.
type CalledServer = (String, Option<String>, i64, i64);

/// Agent × server × tool, the most used first.
pub fn tool_usage(db: &Db, selection: &Selection) -> Result<Vec<ToolUsage>, Error> {
    let detail = Detail { agents: true, clients: true, tools: true, ..Detail::default() };
    let groups = tool_calls_by(db, selection, detail, |facets| {
        (facets.client, facets.agent, facets.server, facets.tool)
    })?;
    let row = |((client, agent, server, tool), tally): ((_, _, Rc<str>, _), Tally)| ToolUsage {
        client: owned(&client),
        agent: owned(&agent),
        server: server.to_string(),
        tool: owned(&tool),
        calls: tally.calls,
        avg_ms: tally.average_ms(Source::Wire),
        success_rate: tally.success_rate(),
        transcript_calls: tally.from_transcripts,
        transcript_avg_ms: tally.average_ms(Source::Transcript),
    };
    Ok(groups.into_iter().map(row).collect())
}

/// Server × tool, the most used first.
pub fn performance(db: &Db, selection: &Selection) -> Result<Vec<Performance>, Error> {
    let row = |((server, tool), tally): ((Rc<str>, _), Tally)| {
        let latency = tally.latency(Source::Wire, "");
        let figure = |pick: fn(&Latency) -> f64| latency.as_ref().map(pick);
        Performance {
            server: server.to_string(),
            tool: owned(&tool),
            calls: tally.calls,
            avg_ms: figure(|latency| latency.avg_ms),
            min_ms: figure(|latency| latency.min_ms),
            max_ms: figure(|latency| latency.max_ms),
            p50_ms: figure(|latency| latency.p50_ms),
            p90_ms: figure(|latency| latency.p90_ms),
            p99_ms: figure(|latency| latency.p99_ms),
            success_rate: tally.success_rate(),
            transcript_calls: tally.from_transcripts,
            transcript_avg_ms: tally.average_ms(Source::Transcript),
        }
    };
    let detail = Detail { tools: true, durations: true, ..Detail::default() };
    Ok(tool_calls_by(db, selection, detail, |facets| (facets.server, facets.tool))?
        .into_iter()
        .map(row)
        .collect())
}

/// Each agent's servers, the agent with the most first.
pub fn patterns(db: &Db, selection: &Selection) -> Result<Vec<Pattern>, Error> {
    let mut agents = BTreeMap::<_, BTreeMap<String, u32>>::new();
    let detail = Detail { agents: true, clients: true, ..Detail::default() };
    for ((agent, server), tally) in
        tool_calls_by(db, selection, detail, |facets| ((facets.client, facets.agent), facets.server))?
    {
        agents.entry(agent).or_default().insert(server.to_string(), tally.calls);
    }
    let row = |((client, agent), servers): (_, BTreeMap<_, _>)| Pattern {
        client: owned(&client),
        agent: owned(&agent),
        unique_servers: servers.len(),
        servers,
    };
    let mut patterns: Vec<_> = agents.into_iter().map(row).collect();
    patterns.sort_by_key(|pattern| {
        std::cmp::Reverse((pattern.unique_servers, pattern.servers.values().sum::<u32>()))
    });
    Ok(patterns)
}

/// Every server that has run or been called, by name.
pub fn seen_servers(db: &Db) -> Result<Vec<SeenServer>, Error> {
    let sql = "WITH sightings AS (
            SELECT value ->> 0 AS server, value ->> 1 AS client, value ->> 2 AS first, value ->> 3 AS last FROM json_each(?)
            UNION ALL SELECT server, NULL, started_at, coalesce(ended_at, started_at) FROM connections
        )
        SELECT s.server, coalesce(run.client, max(s.client)), run.transport, run.command, min(first), max(last),
            (SELECT capabilities FROM connections WHERE server = s.server AND capabilities IS NOT NULL ORDER BY started_at DESC)
        FROM sightings s
        LEFT JOIN connections run ON run.id = (SELECT id FROM connections WHERE server = s.server ORDER BY started_at DESC)
        GROUP BY s.server ORDER BY s.server";
    Ok(columns::all(db, sql, [AsJson(sightings(db, &Selection::all())?)], |row| {
        let (name, client, transport, command, first, last, capabilities): (
            _,
            _,
            _,
            Option<AsJson<_>>,
            _,
            _,
            Option<String>,
        ) = row.try_into()?;
        Ok(SeenServer {
            name,
            client,
            transport,
            command: command.map(|command| command.0),
            capabilities: capabilities.and_then(|text| serde_json::from_str(&text).ok()),
            first_seen: time(first),
            last_seen: time(last),
        })
    })?)
}

/// Those with a call of any kind in the selection.
pub fn called_servers(db: &Db, selection: &Selection) -> Result<Vec<String>, Error> {
    Ok(sightings(db, selection)?.into_iter().map(|(server, ..)| server).collect())
}

fn sightings(db: &Db, selection: &Selection) -> Result<Vec<CalledServer>, Error> {
    let (legend, scan) = Scan::new(db, selection)?.labelled()?;
    let servers = Groups::new(&legend.subjects, |subject| &subject.server);
    let mut sightings = vec![(None, i64::MAX, i64::MIN); servers.keys.len()];
    scan.for_each(|point| {
        let (caller, first, last) = &mut sightings[servers.of[point.subject]];
        *first = point.at.min(*first);
        if point.at >= *last {
            (*caller, *last) = (Some(point.caller), point.at);
        }
    })?;
    let called = |(server, (caller, first, last)): (&String, (Option<usize>, _, _))| {
        Some((server.clone(), legend.callers[caller?].client.clone(), first, last))
    };
    Ok(servers.keys.into_iter().zip(sightings).filter_map(called).collect())
}

fn tool_calls_by<K: Ord>(
    db: &Db,
    selection: &Selection,
    detail: Detail,
    key: impl Fn(Facets) -> K,
) -> Result<Vec<(K, Tally)>, Error> {
    Ok(tally::of(db, &selection.without_own(), detail)?
        .by(|facets| facets.is_tool_call.then(|| key(facets.clone()))))
}
