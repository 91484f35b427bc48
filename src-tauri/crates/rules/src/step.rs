//! What an [`Editor`](crate::Editor) is given, and what it asks its driver to do.

use std::{fmt, time::Instant};

use chrono::{DateTime, Utc};
use scry_journal::{Edit, Event};
use scry_wire::{AppliedAction, AppliedRule};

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
    /// One for each message that was changed, made or held.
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

/// Why traffic passed that a rule might have changed. It holds no text from the wire.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub rule: Option<u32>,
    pub message: String,
}

impl Step {
    /// What to record, after the line itself.
    pub fn events(&mut self) -> impl Iterator<Item = Event> {
        self.edits.drain(..).map(Event::Edit).chain(self.problems.iter().map(Problem::event))
    }
}

pub(crate) fn applied(rule: u32, action: AppliedAction) -> AppliedRule {
    AppliedRule { id: rule.to_string(), action }
}

impl Problem {
    pub fn event(&self) -> Event {
        Event::RuleFailed {
            rule: self.rule.map(|id| id.to_string()),
            request: None,
            cause: self.message.clone(),
        }
    }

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
