//! Why a message got no answer from its server.

use http::StatusCode;
use scry_http::root_cause;
use scry_wire::{BridgeCause, BridgeFailure};
use url::Url;

use crate::remote::place;

const PROXY_VARIABLES: &[&str] =
    &["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

pub(crate) type Cause = BridgeCause;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}{advice}")]
pub struct Failure {
    pub(crate) cause: Cause,
    pub(crate) message: String,
    /// A sentence to end it with, which a diagnosis leaves out as it has its own.
    pub(crate) advice: String,
    pub(crate) status: Option<StatusCode>,
    pub(crate) sign_in_unsupported: bool,
}

impl Failure {
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
            advice: String::new(),
            status: None,
            sign_in_unsupported: false,
        }
    }

    pub(crate) fn of_request(url: &Url, error: reqwest::Error) -> Self {
        let (was_unsent, timed_out) = (error.is_connect() || error.is_builder(), error.is_timeout());
        let reason = if timed_out { "it timed out".into() } else { root_cause(&error.without_url()) };
        if !was_unsent {
            return Self::lost(url, &reason);
        }
        let proxy =
            PROXY_VARIABLES.iter().find(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty()));
        let hint =
            proxy.map_or(String::new(), |name| format!(". {name} is set, so it may be the proxy that fails"));
        Failure::new(Cause::Unreachable, format!("cannot connect to {}: {reason}{hint}", place(url)))
    }

    pub(crate) fn lost(url: &Url, reason: &str) -> Self {
        Failure::new(
            Cause::Lost,
            format!("the connection to {} ended before the response came: {reason}", place(url)),
        )
    }

    pub(crate) fn with_status(self, status: StatusCode) -> Self {
        Self { status: Some(status), ..self }
    }

    /// With nothing that the server said, for where nothing is redacted.
    pub(crate) fn in_own_words(&self) -> String {
        match (self.cause, self.status) {
            (Cause::Unreachable, _) => self.message.clone(),
            (Cause::Unauthorized, _) => "the server refused the credentials".into(),
            (_, Some(status)) => format!("the server answered HTTP {status}"),
            _ => "the server did not accept a new session".into(),
        }
    }

    /// What clients and the record are told besides the message.
    pub(crate) fn facts(&self) -> BridgeFailure {
        BridgeFailure {
            cause: self.cause,
            http_status: self.status.map(|status| status.as_u16()),
            sign_in_unsupported: self.sign_in_unsupported,
        }
    }
}
