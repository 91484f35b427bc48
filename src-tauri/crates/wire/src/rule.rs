//! The words for what Scry itself does to a conversation, which the journal, the store and the app share.

use serde::{Deserialize, Deserializer, Serialize};

/// A rule that touched a call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct AppliedRule {
    pub id: String,
    pub action: AppliedAction,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum AppliedAction {
    Hide,
    Note,
    Hint,
    Cap,
    /// A further part of a capped result, or a search of it.
    ReadOn,
    Delay,
    Fail,
    /// The server was down or was replaced, and the client got Scry's error.
    KeepAlive,
    /// From a newer Scry.
    Unknown,
}

/// Why a server was started again under its client.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum RestartCause {
    /// It ended unasked, or could not start.
    Crash,
    /// By `scry restart`, or from the app.
    Request,
    /// A watched file changed.
    Files,
    /// From a newer Scry.
    Unknown,
}

impl AppliedAction {
    pub const KNOWN: [Self; 8] = [
        Self::Hide,
        Self::Note,
        Self::Hint,
        Self::Cap,
        Self::ReadOn,
        Self::Delay,
        Self::Fail,
        Self::KeepAlive,
    ];

    pub fn word(self) -> &'static str {
        ["hide", "note", "hint", "cap", "read_on", "delay", "fail", "keep_alive", "unknown"][self as usize]
    }

    pub fn named(word: &str) -> Self {
        Self::KNOWN.into_iter().find(|action| action.word() == word).unwrap_or(Self::Unknown)
    }
}

// By hand, because `#[serde(other)]` would give the app two types for each of these.
impl<'de> Deserialize<'de> for AppliedAction {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self::named(&String::deserialize(from)?))
    }
}

impl<'de> Deserialize<'de> for RestartCause {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(match String::deserialize(from)?.as_str() {
            "crash" => Self::Crash,
            "request" => Self::Request,
            "files" => Self::Files,
            _ => Self::Unknown,
        })
    }
}
