use std::path::PathBuf;

use chrono::{DateTime, TimeDelta, Utc};
use scry_filter::BadFilter;
use scry_wire::{AppliedAction, AppliedRule};
use serde::{Deserialize, Serialize};

use crate::when::When;

const MAX_TEXT: usize = 16 << 10;
const MAX_DELAY_MS: u32 = 60 * 60 * 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// Never given twice. 0 until the rule is added.
    pub id: u32,
    pub server: String,
    /// `None` for every tool.
    pub tool: Option<String>,
    /// A filter that a call must match too.
    pub when: Option<String>,
    pub action: Action,
    pub created_at: DateTime<Utc>,
    /// When a planned fault ends.
    pub until: Option<DateTime<Utc>>,
    /// The id of the advice that proposed it.
    pub advice: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Action {
    Hide,
    Note {
        text: String,
    },
    Hint {
        text: String,
    },
    Cap {
        tokens: u32,
    },
    Delay {
        ms: u32,
    },
    Fail {
        text: String,
    },
    KeepAlive {
        #[serde(default)]
        watch: Vec<PathBuf>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "kebab-case")]
pub enum ActionKind {
    Hide,
    Note,
    Hint,
    Cap,
    Delay,
    Fail,
    KeepAlive,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadRule {
    #[error(transparent)]
    Filter(#[from] BadFilter),
    #[error("a rule cannot use `{term}`: {reason}")]
    Term { term: String, reason: &'static str },
    #[error("{0}")]
    Value(&'static str),
}

impl Action {
    pub fn kind(&self) -> ActionKind {
        match self {
            Self::Hide => ActionKind::Hide,
            Self::Note { .. } => ActionKind::Note,
            Self::Hint { .. } => ActionKind::Hint,
            Self::Cap { .. } => ActionKind::Cap,
            Self::Delay { .. } => ActionKind::Delay,
            Self::Fail { .. } => ActionKind::Fail,
            Self::KeepAlive { .. } => ActionKind::KeepAlive,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Note { text } | Self::Hint { text } | Self::Fail { text } => Some(text),
            _ => None,
        }
    }
}

impl ActionKind {
    /// As JSON and the command line's flags spell it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Hide => "hide",
            Self::Note => "note",
            Self::Hint => "hint",
            Self::Cap => "cap",
            Self::Delay => "delay",
            Self::Fail => "fail",
            Self::KeepAlive => "keep-alive",
        }
    }

    pub fn is_fault(self) -> bool {
        matches!(self, Self::Delay | Self::Fail)
    }

    pub fn changes_lists(self) -> bool {
        matches!(self, Self::Hide | Self::Note | Self::Cap)
    }

    pub(crate) fn acts_on_answers(self) -> bool {
        matches!(self, Self::Hint | Self::Cap | Self::Delay)
    }
}

impl Rule {
    /// How long a planned fault lasts unless told.
    pub const FAULT_SPAN: TimeDelta = TimeDelta::hours(1);

    /// For every tool of `server`.
    pub fn new(server: impl Into<String>, action: Action, now: DateTime<Utc>) -> Self {
        let until = action.kind().is_fault().then(|| now + Self::FAULT_SPAN);
        Self {
            id: 0,
            server: server.into(),
            tool: None,
            when: None,
            action,
            created_at: now,
            until,
            advice: None,
        }
    }

    pub fn has_ended(&self, now: DateTime<Utc>) -> bool {
        self.until.is_some_and(|until| until <= now)
    }

    /// How the record names it.
    pub fn applied(&self) -> AppliedRule {
        let action = match self.action.kind() {
            ActionKind::Hide => AppliedAction::Hide,
            ActionKind::Note => AppliedAction::Note,
            ActionKind::Hint => AppliedAction::Hint,
            ActionKind::Cap => AppliedAction::Cap,
            ActionKind::Delay => AppliedAction::Delay,
            ActionKind::Fail => AppliedAction::Fail,
            ActionKind::KeepAlive => AppliedAction::KeepAlive,
        };
        crate::step::applied(self.id, action)
    }

    /// Whether a relay can apply it.
    pub fn check(&self) -> Result<(), BadRule> {
        let (kind, text) = (self.action.kind(), self.action.text());
        let fault = match &self.action {
            _ if self.server.is_empty() => "a rule needs a server's name",
            _ if self.tool.as_deref() == Some("") => "the tool's name is empty",
            _ if text.is_some_and(|text| text.trim().is_empty()) => "the rule's text is empty",
            _ if text.is_some_and(|text| text.len() > MAX_TEXT) => "a rule's text holds at most 16 KiB",
            _ if kind.is_fault() && self.until.is_none() => {
                "a delay or a failure needs a time at which it ends"
            }
            _ if !kind.is_fault() && self.until.is_some() => "only a delay or a failure ends by itself",
            Action::Cap { tokens: 0 } => "a cap is at least 1 token",
            Action::Delay { ms } if !(1..=MAX_DELAY_MS).contains(ms) => "a delay is from 1 ms to 1 hour",
            Action::KeepAlive { .. } if self.tool.is_some() || self.when.is_some() => {
                "keep-alive is for a whole server, so it takes no tool and no filter"
            }
            Action::KeepAlive { watch } if watch.iter().any(|path| path.is_relative()) => {
                "a path to watch must be absolute"
            }
            _ => return When::of(self).map(drop),
        };
        Err(BadRule::Value(fault))
    }
}
