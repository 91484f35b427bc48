//! From a filter's terms to its tree.

use chrono::{DateTime, TimeZone};
use scry_home::project::Project;
use scry_wire::{describe::shorten, words};

use crate::{
    Argument, Clause, Condition, Field, Filter, Span, Term, Test, Words, argument,
    keys::{self, Key, Kind},
    syntax, values,
};

/// More terms than anyone types, and far fewer than SQLite's limits.
pub(crate) const MAX_TERMS: usize = 200;
pub(crate) const MAX_TERM_BYTES: usize = 1024;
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
        let clause = |term: &Term| match test(term, now) {
            Ok(test) => Ok(Clause { negated: term.negated, test }),
            Err(problem) => Err(bad(term, problem)),
        };
        Ok(Self { clauses: terms.iter().map(clause).collect::<Result<_, _>>()? })
    }

    /// The terms of a valid filter.
    pub fn terms<Tz: TimeZone>(text: &str, now: &DateTime<Tz>) -> Result<Vec<Term>, BadFilter> {
        Self::parse(text, now).map(|_| syntax::terms(text))
    }
}

fn test<Tz: TimeZone>(term: &Term, now: &DateTime<Tz>) -> Result<Test, String> {
    if term.unclosed {
        return Err("its quote is not closed".to_owned());
    }
    if term.value.len().max(term.key.as_ref().map_or(0, String::len)) > MAX_TERM_BYTES {
        return Err("a term holds at most 1,024 bytes".to_owned());
    }
    let Some(name) = &term.key else {
        let negated = term.value.split_once("!=").or_else(|| term.value.strip_prefix('!')?.split_once(':'));
        return match negated.filter(|(key, _)| !term.quoted && keys::find(key).is_ok()) {
            Some((key, value)) => Err(format!("a minus negates a term, as in `-{key}:{value}`")),
            None => Ok(search(term)),
        };
    };
    if name.starts_with(argument::PREFIX) {
        return Ok(Test::Field(Field::Arguments, vec![Condition::Argument(Argument::of(term)?)]));
    }
    let key = keys::find(name)?;
    let compares = matches!(key.kind, Kind::Duration | Kind::Size | Kind::Tokens);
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
    let Some(field) = key.field else { return Ok(Test::Body(term.value.to_lowercase())) };
    let any_of = values.into_iter().map(|value| condition(key, term, value, now));
    Ok(Test::Field(field, any_of.collect::<Result<_, _>>()?))
}

fn condition<Tz: TimeZone>(
    key: &Key,
    term: &Term,
    value: &str,
    now: &DateTime<Tz>,
) -> Result<Condition, String> {
    let unreadable = |wanted: &str| format!("`{value}` is not {wanted}");
    let number = |read: Option<i64>, wanted: &str| {
        read.map(|number| compared(&term.operator, number)).ok_or_else(|| unreadable(wanted))
    };
    let period = || {
        values::period(value, now)
            .ok_or_else(|| unreadable("a span (`2h`), a date (`2026-12-24`), `today` or `yesterday`"))
    };
    Ok(match key.kind {
        kind if kind.is_name() && term.quoted => Condition::Exactly(value.to_owned()),
        Kind::Agent | Kind::Client if value == "unknown" => Condition::Missing,
        Kind::Client => Condition::Wildcard(format!("*{value}*")),
        // A message ends with a stop, and its cause does not.
        Kind::Words if !value.contains('*') => {
            Condition::Is(value.trim_end_matches(['.', ',', ':', ';']).to_owned())
        }
        Kind::Name | Kind::Words | Kind::Agent | Kind::Body => match value.contains('*') {
            true => Condition::Wildcard(value.to_owned()),
            false => Condition::Is(value.to_owned()),
        },
        Kind::Argument => return Err(format!("name the argument after a dot, as in `{}`", key.example)),
        Kind::Project => Condition::InProject(Project::typed(value, term.quoted)),
        Kind::Choice(choices) => Condition::OneOf(vec![keys::choose(choices, value)?]),
        Kind::Among(choices) => Condition::Wildcard(format!("*{}*", keys::choose(choices, value)?)),
        Kind::Rule if value.eq_ignore_ascii_case("any") => Condition::Wildcard("*:*".to_owned()),
        Kind::Rule => Condition::Wildcard(format!("*,{value}:*")),
        Kind::Status => {
            Condition::OneOf(keys::choose(keys::STATUSES, value)?.iter().map(|it| it.word()).collect())
        }
        Kind::Id => number(value.parse().ok(), "an id, which is a whole number")?,
        Kind::HttpStatus => {
            let digits = value.to_ascii_lowercase();
            let (start, width) = digits.strip_suffix("xx").map_or((&*digits, 1), |class| (class, 100));
            let first = start.parse::<i64>().ok().filter(|_| digits.len() == 3).map(|start| start * width);
            let first = first.filter(|first| (100..600).contains(first));
            let first =
                first.ok_or_else(|| unreadable("an HTTP status such as `401`, or a class such as `5xx`"))?;
            Condition::Within(first..=first + width - 1)
        }
        Kind::Duration => number(values::span(value), "a duration such as `500ms`, `2s` or `1m`")?,
        Kind::Size => number(values::size(value), "a size such as `200b`, `10kb` or `1mb`")?,
        Kind::Tokens => number(values::count(value), "a number such as `500` or `10k`")?,
        Kind::Since => compared(">=", period()?.start),
        Kind::Until => compared("<", period()?.end),
    })
}

fn compared(operator: &str, number: i64) -> Condition {
    Condition::Within(match operator {
        ">=" => number..=i64::MAX,
        ">" => number.saturating_add(1)..=i64::MAX,
        "<=" => i64::MIN..=number,
        "<" => i64::MIN..=number.saturating_sub(1),
        _ => number..=number,
    })
}

fn search(term: &Term) -> Test {
    // The index splits at spaces and punctuation, so it has no marks, and no words of scripts written without spaces.
    if term.value.contains(words::is_unspaced) || !term.value.contains(char::is_alphanumeric) {
        return Test::Body(term.value.to_lowercase());
    }
    Test::Words(Words { text: term.value.replace('\0', " "), prefix: !term.quoted })
}
