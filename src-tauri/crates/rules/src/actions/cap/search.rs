//! Searching a kept result: the lines that hold a text, each with the offset from which to read on.

use std::ops::Range;

use regex::RegexBuilder;
use scry_wire::tokens::estimate;

use super::{
    KeptResult, cut,
    reader::{self, Page, Way},
    text::Text,
};
use crate::splice::{Written, escape, text_block};

const MAX_SEARCH: usize = 1000;
/// How many bytes of a long line are given on each side of a match.
const CONTEXT: usize = 160;

pub(super) fn page(result: &KeptResult, offset: usize, wanted: &str, way: Way) -> Result<Page, &'static str> {
    let pattern = RegexBuilder::new(&regex::escape(wanted)).case_insensitive(true).clone();
    let pattern = (wanted.len() <= MAX_SEARCH).then(|| pattern.build().ok()).flatten();
    let pattern = pattern.ok_or("Search for at most 1,000 bytes.")?;
    let text = &result.text;
    let next = |offset| reader::arguments(result, offset, Some(wanted));
    let footer = |offset| format!("[For more matches, {}.]", way.call(result, &next(offset)));
    let heading = "Matches, each after its offset. Read on from one without \"search\".\n";
    let heading = if result.is_roomy() { heading } else { "" };
    let mut tokens = estimate(heading);
    let budget = result.tokens.saturating_sub(estimate(&footer(text.joined.len())));
    let (mut lines, mut has_any) = (Written::default(), false);
    let (mut from, mut has_more) = (offset, false);
    while let Some(found) = pattern.find_at(&text.joined, from) {
        let mut range = around(text, found.range(), from);
        let line = |range: &Range<usize>| format!("{}: {}\n", range.start, &text.joined[range.clone()]);
        if tokens + estimate(&line(&range)) + 1 > budget {
            has_more = has_any;
            if has_more {
                break;
            }
            let room = budget.saturating_sub(tokens + estimate(&line(&(found.start()..found.start()))) + 2);
            let length = cut::prefix(&text.joined[found.start()..range.end], room);
            range = found.start()..found.end().max(found.start() + length);
        }
        // Each estimate is rounded, so their sum could fall short of that of the whole.
        tokens += estimate(&line(&range)) + 1;
        lines.push(format!("{}: ", range.start));
        lines.append(&text.excerpt(range.clone()));
        lines.push("\\n");
        // A match that the end of this stretch cuts in two is given again whole.
        let cut_short = pattern.find_iter(
            &text.joined[found.end()..text.joined.ceil_char_boundary(range.end + wanted.len() * 3)],
        );
        let cut_short = cut_short
            .map(|it| found.end() + it.start()..found.end() + it.end())
            .find(|it| it.end > range.end);
        from = cut_short.map_or(range.end, |it| it.start.min(range.end));
        has_any = true;
    }
    let mut blocks = Written::from(&format!(r#"{{"type":"text","text":"{}"#, escape(heading)));
    blocks.append(&lines);
    blocks.push(r#""}"#);
    if !has_any {
        blocks = Written::from(&text_block(&match offset {
            0 => "No match.".to_owned(),
            _ => format!("No match from offset {offset} on. Offset 0 searches the whole result."),
        }));
    }
    Ok(Page { blocks, footer: has_more.then(|| footer(from)), next: has_more.then(|| next(from)) })
}

/// The line of a match, within its block and not before `from`.
fn around(text: &Text, found: Range<usize>, from: usize) -> Range<usize> {
    let spans = || text.within(found.clone()).map(|(piece, _)| piece.span.clone());
    let (first, last) =
        (spans().next().map_or(0, |span| span.start), spans().last().map_or(0, |span| span.end));
    let joined = &text.joined;
    let start = joined.ceil_char_boundary(found.start.saturating_sub(CONTEXT).max(first).max(from));
    let end = joined.floor_char_boundary((found.end + CONTEXT).min(last).max(found.end));
    let start = joined[start..found.start].rfind('\n').map_or(start, |at| start + at + 1);
    start..joined[found.end..end].find(['\r', '\n']).map_or(end, |at| found.end + at)
}
