//! What the user has made of a lesson. It holds the whole lesson, which then outlasts the calls behind it.

use serde::{Deserialize, Serialize};

use super::{Rule, condition::Path};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum LessonState {
    Proposed,
    Accepted,
    Dropped,
}

/// Stored as JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decided {
    pub id: String,
    pub state: LessonState,
    /// The user's own words.
    pub text: Option<String>,
    pub(super) rule: Rule,
    /// The folder, time and tool of its last failure.
    pub(super) project: Option<String>,
    pub(super) failed_at: i64,
    pub(super) failed_tool: String,
}

impl Decided {
    /// Passes each recorded or typed text through `mask`, with the name of its argument if it has one.
    pub fn mask(&mut self, mask: impl Fn(&str, &str) -> String) {
        let rule = &mut self.rule;
        let argument =
            rule.condition.paths().first().and_then(|path: &&Path| path.last()).cloned().unwrap_or_default();
        for value in rule.condition.values() {
            *value = mask(&argument, value);
        }
        for text in
            [&mut rule.server, &mut self.failed_tool].into_iter().chain(&mut rule.tool).chain(&mut self.text)
        {
            *text = mask("", text);
        }
    }
}
