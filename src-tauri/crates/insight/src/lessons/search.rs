//! Choosing the conditions that explain a group's failures, and that chance does not.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::RangeInclusive,
};

use super::{
    MIN_FAILURES, MIN_RATE, Sample,
    candidates::{Candidate, Family, MAX_WORKING_VALUES},
    chance::{Failures, Tally},
    columns::Calls,
    condition::{Condition, Form, Path},
    corrected,
    errors::{has_quoted, names, quotes},
};
use crate::playbook::untrusted;

const MAX_LESSONS: usize = 5;
/// An error that names the argument, or quotes its value, is evidence beside the counts.
const NAMED_WEIGHT: f64 = 4.0;
/// Calls are also compared within their sessions if a condition failed in this many. Beyond, sessions say enough.
const FEW_SESSIONS: RangeInclusive<usize> = 3..=20;
/// That test lies closer to its stated chance than the one between sessions, so it must be this much surer.
const WITHIN_MARGIN: f64 = 5.0;
const MESSAGES_READ: usize = 20;

/// Takes the best condition, sets its calls aside, and looks again. `allowance` is the accepted chance of finding one
/// among failures that are random.
pub fn explain(samples: &[Sample], candidates: Vec<Candidate>, allowance: f64) -> Vec<Condition> {
    let mut candidates = distinct(samples, candidates);
    let mut tries = BTreeMap::<Family, f64>::new();
    candidates.iter().for_each(|candidate| *tries.entry(candidate.family).or_default() += candidate.tries);

    let mut on_argument = BTreeMap::<Path, f64>::new();
    for candidate in &candidates {
        candidate
            .condition
            .paths()
            .into_iter()
            .for_each(|it| *on_argument.entry(it.clone()).or_default() += candidate.tries);
    }

    let is_failed = |call: &&u32| samples[**call as usize].failed;
    let mostly_fails =
        |calls: &Calls| calls.0.iter().filter(is_failed).count() as f64 >= MIN_RATE * calls.0.len() as f64;
    candidates.retain(|candidate| mostly_fails(&candidate.calls));

    let tally =
        |calls: &Calls| Tally::from_iter(calls.0.iter().map(|call| samples[*call as usize].outcome()));
    let mut left = Calls(Vec::from_iter(0..samples.len() as u32));
    let mut chosen = Vec::new();
    while chosen.len() < MAX_LESSONS && !candidates.is_empty() {
        let all = tally(&left);
        let whole = all.share();
        let failures = (all.failing_sessions() <= *FEW_SESSIONS.end())
            .then(|| Failures::of(left.0.iter().map(|call| (*call, samples[*call as usize].outcome()))));
        let chance = |candidate: &Candidate| {
            let met = tally(&candidate.calls);
            let rest = all.share_without(whole, &met);
            if !met.mostly_fails() || rest.sessions == 0.0 || rest.rate() * 2.0 > met.share().rate() {
                return None;
            }
            let is_named = is_pointed_at(samples, candidate, names)
                || matches!(&candidate.condition, Condition::Has(_, Form::FirstWord(word))
                    if is_pointed_at(samples, candidate, |message, _, _| has_quoted(message, word)));
            let mut tries = tries[&candidate.family] * tries.len() as f64;
            if is_named && candidate.is_stated {
                // The errors have chosen the whole condition.
                tries = 1.0;
            } else if is_named || is_pointed_at(samples, candidate, quotes) {
                // The errors have chosen the argument, so only the conditions on it were tried.
                let on_it = candidate.condition.paths().first().map_or(tries, |path| on_argument[*path]);
                tries = (tries.min(on_it) / NAMED_WEIGHT).max(1.0);
            }
            let within = failures.as_ref().filter(|_| FEW_SESSIONS.contains(&met.failing_sessions()));
            let within =
                within.map_or(1.0, |it| it.within_sessions(&candidate.calls, &met, &all) * WITHIN_MARGIN);
            (is_named || met.failures() >= MIN_FAILURES)
                .then(|| met.share().against(rest).min(within) * tries)
        };
        let scored =
            candidates.iter().enumerate().filter_map(|(at, candidate)| Some((chance(candidate)?, at)));
        // A wider condition would take in the calls past a stated limit, and owe its standing to them.
        let is_inferred = |at: usize| !candidates[at].is_stated;
        let mut passed = Vec::from_iter(scored.filter(|(chance, _)| *chance <= allowance));
        passed.sort_by(|a, b| is_inferred(a.1).cmp(&is_inferred(b.1)).then(a.0.total_cmp(&b.0)));
        let surest = passed.into_iter().find(|(_, at)| keeps_to(samples, &candidates[*at].calls, &left));
        let corrected = || candidates.iter().position(|candidate| corrected::bears_out(samples, candidate));
        let Some(best) = surest.map(|(_, at)| at).or_else(corrected) else { break };
        let best = candidates.remove(best);
        left = left.less(&best.calls);
        candidates.iter_mut().for_each(|other| other.calls = other.calls.less(&best.calls));
        chosen.push(best.condition);
    }
    chosen
}

/// Whether the errors that `met` got are at least twice as rare among the rest of `all`.
fn keeps_to(samples: &[Sample], met: &Calls, all: &Calls) -> bool {
    let cause = |call: &u32| Some(&samples[*call as usize]).filter(|it| it.failed).map(|it| &it.call.cause);
    let causes = BTreeSet::from_iter(met.0.iter().filter_map(cause));
    let rate = |calls: &Calls| {
        let alike = calls.0.iter().filter_map(cause).filter(|it| causes.contains(it));
        alike.count() as f64 / calls.0.len().max(1) as f64
    };
    rate(&all.less(met)) * 2.0 <= rate(met)
}

/// Conditions that pick the same calls are one try. The one of which the errors name or state most speaks for them,
/// or else the simplest, which comes first.
fn distinct(samples: &[Sample], candidates: Vec<Candidate>) -> Vec<Candidate> {
    let named = |candidate: &Candidate| {
        let is_named = |subject: &&String| {
            is_pointed_at(samples, candidate, |message, sample, name| {
                name == *subject && names(message, sample, name)
            })
        };
        (subjects(&candidate.condition).into_iter().filter(is_named).count(), candidate.is_stated)
    };
    let mut speakers = HashMap::new();
    for (at, candidate) in candidates.iter().enumerate() {
        let speaker = speakers.entry(&candidate.calls).or_insert(at);
        if *speaker != at && named(candidate) > named(&candidates[*speaker]) {
            *speaker = at;
        }
    }
    let speakers = BTreeSet::from_iter(speakers.into_values());
    candidates.into_iter().enumerate().filter(|(at, _)| speakers.contains(at)).map(|(_, it)| it).collect()
}

/// Its arguments, or the tool that must come first.
fn subjects(condition: &Condition) -> Vec<&String> {
    match condition {
        Condition::Before(tool) => vec![tool],
        other => other.paths().into_iter().filter_map(|path| path.last()).collect(),
    }
}

/// Whether the messages of most of its failures point at one of its subjects.
fn is_pointed_at(
    samples: &[Sample],
    candidate: &Candidate,
    points_at: impl Fn(&str, &Sample, &str) -> bool,
) -> bool {
    let names = subjects(&candidate.condition);
    let failures = candidate.calls.0.iter().rev().map(|call| &samples[*call as usize]).filter(|it| it.failed);
    let read = Vec::from_iter(failures.take(MESSAGES_READ));
    let pointing = read.iter().filter(|sample| {
        let message = sample.call.message.as_deref().unwrap_or_default().to_lowercase();
        names.iter().any(|name| points_at(&message, sample, name))
    });
    pointing.count() * 2 > read.len()
}

/// For a tool that mostly fails: the argument whose value most errors quote, if a few others have worked.
pub fn made_up(samples: &[Sample]) -> Option<Condition> {
    let (failed, worked): (Vec<_>, Vec<_>) = samples.iter().partition(|sample| sample.failed);
    let mut names =
        worked.last()?.arguments.members().filter_map(|(name, _)| untrusted::recurring_argument(name));
    names.find_map(|name| {
        let values = worked.iter().map(|it| Some(untrusted::value(&it.arguments.string(name)?)?.to_owned()));
        let values: BTreeSet<_> = values.collect::<Option<_>>()?;
        let is_refused = |sample: &&&Sample| {
            let message = sample.call.message.as_deref().unwrap_or_default().to_lowercase();
            sample
                .arguments
                .string(name)
                .is_some_and(|it| !values.contains(&*it) && has_quoted(&message, &it))
        };
        (values.len() <= MAX_WORKING_VALUES && failed.iter().filter(is_refused).count() * 2 > failed.len())
            .then(|| Condition::MadeUp(vec![name.to_owned()], Vec::from_iter(values)))
    })
}
