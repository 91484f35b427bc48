//! The rule that a piece of advice proposes, and the rule that answers it already.

use scry_db::{Db, Error, columns, sequences::TOOL_CALLS};
use scry_home::Digest;
use scry_rules::{Action, ActionKind, Rule};
use scry_wire::Status;

use super::{Advice, AdviceKind};
use crate::{
    history::ToolCall,
    playbook::untrusted,
    rules::{RuleDraft, hidden_character, picks_tool},
};

/// Few and round, so that a proposal seldom moves as calls come.
const CAPS: [u32; 5] = [2000, 4000, 6000, 8000, 10_000];
/// For a tool whose results are all large.
const USUAL_CAP: u32 = 4000;
pub const REUSE: &str = "If you have called this tool with the same arguments before, reuse that result unless it may have changed.";
pub const CHANGE_FIRST: &str =
    "If this error is about the request, the same arguments will fail again. Change them before you retry.";

/// The lowest that lets nine in ten of the tool's ordinary results through whole.
pub fn cap(calls: &[&ToolCall]) -> Action {
    let highest = CAPS[CAPS.len() - 1];
    let worked = calls.iter().filter(|call| call.status == Status::Ok).map(|call| call.result_tokens);
    let mut ordinary = Vec::from_iter(worked.filter(|tokens| *tokens <= highest.into()));
    ordinary.sort_unstable();
    let tokens = ordinary.get((ordinary.len() * 9).div_ceil(10).saturating_sub(1));
    let fitting = tokens.and_then(|tokens| CAPS.into_iter().find(|cap| u64::from(*cap) >= *tokens));
    Action::Cap { tokens: fitting.unwrap_or(USUAL_CAP) }
}

/// A server that has only said that something broke off is still up, and a bridge outlives its sessions anyway.
pub fn keep_alive(db: &Db, crashed: &[&ToolCall]) -> Result<Option<RuleDraft>, Error> {
    let sql = "SELECT coalesce(transport, 'stdio') = 'stdio' FROM calls WHERE id = ?";
    let Some(unanswered) = crashed.iter().rfind(|call| call.duration_us.is_none()) else { return Ok(None) };
    let is_local: bool = db.query_row(sql, [unanswered.id], |row| row.get(0))?;
    Ok(is_local.then(|| RuleDraft::new(&unanswered.server, None, Action::KeepAlive { watch: Vec::new() })))
}

/// A rule holds in every project, so it leaves out a tool that agents have called anywhere, at any time.
pub fn hide(db: &Db, server: &str, unused: &[&str], listed: &[&str]) -> Result<Option<RuleDraft>, Error> {
    let sql =
        format!("SELECT DISTINCT tool FROM calls WHERE {TOOL_CALLS} AND server = ? AND client IS NOT ?");
    let called: Vec<String> = columns::all(db, &sql, [server, scry_db::own::OWN_NAME], |row| row.get(0))?;
    // A list of names ignores case.
    let is_alone = |name: &str| listed.iter().filter(|other| other.eq_ignore_ascii_case(name)).count() == 1;
    let is_called = |name: &str| called.iter().any(|other| other.eq_ignore_ascii_case(name));
    let mut names = Vec::from_iter(unused.iter().filter_map(|name| untrusted::tool(name)));
    names.retain(|name| is_alone(name) && !is_called(name));
    names.sort_unstable();
    Ok(match names[..] {
        [] => None,
        [only] => Some(RuleDraft::new(server, Some(only), Action::Hide)),
        _ => Some(RuleDraft {
            when: Some(format!("tool:{}", names.join(","))),
            ..RuleDraft::new(server, None, Action::Hide)
        }),
    })
}

/// The rule that keeps `tool` out of the server's list.
pub fn hiding<'a>(rules: &'a [Rule], server: &str, tool: &str) -> Option<&'a Rule> {
    let mut hides = rules.iter().filter(|rule| rule.server == server && rule.action == Action::Hide);
    hides.find(|rule| picks_tool(&RuleDraft::of(rule), tool) == Some(true))
}

impl Advice {
    /// Ties the id to the proposed rule, so that an id that was shown with one text can never add another.
    pub(super) fn settle(&mut self, rules: &[Rule]) {
        let can_be_added = |draft: &RuleDraft| {
            draft.to_rule(chrono::Utc::now()).check().is_ok()
                && draft.action.text().and_then(hidden_character).is_none()
        };
        self.rule = self.rule.take().filter(can_be_added);
        if let Some(draft) = &mut self.rule {
            let digest = Digest::of(serde_json::json!(draft).to_string().as_bytes());
            self.id = format!("{}-{}", self.id, &digest[..8]);
            draft.advice = Some(self.id.clone());
        }
        self.answered_by = self.answering(rules).map(|rule| rule.id);
        if let Some(rule) = self.answered_by {
            self.message += &format!(" Rule {rule} answers this already.");
        }
    }

    fn answering<'a>(&self, rules: &'a [Rule]) -> Option<&'a Rule> {
        let covers = |rule: &Rule| {
            self.tool.as_ref().is_some_and(|tool| picks_tool(&RuleDraft::of(rule), tool) == Some(true))
        };
        let answers = |rule: &&Rule| match (self.kind, rule.action.kind()) {
            _ if rule.advice.as_ref() == Some(&self.id) => true,
            _ if self.rule.as_ref().is_some_and(|draft| draft.is_like(rule)) => true,
            (AdviceKind::Crashes, ActionKind::KeepAlive) => self.rule.is_some(),
            (AdviceKind::LargeResults, ActionKind::Cap) | (_, ActionKind::Hide) => covers(rule),
            _ => false,
        };
        rules.iter().filter(|rule| rule.server == self.server).find(answers)
    }
}

/// The part of an id that stays the same for as long as the advice is about the same thing.
pub fn subject_of(id: &str) -> &str {
    id.split_once('-').map_or(id, |(subject, _)| subject)
}
