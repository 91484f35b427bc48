//! One running server, spoken to with rmcp in either protocol era.
//!
//! rmcp opens the connection and keeps its ids and metadata. Answers bypass its types, so that what a
//! server sent is shown as it was sent.

mod listing;
mod opening;
mod paging;
mod pipes;
mod process;
mod questions;
mod reply;
mod request;

use std::{sync::Arc, time::Duration};

use rmcp::{RoleClient, service::RunningService};
use scry_traces::Handshake;
use scry_wire::{Fingerprints, Redactor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::{broadcast, oneshot};

pub use listing::{Item, ItemKind};
pub use opening::Greeting;
pub use paging::{ItemPage, Paging};
pub use reply::{Outcome, Reply};
pub use request::{Request, parse_object};

/// How to open a connection.
#[derive(Debug, Clone, PartialEq, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct SessionOptions {
    pub era: Era,
    /// A recorded client's revision and capabilities, in place of `era` and Scry's own.
    pub handshake: Option<Handshake>,
    /// Folders or URIs. With none, the capability is not declared.
    pub roots: Vec<String>,
    /// For the opening and for each request. Progress starts it again, and a question stops it.
    pub timeout_seconds: u32,
    /// Whether somebody is there to answer questions and read logs.
    pub attended: bool,
}

impl SessionOptions {
    fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.into())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Era {
    /// Probes with `server/discover`, and falls back to `initialize`.
    Auto,
    Modern,
    Legacy,
}

/// What a server does besides answering. Its text is not redacted.
pub enum Event {
    Output(OutputSource, String),
    ListChanged,
    /// Elicitation or sampling. Dropping `reply` declines.
    Question {
        method: String,
        params: Value,
        reply: oneshot::Sender<Value>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum OutputSource {
    /// Scry's own line before the output of each process.
    Start,
    Stderr,
    /// `notifications/message`.
    Log,
    /// Any other notification, or an error about no request.
    Notification,
    /// Text on stdout that is not JSON-RPC.
    Noise,
}

pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// Dropping it ends the server, abruptly. [`Session::stop`] lets it finish.
pub struct Session {
    pub greeting: Greeting,
    service: RunningService<RoleClient, questions::Answerer>,
    process: process::Process,
    signs: broadcast::Sender<request::Sign>,
    options: SessionOptions,
    secrets: Arc<Fingerprints>,
    /// For errors that quote the server.
    redactor: Redactor,
    sign_in: crate::remote::SignInWatch,
    is_remote: bool,
}

impl Session {
    /// Returns when the process has gone.
    pub async fn stop(&self) {
        self.service.cancellation_token().cancel();
        self.process.stop().await;
    }

    /// As [`Self::stop`]. If the server failed of its own accord, before or on its way out, this says how.
    pub async fn finish(&self) -> Option<String> {
        self.stop().await;
        let ending = self.process.ended().await;
        ending.is_crash().then(|| ending.to_string())
    }

    /// Waits for the process to end, and says how: "exited with code 3".
    pub async fn ended(&self) -> String {
        self.process.ended().await.to_string()
    }
}
