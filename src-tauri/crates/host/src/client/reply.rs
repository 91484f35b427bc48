//! How a request ended.

use std::{sync::Arc, time::Duration};

use scry_wire::{BridgeFailure, Fingerprints, Redactor, Status, json::Object};
use serde::{Deserialize, Serialize};

use super::request::Unanswered;

/// It holds the server's frame with its secrets, so it is read through [`Reply::outcome`].
pub struct Reply {
    answer: Result<String, Unanswered>,
    duration: Duration,
    secrets: Arc<Fingerprints>,
    /// The bridge may then have answered in the server's place.
    is_remote: bool,
}

/// Payloads are JSON text, so that big integers keep every digit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub status: Status,
    pub result: Option<String>,
    /// The JSON-RPC error, in place of a result.
    pub error: Option<String>,
    /// Why the server gave neither.
    pub message: Option<String>,
    pub duration_ms: Option<f64>,
}

impl Reply {
    pub(super) fn new(
        answer: Result<String, Unanswered>,
        duration: Duration,
        secrets: Arc<Fingerprints>,
        is_remote: bool,
    ) -> Self {
        Self { answer, duration, secrets, is_remote }
    }

    /// Exactly as the server sent it, if there is no redactor.
    pub fn outcome(&self, redactor: Option<&Redactor>) -> Outcome {
        let duration_ms = Some(self.duration.as_secs_f64() * 1000.0);
        let frame = match &self.answer {
            Ok(frame) => {
                redactor.map_or(frame.into(), |redactor| redactor.knowing(&self.secrets).frame(frame))
            }
            Err(Unanswered(status, message)) => {
                return Outcome {
                    status: *status,
                    result: None,
                    error: None,
                    message: Some(message.clone()),
                    duration_ms,
                };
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
        Outcome { status, result, error, message: failure.map(|(_, words)| words), duration_ms }
    }
}

impl Outcome {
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
