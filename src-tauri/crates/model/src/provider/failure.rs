//! From what the endpoint or the network did to an error that says what to do about it.

use std::time::Duration;

use reqwest::{StatusCode, header::HeaderMap};
use scry_wire::describe::shorten;
use serde_json::Value;

use super::{Model, SILENCE_LIMIT};
use crate::Error;

const MAX_QUOTE: usize = 400;
/// Rate limits, gateways in trouble, llama.cpp while it loads, and Anthropic's "overloaded".
const BUSY_STATUSES: [u16; 6] = [408, 429, 502, 503, 504, 529];
const BUSY_KINDS: [&str; 4] =
    ["overloaded_error", "rate_limit_error", "rate_limit_exceeded", "server_is_overloaded"];
/// The most that OpenAI's chat completions and several others take.
const USUAL_TOOL_LIMIT: usize = 128;

pub(super) struct Failure {
    pub error: Error,
    pub retry_after: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, retry_after: None }
    }
}

impl Failure {
    /// OpenAI's newer models take tools only there. A gateway passes that refusal on.
    pub fn asks_for_responses(&self) -> bool {
        matches!(&self.error, Error::Refused { said, .. } | Error::NotFound { said, .. } if said.contains("v1/responses"))
    }

    /// The error, for a request with this many tools. Endpoints differ in their limit, and in their words for it.
    pub fn with_tools(self, count: usize) -> Error {
        let is_about_limit = |said: &str| {
            let has = |words: &[&str]| words.iter().any(|word| said.to_lowercase().contains(word));
            has(&["tools", "function"])
                && has(&["too many", "too long", "maximum", "at most", "limit", "more than"])
        };
        match self.error {
            Error::Refused { origin, said }
                if count > USUAL_TOOL_LIMIT || (count > 1 && is_about_limit(&said)) =>
            {
                Error::ManyTools { origin, said, count }
            }
            error => error,
        }
    }
}

impl Model {
    /// An error inside a stream.
    pub(super) fn of_event(&self, body: &Value) -> Failure {
        let said = self.quote(&message(body).map_or_else(|| body.to_string(), Into::into));
        let mut kinds = [body, &body["error"]].into_iter().flat_map(|error| [&error["type"], &error["code"]]);
        match kinds.any(|kind| BUSY_KINDS.iter().any(|busy| kind == busy)) {
            true => Error::Busy { origin: self.origin(), said, when: "later".into() }.into(),
            false => self.broken_off(&said).into(),
        }
    }

    pub(super) fn of_status(&self, status: StatusCode, headers: &HeaderMap, body: &str) -> Failure {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let plain = Some(body.trim()).filter(|text| !text.is_empty() && !text.starts_with('<'));
        let words = message(&parsed).or(plain).or(status.canonical_reason()).unwrap_or("no reason given");
        let (origin, said) = (self.origin(), format!("{}: {}", status.as_u16(), self.quote(words)));
        let retry_after = retry_after(headers);
        // OpenAI reports an empty account as a rate limit, and no wait cures that.
        let is_unpaid = ["code", "type"].iter().any(|member| parsed["error"][member] == "insufficient_quota");
        // Anthropic's own 500 passes. llama.cpp gives that status for faults that stay.
        let passes = BUSY_STATUSES.contains(&status.as_u16()) || parsed["error"]["type"] == "api_error";
        let error = match (status.as_u16(), &self.key) {
            (300..=399, _) => Error::Redirected { origin },
            (401, None) => Error::KeyNeeded { origin, said },
            (401 | 403, Some(key)) => Error::KeyRefused { origin, key: key.title(), said },
            (404 | 405, _) => Error::NotFound { origin, model: self.name().into(), said },
            _ if passes && !is_unpaid => {
                let seconds = retry_after.map(|wait| wait.as_secs()).filter(|seconds| *seconds > 0);
                Error::Busy {
                    origin,
                    said,
                    when: seconds.map_or("later".into(), |seconds| format!("in {seconds} s")),
                }
            }
            _ => Error::Refused { origin, said },
        };
        Failure { error, retry_after }
    }

    pub(super) fn of_transport(&self, error: &reqwest::Error) -> Error {
        let first: &dyn std::error::Error = error;
        let root = std::iter::successors(Some(first), |error| error.source()).last().unwrap_or(first);
        let (origin, cause) = (self.origin(), self.quote(&root.to_string()));
        if error.is_connect() {
            Error::Unreachable { origin, cause }
        } else {
            Error::BrokenOff { origin, cause }
        }
    }

    pub(super) fn silent(&self) -> Error {
        Error::Silent { origin: self.origin(), seconds: SILENCE_LIMIT.as_secs() }
    }

    pub(super) fn broken_off(&self, cause: &str) -> Error {
        Error::BrokenOff { origin: self.origin(), cause: cause.into() }
    }

    pub(super) fn foreign(&self) -> Error {
        Error::Foreign { origin: self.origin(), api: self.settings.api.title() }
    }

    /// Endpoints repeat the key that they refuse.
    fn quote(&self, said: &str) -> String {
        shorten(&self.redactor.excerpt(&self.hide_key(said), 4 * MAX_QUOTE), MAX_QUOTE)
    }
}

fn message(body: &Value) -> Option<&str> {
    // Gemini puts its error in a list.
    let body = body.get(0).unwrap_or(body);
    [&body["error"]["message"], &body["error"], &body["message"], body].into_iter().find_map(Value::as_str)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let number = |name| text(name)?.trim().parse::<f64>().ok();
    let until = || {
        let date = chrono::DateTime::parse_from_rfc2822(text("retry-after")?).ok()?;
        Some((date.to_utc() - chrono::Utc::now()).as_seconds_f64().max(0.0))
    };
    let seconds =
        number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after")).or_else(until)?;
    Duration::try_from_secs_f64(seconds).ok()
}
