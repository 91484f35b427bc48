//! What could be typed next: keys, and their values.

use chrono::Utc;
use serde::Serialize;

use crate::{
    Field, Filter, Span, argument, complete_argument,
    keys::{self, KEYS, Key, Kind},
    parse::MAX_TERM_BYTES,
    syntax,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct Completions {
    /// The part of the filter that a completion replaces.
    pub span: Span,
    pub items: Vec<Completion>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct Completion {
    pub text: String,
    pub detail: String,
    /// False for a key that still needs its value.
    pub finished: bool,
}

/// What the store holds.
pub trait Recorded {
    type Error;

    /// The values of a field that hold the typed text, each with its number of calls.
    fn values(&self, field: Field, typed: &str) -> Result<Vec<(String, i64)>, Self::Error>;

    /// The arguments of the latest tool calls that `filter` picks, as JSON.
    fn arguments(&self, filter: &Filter) -> Result<Vec<String>, Self::Error>;
}

/// Completions for the term at byte `cursor` of `filter`.
pub fn complete<R: Recorded>(filter: &str, cursor: usize, recorded: &R) -> Result<Completions, R::Error> {
    let terms = syntax::terms(filter);
    let term = terms.iter().find(|term| (term.span.start..=term.span.end).contains(&cursor));
    let cursor = filter.floor_char_boundary(cursor);
    let span = term.map_or(Span { start: cursor, end: cursor }, |term| term.span);
    let typed = term.map_or("", |term| if term.text == "-" { "" } else { &term.value });
    let is_begun = |word: &str| word.starts_with(&typed.to_lowercase());
    let name = term.and_then(|term| term.key.as_deref());
    let on_argument = term.filter(|_| name.is_some_and(|name| name.starts_with(argument::PREFIX)));
    let mut items: Vec<_> = match name.map(keys::find) {
        Some(Ok(key)) if typed.len() <= MAX_TERM_BYTES => match (usual_values(key), key.field) {
            (None, Some(field)) => {
                recorded.values(field, typed)?.into_iter().map(|it| of_recorded(key, it)).collect()
            }
            (usual, _) => {
                usual.into_iter().flatten().filter(|it| is_begun(it)).map(|it| of_usual(key, it)).collect()
            }
        },
        Some(_) => match on_argument {
            Some(term) => complete_argument::items(term, &recorded.arguments(&of_tools(&terms))?),
            None => Vec::new(),
        },
        None => KEYS.iter().filter(|key| is_begun(key.name)).map(of_key).collect(),
    };
    if filter[span.start..span.end].starts_with('-') {
        items.iter_mut().for_each(|item| item.text.insert(0, '-'));
    }
    Ok(Completions { span, items })
}

/// What these terms say of the server and the tool, whose arguments are the ones to offer.
fn of_tools(terms: &[syntax::Term]) -> Filter {
    let naming = terms.iter().filter(|term| matches!(term.key.as_deref(), Some("server" | "tool")));
    naming.filter_map(|term| Filter::parse(&term.text, &Utc::now()).ok()).fold(Filter::default(), Filter::and)
}

/// `None` if its values are those that have been recorded.
fn usual_values(key: &Key) -> Option<Vec<&'static str>> {
    Some(match key.kind {
        Kind::Choice(choices) | Kind::Among(choices) => choices.iter().map(|(word, _)| *word).collect(),
        Kind::Status => keys::STATUSES.iter().map(|(word, _)| *word).collect(),
        Kind::Duration => vec!["100ms", "500ms", "1s", "10s"],
        Kind::Size => vec!["1kb", "10kb", "100kb", "1mb"],
        Kind::Tokens => vec!["1k", "10k", "25k"],
        Kind::Since | Kind::Until => vec!["15m", "2h", "today", "yesterday", "7d"],
        Kind::HttpStatus => vec!["2xx", "4xx", "5xx", "401", "403", "404", "429"],
        Kind::Id | Kind::Body | Kind::Argument => Vec::new(),
        Kind::Name | Kind::Words | Kind::Agent | Kind::Client | Kind::Project | Kind::Rule => return None,
    })
}

fn of_recorded(key: &Key, (value, count): (String, i64)) -> Completion {
    Completion { text: syntax::term(key.name, &value), detail: calls(count), finished: true }
}

pub(crate) fn calls(count: i64) -> String {
    if count == 1 { "1 call".to_owned() } else { format!("{count} calls") }
}

fn of_usual(key: &Key, value: &str) -> Completion {
    Completion { text: opening(key) + value, detail: String::new(), finished: true }
}

fn of_key(key: &Key) -> Completion {
    Completion { text: opening(key), detail: key.about.to_owned(), finished: false }
}

fn opening(key: &Key) -> String {
    let mark = match key.kind {
        Kind::Duration | Kind::Size | Kind::Tokens => '>',
        Kind::Argument => '.',
        _ => ':',
    };
    format!("{}{mark}", key.name)
}
