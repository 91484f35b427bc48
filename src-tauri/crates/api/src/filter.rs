//! Choosing calls: the filter language, and the servers and projects that typed names mean.

use chrono::Local;
pub use scry_filter::{BadFilter, Completions, Term, count, period, size, span, term};
use scry_home::project;
pub use scry_query::narrowing::FilterEdit;
use scry_query::{connections, narrowing, projects, values};

use crate::{Context, Error, ErrorCode, Result, Scope, Selection};

/// The calls that `query` picks within `scope`, now. No term of a query can widen its scope.
pub fn select(query: &str, scope: Scope) -> Result<Selection, BadFilter> {
    Selection::new(query, scope, Local::now())
}

/// The terms of a valid filter. Spans are in UTF-16 units.
pub fn terms(text: &str) -> Result<Vec<Term>> {
    let terms = scry_filter::Filter::terms(text, &Local::now())?;
    Ok(terms.into_iter().map(|term| Term { span: term.span.to_utf16(text), ..term }).collect())
}

/// A valid filter, changed as a click asks.
pub fn edit(context: &Context, text: &str, edit: FilterEdit) -> Result<String> {
    let parse = |text: &str| scry_filter::Filter::terms(text, &Local::now());
    let kept = parse(text)?;
    if matches!(edit, FilterEdit::InsideWords) {
        return Ok(narrowing::inside_words(&kept));
    }
    Ok(narrowing::joined(&kept, &parse(&narrowing::terms_of(context.db()?, edit)?)?))
}

/// The cursor and the span are in UTF-16 units.
pub fn complete(context: &Context, text: &str, cursor: usize) -> Result<Completions> {
    let before: Vec<u16> = text.encode_utf16().take(cursor).collect();
    let found = values::complete(context.db()?, text, String::from_utf16_lossy(&before).len())?;
    Ok(Completions { span: found.span.to_utf16(text), ..found })
}

/// The server of that name, or else the only one that differs from it in case. It may have no record.
pub fn server_meant(context: &Context, typed: &str) -> Result<String> {
    Ok(connections::server_meant(context.db()?, typed)?)
}

/// The same for a recorded server, so that a misspelt name does not pass for one with nothing to report.
pub fn recorded_server(context: &Context, typed: &str) -> Result<String> {
    let name = server_meant(context, typed)?;
    require_server(context.db()?, &name).map(|()| name)
}

pub(crate) fn require_server(db: &scry_db::Db, name: &str) -> Result<()> {
    let message = match connections::servers(db)? {
        known if known.iter().any(|server| server == name) => return Ok(()),
        known if known.is_empty() => format!("nothing is recorded of `{name}`, or of any other server"),
        known => format!("nothing is recorded of `{name}`. There are: {}", known.join(", ")),
    };
    Err(Error::new(ErrorCode::NotFound, message))
}

/// Two folders of one name are two projects, and their sum would pass for either's figures.
pub(crate) fn project_meant(context: &Context, typed: &str) -> Result<String> {
    match project::meant(typed, &projects::list(context.db()?)?).as_slice() {
        [] => Ok(typed.to_owned()),
        [only] => Ok(only.clone()),
        several => Err(Error::refused(format_args!(
            "`{typed}` names several projects. Give the path of one: {}",
            several.join(", ")
        ))),
    }
}
