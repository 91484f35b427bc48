//! The active checks: Scry connects to a server in each era and provokes it.
//!
//! [`exchange`] sends raw lines, because some are malformed on purpose, and shows every line in either direction
//! to the same [`scry_checks::Inspector`] that judges recorded traffic. [`survey`] uses what the server
//! offers, [`calls`] makes the calls that the user named, and [`provoke`] sends what it should refuse.
//! [`http`] does that for a remote server's HTTP.

mod calls;
mod exchange;
mod http;
mod provoke;
mod reply;
mod survey;

use std::time::{Duration, Instant};

use chrono::Utc;
use exchange::Exchange;
use http::HttpProbe;
use scry_checks::{
    Report,
    rules::{DISCOVERY_INVALID, HANDSHAKE_FAILED, START_FAILED},
};
use scry_remote::RawClient;
use scry_wire::handshake::{ClientHello, LEGACY_VERSION, MODERN_VERSION};
use serde_json::Value;

use crate::{Error, Launch, Launcher};

/// How much longer than its handshake took a server gets to answer discovery. Many older ones never do.
const DISCOVERY_GRACE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone)]
pub struct Probe {
    /// For each request, the first included, which waits for the server to start.
    pub timeout: Duration,
    /// Tools to call, with their arguments. No other tool of the server's is called.
    pub calls: Vec<(String, Value)>,
}

impl Default for Probe {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(20), calls: Vec::new() }
    }
}

impl Probe {
    /// Starts the server once for each era.
    pub async fn run(&self, launch: &Launch, launcher: &dyn Launcher) -> Result<Report, Error> {
        let redactor = scry_home::redactor(&launch.data)?.knowing(&launch.secrets());
        let server = redactor.text(&launch.server);
        let (mut opened, mut unopened) = (Report::default(), None);
        let (mut versions, mut patience) = (Vec::new(), self.timeout);
        for hello in [LEGACY_VERSION, MODERN_VERSION].map(ClientHello::new) {
            tracing::info!(server = launch.server, version = hello.version, "probing");
            let started = Instant::now();
            let mut exchange = Exchange::start((launcher, launch), &server, &redactor, hello, self.timeout)?;
            let Some(offer) = survey::open(&mut exchange, patience, unopened.is_some()).await else {
                // A server need speak only one era, so this counts only if it speaks neither.
                let found = exchange.close().await;
                let is_out_of_reach = launch.remote.is_some() && found.count(&START_FAILED) > 0;
                unopened = Some(match unopened {
                    Some(older) => why_unopened(older, found),
                    None => found,
                });
                if is_out_of_reach {
                    break;
                }
                continue;
            };
            patience = patience.min(started.elapsed() * 2 + DISCOVERY_GRACE);
            // A tool may change things, so it is called in one era only.
            let calls = if versions.is_empty() { self.calls.as_slice() } else { &[] };
            let lists = survey::use_features(&mut exchange, &offer, calls).await;
            provoke::all(&mut exchange, &offer, &lists).await;
            versions.push(redactor.text(&offer.version).into_owned());
            opened.merge(exchange.close().await.findings);
        }
        let mut findings = unopened.filter(|_| versions.is_empty()).unwrap_or(opened);
        let raw = |remote| RawClient::new(remote, launch.entry.as_deref(), &launch.data, self.timeout);
        if let Some(client) = launch.remote.as_ref().and_then(raw) {
            findings.merge(HttpProbe::check(client, &server, &redactor).await.findings);
        }
        let (server, checked_at) = (Some(server.into_owned()), Some(Utc::now()));
        Ok(Report { server, protocol_versions: versions, checked_at, ..findings })
    }
}

/// What to report of a server that opened in neither era.
fn why_unopened(mut older: Report, newer: Report) -> Report {
    if newer.count(&DISCOVERY_INVALID) > 0 {
        // It is of the newer era, so it was right to refuse the handshake.
        return newer;
    }
    // A crash or a silence is the same in both, and is told once.
    if older.count(&HANDSHAKE_FAILED) + newer.count(&HANDSHAKE_FAILED) > 0 {
        older.merge(newer.findings);
    }
    older
}
