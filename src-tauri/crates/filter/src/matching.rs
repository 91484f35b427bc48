//! Trying a filter on one call in memory.

use scry_wire::json::Object;

use crate::{Condition, Field, Filter, Test};

/// What a call has in one [`Field`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Missing,
    Text(&'a str),
    Number(i64),
    /// For a field that a call can have several of.
    Texts(&'a [&'a str]),
}

impl Filter {
    /// `None` if the answer depends on the call's frames, or on a field for which `value` gives `None`, or
    /// on arguments that are not a whole JSON object.
    pub fn matches<'a>(&self, value: impl Fn(Field) -> Option<Value<'a>>) -> Option<bool> {
        let mut verdict = Some(true);
        for clause in &self.clauses {
            let holds = match &clause.test {
                Test::Field(Field::Arguments, any_of) => match value(Field::Arguments) {
                    Some(Value::Text(json)) => Object::parse(json).map(|arguments| {
                        any_of.iter().any(|it| matches!(it, Condition::Argument(it) if it.holds(&arguments)))
                    }),
                    _ => None,
                },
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
            (_, Value::Texts(texts)) => texts.iter().any(|text| self.holds(Value::Text(text))),
            (Self::Exactly(wanted), Value::Text(text)) => text == wanted,
            (Self::Is(wanted), Value::Text(text)) => text.eq_ignore_ascii_case(wanted),
            (Self::Wildcard(pattern), Value::Text(text)) => fits(pattern, text),
            (Self::OneOf(words), Value::Text(text)) => words.contains(&text),
            (Self::InProject(project), Value::Text(folder)) => project.contains(folder),
            (Self::Within(range), Value::Number(number)) => range.contains(&number),
            _ => false,
        }
    }
}

/// Whether all of `text` is `pattern`, in any case and with `*` for any text.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let (pattern, text) = (pattern.to_ascii_lowercase(), text.to_ascii_lowercase());
    let mut parts = pattern.split('*');
    let Some(rest) = parts.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    let between = |rest| parts.try_fold(rest, |rest: &str, part| Some(rest.split_once(part)?.1));
    rest.strip_suffix(last).and_then(between).is_some()
}
