//! A response that is no answer, and what it means.

use std::time::Duration;

use http::{StatusCode, header};
use reqwest::Response;
use scry_redact::Credentials;
use scry_wire::{
    Body, Message,
    describe::shorten,
    json::{self, Json, Object},
};

use crate::{Failure, decode::encodings, excerpt::excerpt, failure::Cause, remote::place};

const MAX_BODY: usize = 1 << 20;
const BODY_LIMIT: Duration = Duration::from_secs(10);
pub(super) const HEADER_MISMATCH: i64 = -32020;

/// Why a message did not get through.
pub(super) enum SendError {
    Failed(Failure),
    Refused(Refusal),
    /// The server no longer knows the session, and so has not run the message.
    Expired(Refusal),
}

pub(super) struct Refusal {
    pub status: StatusCode,
    pub body: String,
    place: String,
    retry_after: Option<String>,
    encodings: Vec<String>,
}

impl From<Failure> for SendError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl SendError {
    pub fn into_failure(self, secrets: &Credentials) -> Failure {
        match self {
            Self::Failed(failure) => failure,
            Self::Refused(refusal) | Self::Expired(refusal) => refusal.failure(secrets),
        }
    }
}

impl Refusal {
    pub fn new(response: &Response) -> Self {
        let retry_after = response.headers().get(header::RETRY_AFTER).and_then(|it| it.to_str().ok());
        Self {
            status: response.status(),
            body: String::new(),
            place: place(response.url()).into(),
            retry_after: retry_after.map(|wait| shorten(wait, 40)),
            encodings: encodings(response.headers()),
        }
    }

    pub async fn read(response: Response) -> Self {
        let refusal = Self::new(&response);
        // It is small, and must be read however full the bridge is.
        let reading = crate::body::Body::new(response, MAX_BODY).read(|_| Ok(()));
        let body = tokio::time::timeout(BODY_LIMIT, reading).await;
        refusal.saying(&body.ok().and_then(Result::ok).unwrap_or_default())
    }

    pub fn saying(self, body: &[u8]) -> Self {
        Self { body: json::lossy(&json::one_line(&body[..body.len().min(MAX_BODY)])).into(), ..self }
    }

    /// Of a message that was sent within a session.
    pub fn in_session(self) -> SendError {
        if self.is_about_the_session() { SendError::Expired(self) } else { SendError::Refused(self) }
    }

    /// The protocol says 404. The official SDK's examples, and the many servers made from them, say 400.
    fn is_about_the_session(&self) -> bool {
        let said = self.body.to_lowercase();
        let names_it = said.contains("session")
            && ["valid", "not found", "unknown", "expired", "no transport"]
                .iter()
                .any(|it| said.contains(it));
        let is_from_transport = matches!(self.code(), None | Some(-32001 | -32000 | -32600));
        let is_addressed = Message::parse(&self.body).is_some_and(|message| message.id.is_some());
        match self.status {
            StatusCode::NOT_FOUND => !is_addressed || (is_from_transport && said.contains("session")),
            StatusCode::BAD_REQUEST => {
                is_from_transport && (names_it || said.contains("server not initialized"))
            }
            _ => false,
        }
    }

    /// The code of the JSON-RPC error that the body is.
    pub fn code(&self) -> Option<i64> {
        match Message::parse(&self.body)?.body {
            Body::Error(error) => error.get("code")?.text().parse().ok(),
            _ => None,
        }
    }

    /// That error, as JSON text.
    pub fn error(&self) -> Option<&str> {
        self.code().and_then(|_| Object::parse(&self.body)?.get("error")).map(Json::text)
    }

    pub fn is_about_credentials(&self) -> bool {
        matches!(self.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
    }

    pub fn summary(&self, secrets: &Credentials) -> String {
        if !self.encodings.is_empty() && self.body.contains(char::REPLACEMENT_CHARACTER) {
            let names = shorten(&self.encodings.join(", "), 40);
            return format!(
                "answered HTTP {} in the encoding `{names}`, which Scry cannot read",
                self.status
            );
        }
        // Masked before it is cut, which could leave half a secret.
        format!("answered HTTP {}{}", self.status, excerpt(&secrets.mask_text(&self.body)))
    }

    pub fn failure(&self, secrets: &Credentials) -> Failure {
        let (cause, more) = match self.status.as_u16() {
            200..=299 => (Cause::BadAnswer, ", which is not an MCP response. Check the URL"),
            401 | 403 => (Cause::Unauthorized, ". Check the headers, or the account that is signed in"),
            404..=406 | 426 => (Cause::Refused, ". Check the URL's path and the transport"),
            _ => (Cause::Refused, ""),
        };
        let wait = self.retry_after.as_ref().map_or(String::new(), |wait| format!(". Retry-After: {wait}"));
        let message = format!("{} {}{more}{wait}", self.place, self.summary(secrets));
        Failure::new(cause, message).with_status(self.status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_refusal_of_the_session_allows_a_call_to_be_sent_again() {
        let error = |id: &str, code: i64, message: &str| {
            format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":"{message}"}}}}"#)
        };
        for (status, body, expired) in [
            (404, String::new(), true),
            (404, error("null", -32001, "Session not found"), true),
            (400, error("4", -32000, "Bad Request: No valid session ID provided"), true),
            (400, error("null", -32000, "Bad Request: Server not initialized"), true),
            (404, error("4", -32000, "No such order"), false),
            (404, error("4", -32601, "Method not found"), false),
            (400, error("4", -32602, "Unknown session of the conference"), false),
            (500, "session not found".into(), false),
        ] {
            let status = StatusCode::from_u16(status).unwrap();
            let refusal =
                Refusal { status, body, place: String::new(), retry_after: None, encodings: Vec::new() };
            assert_eq!(refusal.is_about_the_session(), expired, "{status} {}", refusal.body);
        }
    }
}
