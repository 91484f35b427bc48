//! Where secrets stand in a text, and replacing them.

use std::{borrow::Cow, cmp::Reverse, ops::Range, sync::LazyLock};

use regex::Regex;
use scry_wire::json::unescape;

use crate::{MASK, built_in};

#[derive(Debug, Clone)]
pub(crate) struct Hit {
    range: Range<usize>,
    /// For a whole JSON token, whose mask needs quotes: how many strings lie around it.
    depth: Option<u32>,
}

impl From<Range<usize>> for Hit {
    fn from(range: Range<usize>) -> Self {
        Self { range, depth: None }
    }
}

impl Hit {
    pub fn token(range: Range<usize>) -> Self {
        Self { range, depth: Some(0) }
    }

    pub fn moved(self, by: usize) -> Self {
        Self { range: self.range.start + by..self.range.end + by, ..self }
    }

    pub fn before(self, end: usize) -> Option<Self> {
        (self.range.start < end).then(|| Self { range: self.range.start..self.range.end.min(end), ..self })
    }

    /// Takes in the whole of a mask that it covers in part, so that redacting again changes nothing.
    pub fn over_masks(self, text: &str) -> Self {
        let mask_around = |at: usize| {
            let mut starts = at.saturating_sub(MASK.len() - 1)..at;
            starts.find(|start| text.as_bytes()[*start..].starts_with(MASK.as_bytes()))
        };
        let Range { start, end } = self.range;
        let end = mask_around(end).map_or(end, |mask| mask + MASK.len());
        Self { range: mask_around(start).unwrap_or(start)..end, ..self }
    }
}

/// Hits that touch or overlap become one mask.
pub(crate) fn mask(text: &str, mut hits: Vec<Hit>) -> Cow<'_, str> {
    hits.retain(|hit| !hit.range.is_empty());
    if hits.is_empty() {
        return Cow::Borrowed(text);
    }
    hits.sort_by_key(|hit| (hit.range.start, Reverse(hit.range.end), hit.depth.is_none()));
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for Hit { range, depth } in hits {
        if range.start > done || done == 0 {
            let quote = depth.map_or(String::new(), |depth| "\\".repeat((1 << depth) - 1) + "\"");
            masked.extend([&text[done..range.start], &quote, MASK, &quote]);
        }
        done = done.max(range.end);
    }
    masked.push_str(&text[done..]);
    if masked == text { Cow::Borrowed(text) } else { Cow::Owned(masked) }
}

/// A text as the rules should read it, and the way back to where its parts were written.
pub(crate) struct Decoded {
    pub text: String,
    /// Before and after each piece that was rewritten: the offset here, and the offset as written.
    marks: Vec<(usize, usize)>,
}

impl Decoded {
    /// `None` if there are none.
    pub fn without_colours(text: &str) -> Option<Self> {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| built_in("\x1b\\[[0-9;]*[mK]"));
        let codes = || COLOUR.find_iter(text).map(|code| code.range());
        text.contains('\x1b').then(|| Self::new(text, codes(), |_| "".into()))
    }

    /// Moves hits in a JSON string's value to their places in its `content` as written.
    pub fn place_in_string(content: &str, hits: Vec<Hit>) -> impl Iterator<Item = Hit> {
        let placed =
            if hits.is_empty() { hits } else { Self::new(content, escapes(content), unescape).place(hits) };
        placed.into_iter().map(|hit| Hit { depth: hit.depth.map(|depth| depth + 1), ..hit })
    }

    pub fn place(&self, hits: Vec<Hit>) -> Vec<Hit> {
        // Where a piece has left nothing behind, a hit starts after it and ends before it.
        let written = |at: usize, is_end: bool| {
            let next = self.marks.partition_point(|mark| mark.0 < at || (mark.0 == at && !is_end));
            let (here, there) = self.marks[next.saturating_sub(1)];
            match self.marks.get(next) {
                Some(mark) if mark.0 == at => mark.1,
                _ => there + at - here,
            }
        };
        let place =
            |hit: Hit| Hit { range: written(hit.range.start, false)..written(hit.range.end, true), ..hit };
        hits.into_iter().map(place).collect()
    }

    fn new(
        written: &str,
        pieces: impl Iterator<Item = Range<usize>>,
        decode: impl Fn(&str) -> Cow<'_, str>,
    ) -> Self {
        let (mut text, mut marks, mut done) = (String::new(), vec![(0, 0)], 0);
        for piece in pieces {
            text.push_str(&written[done..piece.start]);
            marks.push((text.len(), piece.start));
            text.push_str(&decode(&written[piece.clone()]));
            marks.push((text.len(), piece.end));
            done = piece.end;
        }
        Self { text: text + &written[done..], marks }
    }
}

/// Each escape of a JSON string. A surrogate pair is one.
fn escapes(content: &str) -> impl Iterator<Item = Range<usize>> {
    let unit = |at: usize| u16::from_str_radix(content.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + content[end..].find('\\')?;
        end = match (unit(start), unit(start + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => start + 12,
            (Some(_), _) => start + 6,
            (None, _) => content.ceil_char_boundary(start + 2),
        };
        Some(start..end)
    })
}
