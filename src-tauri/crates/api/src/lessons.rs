//! Lessons, and the user's decisions on them.

use chrono::Local;
use scry_filter::Filter;
pub use scry_insight::lessons::{Lesson, LessonContrast, LessonKind, LessonState};
use scry_insight::{
    lessons::{self, Decided},
    playbook::{ToolsOptions, untrusted},
};
use serde::Deserialize;

use crate::{Context, Error, ErrorCode, Result, Scope, filter, library};

const MAX_TEXT_CHARS: usize = 400;

#[derive(Debug, Clone, Deserialize, specta::Type)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum LessonDecision {
    Accept,
    /// Accepts it in the user's own words.
    Reword {
        text: String,
    },
    Drop,
    /// Forgets the decision, and the user's words with it.
    Restore,
}

/// The calls that a lesson was learned from.
#[derive(Debug, Clone, Deserialize, specta::Type)]
#[serde(untagged)]
pub enum LessonSource {
    Playbook { options: ToolsOptions },
    Filter { query: String, scope: Scope },
}

/// Dropped and expired ones too. Terms on how calls ended are passed over, and each lesson's queries are complete.
pub fn list(context: &Context, query: &str, scope: Scope) -> Result<Vec<Lesson>> {
    let selection = filter::select(query, scope)?;
    let terms = Filter::terms(query, &selection.now)?.into_iter().zip(&selection.filter.clauses);
    let kept =
        terms.filter(|(_, clause)| !lessons::is_about_outcome(&clause.test)).map(|(term, _)| term.text);
    let kept = Vec::from_iter(kept).join(" ");
    let mut lessons = lessons::list(context.db()?, &selection, &decided(context)?)?;
    lessons.iter_mut().for_each(|lesson| lesson.narrow(&kept));
    Ok(lessons)
}

/// A lesson that has no decision yet is looked for in each of `sources`.
pub fn decide(context: &Context, id: &str, decision: LessonDecision, sources: &[LessonSource]) -> Result<()> {
    // The id of its advice will do too.
    let id = scry_insight::advice::subject_of(id);
    let mut decided = find(context, id, sources)?;
    match decision {
        LessonDecision::Accept => decided.state = LessonState::Accepted,
        LessonDecision::Drop => decided.state = LessonState::Dropped,
        LessonDecision::Reword { text } => {
            (decided.state, decided.text) = (LessonState::Accepted, Some(one_line(&text)?));
        }
        LessonDecision::Restore => return Ok(library::open(context)?.set_lesson::<Decided>(id, None)?),
    }
    mask(&mut decided, &scry_home::redactor(context.data())?);
    Ok(library::open(context)?.set_lesson(id, Some(&decided))?)
}

/// Under today's redaction rules.
pub(crate) fn decided(context: &Context) -> Result<Vec<Decided>> {
    if !context.data().library_db().exists() {
        return Ok(Vec::new());
    }
    let library = library::open(context)?;
    let mut all: Vec<Decided> = library.lessons()?;
    // While the rules cannot be read, the last ones hold, as they do for the calls.
    if !all.is_empty()
        && let Ok(redactor) = scry_home::redactor(context.data())
    {
        for decided in &mut all {
            let stored = decided.clone();
            mask(decided, &redactor);
            if *decided != stored {
                library.set_lesson(&stored.id, Some(decided))?;
            }
        }
    }
    Ok(all)
}

/// After calls have been deleted from `db`.
pub(crate) fn forget_deleted(context: &Context, db: &scry_db::Db) -> Result<()> {
    for stored in decided(context)? {
        let mut decided = stored.clone();
        decided.forget_deleted(db)?;
        if decided != stored {
            library::open(context)?.set_lesson(&stored.id, Some(&decided))?;
        }
    }
    Ok(())
}

fn mask(decided: &mut Decided, redactor: &scry_redact::Redactor) {
    decided.mask(|argument, text| match !argument.is_empty() && redactor.hides(argument, text) {
        true => scry_redact::MASK.to_owned(),
        false => redactor.text(text).into_owned(),
    });
}

fn find(context: &Context, id: &str, sources: &[LessonSource]) -> Result<Decided> {
    let decided = decided(context)?;
    for source in sources {
        let selection = match source {
            LessonSource::Playbook { options } => options.selection(Local::now())?,
            LessonSource::Filter { query, scope } => filter::select(query, scope.clone())?,
        };
        if let Some(lesson) =
            lessons::list(context.db()?, &selection, &decided)?.into_iter().find(|it| it.id == id)
        {
            return Ok(lesson.record);
        }
    }
    let missing = || Error::new(ErrorCode::NotFound, format_args!("there is no lesson `{id:.40}`"));
    decided.into_iter().find(|decided| decided.id == id).ok_or_else(missing)
}

/// It becomes one item of a list in a marked block.
fn one_line(text: &str) -> Result<String> {
    let text = Vec::from_iter(untrusted::visible(text).split_whitespace()).join(" ");
    match text.chars().count() {
        0 => Err(Error::refused("a lesson needs some text. Drop it to leave it out")),
        1..=MAX_TEXT_CHARS => Ok(text),
        _ => Err(Error::refused(format_args!("a lesson has at most {MAX_TEXT_CHARS} characters"))),
    }
}
