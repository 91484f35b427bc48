//! The few changes most worth making: lessons, and what `tools` and `unused` find.

mod proposals;
mod tools;
mod unused;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
};

pub use proposals::subject_of;
use scry_db::{Db, Error, columns};
use scry_home::Digest;
use scry_query::Selection;
use scry_rules::Rule;
use serde::Serialize;
pub(crate) use tools::large_results;

use crate::{
    earlier::Earlier,
    history::{self, ToolCall},
    lessons::{self, Decided, Lesson},
    playbook::untrusted,
    rules::RuleDraft,
};

const MAX_ADVICE: usize = 20;
/// For ranking only: a failure costs one more request to the model, which reads its context again.
const FAILURE_TOKENS: u64 = 20_000;

/// The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Advice {
    /// With a rule, its part after a `-` changes whenever the rule does.
    pub id: String,
    pub kind: AdviceKind,
    pub server: String,
    /// `None` if it is about the whole server.
    pub tool: Option<String>,
    /// Names and quoted data are in backticks.
    pub message: String,
    /// Those that `query` opens, and how many of them failed.
    pub calls: u32,
    pub failed: u32,
    pub sessions: u32,
    /// An estimate of those at stake.
    pub tokens: u64,
    /// Narrows the selection to its evidence.
    pub query: String,
    /// For a lesson, the filter for the calls that it warns of, in any store.
    pub when: Option<String>,
    pub rule: Option<RuleDraft>,
    /// The id of a rule that answers it already.
    pub answered_by: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, specta::Type)]
#[serde(rename_all = "kebab-case")]
pub enum AdviceKind {
    Lesson,
    /// Many of a tool's calls are refused, and no lesson says why.
    Failing,
    LargeResults,
    Timeouts,
    Crashes,
    Outages,
    Repeats,
    UnusedTools,
}

impl Advice {
    /// About these calls, all of whose result tokens are at stake.
    fn new(
        kind: AdviceKind,
        server: &str,
        tool: Option<&str>,
        calls: &[&ToolCall],
        query: String,
        message: String,
    ) -> Self {
        let id = Digest::of(serde_json::json!([kind, server, tool]).to_string().as_bytes())[..10].to_owned();
        Self {
            id,
            kind,
            server: server.to_owned(),
            tool: tool.map(str::to_owned),
            message,
            calls: calls.len() as u32,
            failed: calls.iter().filter(|call| call.status.is_error()).count() as u32,
            sessions: sessions(calls) as u32,
            tokens: calls.iter().map(|call| call.result_tokens).sum(),
            query,
            when: None,
            rule: None,
            answered_by: None,
        }
    }

    fn worth(&self) -> u64 {
        // An agent that fails the same way nine times has one problem, and unused tools are no cause of failures.
        let failures =
            if self.kind == AdviceKind::UnusedTools { 0 } else { self.failed.min(3 * self.sessions) };
        self.tokens + u64::from(failures) * FAILURE_TOKENS
    }
}

/// The most worthwhile first, and last what one of `rules` answers. Scry's own calls do not count.
pub fn of(db: &Db, selection: &Selection, decided: &[Decided], rules: &[Rule]) -> Result<Vec<Advice>, Error> {
    let (answered, open) =
        all(db, selection, decided, rules)?.into_iter().partition(|it| it.answered_by.is_some());
    Ok([ranked(open), ranked(answered)].concat())
}

/// In no order, and with what is too slight for the list.
pub fn all(
    db: &Db,
    selection: &Selection,
    decided: &[Decided],
    rules: &[Rule],
) -> Result<Vec<Advice>, Error> {
    let _snapshot = columns::snapshot(db)?;
    let selection = &selection.without_own();
    let wider = &lessons::whatever_the_outcome(selection);
    let history = history::of(db, wider, history::MAX_CALLS)?;
    let earlier = Earlier::of(db, &history)?;
    let lessons = lessons::learn(db, wider, &history, &earlier, decided)?;
    // Rates are those among all calls, and evidence is what the filter picks of them.
    let picked = (wider.filter != selection.filter).then(|| history::ids(db, selection)).transpose()?;
    let is_picked = |call: &ToolCall| picked.as_ref().is_none_or(|ids| ids.contains(&call.id));

    let by_id: HashMap<_, _> = history.calls.iter().map(|call| (call.id, call)).collect();
    let mut all = Vec::new();
    for lesson in lessons.iter().filter(|lesson| lesson.holds()) {
        let calls = Vec::from_iter(lesson.met.iter().map(|id| by_id[id]).filter(|call| is_picked(call)));
        all.extend(Some(of_lesson(lesson, &calls)).filter(|advice| advice.failed > 0));
    }
    let explained: HashSet<_> = lessons.iter().flat_map(|lesson| &lesson.met).copied().collect();
    let all_tokens = history.calls.iter().map(|call| call.result_tokens).sum();
    for calls in history.by_tool() {
        let tool = tools::Tool { calls: &calls, is_picked: &is_picked };
        all.extend(tool.troubles(db)?);
        all.extend(tool.large_results(all_tokens));
        all.extend(tool.repeats(&earlier, &explained));
        all.extend(tool.failing(db, &history, &explained)?);
    }
    all.extend(unused::of(db, selection, &history, rules)?);
    let terms = history.terms();
    for advice in &mut all {
        advice.query = format!("{} {terms}", advice.query);
        advice.settle(rules);
    }
    Ok(all)
}

fn of_lesson(lesson: &Lesson, calls: &[&ToolCall]) -> Advice {
    // The user's words may lack one.
    let stop = if lesson.server_text.is_none() || lesson.text.ends_with(['.', '!', '?']) { "" } else { "." };
    let message = format!("{}{stop}{}", lesson.text, said(lesson.server_text.as_deref()));
    let failures = calls.iter().filter(|call| call.is_refused());
    Advice {
        id: lesson.id.clone(),
        when: Some(lesson.when.clone()),
        rule: Some(lesson.rule.clone()),
        // What was sent in vain, at four bytes a token, and the errors.
        tokens: failures.map(|call| call.request_bytes / 4 + call.result_tokens).sum(),
        ..Advice::new(
            AdviceKind::Lesson,
            &lesson.server,
            lesson.tool.as_deref(),
            calls,
            lesson.query.clone(),
            message,
        )
    }
}

fn said(server_text: Option<&str>) -> String {
    server_text.map_or(String::new(), |text| format!(" The server said {}.", untrusted::quote(text)))
}

fn sessions(calls: &[&ToolCall]) -> usize {
    BTreeSet::from_iter(calls.iter().map(|call| call.session)).len()
}

/// Each further piece of one kind counts for less, so that the head of the list shows every kind of problem. Lessons
/// differ from each other, and none is left out.
fn ranked(mut all: Vec<Advice>) -> Vec<Advice> {
    all.sort_by_cached_key(|advice| (Reverse(advice.worth()), advice.id.clone()));
    let mut of_kind = HashMap::<AdviceKind, u64>::new();
    let mut weighed = Vec::from_iter(all.into_iter().map(|advice| {
        let rank = of_kind.entry(advice.kind).or_default();
        *rank += u64::from(advice.kind != AdviceKind::Lesson);
        (advice.worth() / rank.pow(2).max(1), advice)
    }));
    weighed.sort_by_key(|(weight, _)| Reverse(*weight));
    let lessons = weighed.iter().filter(|(_, advice)| advice.kind == AdviceKind::Lesson).count();
    let mut others = 0..MAX_ADVICE.saturating_sub(lessons).max(MAX_ADVICE / 2);
    let all = weighed.into_iter().map(|(_, advice)| advice);
    all.filter(|advice| advice.kind == AdviceKind::Lesson || others.next().is_some()).collect()
}
