//! What Scry did to a conversation. The client's and the server's streams still hold what each of them sent.

use std::ops::Range;

use scry_wire::{AppliedRule, RestartCause};
use serde::{Deserialize, Serialize};

/// The longest [`Edit::message`] that is recorded. Escaped, it still fits a record.
pub const MAX_EDITED_BYTES: usize = 2 << 20;

/// What rules did to one request or its reply. It is recorded after the data that it concerns, and a request may have
/// several, such as a delay's and then a cap's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Edit {
    /// The id of the client's request, as JSON. `None` for a notification that Scry sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    pub rules: Vec<AppliedRule>,
    /// Scry gave the reply, and none comes from the server.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub answered: bool,
    /// The whole message that the client got. `None` if it got the server's own. Not redacted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Names a capped result within the client's connection: the same on its first part and on each read-on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<String>,
    /// Each place where `message` has a piece of the capped result's text, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<Quote>,
}

/// A piece of a capped result. A cut may fall inside a secret, so the store takes only its offsets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Quote {
    /// The bytes of [`Edit::message`] that hold it, inside a JSON string.
    pub at: Range<usize>,
    /// A JSON pointer into the server's `result`, such as `/content/0/text`. A string there counts as its decoded
    /// text, and any other value as its JSON.
    pub pointer: String,
    /// Which bytes of that text, and how many it has.
    pub bytes: Range<usize>,
    pub of: usize,
}

/// Says that a connection serves a client that was there before its server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Continues {
    /// The connection of the process before.
    pub connection: String,
    /// The connection with which the client began.
    pub first: String,
    pub cause: RestartCause,
}
