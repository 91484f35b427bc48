//! The one filter language: `server:github status:error duration>500ms -tool:echo "rate limit"`.
//!
//! [`syntax`] cuts the text into terms, [`keys`] says what each key means, [`values`] reads times, spans
//! and sizes, [`sql`] turns a [`Filter`] into a `WHERE` clause, and [`complete`] suggests what to type next.

mod complete;
mod keys;
mod parts;
pub(crate) mod sql;
mod syntax;
mod values;

use std::path::Path;

use chrono::{DateTime, TimeZone};
use scry_wire::{describe::shorten, words};
use serde::Serialize;

use crate::project;
pub use complete::{Completion, Completions};
use keys::{Key, Kind};
pub(crate) use parts::Search;
pub use syntax::{Term, term, term_or_unknown};
pub(crate) use values::span;
pub use values::{period, size};

/// More terms than anyone types, and far fewer than SQLite's limits.
const MAX_TERMS: usize = 200;
const MAX_TERM_BYTES: usize = 1024;
/// Over all terms, counting each of a list. SQLite bounds a query's parameters.
const MAX_VALUES: usize = 1000;

/// A filter that cannot be read, with the term at fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("bad filter term `{}`: {problem}", shorten(&filter[span.start..span.end], 200))]
pub struct BadFilter {
    pub filter: String,
    /// In bytes.
    pub span: Span,
    pub problem: String,
}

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

/// Conditions that must all hold. The default matches every call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    clauses: Vec<Clause>,
}

/// Holds if any of its conditions does.
#[derive(Debug, Clone, PartialEq)]
struct Clause {
    negated: bool,
    any_of: Vec<Condition>,
}

#[derive(Debug, Clone, PartialEq)]
enum Condition {
    Exactly(&'static str, String),
    /// Equal but for case.
    Is(&'static str, String),
    /// An SQL `LIKE` pattern.
    Like(&'static str, String),
    Missing(&'static str),
    /// Exactly one of these words.
    In(&'static str, Vec<&'static str>),
    /// One of [`crate::project`]'s conditions, and its value.
    Project(&'static str, String),
    /// The call before meets one of these.
    After(Vec<Condition>),
    Compare(&'static str, &'static str, i64),
    /// Words in the search index. The last may be only the start of one.
    Words {
        text: String,
        prefix: bool,
    },
    /// Text anywhere in the call's frames.
    Body(String),
}

impl Filter {
    /// Days, and times without an offset, are those of `now`'s time zone.
    pub fn parse<Tz: TimeZone>(text: &str, now: &DateTime<Tz>) -> Result<Self, BadFilter> {
        let bad = |term: &Term, problem| BadFilter { filter: text.to_owned(), span: term.span, problem };
        let terms = syntax::terms(text);
        if let Some(extra) = terms.get(MAX_TERMS) {
            return Err(bad(extra, format!("a filter has at most {MAX_TERMS} terms")));
        }
        let mut values = 0;
        for term in terms.iter().filter(|term| term.value.len() <= MAX_TERM_BYTES) {
            values += if term.quoted || term.key.is_none() { 1 } else { term.value.split(',').count() };
            if values > MAX_VALUES {
                return Err(bad(term, "a filter has at most 1,000 values".to_owned()));
            }
        }
        let clause = |term: &Term| match conditions(term, now) {
            Ok(any_of) => Ok(Clause { negated: term.negated, any_of }),
            Err(problem) => Err(bad(term, problem)),
        };
        Ok(Self { clauses: terms.iter().map(clause).collect::<Result<_, _>>()? })
    }

    /// The terms of a valid filter.
    pub fn terms<Tz: TimeZone>(text: &str, now: &DateTime<Tz>) -> Result<Vec<Term>, BadFilter> {
        Self::parse(text, now).map(|_| syntax::terms(text))
    }

    pub fn and(mut self, other: Self) -> Self {
        self.clauses.extend(other.clauses);
        self
    }

    /// The same filter for the stretch of time from `since` to `until`.
    pub(crate) fn moved_to(&self, since: i64, until: i64) -> Self {
        let is_time =
            |clause: &&Clause| matches!(clause.any_of.as_slice(), [Condition::Compare("started_at", ..)]);
        let bound = |operator, at| Clause {
            negated: false,
            any_of: vec![Condition::Compare("started_at", operator, at)],
        };
        let others = self.clauses.iter().filter(|clause| !is_time(clause)).cloned();
        Self { clauses: others.chain([bound(">=", since), bound("<", until)]).collect() }
    }

    /// The tightest `since:` and `until:`, in microseconds.
    pub(crate) fn time_range(&self) -> (Option<i64>, Option<i64>) {
        let bounds = |wanted| {
            self.clauses.iter().filter_map(move |clause| match clause.any_of.as_slice() {
                [Condition::Compare("started_at", operator, at)]
                    if !clause.negated && *operator == wanted =>
                {
                    Some(*at)
                }
                _ => None,
            })
        };
        (bounds(">=").max(), bounds("<").min())
    }
}

fn conditions<Tz: TimeZone>(term: &Term, now: &DateTime<Tz>) -> Result<Vec<Condition>, String> {
    if term.unclosed {
        return Err("its quote is not closed".to_owned());
    }
    if term.value.len() > MAX_TERM_BYTES {
        return Err("a term holds at most 1,024 bytes".to_owned());
    }
    let Some(name) = &term.key else {
        let negated = term.value.split_once("!=").or_else(|| term.value.strip_prefix('!')?.split_once(':'));
        return match negated.filter(|(key, _)| !term.quoted && keys::find(key).is_ok()) {
            Some((key, value)) => Err(format!("a minus negates a term, as in `-{key}:{value}`")),
            None => Ok(vec![search(term)]),
        };
    };
    let key = keys::find(name)?;
    let compares = matches!(key.kind, Kind::Duration | Kind::Size);
    if compares == (term.operator == ":") {
        let wanted = if compares { "a comparison" } else { "a colon" };
        return Err(format!("`{}` takes {wanted}, as in `{}`", key.name, key.example));
    }
    let listed = !term.quoted && !matches!(key.kind, Kind::Body | Kind::Since | Kind::Until);
    let values: Vec<&str> = if listed { term.value.split(',').collect() } else { vec![&term.value] };
    // A client can call a tool by an empty name.
    if values.contains(&"") && !(term.quoted && key.kind.is_name()) {
        return Err(format!("a value is missing, as in `{}`", key.example));
    }
    let each: Result<Vec<_>, _> = values.into_iter().map(|value| keyed(key, term, value, now)).collect();
    let any_of = each?;
    Ok(if key.kind == Kind::After { vec![Condition::After(any_of)] } else { any_of })
}

fn keyed<Tz: TimeZone>(
    key: &'static Key,
    term: &Term,
    value: &str,
    now: &DateTime<Tz>,
) -> Result<Condition, String> {
    let column = key.column;
    let operator = ["<=", ">=", "<", ">"].into_iter().find(|known| *known == term.operator).unwrap_or("=");
    let unreadable = |wanted: &str| format!("`{value}` is not {wanted}");
    let time = |at: Option<i64>| {
        at.ok_or_else(|| unreadable("a span (`2h`), a date (`2026-12-24`), `today` or `yesterday`"))
    };
    Ok(match key.kind {
        kind if kind.is_name() && term.quoted => Condition::Exactly(column, value.to_owned()),
        Kind::Agent | Kind::Client if value == "unknown" => Condition::Missing(column),
        Kind::Client => Condition::Like(column, format!("%{}%", like(value))),
        Kind::Name | Kind::Words | Kind::After | Kind::Agent => match value.contains('*') {
            true => Condition::Like(column, like(value)),
            false => Condition::Is(column, value.to_owned()),
        },
        Kind::Project => match value.starts_with('.').then(|| dunce::canonicalize(value).ok()).flatten() {
            Some(folder) => Condition::Project(project::IN_FOLDER, folder.to_string_lossy().into_owned()),
            None if Path::new(value).has_root() && (term.quoted || !value.contains('*')) => {
                Condition::Project(project::IN_FOLDER, value.to_owned())
            }
            None => Condition::Project(project::IN_NAMED, value.to_owned()),
        },
        Kind::Choice(choices) => Condition::In(column, vec![keys::choose(choices, value)?]),
        Kind::Status => {
            Condition::In(column, keys::choose(keys::STATUSES, value)?.iter().map(|it| it.word()).collect())
        }
        Kind::Id => Condition::Compare(
            column,
            "=",
            value.parse().map_err(|_| unreadable("an id, which is a whole number"))?,
        ),
        Kind::HttpStatus => match value.to_ascii_lowercase().as_bytes() {
            [class @ b'1'..=b'5', b'x', b'x'] => Condition::Like(column, format!("{}__", *class as char)),
            [b'1'..=b'5', b'0'..=b'9', b'0'..=b'9'] => Condition::Like(column, value.to_owned()),
            _ => return Err(unreadable("an HTTP status such as `401`, or a class such as `5xx`")),
        },
        Kind::Duration => {
            let micros =
                values::span(value).ok_or_else(|| unreadable("a duration such as `500ms`, `2s` or `1m`"))?;
            Condition::Compare(column, operator, micros)
        }
        Kind::Size => {
            let bytes =
                values::size(value).ok_or_else(|| unreadable("a size such as `200b`, `10kb` or `1mb`"))?;
            Condition::Compare(column, operator, bytes)
        }
        Kind::Since => {
            Condition::Compare(column, ">=", time(values::period(value, now).map(|period| period.start))?)
        }
        Kind::Until => {
            Condition::Compare(column, "<", time(values::period(value, now).map(|period| period.end))?)
        }
        Kind::Body => Condition::Body(value.to_lowercase()),
    })
}

fn search(term: &Term) -> Condition {
    // The index splits at spaces and punctuation, so it has no marks, and no words of scripts written without spaces.
    if term.value.contains(words::is_unspaced) || !term.value.contains(char::is_alphanumeric) {
        return Condition::Body(term.value.to_lowercase());
    }
    Condition::Words { text: term.value.replace('\0', " "), prefix: !term.quoted }
}

/// A `LIKE` pattern in which only `*` is wild. The escape character is the backslash.
fn like(value: &str) -> String {
    value.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_").replace('*', "%")
}
