//! How a client changed a result on its way to the model.

use rusqlite::{
    ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ResultChange {
    /// The model got only part of it.
    Cut,
    /// The model got the name of a file, with part of it at most.
    File,
    /// Images or sounds were left out.
    Images,
    /// Its `structuredContent` was left out, and the text does not say the same.
    Structured,
    /// Its text was left out, as a rule in favour of its `structuredContent`.
    Text,
}

impl ResultChange {
    pub const ALL: [Self; 5] = [Self::Cut, Self::File, Self::Images, Self::Structured, Self::Text];

    pub fn word(self) -> &'static str {
        ["cut", "file", "images", "structured", "text"][self as usize]
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::Cut => "cut",
            Self::File => "replaced by a file",
            Self::Images => "images left out",
            Self::Structured => "structured content left out",
            Self::Text => "text left out",
        }
    }
}

/// Stored as words with commas between them, or as `none`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResultChanges(pub Vec<ResultChange>);

/// For a filter, which looks for one word in it.
pub(crate) const FILTERED: &str = "iif(result_changes = 'none', 'none', 'any,' || result_changes)";

impl ResultChanges {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let change = |word| ResultChange::ALL.into_iter().find(|change| change.word() == word);
        text.split(',').filter(|_| text != "none").map(change).collect::<Option<_>>().map(Self)
    }
}

impl ToSql for ResultChanges {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let words = Vec::from_iter(self.0.iter().map(|change| change.word())).join(",");
        to.assign_transient_text(if words.is_empty() { "none" } else { &words })
    }
}

impl FromSql for ResultChanges {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}
