//! The tool that reads on in a capped result, and the words that lead a model to it.

use scry_journal::Edit;
use scry_wire::{
    AppliedAction,
    json::{Json, Object},
};

use super::{Kept, KeptResult, MORE, cut, search};
use crate::{
    actions::Reply,
    splice::{Written, quote, text_block},
    step::applied,
};

/// Its name, unless the server has a tool of that name.
pub const READER: &str = "scry_read_more";
/// How each footer begins.
const CUT: &str = "[Cut by Scry";
/// Under a lower cap, Scry says no more than it must.
const ROOMY_CAP: u64 = 200;

/// Whether a `tools/call` with these parameters reads on. A client may have put the server's name before the tool's.
pub fn reads_on(params: &Object) -> bool {
    params.string("name").is_some_and(|tool| tool.contains(READER)) || params.object("arguments").has(READER)
}

/// Whether a result's text has a footer, however its client has joined or quoted the blocks.
pub fn has_footer(text: &str) -> bool {
    text.split_once(CUT).is_some_and(|(_, rest)| rest.contains(READER))
}

pub fn definition(name: &str) -> String {
    let schema = concat!(
        r#"{"type":"object","properties":{"#,
        r#""handle":{"type":"string","description":"From the end of the cut result"},"#,
        r#""offset":{"type":"integer","minimum":0,"description":"Where to go on, as given there"},"#,
        r#""search":{"type":"string","description":"Return only the lines with this text, in any case"}"#,
        r#"},"required":["handle"]}"#,
    );
    let description = "Read on in a long result of this server's tools that was cut, or search it.";
    let hints =
        r#"{"readOnlyHint":true,"destructiveHint":false,"idempotentHint":true,"openWorldHint":false}"#;
    format!(
        r#"{{"name":{},"description":"{description}","inputSchema":{schema},"annotations":{hints}}}"#,
        quote(name)
    )
}

pub(super) fn arguments(result: &KeptResult, offset: usize, search: Option<&str>) -> String {
    let search = search.map(|text| format!(r#","search":{}"#, quote(text))).unwrap_or_default();
    format!(r#"{{"handle":"{}","offset":{offset}{search}}}"#, result.handle)
}

pub(super) fn more(reader: &str, arguments: &str) -> String {
    format!(r#"{{"tool":{},"arguments":{arguments}}}"#, quote(reader))
}

/// How a model reads on. Some clients never list the tools again, so there the tool that they know stands in.
#[derive(Clone, Copy)]
pub struct Way<'a> {
    pub reader: &'a str,
    pub stand_in: Option<&'a str>,
}

impl KeptResult {
    pub(super) fn is_roomy(&self) -> bool {
        self.tokens >= ROOMY_CAP
    }
}

impl Way<'_> {
    pub(super) fn call(self, result: &KeptResult, arguments: &str) -> String {
        let reader = self.reader;
        match self.stand_in {
            None => format!("call {reader} with {arguments}"),
            Some(tool) if result.is_roomy() => format!(
                r#"call {reader} with {arguments} (if you lack that tool, call {tool} with only {{"{READER}": those arguments}})"#
            ),
            Some(tool) => format!(r#"call {tool} with {{"{READER}":{arguments}}}"#),
        }
    }

    pub(super) fn footer(self, result: &KeptResult, end: usize, data: Option<&str>) -> String {
        let (left, call) = (result.text.tokens_after(end), self.call(result, &arguments(result, end, None)));
        if !result.is_roomy() {
            return format!(
                "{CUT}: {call}{}]",
                data.map(|handle| format!(". Data: {handle}")).unwrap_or_default()
            );
        }
        let data =
            data.map(|handle| format!(" Its structured data has the handle {handle}.")).unwrap_or_default();
        format!(
            r#"{CUT}: about {left} more tokens. To read on, {call}. Add "search" to find text in the rest.{data}]"#
        )
    }
}

/// Answers a call of the tool.
pub fn read(kept: &mut Kept, arguments: &Object, way: Way) -> (Reply, Edit) {
    let wanted = arguments.string("search").filter(|text| !text.is_empty());
    let mut edit = Edit::default();
    let mut answer = || {
        let handle = arguments.string("handle").ok_or("Give the handle from the end of the cut result.")?;
        let result = kept.get(handle.trim())?;
        edit.rules.push(applied(result.rule, AppliedAction::ReadOn));
        edit.kept = Some(result.name.clone());
        let offset = arguments.get("offset").map_or(Some(0), whole_number);
        let offset = offset.filter(|offset| *offset <= result.text.joined.len());
        let offset = offset.ok_or("The offset is not within the result. Use one that was given, or 0.")?;
        let offset = result.text.joined.floor_char_boundary(offset);
        let page = match &wanted {
            Some(wanted) => search::page(result, offset, wanted, way)?,
            None => page(result, offset, way),
        };

        let mut members = Written::from(r#""content":["#);
        members.append(&page.blocks);
        members.push(page.footer.map(|footer| format!(",{}", text_block(&footer))).unwrap_or_default() + "]");
        if let Some(next) = page.next {
            members.push(format!(r#","_meta":{{"{MORE}":{}}}"#, more(way.reader, &next)));
        }
        Ok(Reply::Result(members))
    };
    (answer().unwrap_or_else(|error: &'static str| Reply::tool_error([error])), edit)
}

pub(super) struct Page {
    pub blocks: Written,
    pub footer: Option<String>,
    /// The arguments that give the next.
    pub next: Option<String>,
}

fn page(result: &KeptResult, offset: usize, way: Way) -> Page {
    let (text, total) = (&result.text, result.text.joined.len());
    let footer = |end| way.footer(result, end, None);
    let (end, footer) = match cut::fit(text, offset..total, result.tokens) {
        (end, _) if end == total => (end, None),
        _ => {
            let (end, footer, _) = cut::with_footer(text, offset..total, result.tokens, footer);
            (end, Some(footer))
        }
    };
    let next = footer.as_ref().map(|_| arguments(result, end, None));
    // The first part had all the text, and only structured data was kept out.
    let blocks = if offset == total { Written::from(&text_block("")) } else { text.blocks(offset..end) };
    Page { blocks, footer, next }
}

/// Models quote numbers at times.
fn whole_number(value: Json) -> Option<usize> {
    let number = value.number().or_else(|| value.string()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}
