//! Cutting a filter into terms. This never fails, so that completion can work on half-typed text.

use serde::Serialize;

use crate::{keys, parse::MAX_TERMS};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// The same stretch of `text`, counted as JavaScript counts.
    pub fn to_utf16(self, text: &str) -> Self {
        let units = |bytes: usize| text[..bytes].encode_utf16().count();
        Self { start: units(self.start), end: units(self.end) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct Term {
    pub span: Span,
    /// The term as it was typed.
    pub text: String,
    pub negated: bool,
    /// `None` for text to search for.
    pub key: Option<String>,
    /// `:`, `>`, `>=`, `<`, `<=` or `=`. Empty without a key.
    pub operator: String,
    /// Without its quotes.
    pub value: String,
    pub quoted: bool,
    #[serde(skip)]
    pub unclosed: bool,
}

/// `key:value` that matches that value and no other. So a name is always quoted, and the rest if need be.
pub fn term(key: &str, value: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "_-./:+@".contains(c);
    // An agent's id is generated, and has no twin in another case.
    let is_name = key != "agentid" && keys::find(key).is_ok_and(|key| key.kind.is_name());
    if !is_name && !["", "unknown"].contains(&value) && value.chars().all(plain) {
        return format!("{key}:{value}");
    }
    format!("{key}:\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// For a key such as `agent`, whose value may not be known.
pub fn term_or_unknown(key: &str, value: Option<&str>) -> String {
    value.map_or_else(|| format!("{key}:unknown"), |value| term(key, value))
}

/// It stops one past the most that a filter may have.
pub(super) fn terms(filter: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut rest = filter.trim_start();
    while !rest.is_empty() && terms.len() <= MAX_TERMS {
        let start = filter.len() - rest.len();
        let negation = rest.strip_prefix('-').filter(|after| after.starts_with(|c: char| !c.is_whitespace()));
        rest = negation.unwrap_or(rest);
        let (key, operator) = take_key(&mut rest).unzip();
        let (value, quoted, unclosed) = take_value(&mut rest);
        let end = filter.len() - rest.len();
        terms.push(Term {
            span: Span { start, end },
            text: filter[start..end].to_owned(),
            negated: negation.is_some(),
            key,
            operator: operator.unwrap_or_default().to_owned(),
            value,
            quoted,
            unclosed,
        });
        rest = rest.trim_start();
    }
    terms
}

fn take_key(rest: &mut &str) -> Option<(String, &'static str)> {
    let (key, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).filter(|at| *at > 0)?);
    // A URL or a path such as `std::io` is text, and so are `a=b` and `TypeError:` unless the word is a key.
    let is_text = after.starts_with("://") || after.starts_with("::");
    let could_be_prose = after.starts_with('=')
        || after.strip_prefix(':').is_some_and(|value| value.is_empty() || value.starts_with(' '));
    if is_text || (could_be_prose && keys::find(key).is_err()) {
        return None;
    }
    // `duration:>5s` is how other tools write it.
    let after = after.strip_prefix(':').filter(|after| after.starts_with(['<', '>'])).unwrap_or(after);
    let operator =
        [">=", "<=", ":", ">", "<", "="].into_iter().find(|operator| after.starts_with(operator))?;
    *rest = &after[operator.len()..];
    Some((key.to_ascii_lowercase(), operator))
}

/// The value, whether it was quoted, and whether its quote was left open.
fn take_value(rest: &mut &str) -> (String, bool, bool) {
    // macOS turns typed quotes into curly ones.
    let Some(inside) = rest.strip_prefix(['"', '“']) else {
        let (value, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        *rest = after;
        return (value.to_owned(), false, false);
    };
    let curly = rest.starts_with('“');
    let mut value = String::new();
    let mut chars = inside.chars();
    while let Some(c) = chars.next() {
        if c == '"' || (curly && c == '”') {
            *rest = chars.as_str();
            return (value, true, false);
        }
        let escapes = c == '\\' && chars.as_str().starts_with(['"', '\\']);
        value.extend(if escapes { chars.next() } else { Some(c) });
    }
    *rest = "";
    (value, true, true)
}
