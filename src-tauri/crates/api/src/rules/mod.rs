//! The user's rules: adding and removing them, and what they would do and have done.
//!
//! A change needs only `rules.json`. The store adds remarks and figures, and may be locked or damaged.

mod checking;
mod known;
mod listing;
mod restart;
mod sharing;

use chrono::{TimeDelta, Utc};
use known::Known;
pub(crate) use listing::notices;
pub use listing::{ListedRule, RuleList, list, unreadable_text, with_effects};
pub use restart::{RestartState, Restarted, RestartedConnection, restart};
use scry_home::DataDir;
use scry_insight::rules::preview;
pub use scry_insight::rules::{
    RuleDraft,
    effect::{RuleEffect, RuleFailures, RuleVerdict},
    preview::{ModelText, PastEffect},
};
use scry_rules::file;
pub use scry_rules::{Action, ActionKind, Rule, file::UnreadableRule};
use serde::Serialize;
pub use sharing::{RulesExport, RulesImport, export, exported_text, preview_import};

use crate::{Context, Result};

/// How long a fault that has ended stays in the list, with what it did.
const ENDED_KEPT: TimeDelta = TimeDelta::days(7);

/// The field names here are a public contract.
#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct RulePreview {
    /// As it would be added.
    pub draft: RuleDraft,
    /// One line. Names are in backticks.
    pub summary: String,
    pub texts: Vec<ModelText>,
    /// `None` if the store cannot be read.
    pub past: Option<PastEffect>,
    /// Why it may not do what is expected.
    pub remarks: Vec<String>,
    /// The id of a rule that does the same already.
    pub existing: Option<u32>,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct AddedRules {
    /// One for each draft.
    pub rules: Vec<AddedRule>,
    /// Set if a running connection has not confirmed the change.
    pub warning: Option<String>,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct AddedRule {
    #[serde(flatten)]
    pub rule: Rule,
    pub summary: String,
    /// `false` if the same rule was there already.
    pub is_new: bool,
}

pub struct RemovedRules {
    /// Those that could be read.
    pub rules: Vec<Rule>,
    pub unreadable: usize,
    pub warning: Option<String>,
}

/// Writes nothing, and refuses what [`add`] would.
pub fn preview(context: &Context, draft: RuleDraft) -> Result<RulePreview> {
    preview_with(context, &Known::read(context, [draft.server.as_str()]), draft)
}

fn preview_with(context: &Context, known: &Known, draft: RuleDraft) -> Result<RulePreview> {
    let draft = checking::checked(RuleDraft { server: known.server_meant(&draft.server), ..draft })?;
    let rules = file::load(context.data())?.rules;
    let mut remarks = known.remarks(&draft);
    remarks.extend(checking::remarks(&draft, &rules));
    let (texts, past) = match context.db().and_then(|db| Ok(preview::of(db, &draft)?)) {
        Ok((texts, past)) => (texts, Some(past)),
        Err(error) if error.code == crate::ErrorCode::Cancelled => return Err(error),
        Err(error) => {
            remarks.push(format!("It cannot be tried on past calls: {error}."));
            (preview::texts_alone(&draft), None)
        }
    };
    let existing = rules.iter().find(|rule| draft.is_like(rule)).map(|rule| rule.id);
    Ok(RulePreview { summary: draft.summary(), draft, texts, past, remarks, existing })
}

/// Adds a rule as it was typed, with the remarks that a preview would have made. It waits only briefly for the store.
pub fn add_typed(data: &DataDir, draft: RuleDraft) -> Result<(AddedRule, Vec<String>)> {
    let draft = checking::checked(draft)?;
    let known = Known::briefly(data, &draft.server);
    let draft = RuleDraft { server: known.server_meant(&draft.server), ..draft };
    let mut remarks = known.remarks(&draft);
    remarks.extend(checking::remarks(&draft, &file::load(data)?.rules));
    let AddedRules { mut rules, warning } = add(data, vec![draft])?;
    remarks.extend(warning);
    Ok((rules.remove(0), remarks))
}

/// Adds all or none. They hold for the next request of each running connection.
pub fn add(data: &DataDir, drafts: Vec<RuleDraft>) -> Result<AddedRules> {
    let drafts = drafts.into_iter().map(checking::checked).collect::<Result<Vec<_>>>()?;
    let (now, mut rules) = (Utc::now(), file::load(data)?.rules);
    let long_ended = rules.iter().filter(|rule| rule.has_ended(now - ENDED_KEPT)).map(|rule| rule.id);
    let (long_ended, old) = (Vec::from_iter(long_ended), rules.len());
    let mut places = Vec::new();
    for draft in &drafts {
        let like = rules.iter().position(|rule| draft.is_like(rule));
        places.push((like.unwrap_or(rules.len()), like.is_none()));
        rules.extend(like.is_none().then(|| draft.to_rule(now)));
    }
    let new = rules.split_off(old);
    if !long_ended.is_empty() {
        // Another process may have been first.
        file::remove(data, &long_ended).map(drop).unwrap_or_else(|error| tracing::debug!("{error}"));
    }
    if !new.is_empty() {
        rules.extend(file::add(data, new)?);
    }
    let added = |(place, is_new): (usize, bool)| {
        let rule = rules[place].clone();
        AddedRule { summary: RuleDraft::of(&rule).summary(), rule, is_new }
    };
    Ok(AddedRules { rules: places.into_iter().map(added).collect(), warning: announce(data) })
}

/// Removes all or none. `None` is every rule, readable or not.
pub fn remove(data: &DataDir, ids: Option<&[u32]>) -> Result<RemovedRules> {
    let unreadable = file::load(data)?.unreadable.into_iter();
    let unreadable =
        unreadable.filter(|rule| ids.is_none_or(|ids| rule.id.is_some_and(|id| ids.contains(&id))));
    let rules = match ids {
        Some(ids) => file::remove(data, ids)?,
        None => file::remove_all(data)?,
    };
    Ok(RemovedRules { rules, unreadable: unreadable.count(), warning: announce(data) })
}

/// Undoes [`remove`]. Each rule has its id and its time again, and so its effect.
pub fn restore(data: &DataDir, removed: Vec<Rule>) -> Result<()> {
    file::restore(data, removed)?;
    announce(data);
    Ok(())
}

/// Those that the server has listed or answered for.
pub fn tool_names(context: &Context, server: &str) -> Result<Vec<String>> {
    Ok(scry_insight::rules::tool_names(context.db()?, server)?.into_iter().collect())
}

fn announce(data: &DataDir) -> Option<String> {
    let silent = scry_relay::control::reload_rules(data);
    let connections = scry_insight::playbook::wording::count(silent as u64, "running connection");
    (silent > 0)
        .then(|| format!("{connections} did not answer. A suspended one takes the change when it resumes."))
}
