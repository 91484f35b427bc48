//! Scry's one MCP client, for either protocol era.
//!
//! A [`process`] runs a server behind the relay, and [`framing`] cuts its output into messages. A [`connection`]
//! pairs those with requests that may overlap. A [`Session`] is a connection after its [`opening`]: it sends a
//! [`request`] through all its rounds, reads a [`listing`] by [`paging`], and answers the server's [`questions`].
//! The probe pulls a process's lines itself, because its verdicts depend on the order in which it sees them.
//!
//! Answers stay text, so that what a server sent is shown as it was sent.

pub(crate) mod connection;
pub(crate) mod framing;
mod listing;
mod opening;
mod paging;
pub(crate) mod process;
pub(crate) mod questions;
mod reply;
mod request;

use std::sync::Arc;

pub use listing::{Item, ItemKind};
pub use opening::Greeting;
pub(crate) use opening::list_changes;
pub use paging::{ItemPage, Paging};
pub use reply::{CallResult, Reply};
pub use request::{Request, parse_object, validate};
use scry_redact::{Fingerprints, Redactor};
use scry_remote::SignInEvent;
use scry_wire::handshake::{ClientHello, Handshake};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::oneshot;

/// How to open a connection.
#[derive(Debug, Clone, PartialEq, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct SessionOptions {
    pub era: Era,
    /// A recorded client's revision and capabilities, in place of `era` and Scry's own.
    pub handshake: Option<Handshake>,
    /// Folders or URIs. With none, the capability is not declared.
    pub roots: Vec<String>,
    /// A recorded result of `roots/list`, as JSON text, to give in place of `roots`.
    #[serde(skip)]
    pub recorded_roots: Option<String>,
    /// For the opening and for each request. Progress starts it again, and a question stops it.
    pub timeout_seconds: u32,
    /// Whether somebody is there to answer questions and read logs.
    pub attended: bool,
}

impl SessionOptions {
    /// Either era, no roots, and every question declined.
    pub fn unattended(timeout_seconds: u32) -> Self {
        let (roots, recorded_roots) = (Vec::new(), None);
        Self { era: Era::Auto, handshake: None, roots, recorded_roots, timeout_seconds, attended: false }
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
    SignIn(SignInEvent),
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
    connection: connection::Connection,
    hello: ClientHello,
    options: SessionOptions,
    secrets: Arc<Fingerprints>,
    /// For errors that quote the server.
    redactor: Redactor,
}

impl Session {
    /// Returns when the process has gone.
    pub async fn stop(&self) {
        self.connection.process.stop().await;
    }

    /// As [`Self::stop`]. If the server failed of its own accord, before or on its way out, this says how.
    pub async fn finish(&self) -> Option<String> {
        let exit = self.connection.process.stop().await;
        exit.is_crash().then(|| exit.to_string())
    }

    /// Waits for the process to end, and says how: "exited with code 3".
    pub async fn ended(&self) -> String {
        self.connection.process.exited().await.to_string()
    }
}
