//! Failures grouped by cause. [`scry_db::cause`] words each one's, and [`templates`] joins those that are alike.

mod templates;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use chrono::{DateTime, Utc};
use scry_db::{
    Db, Error,
    blocks::{Legend, Point},
    cause::{GAP, SharedValues},
    columns::time,
};
use scry_filter::{Condition, Field};
use scry_wire::Status;
use serde::Serialize;

use crate::{Selection, groups::Groups, scan::Scan};

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct FailureCauses {
    /// Those that hit the most sessions first.
    pub causes: Vec<FailureCause>,
    /// How many rarer ones are left out.
    pub more: u32,
}

/// The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct FailureCause {
    pub server: String,
    /// What the messages share, with `…` in place of the rest.
    pub cause: String,
    pub calls: u32,
    pub sessions: u32,
    /// The tools or methods that failed this way.
    pub tools: Vec<String>,
    pub last_at: DateTime<Utc>,
    pub last_call: i64,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

/// The first `most` causes.
pub fn of(db: &Db, selection: &Selection, most: usize) -> Result<FailureCauses, Error> {
    let _snapshot = scry_db::columns::snapshot(db)?;
    let (legend, failed) = failures(Scan::new(db, &failed(selection))?.with_details())?;
    let counted = selection.by_server().by_server_terms(db)?;
    let Legend { subjects, outcomes, contexts, .. } = &legend;
    let worded = Groups::new(outcomes, |outcome| outcome.cause.as_deref().map(str::to_ascii_lowercase));
    let mut servers = BTreeMap::<&str, BTreeMap<&Option<String>, Vec<&Point>>>::new();
    for call in &failed {
        let of_server = servers.entry(&subjects[call.subject].server).or_default();
        of_server.entry(&worded.keys[worded.of[call.outcome]]).or_default().push(call);
    }
    let mut causes = Vec::new();
    for (server, alike) in servers {
        let alike = Vec::from_iter(alike.into_values());
        let first_words =
            |calls: &Vec<&Point>| outcomes[calls[0].outcome].cause.as_deref().unwrap_or_default();
        for group in templates::group(&Vec::from_iter(alike.iter().map(first_words))) {
            let calls = || group.causes.iter().flat_map(|cause| &alike[*cause]);
            let (last_at, last_call) = calls().map(|call| (call.at, call.id)).max().unwrap_or_default();
            let tools = calls().map(|call| subjects[call.subject].name());
            // The gaps of several causes do not line up.
            let ids = Vec::from_iter(calls().map(|call| call.id).filter(|_| group.causes.len() == 1));
            let cause = FailureCause {
                query: format!("{} {}{counted}", scry_filter::term("server", server), group.terms),
                server: server.to_owned(),
                calls: calls().count() as u32,
                sessions: calls().map(|call| &contexts[call.context].session).collect::<HashSet<_>>().len()
                    as u32,
                tools: BTreeSet::from_iter(tools).into_iter().map(str::to_owned).collect(),
                last_at: time(last_at),
                last_call,
                cause: group.text,
            };
            causes.push((cause, ids));
        }
    }
    causes.sort_by_key(|(cause, _)| Reverse((cause.sessions, cause.calls, cause.last_at, cause.last_call)));
    let more = causes.len().saturating_sub(most) as u32;
    let quoted = |(cause, calls): (FailureCause, Vec<i64>)| {
        Ok(FailureCause { cause: with_shared_values(db, &cause.cause, &calls)?, ..cause })
    };
    Ok(FailureCauses {
        causes: causes.into_iter().take(most).map(quoted).collect::<Result<_, Error>>()?,
        more,
    })
}

fn with_shared_values(db: &Db, cause: &str, calls: &[i64]) -> rusqlite::Result<String> {
    let mut shared = SharedValues::default();
    let mut message = db.prepare_cached("SELECT coalesce(error_message, '') FROM calls WHERE id = ?")?;
    for call in calls {
        if !cause.contains(GAP) || !shared.add(message.query_row([call], |row| row.get(0))?) {
            break;
        }
    }
    Ok(shared.fill(cause))
}

/// The servers and tools with at least `least` failed calls in the selection, the latest to fail first.
pub fn failing_tools(db: &Db, selection: &Selection, least: usize) -> Result<Vec<(String, String)>, Error> {
    let (legend, failed) = failures(Scan::new(db, &failed(selection))?)?;
    let tools = Groups::new(&legend.subjects, |subject| (&subject.server, &subject.tool));
    let mut failures = vec![(i64::MIN, 0); tools.keys.len()];
    for call in &failed {
        let (last_at, count) = &mut failures[tools.of[call.subject]];
        (*last_at, *count) = (call.at.max(*last_at), *count + 1);
    }
    let mut failing: Vec<_> =
        failures.into_iter().zip(tools.keys).filter(|((_, count), _)| *count >= least).collect();
    failing.sort_by_key(|(failures, _)| Reverse(*failures));
    Ok(failing.into_iter().filter_map(|(_, (server, tool))| Some((server.clone(), tool.clone()?))).collect())
}

fn failed(selection: &Selection) -> Selection {
    selection.by_server().with(Field::Status, Condition::OneOf(Status::FAILURES.map(Status::word).into()))
}

/// In the order of their ids, whether they came from blocks or from rows.
fn failures(scan: Scan) -> rusqlite::Result<(Legend, Vec<Point>)> {
    let ((legend, scan), mut calls) = (scan.labelled()?, Vec::new());
    scan.for_each(|call| calls.push(*call))?;
    calls.sort_unstable_by_key(|call| call.id);
    Ok((legend, calls))
}
