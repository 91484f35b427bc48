//! The rules that there are, with their effects and whatever keeps them from working.

use chrono::{Local, Utc};
use scry_home::DataDir;
use scry_insight::{
    notices::{Notice, NoticeKind},
    rules::{self, effect},
};
use scry_rules::{Action, Rule, file};
use serde::Serialize;

use super::{Known, RuleDraft, RuleEffect, UnreadableRule};
use crate::{Context, Result};

#[derive(Debug, Clone, Default, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct RuleList {
    pub rules: Vec<ListedRule>,
    /// These let traffic through.
    pub unreadable: Vec<UnreadableRule>,
    /// Why the whole file cannot be read, so that no rule holds.
    pub file_problem: Option<String>,
    /// Why there are no effects.
    pub store_problem: Option<String>,
}

/// The field names are a public contract.
#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct ListedRule {
    #[serde(flatten)]
    pub rule: Rule,
    /// One line. Names are in backticks.
    pub summary: String,
    /// It is a planned fault whose time is over.
    pub ended: bool,
    pub effect: Option<RuleEffect>,
    /// Why it could not be applied.
    pub problems: Vec<String>,
    /// Why it may touch nothing.
    pub remarks: Vec<String>,
}

/// From the file alone, so without effects and remarks.
pub fn list(data: &DataDir) -> RuleList {
    let listed = |rule: Rule| ListedRule {
        summary: RuleDraft::of(&rule).summary(),
        ended: rule.has_ended(Utc::now()),
        effect: None,
        problems: missing_paths(&rule),
        remarks: Vec::new(),
        rule,
    };
    match file::load(data) {
        Ok(file) => RuleList {
            rules: file.rules.into_iter().map(listed).collect(),
            unreadable: file.unreadable,
            ..RuleList::default()
        },
        Err(error) => RuleList { file_problem: Some(error.to_string()), ..RuleList::default() },
    }
}

pub fn with_effects(context: &Context) -> RuleList {
    let mut list = list(context.data());
    if !list.rules.is_empty() {
        list.store_problem = add_effects(context, &mut list.rules).err().map(|error| error.message);
    }
    list
}

fn add_effects(context: &Context, listed: &mut [ListedRule]) -> Result<()> {
    let (db, all) = (context.db()?, Vec::from_iter(listed.iter().map(|it| it.rule.clone())));
    let known = Known::read(context, all.iter().map(|rule| rule.server.as_str()));
    for ListedRule { rule, ended, effect, problems, remarks, .. } in listed {
        *effect = Some(effect::of(db, rule, &all)?);
        problems.extend(rules::problems(db, rule)?);
        if !*ended {
            *remarks = known.remarks(&RuleDraft::of(rule));
        }
    }
    Ok(())
}

fn missing_paths(rule: &Rule) -> Vec<String> {
    let Action::KeepAlive { watch } = &rule.action else { return Vec::new() };
    let missing = watch.iter().filter(|path| !path.exists());
    missing.map(|path| format!("The watched path `{}` does not exist.", path.display())).collect()
}

/// The rules that cannot be read, and the planned faults that have not ended.
pub fn notices(data: &DataDir) -> Vec<Notice> {
    let RuleList { rules, unreadable, file_problem, .. } = list(data);
    let failed = |server, message| Notice::standing(NoticeKind::RuleFailed, server, message);
    let mut all =
        Vec::from_iter(file_problem.map(|cause| failed(None, format!("No rule is applied: {cause}"))));
    all.extend(unreadable.iter().map(|rule| failed(rule.server.clone(), unreadable_text(rule))));
    for ListedRule { rule, summary, .. } in rules.into_iter().filter(|listed| !listed.ended) {
        let Some(until) = rule.until else { continue };
        let is_today = until.with_timezone(&Local).date_naive() == Local::now().date_naive();
        let end = until.with_timezone(&Local).format(if is_today { "%H:%M" } else { "%Y-%m-%d %H:%M" });
        let message = format!("Rule {} is a planned fault until {end}: {summary}", rule.id);
        let notice = Notice::standing(NoticeKind::PlannedFault, Some(rule.server), message);
        all.push(Notice { at: rule.created_at, until: Some(until), ..notice });
    }
    all
}

pub fn unreadable_text(UnreadableRule { id, cause, .. }: &UnreadableRule) -> String {
    let rule = id.map_or("A rule".to_owned(), |id| format!("Rule {id}"));
    format!("{rule} cannot be read, and is not applied: {cause}")
}
