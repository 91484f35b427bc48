//! What an [`Editor`](crate::Editor) is given, and what it asks its driver to do.

use std::{fmt, ops::Range, time::Instant};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// A fault ends by the wall's clock. A delay is measured on one that cannot jump.
#[derive(Debug, Clone, Copy)]
pub struct Time {
    pub wall: DateTime<Utc>,
    pub steady: Instant,
}

impl Time {
    pub fn now() -> Self {
        Self { wall: Utc::now(), steady: Instant::now() }
    }
}

#[derive(Debug, Default, PartialEq)]
#[must_use]
pub struct Step {
    pub line: Line,
    /// Further lines for the client, without their newlines. They go after `line`.
    pub to_client: Vec<Vec<u8>>,
    pub edits: Vec<Edit>,
    /// Each is given once.
    pub problems: Vec<Problem>,
}

/// What becomes of the line that the editor was given.
#[derive(Debug, Default, PartialEq)]
pub enum Line {
    #[default]
    Pass,
    Replace(Vec<u8>),
    Drop,
}

/// One thing that was done to one message, for the record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    pub rules: Vec<u32>,
    pub kind: EditKind,
    /// The id of the client's request, as JSON text. For a task it is that of the call that began it.
    pub request: Option<String>,
    /// The server never saw the request.
    pub answered: bool,
    /// The message as the client got it, on the last of the edits that changed it. A cut could part a secret from
    /// what gives it away, so in place of text that was cut this has its offsets.
    pub got: Option<String>,
    pub part: Option<Part>,
    pub delay_ms: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EditKind {
    /// Of a list, or of a call that was refused.
    Hide,
    Note,
    Hint,
    /// Of a result, or of a list that got the tool for reading on.
    Cap,
    ReadOn,
    Search,
    Delay,
    Fail,
    /// The client was told that a list can change, or that it has.
    Announce,
}

/// What the client got of a capped result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    /// The same for all parts of one result, and for no other on the connection.
    pub handle: String,
    /// Bytes of the result's texts, joined. A search has several ranges.
    pub ranges: Vec<Range<usize>>,
    pub total: usize,
    /// Estimated, with Scry's own words.
    pub tokens: u64,
    /// Estimated, of the text after it.
    pub tokens_left: u64,
}

/// Why traffic passed that a rule might have changed. It holds no text from the wire.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Problem {
    pub rule: Option<u32>,
    pub message: String,
}

impl Edit {
    pub(crate) fn new(kind: EditKind, rules: Vec<u32>) -> Self {
        Self { rules, kind, request: None, answered: false, got: None, part: None, delay_ms: None }
    }
}

impl Problem {
    pub(crate) fn of(rule: u32, message: impl Into<String>) -> Self {
        Self { rule: Some(rule), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.rule {
            Some(rule) => write!(formatter, "rule {rule} is not applied: {}", self.message),
            None => write!(formatter, "rules are not applied: {}", self.message),
        }
    }
}
