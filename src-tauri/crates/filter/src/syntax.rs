//! Cutting a filter into terms. This never fails, so that completion can work on half-typed text.

use serde::Serialize;

use crate::{argument, keys, parse::MAX_TERMS};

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
    /// `:`, `>`, `>=`, `<`, `<=`, `=` or `~`. Empty without a key.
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
    format!("{key}:{}", quote(value))
}

pub fn quote(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// For a key such as `agent`, whose value may not be known.
pub fn term_or_unknown(key: &str, value: Option<&str>) -> String {
    value.map_or_else(|| format!("{key}:unknown"), |value| term(key, value))
}

/// It stops one past the most that a filter may have.
pub(super) fn terms(filter: &str) -> Vec<Term> {
    let mut terms = Vec::<Term>::new();
    let mut rest = filter.trim_start();
    while !rest.is_empty() && terms.len() <= MAX_TERMS {
        let start = filter.len() - rest.len();
        let negation = rest.strip_prefix('-').filter(|after| can_be_negated(after));
        rest = negation.unwrap_or(rest);
        let follows_word = terms.last().is_some_and(|term| term.key.is_none() && !term.quoted);
        let (key, operator) = take_argument(&mut rest).or_else(|| take_key(&mut rest, follows_word)).unzip();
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

/// The minus of `--force` and of the code `-32602` is part of the text.
fn can_be_negated(rest: &str) -> bool {
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
    let is_code = digits.len() == 5 && digits.starts_with("32");
    !is_code && rest.starts_with(|c: char| !c.is_whitespace() && c != '-')
}

fn take_key(rest: &mut &str, follows_word: bool) -> Option<(String, &'static str)> {
    let start = if rest.starts_with("after.") { "after.".len() } else { 0 };
    let length = rest[start..].find(|c: char| !c.is_ascii_alphabetic()).filter(|length| *length > 0)?;
    let (key, mut after) = rest.split_at(start + length);
    if is_prose(key, after, follows_word) {
        return None;
    }
    let operator = take_operator(&mut after)?;
    *rest = after;
    Some((key.to_ascii_lowercase(), operator))
}

/// Whether a word and what comes `after` it are pasted text, though they look like a key and its operator.
fn is_prose(word: &str, after: &str, follows_word: bool) -> bool {
    let is_key = keys::find(word).is_ok();
    let has_capital = word.contains(char::is_uppercase);
    match after.strip_prefix(':') {
        // A URL, or a path such as `std::io`.
        Some(value) if value.starts_with("//") || value.starts_with(':') => true,
        // At the end, a key's value may be about to be typed.
        Some("") => !is_key || has_capital,
        // `Error: timeout` and `Unknown tool: echo`, but not `tool: echo`.
        Some(value) if value.starts_with(char::is_whitespace) => {
            !is_key || has_capital || follows_word || ["error", "cause"].contains(&word)
        }
        // `localhost:3000` and `C:\Users`, but neither `sever:x` nor `colour:red` on its own.
        Some(value) => {
            let is_port = value.starts_with(|c: char| c.is_ascii_digit());
            (has_capital || follows_word || is_port) && !keys::is_near(word)
        }
        None if after.starts_with('=') => !is_key,
        // `Vec<String>`, but not `latency>5s`.
        None => {
            !is_key && !after.trim_start_matches(['<', '>', '=']).starts_with(|c: char| c.is_ascii_digit())
        }
    }
}

fn take_operator(rest: &mut &str) -> Option<&'static str> {
    // `duration:>5s` is how other tools write it.
    let after = rest.strip_prefix(':').filter(|after| after.starts_with(['<', '>'])).unwrap_or(rest);
    let operator =
        [">=", "<=", ":", ">", "<", "="].into_iter().find(|operator| after.starts_with(operator))?;
    *rest = &after[operator.len()..];
    Some(operator)
}

/// The key keeps its case and its quotes. Its operator is empty if it has none yet.
fn take_argument(rest: &mut &str) -> Option<(String, &'static str)> {
    let mut after = rest.strip_prefix(argument::PREFIX)?;
    take_name(&mut after);
    while let Some(next) = after.strip_prefix(['.', '#']) {
        after = next;
        take_name(&mut after);
    }
    let key = rest[..rest.len() - after.len()].to_owned();
    *rest = after.strip_prefix('~').unwrap_or(after);
    Some((key, if after.starts_with('~') { "~" } else { take_operator(rest).unwrap_or_default() }))
}

/// One name of an argument's path, and whether it was quoted.
pub(crate) fn take_name(rest: &mut &str) -> (String, bool) {
    if rest.starts_with(['"', '“']) {
        return (take_value(rest).0, true);
    }
    let (name, after) = rest.split_at(rest.find(ends_name).unwrap_or(rest.len()));
    *rest = after;
    (name.to_owned(), false)
}

pub(crate) fn ends_name(c: char) -> bool {
    c.is_whitespace() || ".#:<>=~!\"“".contains(c)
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
