//! Trying a filter on one call in memory.

use crate::{Condition, Field, Filter, Test};

/// What a call has in one [`Field`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Missing,
    Text(&'a str),
    Number(i64),
}

impl Filter {
    /// `None` if the answer depends on the call's frames, or on a field for which `value` gives `None`.
    pub fn matches<'a>(&self, value: impl Fn(Field) -> Option<Value<'a>>) -> Option<bool> {
        let mut verdict = Some(true);
        for clause in &self.clauses {
            let holds = match &clause.test {
                Test::Field(field, any_of) => {
                    value(*field).map(|value| any_of.iter().any(|it| it.holds(value)))
                }
                Test::Words(_) | Test::Body(_) => None,
            };
            match holds {
                Some(holds) if holds == clause.negated => return Some(false),
                Some(_) => {}
                None => verdict = None,
            }
        }
        verdict
    }
}

impl Condition {
    fn holds(&self, value: Value) -> bool {
        match (self, value) {
            (Self::Missing, value) => value == Value::Missing,
            (Self::Exactly(wanted), Value::Text(text)) => text == wanted,
            (Self::Is(wanted), Value::Text(text)) => text.eq_ignore_ascii_case(wanted),
            (Self::Wildcard(pattern), Value::Text(text)) => fits(pattern, text).is_some(),
            (Self::OneOf(words), Value::Text(text)) => words.contains(&text),
            (Self::InProject(project), Value::Text(folder)) => project.contains(folder),
            (Self::Within(range), Value::Number(number)) => range.contains(&number),
            _ => false,
        }
    }
}

fn fits(pattern: &str, text: &str) -> Option<()> {
    let (pattern, text) = (pattern.to_ascii_lowercase(), text.to_ascii_lowercase());
    let mut parts = pattern.split('*');
    let rest = text.strip_prefix(parts.next()?)?;
    let Some(last) = parts.next_back() else { return rest.is_empty().then_some(()) };
    parts.try_fold(rest.strip_suffix(last)?, |rest, part| Some(rest.split_once(part)?.1)).map(drop)
}
