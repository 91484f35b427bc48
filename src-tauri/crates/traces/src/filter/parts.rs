//! Taking a filter apart, for readers that answer some of its terms without SQL.

use std::ops::RangeInclusive;

use super::{Clause, Condition, Filter};

/// One term of words to look up in the search index.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Search {
    pub text: String,
    /// The last word may be only the start of one.
    pub prefix: bool,
    pub negated: bool,
}

impl Search {
    /// In the index's own syntax.
    pub fn query(&self) -> String {
        super::sql::phrase(&self.text, self.prefix)
    }
}

impl Filter {
    pub(crate) fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    pub(crate) fn take_searches(&mut self) -> Vec<Search> {
        self.take(|clause| match clause.any_of.as_slice() {
            [Condition::Words { text, prefix }] => {
                Some(Search { text: text.clone(), prefix: *prefix, negated: clause.negated })
            }
            _ => None,
        })
    }

    /// The terms on the first of each pair of columns, as terms on the second.
    pub(crate) fn take_on(&mut self, columns: &[(&str, &'static str)]) -> Self {
        let moved = |condition: &Condition| {
            let mut condition = condition.clone();
            if matches!(condition, Condition::Project(..)) {
                return columns.contains(&("project", "project")).then_some(condition);
            }
            let (Condition::Exactly(column, _)
            | Condition::Is(column, _)
            | Condition::Like(column, _)
            | Condition::Missing(column)
            | Condition::In(column, _)) = &mut condition
            else {
                return None;
            };
            *column = columns.iter().find(|(from, _)| from == column)?.1;
            Some(condition)
        };
        let clauses = self.take(|clause| {
            Some(Clause { any_of: clause.any_of.iter().map(moved).collect::<Option<_>>()?, ..*clause })
        });
        Self { clauses }
    }

    /// The values of `column` that its plain comparisons leave, if it has any.
    pub(crate) fn take_range(&mut self, column: &str) -> Option<RangeInclusive<i64>> {
        let bounds = self.take(|clause| match clause.any_of.as_slice() {
            [Condition::Compare(compared, operator, value)] if *compared == column && !clause.negated => {
                match *operator {
                    ">=" => Some((*value, i64::MAX)),
                    ">" => Some((value.checked_add(1)?, i64::MAX)),
                    "<=" => Some((i64::MIN, *value)),
                    "<" => Some((i64::MIN, value.checked_sub(1)?)),
                    _ => None,
                }
            }
            _ => None,
        });
        let both = |one: (i64, i64), other: (i64, i64)| (one.0.max(other.0), one.1.min(other.1));
        bounds.into_iter().reduce(both).map(|(least, most)| least..=most)
    }

    fn take<T>(&mut self, read: impl Fn(&Clause) -> Option<T>) -> Vec<T> {
        let mut taken = Vec::new();
        self.clauses.retain(|clause| read(clause).map(|part| taken.push(part)).is_none());
        taken
    }
}
