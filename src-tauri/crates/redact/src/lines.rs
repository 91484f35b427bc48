//! Finding one's way in plain text. Nothing here reads further than [`GLANCE`] unless its caller moves on by as
//! much, which keeps redaction linear on a long line.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::built_in;

/// Enough of a line to judge a value by.
pub(crate) const GLANCE: usize = 256;

/// What tools put before each line of a file: its number, `grep`'s file name, a log's time.
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    built_in(concat!(
        r"^(?:\[?[0-9]{4}-[0-9-]{5}[T ][0-9:.,+Z]+\]? (?:\[?(?:INFO|DEBUG|WARN|ERROR|TRACE)\]? )?",
        r"| *[0-9]+(?:\t|→|[:|] ?|-)",
        r"|[A-Za-z0-9_./\\-]*[./][A-Za-z0-9_.-]+(?::[0-9]+:|-[0-9]+-))",
    ))
});

pub(crate) fn glance(text: &str) -> &str {
    &text[..text.floor_char_boundary(GLANCE)]
}

/// The line up to `at`, or its last part.
pub(crate) fn ahead(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(GLANCE))..at];
    near.rfind('\n').map_or(near, |end| &near[end + 1..])
}

pub(crate) fn first_line(text: &str) -> &str {
    &text[..memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())]
}

pub(crate) fn first_word(text: &str) -> &str {
    &text[..text.find(char::is_whitespace).unwrap_or(text.len())]
}

pub(crate) fn without_prefix(line: &str) -> &str {
    &line[PREFIX.find(glance(line)).map_or(0, |prefix| prefix.end())..]
}

/// A line without its indentation, in which the marks of a diff, a list and a comment count too.
pub(crate) fn unindented(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '+', '-', '#', '>'])
}

/// The stretches of bytes that `belong` together and are at least so long.
pub(crate) fn runs(
    text: &str,
    shortest: usize,
    belong: impl Fn(u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut start) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        // Looking from the far end skips most of an ordinary text.
        while let Some(other) = bytes.get(start..start + shortest)?.iter().rposition(|byte| !belong(*byte)) {
            start += other + 1;
        }
        let run = start..start + bytes[start..].iter().take_while(|byte| belong(**byte)).count();
        start = run.end;
        Some(run)
    })
}

/// Where `part`, which is a slice of `text`, stands in it.
pub(crate) fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The inside of the quotes that `text` opens with, which may be escaped or tripled. An unclosed one ends with its
/// line.
pub(crate) fn quoted(text: &str) -> Option<&str> {
    if let Some(triple) = ["\"\"\"", "'''"].into_iter().find(|triple| text.starts_with(triple)) {
        return text[3..].split(triple).next().map(str::trim);
    }
    let escapes = text.len() - text.trim_start_matches('\\').len();
    let quote = *text.as_bytes().get(escapes).filter(|byte| b"\"'`".contains(byte))?;
    let inside = &text[escapes + 1..];
    let bytes = inside.as_bytes();
    let mut ends = memchr::memchr2_iter(quote, b'\n', bytes);
    while let Some(at) = ends.next() {
        let backslashes = at - inside[..at].trim_end_matches('\\').len();
        if bytes[at] == b'\n' {
            return Some(inside[..at].trim_end_matches('\r'));
        } else if backslashes % (2 * escapes + 2) != escapes {
            continue;
        } else if at > 0
            && bytes.get(at + 1) == Some(&quote)
            && bytes.get(at + 2).is_some_and(u8::is_ascii_alphanumeric)
        {
            // SQL, YAML and CSV write a quote inside quotes twice.
            ends.next();
        } else {
            return Some(&inside[..at - escapes]);
        }
    }
    Some(inside)
}
