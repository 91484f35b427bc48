//! What is wrong with one tool, apart from what lessons tell.

use std::collections::{BTreeMap, HashSet};

use scry_db::{Db, Error, fault};
use scry_filter::term;
use scry_rules::Action;

use super::{Advice, AdviceKind, proposals, said, sessions};
use crate::{
    earlier::Earlier,
    history::{History, ToolCall, UNSEEN_ENDS},
    playbook::{
        echo, untrusted,
        wording::{count, number},
    },
    rules::RuleDraft,
};

const LARGE_TOKENS: u64 = 10_000;
/// A tool's large results, or its repeated ones, are worth a word from this many tokens in all.
const MIN_LARGE_TOKENS: u64 = 25_000;
const MIN_REPEATED_TOKENS: u64 = 5_000;
/// Less often than this, a failure is an accident.
const MIN_FAILURES: usize = 3;
const MIN_TROUBLE_RATE: f64 = 0.02;
/// Refusals that no lesson explains are worth a word in this many sessions, at this rate or at this rate for one cause.
const MIN_FAILING_SESSIONS: usize = 3;
const MIN_FAILING_RATE: f64 = 0.5;
const MIN_CAUSE_RATE: f64 = 0.2;

/// A fault of the server's, what to call it, and what to do about it.
#[rustfmt::skip]
const TROUBLES: [(&str, AdviceKind, &str, &str); 3] = [
    (fault::TIMED_OUT, AdviceKind::Timeouts, "timed out", "Make it answer sooner or do less at once, or raise the time limit."),
    (fault::CRASH, AdviceKind::Crashes, "broke off without a result", "Read the server's stderr at those calls, and fix what ends it."),
    (fault::OUTAGE, AdviceKind::Outages, "met a rate limit or a failing service", "Check that service and its quota, and have the server wait and retry."),
];

pub struct Tool<'a> {
    pub calls: &'a [&'a ToolCall],
    pub is_picked: &'a dyn Fn(&ToolCall) -> bool,
}

/// The calls of one tool with large results, if they are worth a word, and their term.
pub(crate) fn large_results<'a>(calls: &[&'a ToolCall]) -> Option<(Vec<&'a ToolCall>, String)> {
    let large = Vec::from_iter(calls.iter().copied().filter(|call| call.result_tokens > LARGE_TOKENS));
    (large.iter().map(|call| call.result_tokens).sum::<u64>() >= MIN_LARGE_TOKENS)
        .then(|| (large, format!("tokens>{LARGE_TOKENS}")))
}

impl Tool<'_> {
    fn those(&self, keep: impl Fn(&ToolCall) -> bool) -> Vec<&ToolCall> {
        self.calls.iter().copied().filter(|call| keep(call) && (self.is_picked)(call)).collect()
    }

    /// `happened` goes after the tool's name, and `rest` after the count.
    fn advice(
        &self,
        kind: AdviceKind,
        calls: &[&ToolCall],
        terms: &str,
        happened: &str,
        rest: &str,
    ) -> Advice {
        let ToolCall { server, tool, .. } = self.calls[0];
        let query = format!("{} {} {terms}", term("server", server), term("tool", tool));
        let share = format!("{} of {}", number(calls.len() as u64), count(self.calls.len() as u64, "call"));
        let mut message = format!("{} {happened} in {share}{rest}", untrusted::tool_named(tool));
        message[..1].make_ascii_uppercase();
        Advice::new(kind, server, Some(tool), calls, query, message)
    }

    fn proposing(&self, action: Action, advice: Advice) -> Advice {
        Advice {
            rule: Some(RuleDraft::new(&self.calls[0].server, Some(&self.calls[0].tool), action)),
            ..advice
        }
    }

    pub fn troubles(&self, db: &Db) -> Result<Vec<Advice>, Error> {
        let mut found = Vec::new();
        for (fault, kind, happened, remedy) in TROUBLES {
            let calls = self.those(|call| call.fault == Some(fault));
            let is_often = calls.len() as f64 >= MIN_TROUBLE_RATE * self.calls.len() as f64;
            let seen = if kind == AdviceKind::Crashes {
                format!(" -error:{}", UNSEEN_ENDS.join(","))
            } else {
                String::new()
            };
            if calls.len() >= MIN_FAILURES && is_often {
                let rule =
                    if kind == AdviceKind::Crashes { proposals::keep_alive(db, &calls)? } else { None };
                let (terms, rest) = (format!("fault:{fault}{seen}"), format!(". {remedy}"));
                found.push(Advice { rule, ..self.advice(kind, &calls, &terms, happened, &rest) });
            }
        }
        Ok(found)
    }

    pub fn large_results(&self, all_tokens: u64) -> Option<Advice> {
        let (large, terms) = large_results(&self.those(|_| true))?;
        let tokens = large.iter().map(|call| call.result_tokens);
        let percent = tokens.clone().sum::<u64>() * 100 / all_tokens;
        let share = if percent > 0 { format!(", {percent}% of all result tokens") } else { String::new() };
        let rest = format!(
            " (up to {}{share}). Cap or page its results, or have agents ask for less.",
            number(tokens.max()?)
        );
        let happened = format!("returned over {} tokens", number(LARGE_TOKENS));
        let advice = self.advice(AdviceKind::LargeResults, &large, &terms, &happened, &rest);
        Some(self.proposing(proposals::cap(self.calls), advice))
    }

    /// A repeated success wastes its tokens, and a repeated refusal a turn. To try again after a timeout is right.
    pub fn repeats(&self, earlier: &Earlier, explained: &HashSet<i64>) -> Option<Advice> {
        let refused = self.those(|call| call.is_refused() && earlier.is_repeat(call));
        let worked = self.those(|call| call.status == scry_wire::Status::Ok && earlier.is_repeat(call));
        let tokens: u64 = worked.iter().map(|call| call.result_tokens).sum();
        let (calls, terms, rest, action) = if worked.len() >= 2 && tokens >= MIN_REPEATED_TOKENS {
            (
                worked,
                "status:ok",
                ". Tell agents to reuse the first result.",
                Action::Note { text: proposals::REUSE.into() },
            )
        } else if refused.iter().filter(|call| !explained.contains(&call.id)).count() >= MIN_FAILURES {
            (
                refused,
                "fault:request",
                ", and failed again. Make its error say what to change.",
                Action::Hint { text: proposals::CHANGE_FIRST.into() },
            )
        } else {
            return None;
        };
        let happened = "was sent the same arguments again";
        let advice = self.advice(AdviceKind::Repeats, &calls, &format!("repeat:yes {terms}"), happened, rest);
        Some(self.proposing(action, advice))
    }

    pub fn failing(
        &self,
        db: &Db,
        history: &History,
        explained: &HashSet<i64>,
    ) -> Result<Option<Advice>, Error> {
        let refused = self.those(ToolCall::is_refused);
        let unexplained =
            Vec::from_iter(refused.iter().copied().filter(|call| !explained.contains(&call.id)));
        let is_common = |calls: &[&ToolCall], rate: f64| {
            sessions(calls) >= MIN_FAILING_SESSIONS && calls.len() as f64 >= rate * self.calls.len() as f64
        };
        let (refused, terms) = if is_common(&unexplained, MIN_FAILING_RATE) {
            (refused, "fault:request".to_owned())
        } else {
            let cause_of = |call: &ToolCall| call.cause.as_deref().unwrap_or_default().to_ascii_lowercase();
            let mut causes = BTreeMap::<_, Vec<_>>::new();
            unexplained.iter().for_each(|call| causes.entry(cause_of(call)).or_default().push(*call));
            let common = causes.iter().filter(|(_, calls)| is_common(calls, MIN_CAUSE_RATE));
            let Some((cause, _)) = common.max_by_key(|(_, calls)| (sessions(calls), calls.len())) else {
                return Ok(None);
            };
            let alike = refused.into_iter().filter(|call| cause_of(call) == *cause).collect();
            (alike, format!("fault:request {}", term("cause", cause)))
        };
        let said = said(echo::of_most(db, &history.calls, &refused)?.as_deref());
        let rest = format!(". Say in its description what it needs, or fix the server.{said}");
        Ok(Some(self.advice(AdviceKind::Failing, &refused, &terms, "failed", &rest)))
    }
}
