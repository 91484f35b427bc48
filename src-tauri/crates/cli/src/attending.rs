//! What the commands that talk to a server share: starting it, ending it, and saying how a call went.

use std::{io, sync::Arc};

use anyhow::anyhow;
use chrono::{DateTime, Utc};
use scry_home::DataDir;
use scry_host::{Direct, Era, Event, Launch, Listener, Outcome, OutputSource, Session, SessionOptions};
use scry_remote::SignInNews;
use scry_traces::{Cause, Diagnosis, Handshake, Selection, Traces};
use scry_wire::{Redactor, Status};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{reading, terminal};

#[derive(clap::Args)]
pub struct SessionArgs {
    /// The protocol era [default: auto, or for a replay the original's]
    #[arg(long, value_name = "ERA")]
    era: Option<EraArg>,
    /// How long to wait for each answer; progress starts the time again
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Offer this folder or URI as a root; may be repeated
    #[arg(long, value_name = "DIR")]
    root: Vec<String>,
    /// Use the protocol revision and capabilities that this recorded client used
    #[arg(long, value_name = "CLIENT", conflicts_with = "era")]
    handshake: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EraArg {
    Auto,
    /// Revision 2026-07-28
    Modern,
    /// The revisions with `initialize`
    Legacy,
}

impl SessionArgs {
    /// `recorded` is the handshake to use unless the user chose.
    pub fn options(&self, data: &DataDir, recorded: Option<Handshake>) -> anyhow::Result<SessionOptions> {
        let handshake = match &self.handshake {
            Some(client) => Some(handshake_of(data, client)?),
            None => recorded.filter(|_| self.era.is_none()),
        };
        let era = match self.era {
            None | Some(EraArg::Auto) => Era::Auto,
            Some(EraArg::Modern) => Era::Modern,
            Some(EraArg::Legacy) => Era::Legacy,
        };
        Ok(SessionOptions {
            era,
            handshake,
            roots: self.root.clone(),
            timeout_seconds: self.timeout,
            attended: false,
        })
    }
}

fn handshake_of(data: &DataDir, client: &str) -> anyhow::Result<Handshake> {
    let known = reading::open(data, &Selection::of("")?)?.handshakes()?;
    known.iter().find(|handshake| handshake.client.eq_ignore_ascii_case(client)).cloned().ok_or_else(|| {
        let names: std::collections::BTreeSet<_> =
            known.iter().map(|handshake| handshake.client.as_str()).collect();
        match Vec::from_iter(names).join(", ") {
            names if names.is_empty() => {
                anyhow!("no client has been recorded yet. Run `scry wrap`, then use the client")
            }
            names => anyhow!("no client called `{client}` has been recorded. There are: {names}"),
        }
    })
}

/// The runtime starts here and nowhere earlier, because the same binary is the relay.
pub fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

pub fn redactor(data: &DataDir) -> anyhow::Result<Redactor> {
    Ok(scry_home::redactor(data)?)
}

/// A server that does not start is the thing checked, not bad input: this says why, and gives the reason.
pub async fn start(
    data: &DataDir,
    launch: &Launch,
    options: SessionOptions,
) -> anyhow::Result<Result<Session, String>> {
    let is_remote = launch.remote.is_some();
    let listener: Listener = Arc::new(move |event| match event {
        Event::Question { method, .. } => {
            terminal::warn(format_args!(
                "declined the server's `{method}`; the window can answer it by hand"
            ));
        }
        Event::Output(OutputSource::Stderr, line) if is_remote => {
            SignInNews::parse(&line).into_iter().for_each(tell_of_sign_in);
        }
        _ => {}
    });
    let (since, is_one_era) = (Utc::now(), options.handshake.is_some() || options.era != Era::Auto);
    match Session::start(&Direct, launch, options, listener).await {
        Ok(session) => Ok(Ok(session)),
        Err(error @ scry_host::Error::Opening { .. }) => {
            let reason = redactor(data)?.text(&error.to_string()).into_owned();
            terminal::warn(&reason);
            let diagnosis = explain(data, launch, since);
            if is_one_era && diagnosis.as_ref().is_none_or(|found| may_be_the_era(found.cause)) {
                terminal::warn(
                    "only one protocol era was tried. If the server speaks the other, use `--era auto`",
                );
            }
            Ok(Err(diagnosis.map_or(reason.clone(), |found| format!("{reason}. {}", found.message))))
        }
        Err(error) => Err(error.into()),
    }
}

pub fn tell_of_sign_in(news: SignInNews) {
    if news != SignInNews::Over {
        terminal::warn(news);
    }
}

/// A server may refuse the other era's opening, ignore it or die of it.
fn may_be_the_era(cause: Cause) -> bool {
    matches!(cause, Cause::VersionMismatch | Cause::NoAnswer | Cause::CrashAtStart)
}

/// Says what the record of a run that has ended shows, if the store can be read.
pub fn explain(data: &DataDir, launch: &Launch, since: DateTime<Utc>) -> Option<Diagnosis> {
    let run = Traces::open(data).and_then(|mut traces| {
        traces.index_readable()?;
        Ok(traces.runs(Some(&launch.server), None, 1)?.pop())
    });
    let run = run.ok().flatten().filter(|run| run.connection.started_at >= since);
    let diagnosis = run?.diagnosis?;
    // The bridge's own error has been printed, and the message would quote it.
    let is_told = launch.remote.is_some() && !may_be_the_era(diagnosis.cause);
    let message = if is_told { String::new() } else { format!("{}\n  ", diagnosis.message) };
    terminal::warn(format_args!("{message}Fix: {}", diagnosis.fix));
    Some(diagnosis)
}

/// An outcome with its payloads as JSON rather than as text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownOutcome {
    status: Status,
    duration_ms: Option<f64>,
    result: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
    message: Option<String>,
}

impl ShownOutcome {
    pub fn unsent(message: String) -> Self {
        Self { status: Status::Lost, duration_ms: None, result: None, error: None, message: Some(message) }
    }

    pub fn of(outcome: Outcome) -> io::Result<Self> {
        let Outcome { status, result, error, message, duration_ms } = outcome;
        let raw = |text: Option<String>| text.map(RawValue::from_string).transpose();
        Ok(Self { status, duration_ms, result: raw(result)?, error: raw(error)?, message })
    }
}
