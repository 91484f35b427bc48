//! What the user has made of a lesson. It holds the whole lesson, which then outlasts the calls behind it.

use scry_db::{Db, Error};
use scry_filter::{Argument, quote};
use scry_query::Selection;
use scry_redact::MASK;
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
    /// Masks each value of a dropped lesson that no stored call has. Its id still knows it, should it be learned again.
    pub fn forget_deleted(&mut self, db: &Db) -> Result<(), Error> {
        let path =
            self.rule.condition.paths().into_iter().next().filter(|_| self.state == LessonState::Dropped);
        let Some(key) = path.map(|path| Argument::key(path.iter().map(String::as_str))) else {
            return Ok(());
        };
        let subject = self.rule.subject();
        for value in self.rule.condition.values() {
            let query = format!("{subject} {key}~{}", quote(&regex::escape(value)));
            let matching = Selection::of(&query).map_err(Error::BadFilter)?.matching();
            let sql = format!("SELECT EXISTS (SELECT 1 FROM calls WHERE {})", matching.sql());
            if !db.query_row(&sql, matching.params(), |row| row.get::<_, bool>(0))? {
                MASK.clone_into(value);
            }
        }
        Ok(())
    }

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
