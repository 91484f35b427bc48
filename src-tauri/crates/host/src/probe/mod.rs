//! The active checks: Scry connects to a server in each era and provokes it.
//!
//! [`process`] moves raw lines, because some are malformed on purpose. [`exchange`] shows every one of them
//! to the same [`scry_checks::Inspector`] that judges recorded traffic. [`survey`] uses what the server
//! offers, [`calls`] makes the calls that the user named, and [`provoke`] sends what it should refuse.
//! [`transport`] does that for a remote server's HTTP.

mod calls;
mod exchange;
mod process;
mod provoke;
mod survey;
mod transport;

use std::time::{Duration, Instant};

use chrono::Utc;
use scry_checks::{
    Report, Revision,
    rules::{DISCOVERY_INVALID, HANDSHAKE_FAILED, START_FAILED},
};
use scry_home::{DataDir, Settings};
use scry_remote::Bare;
use scry_traces::Traces;
use serde_json::Value;

use crate::{Error, Launch, Launcher};
use exchange::{Exchange, Findings};
use process::Process;
use transport::Transport;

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
    /// Starts the server once for each era, and saves the report as that server's latest. It blocks.
    pub fn run(&self, launch: &Launch, launcher: &dyn Launcher, data: &DataDir) -> Result<Report, Error> {
        let settings = Settings::load(data)?;
        let redactor = scry_home::redactor(data)?.knowing(&launch.secrets());
        let (server, since) = (redactor.text(&launch.server), Utc::now());
        let (mut opened, mut unopened) = (Findings::default(), None);
        let (mut versions, mut patience) = (Vec::new(), self.timeout);
        for revision in [Revision::Nov2025, Revision::Jul2026] {
            let started = Instant::now();
            let process = Process::start(launcher, launch, redactor.clone())?;
            let mut exchange = Exchange::new(process, &server, &redactor, revision, self.timeout);
            let Some(offer) = survey::open(&mut exchange, patience, unopened.is_some()) else {
                // A server need speak only one era, so this counts only if it speaks neither.
                let found = exchange.close();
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
            let lists = survey::use_features(&mut exchange, &offer, calls);
            provoke::all(&mut exchange, &offer, &lists);
            versions.push(redactor.text(&offer.version).into_owned());
            opened.merge(exchange.close());
        }
        let mut findings = unopened.filter(|_| versions.is_empty()).unwrap_or(opened);
        let mut traces = Traces::open(data)?;
        if let Some(remote) = &launch.remote {
            if let Some(bare) = Bare::new(remote, launch.entry.as_deref(), data, self.timeout) {
                findings.merge(Transport::check(bare, &server, &redactor));
            }
            traces.index_readable()?;
            traces.probe_findings(&server, since)?.into_iter().for_each(|found| findings.add(found));
        }
        let mut report = Report {
            server: Some(server.into_owned()),
            protocol_versions: versions,
            checked_at: Some(Utc::now()),
            findings: findings.into_vec(),
        };
        report.mute(|server, rule| settings.is_muted(server, rule));
        let project = launch.env.get("CLAUDE_PROJECT_DIR").map_or("", String::as_str);
        traces.save_probe(project, &report)?;
        Ok(report)
    }
}

/// What to report of a server that opened in neither era.
fn why_unopened(mut older: Findings, newer: Findings) -> Findings {
    if newer.count(&DISCOVERY_INVALID) > 0 {
        // It is of the newer era, so it was right to refuse the handshake.
        return newer;
    }
    // A crash or a silence is the same in both, and is told once.
    if older.count(&HANDSHAKE_FAILED) + newer.count(&HANDSHAKE_FAILED) > 0 {
        older.merge(newer);
    }
    older
}
