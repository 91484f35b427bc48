//! Where a part ends.

use std::ops::Range;

use scry_wire::tokens::estimate;

use super::text::Text;

/// For a footer whose numbers come out dearer than those that it was measured with.
const SLACK: u64 = 3;

/// The end of a part within `range`, its footer, and the tokens of both. They are within `cap`, unless the footer
/// alone fills it.
pub fn with_footer(
    text: &Text,
    range: Range<usize>,
    cap: u64,
    footer: impl Fn(usize) -> String,
) -> (usize, String, u64) {
    let longest = [range.start, range.end].map(|end| estimate(&footer(end)));
    let reserved = longest[0].max(longest[1]) + digits(text) + SLACK;
    let (end, tokens) = fit(text, range, cap.saturating_sub(reserved).max(cap / 16));
    let footer = footer(end);
    let tokens = tokens + estimate(&footer);
    (end, footer, tokens)
}

/// At most what an offset costs.
fn digits(text: &Text) -> u64 {
    estimate(&text.joined.len().to_string())
}

/// How far `budget` reaches into `range`, and what that costs. It is at least one character or link.
pub fn fit(text: &Text, range: Range<usize>, budget: u64) -> (usize, u64) {
    let (mut end, mut spent) = (range.start, 0);
    for (piece, share) in text.within(range.clone()) {
        let (left, is_first) = (budget.saturating_sub(spent), end == range.start);
        let rest = &text.joined[share.clone()];
        let fitting =
            if share == piece.span && piece.tokens <= left { rest.len() } else { prefix(rest, left) };
        let length = match fitting {
            all if all == rest.len() => all,
            _ if piece.is_link => usize::from(is_first) * rest.len(),
            0 if is_first => rest.ceil_char_boundary(1),
            // A block that the next part can take whole is not cut to fill this one.
            _ if !is_first && piece.tokens <= budget && spent >= budget / 2 => 0,
            some => natural_end(rest, some),
        };
        (end, spent) = (share.start + length, spent + estimate(&rest[..length]));
        if length < rest.len() {
            break;
        }
    }
    (end, spent)
}

/// The length of the longest start of `text` that is within `budget`.
pub fn prefix(text: &str, budget: u64) -> usize {
    let fits = |length: usize| estimate(&text[..text.floor_char_boundary(length)]) <= budget;
    let (mut low, mut high) = (0, text.len().min(budget as usize * 4 + 4));
    while fits(high) {
        if high == text.len() {
            return high;
        }
        (low, high) = (high, text.len().min(high * 2));
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if fits(middle) { low = middle } else { high = middle }
    }
    text.floor_char_boundary(low)
}

/// Shortly before `limit`: after a line, else after a word, else between two characters that are drawn apart.
fn natural_end(text: &str, limit: usize) -> usize {
    let from = text.ceil_char_boundary(limit - limit / 4);
    let tail = &text[from..limit];
    if let Some(at) = tail.rfind('\n').or_else(|| tail.rfind([' ', '\t', ','])) {
        return from + at + 1;
    }
    let is_apart = |at: &usize| !text[*at..].starts_with(joins) && !text[..*at].ends_with('\u{200d}');
    (from..=limit).rev().filter(|at| text.is_char_boundary(*at)).find(is_apart).unwrap_or(limit)
}

/// Whether it belongs to the character before it: an accent, a joiner, a variant, a skin tone, or the end of a CRLF.
fn joins(c: char) -> bool {
    matches!(c, '\n' | '\u{300}'..='\u{36f}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}')
}
