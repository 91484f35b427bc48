//! Failures grouped by cause: their message, less what differs from one call to the next.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use chrono::{DateTime, Utc};
use scry_db::{
    Db, Error,
    blocks::{Legend, Point},
    columns::time,
};
use serde::Serialize;

use crate::{
    Selection,
    groups::Groups,
    tally::{self, Detail},
};

const MAX_CAUSES: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct FailureCause {
    pub server: String,
    /// The message, with `…` in place of ids, paths, quoted values and most numbers.
    pub cause: String,
    pub calls: u32,
    /// The tools or methods that failed this way.
    pub tools: Vec<String>,
    pub last_at: DateTime<Utc>,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

/// The calls of a selection that failed.
pub(crate) struct Failures {
    pub legend: Legend,
    pub calls: Vec<Point>,
}

impl Failures {
    /// The most frequent, and how many more there are.
    pub fn causes(&self) -> (Vec<FailureCause>, u32) {
        let Legend { subjects, outcomes, .. } = &self.legend;
        let servers = Groups::new(subjects, |subject| &subject.server);
        let causes = Groups::new(outcomes, |outcome| outcome.cause.as_deref().map(str::to_ascii_lowercase));
        let mut groups = HashMap::<_, Vec<&Point>>::new();
        for call in &self.calls {
            groups.entry((servers.of[call.subject], causes.of[call.outcome])).or_default().push(call);
        }
        let latest = |calls: &[&Point]| calls.iter().map(|call| (call.at, call.id)).max().unwrap_or_default();
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_cached_key(|calls| Reverse((calls.len(), latest(calls))));
        let describe = |calls: Vec<&Point>| {
            let first = calls.iter().min_by_key(|call| call.id)?;
            let (server, cause) =
                (subjects[first.subject].server.clone(), outcomes[first.outcome].cause.clone()?);
            let mut failed: Vec<usize> = calls.iter().map(|call| call.subject).collect();
            failed.sort_unstable();
            failed.dedup();
            let name =
                |subject: usize| subjects[subject].tool.as_ref().unwrap_or(&subjects[subject].method).clone();
            Some(FailureCause {
                query: format!(
                    "{} {}",
                    scry_filter::term("server", &server),
                    scry_filter::term("cause", &cause)
                ),
                server,
                cause,
                calls: calls.len() as u32,
                tools: Vec::from_iter(failed.into_iter().map(name).collect::<BTreeSet<_>>()),
                last_at: time(latest(&calls).0),
            })
        };
        let more = groups.len().saturating_sub(MAX_CAUSES) as u32;
        (groups.into_iter().take(MAX_CAUSES).filter_map(describe).collect(), more)
    }

    /// The servers and tools with at least `least` failures, the latest to fail first.
    pub fn tools(&self, least: usize) -> Vec<(String, String)> {
        let tools = Groups::new(&self.legend.subjects, |subject| (&subject.server, &subject.tool));
        let mut failures = vec![(i64::MIN, 0); tools.keys.len()];
        for call in &self.calls {
            let (last_at, count) = &mut failures[tools.of[call.subject]];
            (*last_at, *count) = (call.at.max(*last_at), *count + 1);
        }
        let mut failing: Vec<_> =
            failures.into_iter().zip(tools.keys).filter(|((_, count), _)| *count >= least).collect();
        failing.sort_by_key(|(failures, _)| Reverse(*failures));
        failing.into_iter().filter_map(|(_, (server, tool))| Some((server.clone(), tool.clone()?))).collect()
    }
}

/// The servers and tools with at least `least` failed calls in the selection, the latest to fail first.
pub fn failing_tools(db: &Db, selection: &Selection, least: usize) -> Result<Vec<(String, String)>, Error> {
    Ok(tally::of(db, selection, Detail { failures: true, ..Detail::default() })?.failures.tools(least))
}
