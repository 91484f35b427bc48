//! What could be typed next: keys, and the values that the store really holds.

use serde::Serialize;

use super::{
    MAX_TERM_BYTES, Span,
    keys::{self, KEYS, Key, Kind},
    like, syntax,
};
use crate::{Error, Traces, columns};

const MAX_VALUES: usize = 20;
/// Values come from this many of the latest calls, which keeps completion quick in any store.
const RECENT_CALLS: usize = 50_000;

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

impl Traces {
    /// Completions for the term at byte `cursor` of `filter`.
    pub fn complete(&self, filter: &str, cursor: usize) -> Result<Completions, Error> {
        let term = syntax::terms(filter)
            .into_iter()
            .find(|term| (term.span.start..=term.span.end).contains(&cursor));
        let cursor = filter.floor_char_boundary(cursor);
        let span = term.as_ref().map_or(Span { start: cursor, end: cursor }, |term| term.span);
        let typed = term.as_ref().map_or("", |term| if term.text == "-" { "" } else { &term.value });
        let mut items = match term.as_ref().and_then(|term| term.key.as_ref()).map(|name| keys::find(name)) {
            Some(Ok(key)) if typed.len() <= MAX_TERM_BYTES => self.values(key, typed)?,
            Some(_) => Vec::new(),
            None => KEYS
                .iter()
                .filter(|key| key.name.starts_with(&typed.to_lowercase()))
                .map(key_completion)
                .collect(),
        };
        if filter[span.start..span.end].starts_with('-') {
            items.iter_mut().for_each(|item| item.text.insert(0, '-'));
        }
        Ok(Completions { span, items })
    }

    fn values(&self, key: &Key, typed: &str) -> Result<Vec<Completion>, Error> {
        let fixed = |values: &[&str]| {
            let matching = values.iter().filter(|value| value.starts_with(&typed.to_lowercase()));
            let complete = |value| Completion {
                text: format!("{}{value}", opening(key)),
                detail: String::new(),
                finished: true,
            };
            matching.map(complete).collect()
        };
        Ok(match key.kind {
            Kind::Choice(choices) => fixed(&choices.iter().map(|(word, _)| *word).collect::<Vec<_>>()),
            Kind::Status => fixed(&keys::STATUSES.iter().map(|(word, _)| *word).collect::<Vec<_>>()),
            Kind::Duration => fixed(&["100ms", "500ms", "1s", "10s"]),
            Kind::Size => fixed(&["1kb", "10kb", "100kb", "1mb"]),
            Kind::Since | Kind::Until => fixed(&["15m", "2h", "today", "yesterday", "7d"]),
            Kind::HttpStatus => fixed(&["2xx", "4xx", "5xx", "401", "403", "404", "429"]),
            Kind::Id | Kind::Body => Vec::new(),
            Kind::Name | Kind::Words | Kind::After | Kind::Agent | Kind::Client | Kind::Project => {
                let column = if key.kind == Kind::After { "(server || '/' || tool)" } else { key.column };
                let sql = format!(
                    "SELECT {column}, count(*) FROM calls
                     WHERE id > (SELECT max(id) FROM calls) - {RECENT_CALLS} AND {column} LIKE '%' || ?1 || '%' ESCAPE '\\'
                     GROUP BY 1 ORDER BY {column} LIKE ?1 || '%' ESCAPE '\\' DESC, 2 DESC, 1 LIMIT {MAX_VALUES}"
                );
                columns::all(&self.db, &sql, [like(typed)], |row| {
                    let (value, calls): (String, i64) = row.try_into()?;
                    let detail = if calls == 1 { "1 call".to_owned() } else { format!("{calls} calls") };
                    Ok(Completion { text: syntax::term(key.name, &value), detail, finished: true })
                })?
            }
        })
    }
}

fn key_completion(key: &Key) -> Completion {
    Completion { text: opening(key), detail: key.about.to_owned(), finished: false }
}

fn opening(key: &Key) -> String {
    format!("{}{}", key.name, if matches!(key.kind, Kind::Duration | Kind::Size) { '>' } else { ':' })
}
