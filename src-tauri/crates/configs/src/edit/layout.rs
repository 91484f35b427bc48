//! Adding members to JSON in the way that its file is indented, and taking them out again.

use std::collections::BTreeSet;

use super::{Edit, comma_after, line_break, newline, remove_comma, space_after, space_before};
use crate::format::{Object, json, span};

/// How a machine-written file is indented.
#[derive(Debug, Clone)]
pub struct Layout {
    newline: String,
    unit: String,
}

impl Layout {
    pub fn of(text: &str, root: &Object) -> Self {
        if root.properties.is_empty() {
            return Self { newline: newline(text).into(), unit: "  ".into() };
        }
        let first = line_break(space_after(text, root.range.start + 1)).unwrap_or_default();
        let unit = first.trim_start_matches(['\r', '\n']);
        Self { newline: first[..first.len() - unit.len()].into(), unit: unit.into() }
    }

    pub fn indent(&self, depth: usize) -> String {
        format!("{}{}", self.newline, self.unit.repeat(depth))
    }

    pub fn colon(&self) -> &'static str {
        if self.newline.is_empty() { ":" } else { ": " }
    }

    /// `value` as the value of a member at `depth`.
    pub fn render(&self, value: &serde_json::Value, depth: usize) -> String {
        if self.newline.is_empty() {
            return value.to_string();
        }
        let mut json = Vec::new();
        let formatter = serde_json::ser::PrettyFormatter::with_indent(self.unit.as_bytes());
        serde::Serialize::serialize(value, &mut serde_json::Serializer::with_formatter(&mut json, formatter))
            .expect("a JSON value can be written to memory");
        String::from_utf8_lossy(&json).replace('\n', &self.indent(depth))
    }

    /// Adds `member` last to an object whose members are at `depth`.
    pub fn append(&self, object: &Object, member: &str, depth: usize) -> Edit {
        let indent = self.indent(depth);
        match object.properties.last() {
            Some(last) => Edit::insert(last.range.end, format!(",{indent}{member}")),
            None => {
                Edit::insert(object.range.start + 1, format!("{indent}{member}{}", self.indent(depth - 1)))
            }
        }
    }

    /// The exact inverse of [`Self::append`] for the members at the indexes `gone`, wherever they stand by now.
    pub fn remove(&self, text: &str, object: &Object, gone: &BTreeSet<usize>, depth: usize) -> Vec<Edit> {
        let (members, mut edits) = (&object.properties, Vec::new());
        for &at in gone {
            let (range, previous) = (span(&members[at]), members[..at].last().map(|member| member.range.end));
            let start = range.start - space_before(text, range.start).len();
            // The break after a line comment has to stay, or the comment would swallow what follows.
            let comments = json::comments(text, previous.unwrap_or(object.range.start)..start);
            let start =
                if comments.last().is_some_and(|last| last.end == start) { range.start } else { start };
            if let Some(previous) = previous {
                edits.extend(
                    comma_after(text, previous).into_iter().chain(Some(start..range.end)).map(Edit::remove),
                );
                continue;
            }
            // The first member has no comma before it, so it takes the one before the first that stays.
            let end = members[(0..).take_while(|at| gone.contains(at)).count() - 1].range.end;
            let closing = self.indent(depth - 1);
            let closing = if text[end..].starts_with(&closing) { closing.len() } else { 0 };
            edits.extend(match remove_comma(text, end) {
                Some(comma) => [Edit::remove(range), comma],
                None => [Edit::remove(start..range.end), Edit::remove(end..end + closing)],
            });
        }
        edits
    }
}
