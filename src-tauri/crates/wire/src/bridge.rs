//! The errors with which Scry's bridge answers in a remote server's place.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// JSON-RPC's "internal error". The protocol reserves the codes that would say more.
const CODE: i64 = -32603;
const SOURCE: &str = "scry";
const PREFIX: &str = "scry: ";

/// Why a message got no answer from its server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BridgeFailure {
    pub cause: BridgeCause,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// No sign-in by Scry can work, though one by the user's client may.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sign_in_unsupported: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BridgeCause {
    /// Nothing was sent.
    Unreachable,
    Unauthorized,
    Refused,
    /// The server may have run the call.
    Lost,
    BadAnswer,
    TooLarge,
    Withdrawn,
}

impl BridgeFailure {
    /// The `error` member of a JSON-RPC response.
    pub fn to_error(self, message: &str) -> String {
        let mut data = json!(self);
        data["source"] = SOURCE.into();
        json!({ "code": CODE, "message": format!("{PREFIX}{message}"), "data": data }).to_string()
    }

    /// The failure and its message, if `error` is what [`Self::to_error`] writes.
    pub fn read(error: &str) -> Option<(Self, String)> {
        let error = serde_json::from_str::<Value>(error).ok().filter(|it| it["data"]["source"] == SOURCE)?;
        let message = error["message"].as_str()?.strip_prefix(PREFIX)?;
        Some((Self::deserialize(&error["data"]).ok()?, message.into()))
    }

    /// What the call is lost with. A failure that the proxy can see too has the name that it has there.
    pub fn error_type(self) -> &'static str {
        match self.cause {
            BridgeCause::Unreachable => "unreachable",
            BridgeCause::Unauthorized => "unauthorized",
            BridgeCause::Refused if self.http_status >= Some(400) => "http_error",
            BridgeCause::Refused => "refused",
            BridgeCause::Lost | BridgeCause::Withdrawn => "stream_ended",
            BridgeCause::BadAnswer => "bad_answer",
            BridgeCause::TooLarge => "too_large",
        }
    }
}

/// The command that takes the bridge out of the entry `name`, as a shell needs it written.
pub fn unwrap_command(name: &str) -> String {
    match name.chars().all(|c| c.is_alphanumeric() || "-_.:/@".contains(c)) {
        true => format!("scry unwrap --server {name}"),
        false => format!("scry unwrap --server '{}'", name.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bridges_own_error_reads_back() {
        let failure =
            BridgeFailure { cause: BridgeCause::Refused, http_status: Some(502), sign_in_unsupported: false };
        let error = failure.to_error("down");
        assert_eq!(BridgeFailure::read(&error), Some((failure, "down".into())));
        assert_eq!(BridgeFailure::read(&error.replace("source", "origin")), None);
    }
}
