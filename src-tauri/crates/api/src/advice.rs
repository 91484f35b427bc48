//! What to change, the most worthwhile first.

use scry_insight::advice::{self, subject_of};
pub use scry_insight::advice::{Advice, AdviceKind};
use scry_rules::Rule;

use crate::{Context, Error, ErrorCode, Result, Selection, lessons, rules::RuleDraft};

/// Empty if nothing is worth saying.
pub fn list(context: &Context, selection: &Selection) -> Result<Vec<Advice>> {
    Ok(advice::of(context.db()?, selection, &lessons::decided(context)?, &rules(context))?)
}

/// The rule that was shown with this id, and never one that the advice has proposed since.
pub fn proposal(context: &Context, selection: &Selection, id: &str) -> Result<RuleDraft> {
    let rules = rules(context);
    // Advice may step back once its rule is there.
    if let Some(added) = rules.iter().find(|rule| rule.advice.as_deref() == Some(id)) {
        return Ok(RuleDraft::of(added));
    }
    let all = advice::all(context.db()?, selection, &lessons::decided(context)?, &rules)?;
    let again = "Run `scry advise`, with the same filter if it had one, and apply the id that it shows";
    match all.into_iter().find(|advice| subject_of(&advice.id) == subject_of(id)) {
        Some(Advice { id: known, rule: Some(draft), .. }) if known == id => Ok(draft),
        Some(Advice { id: known, rule: None, .. }) if known == id => {
            Err(Error::refused(format_args!("advice {id} proposes no rule. `scry rules add` adds your own")))
        }
        Some(_) => Err(Error::refused(format_args!(
            "that advice proposes another rule than `{id:.40}` stood for, so nothing was added. {again}"
        ))),
        None => Err(Error::new(ErrorCode::NotFound, format_args!("there is no advice `{id:.40}`. {again}"))),
    }
}

/// Rules that cannot be read answer nothing, and have a notice of their own.
fn rules(context: &Context) -> Vec<Rule> {
    scry_rules::file::load(context.data()).unwrap_or_default().rules
}
