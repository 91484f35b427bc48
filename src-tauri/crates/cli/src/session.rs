//! What the commands that talk to a server share: their flags, and saying how a start or a call went.

use std::{io, sync::Arc};

use scry_api::session::{
    self, CallResult, Era, Event, Explanation, Listener, SessionOptions, SignInEvent, StartFailure,
};
use scry_home::DataDir;
use scry_wire::Status;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{reading, terminal};

#[derive(clap::Args)]
pub struct SessionArgs {
    /// The protocol versions to try [default: auto, or for a replay the original's]
    #[arg(long, value_name = "ERA")]
    era: Option<EraArg>,
    /// How long to wait for each response; progress starts the time again
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Offer this folder or URI as a root; may be repeated
    #[arg(long, value_name = "DIR")]
    root: Vec<String>,
    /// Use the protocol version and capabilities that this recorded client used
    #[arg(long, value_name = "CLIENT", conflicts_with = "era")]
    handshake: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EraArg {
    /// The newest that the server speaks
    Auto,
    /// 2026-07-28
    Modern,
    /// The earlier ones, which have `initialize`
    Legacy,
}

impl SessionArgs {
    pub fn chooses_handshake(&self) -> bool {
        self.era.is_some() || self.handshake.is_some()
    }

    pub fn options(&self, data: &DataDir) -> anyhow::Result<SessionOptions> {
        let handshake = match &self.handshake {
            Some(client) => {
                Some(session::handshake_of(&reading::context(data, &reading::select("")?)?, client)?)
            }
            None => None,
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
            ..SessionOptions::unattended(self.timeout)
        })
    }
}

pub fn listener() -> Listener {
    Arc::new(|event| match event {
        Event::Question { method, .. } => {
            terminal::warn(format_args!("declined the server's `{method}`; the app can answer it by hand"));
        }
        Event::SignIn(event) => warn_of_sign_in(event),
        _ => {}
    })
}

pub fn warn_of_sign_in(event: SignInEvent) {
    if event != SignInEvent::Over {
        terminal::warn(event);
    }
}

pub fn warn_of_start(failure: &StartFailure) {
    terminal::warn(&failure.reason);
    failure.explanation.iter().for_each(warn_of_cause);
    if failure.may_need_other_era {
        terminal::warn(
            "only one way to initialize was tried. If the server speaks another protocol version, use `--era auto`",
        );
    }
}

pub fn warn_of_cause(Explanation { diagnosis, repeats_the_error }: &Explanation) {
    let message = if *repeats_the_error { String::new() } else { format!("{}\n  ", diagnosis.message) };
    terminal::warn(format_args!("{message}Fix: {}", diagnosis.fix));
}

/// An outcome with its payloads as JSON rather than as text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShownResult {
    status: Status,
    duration_ms: Option<f64>,
    result: Option<Box<RawValue>>,
    error: Option<Box<RawValue>>,
    message: Option<String>,
}

impl ShownResult {
    pub fn of(outcome: CallResult) -> io::Result<Self> {
        let CallResult { status, result, error, message, duration_ms } = outcome;
        let raw = |text: Option<String>| text.map(RawValue::from_string).transpose();
        Ok(Self { status, duration_ms, result: raw(result)?, error: raw(error)?, message })
    }
}
