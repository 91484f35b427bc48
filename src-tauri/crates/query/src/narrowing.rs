//! Changing a filter's text as a click asks, so that no front end quotes or joins terms.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use scry_db::{Call, Db, Error, calls::expression};
use scry_filter::{Field, Term, term, term_or_unknown};
use serde::Deserialize;

use crate::calls;

/// As many as fit in one term.
const MAX_IDS: usize = 100;

#[derive(Debug, Clone, Deserialize, specta::Type)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum FilterEdit {
    /// Adds another filter's terms.
    Add { query: String },
    /// Adds a term for exactly this value.
    Term { key: String, value: String },
    /// Adds any text, as words that must stand in that order.
    Phrase { text: String },
    /// Keeps the calls that have something in common with this one, or hides them.
    Like { call: i64, by: Likeness, hide: bool },
    /// Keeps these calls. Too many to name are found by their time, among those that `within` picks.
    Calls { ids: Vec<i64>, within: String },
    /// Keeps the calls that started from one time to another, both included.
    Period { first: DateTime<Utc>, last: DateTime<Utc> },
    /// Looks for its plain words inside longer ones too.
    InsideWords,
}

#[derive(Debug, Clone, Copy, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    /// Or the method, for a call that has none.
    Tool,
    Server,
    Agent,
    Session,
    /// The cause of its failure.
    Cause,
}

/// The terms that an edit adds.
pub fn terms_of(db: &Db, edit: FilterEdit) -> Result<String, Error> {
    Ok(match edit {
        FilterEdit::Add { query } => query,
        FilterEdit::Term { key, value } => term(&key, &value),
        FilterEdit::Phrase { text } => {
            let words = Vec::from_iter(text.split_whitespace()).join(" ");
            let start = words.get(..words.floor_char_boundary(500)).unwrap_or_default();
            // Half a word would match nothing.
            let start = start.rsplit_once(' ').filter(|_| start.len() < words.len()).map_or(start, |it| it.0);
            format!("\"{}\"", start.replace('\\', "\\\\").replace('"', "\\\""))
        }
        FilterEdit::Like { call, by, hide } => {
            let call = calls::get(db, call)?;
            let shared = shared_term(db, &call, by)?;
            match by {
                _ if hide => format!("-{shared}"),
                Likeness::Tool | Likeness::Cause => format!("{} {shared}", term("server", &call.server)),
                _ => shared,
            }
        }
        FilterEdit::Calls { ids, .. } if ids.len() <= MAX_IDS => {
            format!("id:{}", Vec::from_iter(ids.iter().map(i64::to_string)).join(","))
        }
        FilterEdit::Calls { ids, within } => {
            let sql = "SELECT min(started_at), max(started_at) FROM calls WHERE id IN (SELECT value FROM json_each(?))";
            let (first, last): (i64, i64) = db.query_row(sql, [format!("{ids:?}")], |row| row.try_into())?;
            let at = |micros| scry_db::columns::time(micros).to_rfc3339_opts(SecondsFormat::Micros, true);
            format!("{within} since:{} until:{}", at(first), at(last + 1))
        }
        FilterEdit::Period { first, last } => {
            let second = |at: DateTime<Utc>| at.to_rfc3339_opts(SecondsFormat::Secs, true);
            format!("since:{} until:{}", second(first), second(last + TimeDelta::seconds(1)))
        }
        FilterEdit::InsideWords => String::new(),
    })
}

fn shared_term(db: &Db, call: &Call, by: Likeness) -> Result<String, Error> {
    Ok(match by {
        Likeness::Tool => {
            call.tool.as_ref().map_or_else(|| term("method", &call.method), |it| term("tool", it))
        }
        Likeness::Server => term("server", &call.server),
        Likeness::Agent => term_or_unknown("agent", call.agent.as_deref()),
        Likeness::Session => term_or_unknown("session", call.session_id.as_deref()),
        Likeness::Cause => {
            let sql = format!("SELECT {} FROM calls WHERE id = ?", expression(Field::Cause));
            let cause: Option<String> = db.query_row(&sql, [call.id], |row| row.get(0))?;
            cause.map_or_else(|| term("status", call.status.word()), |cause| term("cause", &cause))
        }
    })
}

/// Each term once. An added term takes the place of its opposite, and an added moment that of the moments before.
pub fn joined(kept: &[Term], added: &[Term]) -> String {
    let zooms = added.iter().any(is_moment);
    let is_same = |one: &Term, other: &Term| {
        (&one.key, &one.operator, &one.value) == (&other.key, &other.operator, &other.value)
    };
    let is_replaced = |old: &Term| {
        (zooms && is_moment(old)) || added.iter().any(|new| new.negated != old.negated && is_same(old, new))
    };
    let mut texts: Vec<&str> = Vec::new();
    for term in kept.iter().filter(|old| !is_replaced(old)).chain(added) {
        if !texts.contains(&term.text.as_str()) {
            texts.push(&term.text);
        }
    }
    texts.join(" ")
}

pub fn inside_words(terms: &[Term]) -> String {
    let deepen =
        |it: &Term| if it.key.is_none() && !it.negated { term("body", &it.value) } else { it.text.clone() };
    Vec::from_iter(terms.iter().map(deepen)).join(" ")
}

/// An edge of a time range, as a click on a chart writes them.
fn is_moment(term: &Term) -> bool {
    matches!(term.key.as_deref(), Some("since" | "until"))
        && !term.negated
        && DateTime::parse_from_rfc3339(&term.value).is_ok()
}
