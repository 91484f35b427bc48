//! What is asked of a new rule, beyond that a relay can apply it.

use std::path::PathBuf;

use chrono::Utc;
use scry_insight::rules::hidden_character;
use scry_rules::{Action, BadRule, MIN_CAP, Rule};

use super::RuleDraft;
use crate::{Error, Result};

/// Below this, the words that lead on are much of each part.
const SMALL_CAP: u32 = 400;
const MAX_FAULT_MS: i64 = 30 * 24 * 60 * 60 * 1000;

/// The draft as it is to be added.
pub fn checked(mut draft: RuleDraft) -> Result<RuleDraft> {
    draft.when = draft.when.map(|when| when.trim().to_owned()).filter(|when| !when.is_empty());
    let words = [Some(&*draft.server), draft.tool.as_deref(), draft.when.as_deref(), draft.action.text()];
    if let Some(hidden) = words.into_iter().flatten().find_map(hidden_character) {
        return Err(Error::refused(format_args!(
            "the rule has a character that cannot be seen, U+{:04X}. Take it out",
            u32::from(hidden)
        )));
    }
    match (&mut draft.action, draft.for_ms) {
        (Action::Cap { tokens }, _) if *tokens < MIN_CAP => {
            return Err(Error::refused(format_args!(
                "a cap of {tokens} leaves no room for any of the result. The least is {MIN_CAP} tokens, and a few \
                 thousand is usual"
            )));
        }
        (action, Some(_)) if !action.kind().is_fault() => {
            return Err(Error::refused(
                "only a delay or a failure ends by itself, so this rule takes no `--for`",
            ));
        }
        (_, Some(ms)) if !(1..=MAX_FAULT_MS).contains(&ms) => {
            return Err(Error::refused("a delay or a failure lasts from 1 ms to 30 days"));
        }
        (Action::KeepAlive { watch }, _) => *watch = watched(watch)?,
        _ => {}
    }
    match draft.to_rule(Utc::now()).check() {
        Ok(()) => Ok(draft),
        Err(BadRule::Filter(bad)) => Err(bad.into()),
        Err(bad) => Err(Error::refused(bad)),
    }
}

/// A link is kept as it is, since a build may point it elsewhere.
fn watched(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for path in paths {
        let failed = |cause| Error::refused(format_args!("cannot watch `{}`: {cause}", path.display()));
        // The app's folder means nothing to its user, so the command line makes paths absolute itself.
        if path.is_absolute() {
            path.metadata().map_err(failed)?;
        }
        all.extend((!all.contains(path)).then(|| path.clone()));
    }
    Ok(all)
}

/// What the other rules, or its own figure, make of it.
pub fn remarks(draft: &RuleDraft, rules: &[Rule]) -> Vec<String> {
    let covers = |rule: &&Rule| {
        rule.server == draft.server
            && rule.when.is_none()
            && (rule.tool.is_none() || rule.tool == draft.tool)
            && !draft.is_like(rule)
    };
    let overruling = rules.iter().filter(covers).find_map(|rule| match (&rule.action, &draft.action) {
        (_, Action::KeepAlive { .. }) => None,
        (Action::Hide, _) => Some(format!("Rule {} hides the tool, so this one has nothing to do.", rule.id)),
        (Action::Cap { tokens: lower }, Action::Cap { tokens }) if lower <= tokens => {
            Some(format!("Rule {} caps these results at {lower} tokens, and the lowest cap holds.", rule.id))
        }
        _ => None,
    });
    let own = match draft.action {
        Action::Cap { tokens } if tokens < SMALL_CAP => {
            Some("Under a cap this small, the words on how to read on take much of each part.".to_owned())
        }
        Action::Hide if draft.tool.is_none() && draft.when.is_none() => {
            Some("It names no tool, so it hides them all.".to_owned())
        }
        _ => None,
    };
    overruling.into_iter().chain(own).collect()
}
