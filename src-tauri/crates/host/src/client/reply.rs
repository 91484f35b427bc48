//! How a request ended.

use std::{sync::Arc, time::Duration};

use scry_redact::{Fingerprints, Redactor};
use scry_wire::{BridgeFailure, Status, json::Object};
use serde::{Deserialize, Serialize};

use super::request::MAX_ROUNDS;

pub(super) const MAX_REPLY_MIB: usize = 64;

/// It holds the server's frame with its secrets, so it is read through [`Reply::outcome`].
pub struct Reply {
    pub(super) answer: Result<String, NoReply>,
    pub(super) duration: Duration,
    pub(super) secrets: Arc<Fingerprints>,
    /// The bridge may then have answered in the server's place.
    pub(super) is_remote: bool,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum NoReply {
    #[error("The server ended before it answered.")]
    Closed,
    #[error("The server sent no response within {} s.", .0.as_secs())]
    TimedOut(Duration),
    #[error("The response is over {MAX_REPLY_MIB} MiB. Traffic has its start.")]
    TooLarge,
    #[error("The server answered a request that was not sent.")]
    WrongId,
    #[error("The call was cancelled.")]
    Cancelled,
    #[error("{0}.")]
    Declined(String),
    #[error("The server still asked for input after {MAX_ROUNDS} rounds.")]
    TooManyRounds,
}

/// Payloads are JSON text, so that big integers keep every digit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct CallResult {
    pub status: Status,
    pub result: Option<String>,
    /// The JSON-RPC error, in place of a result.
    pub error: Option<String>,
    /// Why the server gave neither.
    pub message: Option<String>,
    pub duration_ms: Option<f64>,
}

impl Reply {
    /// Exactly as the server sent it, if there is no redactor.
    pub fn outcome(&self, redactor: Option<&Redactor>) -> CallResult {
        let duration_ms = Some(self.duration.as_secs_f64() * 1000.0);
        let frame = match &self.answer {
            Ok(frame) => {
                redactor.map_or(frame.into(), |redactor| redactor.knowing(&self.secrets).frame(frame))
            }
            Err(why) => {
                let status = match why {
                    NoReply::Cancelled | NoReply::Declined(_) | NoReply::TooManyRounds => Status::Cancelled,
                    _ => Status::Lost,
                };
                return CallResult { status, duration_ms, ..CallResult::unsent(why.to_string()) };
            }
        };
        let envelope = Object::parse(&frame).unwrap_or_default();
        let member = |key| envelope.get(key).map(|value| value.text().to_owned());
        let failure =
            member("error").filter(|_| self.is_remote).and_then(|error| BridgeFailure::read(&error));
        let (status, result, error) = match member("error") {
            Some(error) if failure.is_some() => (Status::Lost, None, Some(error)),
            Some(error) => (Status::RpcError, None, Some(error)),
            None if envelope.object("result").is_true("isError") => {
                (Status::ToolError, member("result"), None)
            }
            None => (Status::Ok, member("result"), None),
        };
        CallResult { status, result, error, message: failure.map(|(_, words)| words), duration_ms }
    }
}

impl CallResult {
    pub fn unsent(message: String) -> Self {
        Self { status: Status::Lost, result: None, error: None, message: Some(message), duration_ms: None }
    }

    /// Whether the server itself gave a result or an error, and not the bridge in its place.
    pub fn is_answered(&self) -> bool {
        self.status != Status::Lost && (self.result.is_some() || self.error.is_some())
    }

    /// The same under today's rules, which may hide more than those that it was stored under.
    pub fn redacted(self, redactor: &Redactor) -> Self {
        let redact = |key: &str, text: String| {
            let frame = format!("{{\"{key}\":{text}}}");
            let masked = redactor.frame(&frame);
            Object::parse(&masked).and_then(|frame| Some(frame.get(key)?.text().to_owned())).unwrap_or(text)
        };
        Self {
            result: self.result.map(|text| redact("result", text)),
            error: self.error.map(|text| redact("error", text)),
            ..self
        }
    }
}
