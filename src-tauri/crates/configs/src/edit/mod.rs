//! Text edits that touch nothing around them.

pub mod front_matter;
mod layout;
pub mod members;
pub mod tables;

use std::ops::Range;

use crate::format::json;

pub use layout::Layout;
pub use members::Editor;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn remove(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    pub fn shifted(self, by: usize) -> Self {
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }
}

/// `text` with edits that do not overlap.
pub fn apply(text: &str, edits: &[Edit]) -> String {
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result.push_str(&text[copied..edit.range.start]);
        result.push_str(&edit.text);
        copied = edit.range.end;
    }
    result + &text[copied..]
}

/// The one edit that turns `before` into `after`.
pub fn between(before: &str, after: &str) -> Edit {
    fn alike(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(same, _)| same.len_utf8()).sum()
    }
    let start = alike(before.chars().zip(after.chars()));
    let end = alike(before[start..].chars().rev().zip(after[start..].chars().rev()));
    Edit::replace(start..before.len() - end, &after[start..after.len() - end])
}

pub fn space_after(text: &str, at: usize) -> &str {
    &text[at..text.len() - text[at..].trim_start().len()]
}

pub fn space_before(text: &str, at: usize) -> &str {
    &text[text[..at].trim_end().len()..at]
}

/// The last line break in `space`, with the indentation after it.
pub fn line_break(space: &str) -> Option<&str> {
    let at = space.rfind(['\n', '\r'])?;
    Some(&space[if space[..=at].ends_with("\r\n") { at - 1 } else { at }..])
}

/// Where the line that holds `at` ends, before its line break.
pub fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |end| at + end)
}

/// The line break that a text uses.
pub fn newline(text: &str) -> &'static str {
    if text[line_end(text, 0)..].starts_with("\r\n") { "\r\n" } else { "\n" }
}

/// The comma that comes next, after any comments of JSON or TOML.
pub fn comma_after(text: &str, mut at: usize) -> Option<Range<usize>> {
    loop {
        at += space_after(text, at).len();
        at = match text.as_bytes()[at..] {
            [b',', ..] => return Some(at..at + 1),
            [b'#', ..] => line_end(text, at),
            [b'/', ..] => json::tokens(text, at).next()?.1.end,
            _ => return None,
        };
    }
}

/// Whether a list or an object has comments between its `items`.
pub fn has_comments(text: &str, whole: Range<usize>, items: impl Iterator<Item = Range<usize>>) -> bool {
    let mut done = whole.start;
    let mut ends = items.chain(std::iter::once(whole.end..whole.end));
    ends.any(|item| text[std::mem::replace(&mut done, item.end)..item.start].contains(['/', '#']))
}

/// Removes an item with its comma and the space after that. Comments stay.
pub fn remove_item(text: &str, item: Range<usize>) -> Vec<Edit> {
    remove_comma(text, item.end).into_iter().chain([Edit::remove(item)]).collect()
}

fn remove_comma(text: &str, after: usize) -> Option<Edit> {
    comma_after(text, after)
        .map(|comma| Edit::remove(comma.start..comma.end + space_after(text, comma.end).len()))
}
