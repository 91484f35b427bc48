//! How each server is doing: whether it works now, and what its calls have been like.

use std::{cmp::Reverse, collections::BTreeMap};

use scry_db::{Db, Error};
use scry_query::{Selection, overview};
use serde::Serialize;

use crate::notices::{self, NoticeKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub server: String,
    pub state: State,
    /// What is wrong now. It may quote the server.
    pub problem: Option<String>,
    /// The agents' tool calls that succeeded or failed.
    pub calls: u32,
    pub failed: u32,
    pub p50_ms: Option<f64>,
    pub p90_ms: Option<f64>,
    pub result_tokens: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Ok,
    /// A tool's latest calls have all failed.
    Failing,
    /// It crashed, did not start or does not answer, and has not been started since.
    Down,
}

/// Of the servers in the selection, and of any that is down. The worst come first.
pub fn of(db: &Db, selection: &Selection) -> Result<Vec<Health>, Error> {
    let mut servers = BTreeMap::new();
    for overview::ServerSummary { server, totals } in overview::of(db, &selection.without_own())?.servers {
        let health = Health {
            server: server.clone(),
            calls: totals.rate.calls,
            failed: totals.rate.errors,
            p50_ms: totals.latency.as_ref().map(|latency| latency.p50_ms),
            p90_ms: totals.latency.as_ref().map(|latency| latency.p90_ms),
            result_tokens: totals.result_tokens,
            ..Health::default()
        };
        servers.insert(server, health);
    }
    for notice in notices::list(db, selection)? {
        let Some(server) = notice.server else { continue };
        let state = match notice.kind {
            NoticeKind::StartFailed
            | NoticeKind::Crashed
            | NoticeKind::NoAnswer
            | NoticeKind::RemoteFailed => State::Down,
            NoticeKind::FailingTool if servers.contains_key(&server) => State::Failing,
            _ => continue,
        };
        let health = servers.entry(server.clone()).or_insert(Health { server, ..Health::default() });
        if state > health.state {
            (health.state, health.problem) = (state, Some(notice.message));
        }
    }
    let mut servers = Vec::from_iter(servers.into_values());
    servers.sort_by_key(|health| Reverse((health.state, health.failed, health.calls)));
    Ok(servers)
}
