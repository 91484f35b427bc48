//! Taking a filter apart, for readers that answer its terms in different ways.

use std::ops::RangeInclusive;

use crate::{Clause, Condition, Field, Filter, Test, Words};

impl Filter {
    /// The tightest `since:` and `until:`, in microseconds.
    pub fn time_range(&self) -> (Option<i64>, Option<i64>) {
        let (first, last) = self.clone().take_range(Field::StartedAt).map(RangeInclusive::into_inner).unzip();
        (first.filter(|first| *first > i64::MIN), last.and_then(|last| last.checked_add(1)))
    }

    /// The same filter for the stretch of time from `since` to just before `until`.
    pub fn moved_to(mut self, since: i64, until: i64) -> Self {
        self.take_on(&[Field::StartedAt]);
        self.with(Field::StartedAt, Condition::Within(since..=until - 1))
    }

    /// Each with whether it is negated.
    pub fn take_words(&mut self) -> Vec<(Words, bool)> {
        self.take(|clause| match &clause.test {
            Test::Words(words) => Some((words.clone(), clause.negated)),
            _ => None,
        })
    }

    pub fn take_on(&mut self, fields: &[Field]) -> Self {
        let is_on =
            |clause: &mut Clause| matches!(&clause.test, Test::Field(field, _) if fields.contains(field));
        Self { clauses: self.clauses.extract_if(.., is_on).collect() }
    }

    /// The values of a field that its plain comparisons leave, if it has any.
    pub fn take_range(&mut self, wanted: Field) -> Option<RangeInclusive<i64>> {
        let ranges = self.take(|clause| match &clause.test {
            Test::Field(field, any_of) if *field == wanted && !clause.negated => match any_of.as_slice() {
                [Condition::Within(range)] => Some(range.clone()),
                _ => None,
            },
            _ => None,
        });
        ranges.into_iter().reduce(|one, other| *one.start().max(other.start())..=*one.end().min(other.end()))
    }

    fn take<T>(&mut self, read: impl Fn(&Clause) -> Option<T>) -> Vec<T> {
        let mut taken = Vec::new();
        self.clauses.retain(|clause| read(clause).map(|part| taken.push(part)).is_none());
        taken
    }
}
