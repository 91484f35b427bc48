//! The words that a model will get from a rule, by the code that a connection runs.

use scry_wire::json::Json;

use crate::{
    READER,
    actions::{
        cap::{self, Cap, Kept},
        hide, note,
    },
    splice::{Source, Splice},
};

/// A capped result, as the client gets it but for the handle's digits.
#[derive(Debug, Clone, PartialEq)]
pub struct FirstPart {
    /// As JSON text.
    pub result: String,
    pub footer: String,
    /// With the footer.
    pub tokens: u64,
    pub tokens_left: u64,
}

/// A description with its note, or a JSON-RPC error's message with its hint.
pub fn description(old: &str, note: &str) -> String {
    format!("{old}{}", note::addition(old, &[note]))
}

pub fn hidden_error(tool: &str) -> String {
    hide::message(tool, false)
}

/// For a tool that stays in the list, since only some of its calls are refused.
pub fn refused_error(tool: &str) -> String {
    hide::message(tool, true)
}

/// The definition of the tool that reads on, as JSON text.
pub fn reader_tool() -> String {
    cap::reader::definition(READER)
}

/// `None` if `result`, a tool's result as JSON text, would pass whole.
pub fn capped(result: &str, tokens: u32) -> Option<FirstPart> {
    let source = Source::new(result.as_bytes());
    let mut splice = Splice::new(&source);
    let cap = Cap {
        rule: 0,
        tokens: tokens.into(),
        reader: READER,
        stand_in: None,
        needs_structured: false,
        hints: &[],
    };
    let capped =
        cap::apply(&mut splice, Json::parse(&source.text)?, &cap, &mut Kept::with_prefix(123_456_789))
            .ok()??;
    Some(FirstPart {
        result: splice.apply(&source.text).text(),
        footer: capped.footer,
        tokens: capped.tokens,
        tokens_left: capped.tokens_left,
    })
}
