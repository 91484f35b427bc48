//! A filter as a `WHERE` clause over `calls`. What the user typed only ever travels as a parameter.

use rusqlite::types::Value;

use super::{Condition, Filter};
use crate::{body::FRAME_TEXT, query::sequences};

#[derive(Debug, Clone, Default)]
pub(crate) struct Where {
    conditions: Vec<String>,
    values: Vec<Value>,
}

impl Where {
    pub fn of(filter: &Filter) -> Self {
        let (mut clause, since) = (Self::default(), filter.time_range().0);
        for term in &filter.clauses {
            let any_of: Vec<_> =
                term.any_of.iter().map(|condition| clause.condition(condition, since)).collect();
            // A call without a tool is not `tool:echo`, so it is `-tool:echo`; plain NOT would give NULL.
            clause.conditions.push(format!(
                "({}){}",
                either(&any_of),
                if term.negated { " IS NOT TRUE" } else { "" }
            ));
        }
        clause
    }

    /// Adds a condition with one `?`.
    pub fn and(mut self, condition: &str, value: impl Into<Value>) -> Self {
        self.conditions.push(condition.to_owned());
        self.values.push(value.into());
        self
    }

    /// Adds that a column has exactly this name.
    pub fn and_named(mut self, column: &'static str, name: &str) -> Self {
        let condition = self.condition(&Condition::Exactly(column, name.to_owned()), None);
        self.conditions.push(condition);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    pub fn sql(&self) -> String {
        if self.conditions.is_empty() { "TRUE".to_owned() } else { self.conditions.join(" AND ") }
    }

    pub fn params(&self) -> impl rusqlite::Params {
        rusqlite::params_from_iter(&self.values)
    }

    fn condition(&mut self, condition: &Condition, since: Option<i64>) -> String {
        let (sql, value) = match condition {
            Condition::Missing(column) => return format!("{column} IS NULL"),
            Condition::In(column, words) => return format!("{column} IN ('{}')", words.join("', '")),
            Condition::After(any_of) => {
                let any_of: Vec<_> =
                    any_of.iter().map(|condition| self.condition(condition, since)).collect();
                return sequences::following(&either(&any_of), since);
            }
            Condition::Project(sql, value) => ((*sql).to_owned(), value.clone().into()),
            Condition::Exactly(column, value) => {
                // The index on tools ignores case.
                self.values.push(value.clone().into());
                (format!("({column} = ? COLLATE NOCASE AND {column} = ?)"), value.clone().into())
            }
            Condition::Is(column, value) => (format!("{column} = ? COLLATE NOCASE"), value.clone().into()),
            Condition::Like(column, pattern) => {
                (format!("{column} LIKE ? ESCAPE '\\'"), pattern.clone().into())
            }
            Condition::Compare(column, operator, number) => {
                (format!("{column} {operator} ?"), (*number).into())
            }
            Condition::Words { text, prefix } => (
                "id IN (SELECT rowid FROM search WHERE search MATCH ?)".to_owned(),
                phrase(text, *prefix).into(),
            ),
            Condition::Body(text) => (
                format!(
                    "EXISTS (SELECT 1 FROM frames WHERE call_id = calls.id AND body_contains({FRAME_TEXT}, ?))"
                ),
                text.clone().into(),
            ),
        };
        self.values.push(value);
        sql
    }
}

/// In groups, because SQLite nests a chain of ORs as deep as it is long, and refuses a depth of 1,000.
fn either(conditions: &[String]) -> String {
    const GROUP: usize = 50;
    if conditions.len() <= GROUP {
        return conditions.join(" OR ");
    }
    Vec::from_iter(conditions.chunks(GROUP).map(|group| format!("({})", group.join(" OR ")))).join(" OR ")
}

/// A query of the search index for these words in a row.
pub(super) fn phrase(text: &str, prefix: bool) -> String {
    format!("\"{}\"{}", text.replace('"', "\"\""), if prefix { "*" } else { "" })
}
