//! What could be typed next: keys, and their values.

use serde::Serialize;

use crate::{
    Field, Span,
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

/// Completions for the term at byte `cursor` of `filter`. `recorded` gives the values of a field that hold the
/// typed text, each with its number of calls.
pub fn complete<E>(
    filter: &str,
    cursor: usize,
    recorded: impl FnOnce(Field, &str) -> Result<Vec<(String, i64)>, E>,
) -> Result<Completions, E> {
    let term =
        syntax::terms(filter).into_iter().find(|term| (term.span.start..=term.span.end).contains(&cursor));
    let cursor = filter.floor_char_boundary(cursor);
    let span = term.as_ref().map_or(Span { start: cursor, end: cursor }, |term| term.span);
    let typed = term.as_ref().map_or("", |term| if term.text == "-" { "" } else { &term.value });
    let is_begun = |word: &str| word.starts_with(&typed.to_lowercase());
    let mut items: Vec<_> = match term
        .as_ref()
        .and_then(|term| term.key.as_ref())
        .map(|name| keys::find(name))
    {
        Some(Ok(key)) if typed.len() <= MAX_TERM_BYTES => match (usual_values(key), key.field) {
            (None, Some(field)) => {
                recorded(field, typed)?.into_iter().map(|it| of_recorded(key, it)).collect()
            }
            (usual, _) => {
                usual.into_iter().flatten().filter(|it| is_begun(it)).map(|it| of_usual(key, it)).collect()
            }
        },
        Some(_) => Vec::new(),
        None => KEYS.iter().filter(|key| is_begun(key.name)).map(of_key).collect(),
    };
    if filter[span.start..span.end].starts_with('-') {
        items.iter_mut().for_each(|item| item.text.insert(0, '-'));
    }
    Ok(Completions { span, items })
}

/// `None` if its values are those that have been recorded.
fn usual_values(key: &Key) -> Option<Vec<&'static str>> {
    Some(match key.kind {
        Kind::Choice(choices) => choices.iter().map(|(word, _)| *word).collect(),
        Kind::Status => keys::STATUSES.iter().map(|(word, _)| *word).collect(),
        Kind::Duration => vec!["100ms", "500ms", "1s", "10s"],
        Kind::Size => vec!["1kb", "10kb", "100kb", "1mb"],
        Kind::Tokens => vec!["1k", "10k", "25k"],
        Kind::Since | Kind::Until => vec!["15m", "2h", "today", "yesterday", "7d"],
        Kind::HttpStatus => vec!["2xx", "4xx", "5xx", "401", "403", "404", "429"],
        Kind::Id | Kind::Body => Vec::new(),
        Kind::Name | Kind::Words | Kind::Agent | Kind::Client | Kind::Project => return None,
    })
}

fn of_recorded(key: &Key, (value, calls): (String, i64)) -> Completion {
    let detail = if calls == 1 { "1 call".to_owned() } else { format!("{calls} calls") };
    Completion { text: syntax::term(key.name, &value), detail, finished: true }
}

fn of_usual(key: &Key, value: &str) -> Completion {
    Completion { text: opening(key) + value, detail: String::new(), finished: true }
}

fn of_key(key: &Key) -> Completion {
    Completion { text: opening(key), detail: key.about.to_owned(), finished: false }
}

fn opening(key: &Key) -> String {
    format!(
        "{}{}",
        key.name,
        if matches!(key.kind, Kind::Duration | Kind::Size | Kind::Tokens) { '>' } else { ':' }
    )
}
