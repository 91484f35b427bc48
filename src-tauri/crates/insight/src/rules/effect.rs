//! What a rule has done since it was added, and whether that helped.

use chrono::TimeDelta;
use scry_checks::tokens;
use scry_db::{Db, Error, columns};
use scry_query::Selection;
use scry_rules::{Action, ActionKind, Rule};
use serde::Serialize;

use super::{
    RuleDraft, listed,
    touched::{self, Touched},
};
use crate::{
    compare::{self, ComparedCalls, ComparedMeasure, Trend, time_term},
    playbook::wording::{count, number},
};

/// How far back the calls before a rule are taken.
const BEFORE: TimeDelta = TimeDelta::days(30);
/// With fewer cut results, one agent that read on decides it. The same goes for sessions with none.
const MIN_CUT: u32 = 3;
const MIN_IDLE_CONTEXTS: u32 = 20;

/// The field names are a public contract. Tokens are estimates.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct RuleEffect {
    /// The tool calls that it touched, which `query` opens. For a note, those made since it was added.
    pub calls: u32,
    pub query: String,
    /// Those of them that read on in a cut result, or searched it.
    pub reads: u32,
    /// The connections whose list of tools it changed.
    pub lists: u32,
    /// The servers that were started again under their clients.
    pub restarts: u32,
    /// Of results and definitions: what the server sent, less what the client got. So the words that end a cut result
    /// count against it, as they do in what is read back.
    pub tokens_kept_out: u64,
    pub tokens_read_back: u64,
    /// Scry's own words: notes, hints, errors, and the tool that reads on.
    pub tokens_added: u64,
    /// Kept out, less the other two. Below zero if it costs more than it saves.
    pub tokens_saved: i64,
    /// `None` for a planned fault.
    pub failures: Option<RuleFailures>,
    pub verdict: RuleVerdict,
    /// The verdict and its reason.
    pub summary: String,
}

/// Of the rule's tools, in the 30 days before it and since.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct RuleFailures {
    pub before: ComparedCalls,
    pub after: ComparedCalls,
    /// The percentage of calls that failed.
    pub rate: ComparedMeasure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum RuleVerdict {
    Helps,
    DoesNotHelp,
    NotEnoughCalls,
    /// It has had nothing to do.
    Unused,
    /// A delay or a failure, which is not meant to help.
    Planned,
}

/// `all` are the rules that there are, since a server's caps share one tool for reading on.
pub fn of(db: &Db, rule: &Rule, all: &[Rule]) -> Result<RuleEffect, Error> {
    let failures = (!rule.action.kind().is_fault()).then(|| failures(db, rule)).transpose()?;
    let _snapshot = columns::snapshot(db)?;
    let (draft, touched) = (RuleDraft::of(rule), touched::by(db, rule)?);
    let Touched { calls, reads, lists, restarts, gave_up_after, .. } = touched;
    let (mut kept_out, mut added) = (touched.tokens_kept_out, touched.tokens_added);
    let tools = || if lists > 0 { listed::of(db, &draft) } else { Ok(Vec::new()) };
    match &rule.action {
        Action::Hide => kept_out += u64::from(lists) * tools()?.iter().map(|tool| tool.tokens).sum::<u64>(),
        Action::Note { text } if lists > 0 => {
            added += u64::from(lists) * tokens::count(text) * tools()?.len().max(1) as u64;
        }
        Action::Cap { .. } if lists > 0 => {
            let caps =
                all.iter().filter(|it| it.server == rule.server && it.action.kind() == ActionKind::Cap);
            added += u64::from(lists) * listed::reader_tokens() / caps.count().max(1) as u64;
        }
        _ => {}
    }
    let (calls, query) = match (&rule.action, &failures) {
        (Action::Note { .. }, Some(RuleFailures { after, .. })) => (after.calls, after.query.clone()),
        _ => (calls, touched.query),
    };
    let mut effect = RuleEffect {
        calls,
        query,
        reads,
        lists,
        restarts,
        tokens_kept_out: kept_out,
        tokens_read_back: touched.tokens_read_back,
        tokens_added: added,
        tokens_saved: kept_out as i64 - touched.tokens_read_back as i64 - added as i64,
        failures,
        verdict: RuleVerdict::Unused,
        summary: String::new(),
    };
    (effect.verdict, effect.summary) = match gave_up_after {
        Some(tries) => (
            RuleVerdict::DoesNotHelp,
            format!(
                "It did not help the last time: it gave the server up after {} in a row.",
                count(tries, "failure")
            ),
        ),
        None => judge(&effect, rule.action.kind()),
    };
    Ok(effect)
}

fn failures(db: &Db, rule: &Rule) -> Result<RuleFailures, Error> {
    let draft = RuleDraft::of(rule);
    // A filter on arguments picks the mistakes themselves, which fail as often as ever.
    let subject = format!("{} {}", draft.subject(), listed::choosing_terms(&draft)).trim_end().to_owned();
    let at = rule.created_at.timestamp_micros();
    let start = rule.created_at.checked_sub_signed(BEFORE).map_or(0, |it| it.timestamp_micros()).max(0);
    let sides = [
        format!("{subject} {} {}", time_term("since", start), time_term("until", at)),
        // A call that only a transcript knows of met no relay, and so no rule.
        format!("{subject} {} source:wire", time_term("since", at)),
    ];
    let compared = compare::of_sides(db, &Selection::all(), rule.created_at, sides)?;
    Ok(RuleFailures { before: compared.before, after: compared.after, rate: compared.failures })
}

fn judge(effect: &RuleEffect, kind: ActionKind) -> (RuleVerdict, String) {
    use RuleVerdict::*;
    let RuleEffect { calls, reads, lists, restarts, tokens_saved: saved, .. } = *effect;
    let (cut, net) = (calls - reads, count(saved.unsigned_abs(), "token"));
    let rate = effect.failures.as_ref().map(|failures| &failures.rate);
    let (trend, failures) = rate.map_or((Trend::NotEnoughCalls, ""), |rate| (rate.verdict, &rate.summary));
    let read_on = format!("{} cut, {} to read on", count(cut, "result"), count(reads, "call"));
    match kind {
        _ if kind.is_fault() && calls == 0 => (Planned, "It has touched no call.".into()),
        ActionKind::Delay => (Planned, format!("It has delayed {}.", count(calls, "call"))),
        ActionKind::Fail => (Planned, format!("It has made {} fail.", count(calls, "call"))),
        ActionKind::KeepAlive if restarts == 0 => (Unused, "The server has needed no restart.".into()),
        ActionKind::KeepAlive => {
            let (restarts, lost) = (count(restarts, "restart"), count(calls, "call"));
            (
                Helps,
                format!(
                    "It helps: clients stayed connected across {restarts}, in which {lost} got an error."
                ),
            )
        }
        ActionKind::Cap if calls == 0 && lists >= MIN_IDLE_CONTEXTS => {
            let lists = count(lists, "connection");
            (
                DoesNotHelp,
                format!("It does not help: it has cut nothing in {lists}, and has cost about {net}."),
            )
        }
        ActionKind::Hide | ActionKind::Note if calls == 0 && lists == 0 => {
            (Unused, "No client has listed or called its tools since it was added.".into())
        }
        ActionKind::Cap | ActionKind::Hint if calls == 0 => (Unused, "It has touched no call yet.".into()),
        _ if trend == Trend::Worse => (DoesNotHelp, format!("It does not help. {failures}")),
        ActionKind::Cap if saved > 0 => (Helps, format!("It helps: about {net} saved, with {read_on}.")),
        ActionKind::Cap if cut < MIN_CUT => (
            NotEnoughCalls,
            format!("It has saved nothing so far, and has cost about {net}, with {read_on}."),
        ),
        ActionKind::Cap => (
            DoesNotHelp,
            format!("It does not help: it has cost about {net} more than it saved, with {read_on}."),
        ),
        ActionKind::Hide if lists == 0 => (Helps, format!("It has refused {}.", count(calls, "call"))),
        ActionKind::Hide if saved > 0 => {
            (Helps, format!("It helps: about {net} saved, with {} refused.", count(calls, "call")))
        }
        ActionKind::Hide => (
            DoesNotHelp,
            format!("It does not help: it saves no tokens, with {} refused.", count(calls, "call")),
        ),
        ActionKind::Note | ActionKind::Hint => match trend {
            Trend::Better => (Helps, format!("It helps. {failures}")),
            Trend::NotEnoughCalls => (
                NotEnoughCalls,
                format!("Not enough calls to tell whether it helps: {} so far.", number(calls)),
            ),
            _ => (DoesNotHelp, format!("It does not help so far, and has cost about {net}. {failures}")),
        },
    }
}
