//! What a replay is told, and what it reports as it goes.

use std::time::Duration;

use scry_host::{CallResult, FreshRules, FreshValue, Judged, Listener, SessionOptions};
use serde::Serialize;

use crate::session::StartFailure;

/// It holds secrets, so it can be neither printed nor serialised.
#[derive(Clone)]
pub struct ReplayOptions {
    pub session: SessionOptions,
    pub listener: Listener,
    /// The recorded handshake takes the place of that in `session`.
    pub keeps_handshakes: bool,
    /// To call tools that are not marked read-only.
    pub consent: bool,
    /// The names of the members that are not compared.
    pub ignored: Vec<String>,
    pub rules: FreshRules,
    /// For masked arguments: each one's name or path, and its value.
    pub secrets: Vec<(String, String)>,
    /// Paths of the recording, each with where it is now.
    pub paths: Vec<(String, String)>,
    /// How long each call may take.
    pub budget: Option<Duration>,
    /// Its messages may name the command line's flags.
    pub in_terminal: bool,
}

impl ReplayOptions {
    pub fn new(session: SessionOptions, listener: Listener) -> Self {
        Self {
            session,
            listener,
            keeps_handshakes: true,
            consent: false,
            ignored: Vec::new(),
            rules: FreshRules::default(),
            secrets: Vec::new(),
            paths: Vec::new(),
            budget: None,
            in_terminal: true,
        }
    }
}

pub enum Step {
    /// The command is masked.
    Starting {
        server: String,
        command: String,
    },
    NotStarted(StartFailure),
    Replayed(Box<Replay>),
}

pub(super) type Report<'a> = &'a mut (dyn FnMut(Step) + Send);

/// A call, or with the method `tools/list` and no id, the tools' definitions.
#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    pub call_id: Option<i64>,
    /// In its capture.
    pub line: Option<u32>,
    /// Which of the replayed connections it is in, from 1.
    pub connection: u32,
    pub server: String,
    pub method: String,
    pub tool: Option<String>,
    pub title: String,
    pub judged: Judged,
    /// `None` if it was not sent.
    pub outcome: Option<CallResult>,
    /// The values that were first taken for fresh here.
    pub fresh: Vec<FreshValue>,
    /// The server's last lines, unless it is the same.
    pub stderr: Vec<String>,
}
