//! A cap gives the first part of a long result and keeps the rest, for a tool of Scry's own to read on or search.
//!
//! [`text`] is a result's text with the blocks that it came in, [`cut`] finds where a part ends, [`kept`] holds
//! results within a bound, and [`reader`] is the tool.

mod cut;
mod kept;
pub mod reader;
mod search;
mod text;

pub use kept::{Kept, KeptResult};
pub use reader::READER;
use scry_wire::{json::Json, tokens};
use serde_json::Value;
use text::Text;

use super::hint;
use crate::splice::{Splice, Written, is_array, is_object, member, members, text_block};

const MORE: &str = "scry/more";

/// How one result is to be capped.
pub struct Cap<'a> {
    pub rule: u32,
    pub tokens: u64,
    pub reader: &'a str,
    /// The tool that was called, if the client's list lacks the reader. It then stands in for it.
    pub stand_in: Option<&'a str>,
    /// The client may check the result against an `outputSchema` from an earlier list.
    pub needs_structured: bool,
    pub hints: &'a [&'a str],
}

pub struct Capped {
    pub handle: String,
    pub footer: String,
    pub tokens: u64,
    pub tokens_left: u64,
}

/// Caps `result` if it is too long, and then adds the hints too. An error says why it passes whole.
pub fn apply(
    splice: &mut Splice,
    result: Json,
    cap: &Cap,
    kept: &mut Kept,
) -> Result<Option<Capped>, &'static str> {
    // No byte is priced at more than two tokens.
    if result.text().len() as u64 * 2 <= cap.tokens {
        return Ok(None);
    }
    let fields = result.object();
    let (content, structured) = (fields.get("content"), fields.get("structuredContent"));
    if content.is_some_and(|content| !is_array(content)) {
        return Err("a result's content is not a list");
    }
    let blocks = content.map(Json::items).unwrap_or_default();
    let (mut text, places) = Text::of_blocks(splice.source, &blocks);
    let is_long = text.tokens > cap.tokens;
    let data = structured.map(|data| Text::of_data(splice.source, data));
    if !is_long && data.as_ref().is_none_or(|data| data.tokens <= cap.tokens) {
        return Ok(None);
    }
    let data = data.filter(|data| !repeats(&data.joined, &text.joined));
    if !is_long && data.is_none() {
        return Ok(None);
    }
    if structured.is_some() && cap.needs_structured && !fields.is_true("isError") {
        return Err(
            "a result passed whole, since the client has not listed the tools again and may hold it to its outputSchema",
        );
    }
    if !Kept::can_hold(text.size() + data.as_ref().map_or(0, Text::size)) {
        return Err("a result passed whole, since it is too large to keep for reading on");
    }
    let mut own_length = text.joined.len();
    let mut data_handle = None;
    match data {
        Some(data) if is_long => data_handle = Some(kept.keep(KeptResult::new(data, cap)).handle.clone()),
        // Some clients give the model the data rather than the text, so the data is what there is to read on in.
        Some(data) => text.append(data),
        None => {}
    }
    if own_length == 0 {
        own_length = text.joined.len();
    }
    let whole = kept.keep(KeptResult::new(text, cap));
    let footer = |end| reader::footer(whole, cap.reader, cap.stand_in, end, data_handle.as_deref());
    let hinted: u64 = cap.hints.iter().map(|hint| tokens::estimate(hint)).sum();
    let (end, footer, spent) =
        cut::with_footer(&whole.text, 0..own_length, cap.tokens.saturating_sub(hinted), footer);

    if end == whole.text.joined.len() {
        return Err("a result passed whole, since it is one link");
    }

    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for (piece, (block, string)) in whole.text.pieces.iter().zip(&places) {
        if piece.span.start >= end {
            removed.push(*block);
        } else if piece.span.end > end {
            splice.replace_cut(string.text(), whole.text.string(piece.span.start..end));
        }
    }
    added.extend(hint::blocks(cap.hints));
    added.push(text_block(&footer));
    let mut gone = members(result, "structuredContent");
    let mut new_members = Vec::new();
    match content {
        Some(content) if !places.is_empty() => splice.rewrite(content, &removed, &added),
        _ => {
            // The data is all that there is to read, so its start becomes a block.
            let mut list = Written::from("[");
            for block in &blocks {
                list.push([splice.source.bytes_of(block.text()), b","].concat());
            }
            list.append(&whole.text.blocks(0..end));
            list.push(format!(",{}]", added.join(",")));
            match members(result, "content").pop().or_else(|| gone.pop()) {
                Some(place) if fields.has("content") => splice.replace_cut(place.text(), list),
                Some(data) => splice.replace_member(result, data, "content", list),
                None => {}
            }
        }
    }
    let more = reader::more(cap.reader, &reader::arguments(whole, end, None));
    match members(result, "_meta").pop() {
        Some(meta) if is_object(meta) => splice.set(meta, MORE, &more),
        Some(other) => splice.replace(other.text(), format!("{{{}}}", member(MORE, &more))),
        None => new_members.push(member("_meta", &format!("{{{}}}", member(MORE, &more)))),
    }
    splice.rewrite(result, &gone, &new_members);
    let tokens_left = whole.text.tokens_after(end);
    Ok(Some(Capped { handle: whole.handle.clone(), footer, tokens: spent + hinted, tokens_left }))
}

/// Whether structured data says only what the text does, as the SDKs have it: the same JSON, or the text in one member.
fn repeats(data: &str, text: &str) -> bool {
    // Parsed, JSON takes many times its size.
    if data.len().max(text.len()) > 2 << 20 {
        return data == text;
    }
    let Ok(data) = serde_json::from_str::<Value>(data) else { return data == text };
    let only =
        data.as_object().filter(|members| members.len() == 1).and_then(|members| members.values().next());
    only.is_some_and(|only| only == text)
        || serde_json::from_str::<Value>(text).is_ok_and(|text| text == data || only == Some(&text))
}
