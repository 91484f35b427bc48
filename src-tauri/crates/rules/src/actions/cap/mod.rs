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
use reader::Way;
use scry_wire::{
    json::{Json, Object},
    tokens,
};
use serde_json::Value;
use text::Text;

use super::hint;
use crate::splice::{Splice, Written, escape, is_array, is_object, member, members};

const MORE: &str = "scry/more";
const DATA: &str = "scry/data";
/// The least that holds a footer and some text.
pub const MIN_CAP: u32 = 50;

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
    /// Without what it quotes of the result.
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
    let (text, places) = Text::of_blocks(splice.source, &blocks);
    let is_long = text.tokens > cap.tokens;
    let data = structured.map(|data| Text::of_data(splice.source, data));
    if !is_long && data.as_ref().is_none_or(|data| data.tokens <= cap.tokens) {
        return Ok(None);
    }
    let data = data.filter(|data| !repeats(&data.joined, &text.joined, content));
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
    let (whole, data) = kept.keep(text, data, cap);
    let hinted: u64 = cap.hints.iter().map(|hint| tokens::estimate(hint)).sum();
    let budget = cap.tokens.saturating_sub(hinted).max(cap.tokens.min(MIN_CAP.into()));
    let way = Way { reader: cap.reader, stand_in: cap.stand_in };
    let part = data
        .and_then(|data| with_start_of_data(whole, data, budget, way))
        .unwrap_or_else(|| with_start_of_text(whole, data, budget, way));
    if part.end == whole.text.joined.len() && data.is_none() {
        return Err("a result passed whole, since it is one link");
    }

    let mut removed = Vec::new();
    for (piece, (block, string)) in whole.text.pieces.iter().zip(&places) {
        if piece.span.start >= part.end {
            removed.push(*block);
        } else if piece.span.end > part.end {
            splice.replace_cut(string.text(), whole.text.string(piece.span.start..part.end));
        }
    }
    let mut added = Written::default();
    hint::blocks(cap.hints).iter().for_each(|block| added.push(format!("{block},")));
    added.push(r#"{"type":"text","text":""#);
    added.append(&part.quoted);
    added.push(escape(&part.footer) + r#""}"#);
    let (mut gone, mut new_members) = (members(result, "structuredContent"), Vec::new());
    if let Some(content) = content {
        splice.rewrite(content, &removed, &[]);
        splice.push_item(content, removed.len() < blocks.len(), &added);
    } else if let Some(place) = members(result, "content").pop().or_else(|| gone.pop()) {
        let mut list = Written::from("[");
        list.append(&added);
        list.push("]");
        splice.replace_member(result, place, "content", list);
    }

    let from = |kept, offset| reader::more(cap.reader, &reader::arguments(kept, offset, None));
    let leads = [Some((MORE, from(whole, part.end))), data.map(|data| (DATA, from(data, 0)))];
    let leads = Vec::from_iter(leads.into_iter().flatten().map(|(key, lead)| member(key, &lead)));
    match members(result, "_meta").pop() {
        Some(meta) if is_object(meta) => {
            splice.rewrite(meta, &[members(meta, MORE), members(meta, DATA)].concat(), &leads);
        }
        Some(other) => splice.replace(other.text(), format!("{{{}}}", leads.join(","))),
        None => new_members.push(member("_meta", &format!("{{{}}}", leads.join(",")))),
    }
    splice.rewrite(result, &gone, &new_members);
    let FirstPart { footer, tokens, tokens_left, .. } = part;
    Ok(Some(Capped { handle: whole.handle.clone(), footer, tokens: tokens + hinted, tokens_left }))
}

struct FirstPart {
    /// In the text.
    end: usize,
    /// What the last block has before its footer.
    quoted: Written,
    footer: String,
    tokens: u64,
    tokens_left: u64,
}

fn with_start_of_text(whole: &KeptResult, data: Option<&KeptResult>, budget: u64, way: Way) -> FirstPart {
    let footer = |end| way.footer(whole, end, data.map(|data| data.handle.as_str()));
    let (end, footer, tokens) = cut::with_footer(&whole.text, 0..whole.text.joined.len(), budget, footer);
    FirstPart { end, quoted: Written::default(), footer, tokens, tokens_left: whole.text.tokens_after(end) }
}

/// Some clients give the model the data rather than the text. So if all the text leaves room, the data begins in the
/// last block, which is Scry's and no part of the text.
fn with_start_of_data(whole: &KeptResult, data: &KeptResult, budget: u64, way: Way) -> Option<FirstPart> {
    const HEADING: &str = "Structured data:\n";
    let before = whole.text.tokens + tokens::estimate(HEADING);
    let footer = |end| format!("\n{}", way.footer(data, end, None));
    let (end, footer, tokens) =
        cut::with_footer(&data.text, 0..data.text.joined.len(), budget.checked_sub(before)?, footer);
    let mut quoted = Written::from(&escape(HEADING));
    quoted.append(&data.text.excerpt(0..end));
    let (tokens, tokens_left) = (before + tokens, data.text.tokens_after(end));
    (tokens <= budget).then_some(FirstPart {
        end: whole.text.joined.len(),
        quoted,
        footer,
        tokens,
        tokens_left,
    })
}

/// Whether structured data says only what the content does, as the SDKs have it: the same JSON as the text, or the text
/// or the blocks in one member.
fn repeats(data: &str, text: &str, content: Option<Json>) -> bool {
    let members =
        Vec::from_iter(Object::parse(data).iter().flat_map(Object::members).map(|(_, it)| it).take(2));
    let only = members.first().filter(|_| members.len() == 1);
    // Parsed, JSON takes many times its size.
    let parsed =
        |json: &str| (json.len() <= 2 << 20).then(|| serde_json::from_str::<Value>(json).ok()).flatten();
    let same = |a: &str, b: &str| a == b || parsed(a).is_some_and(|a| Some(a) == parsed(b));
    same(text, data)
        || only.is_some_and(|only| {
            only.string().is_some_and(|only| only == text)
                || same(text, only.text())
                || content.is_some_and(|content| same(content.text(), only.text()))
        })
}
