//! A mistake that the server named and agents put right. Two sessions are too few for the counts to prove anything,
//! but each has made the experiment: the same call, but for that argument, worked.

use std::collections::BTreeSet;

use super::{MIN_SESSIONS, Sample, candidates::Candidate, condition::Condition, errors};
use crate::playbook::retries;

/// How far on a session's next call is looked for, among those of other sessions.
const MAX_BETWEEN: usize = 100;

/// Whether its calls are just those whose errors name its argument, and several sessions then changed only that.
/// Random failures may name it too, but they do not keep to one condition.
pub fn bears_out(samples: &[Sample], candidate: &Candidate) -> bool {
    // Two texts share many a form by accident.
    let (Condition::Present(path)
    | Condition::Missing(path)
    | Condition::Empty(path)
    | Condition::Type { path, .. }
    | Condition::Value { path, .. }) = &candidate.condition
    else {
        return false;
    };
    let [name] = path.as_slice() else { return false };
    let is_named = |sample: &Sample| {
        errors::names(&sample.call.message.as_deref().unwrap_or_default().to_lowercase(), sample, name)
    };
    let met = || candidate.calls.0.iter().map(|call| (*call as usize, &samples[*call as usize]));
    let was_corrected = |(at, failed): &(usize, &Sample)| {
        let next =
            samples[at + 1..].iter().take(MAX_BETWEEN).find(|it| it.call.session == failed.call.session);
        next.is_some_and(|next| {
            // With no other argument, the next call may be about anything.
            !next.failed
                && failed.arguments.members().any(|(other, _)| other != name)
                && retries::changed(failed.arguments, next.arguments) == [name]
        })
    };
    met().all(|(_, sample)| is_named(sample))
        && samples.iter().filter(|sample| is_named(sample)).nth(candidate.calls.0.len()).is_none()
        && BTreeSet::from_iter(met().filter(was_corrected).map(|(_, it)| it.call.session)).len()
            >= MIN_SESSIONS
}
