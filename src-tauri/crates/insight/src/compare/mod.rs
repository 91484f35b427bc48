//! Failures, tokens and latency before and after a [moment](moments), with what the [`statistics`] allow to be said.

pub mod moments;
mod statistics;

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, SecondsFormat, Utc};
pub use moments::{Moment, MomentKind};
use scry_db::{
    Db, Error, Source,
    columns::{self, time},
    not_own,
};
use scry_query::{Selection, scan::Scan};
use scry_wire::Status;
use serde::Serialize;
use statistics::{MIN_CALLS, MIN_SESSIONS, Sample, Scale};

/// The field names here are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct BeforeAfter {
    /// `None` for a time that the user chose.
    pub moment: Option<Moment>,
    pub at: DateTime<Utc>,
    pub before: ComparedCalls,
    pub after: ComparedCalls,
    /// The percentage of calls that failed. Its change is in points.
    pub failures: ComparedMeasure,
    /// The mean of a successful call. Its change is in percent.
    pub tokens: ComparedMeasure,
    /// The geometric mean of a successful call on the wire, in milliseconds. Its change is in percent.
    pub latency: ComparedMeasure,
}

/// The agents' tool calls on one side.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ComparedCalls {
    pub calls: u32,
    pub sessions: u32,
    /// The terms that narrow the selection to these calls.
    pub query: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ComparedMeasure {
    /// Both are for the same mix of tools, and `None` if no tool has calls on both sides.
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// `None` without enough calls.
    pub change: Option<Interval>,
    pub verdict: Trend,
    /// One sentence.
    pub summary: String,
}

/// At 95%.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, specta::Type)]
pub struct Interval {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Better,
    Worse,
    /// The interval holds zero.
    Unclear,
    NotEnoughCalls,
}

struct Measure {
    name: &'static str,
    scale: Scale,
    /// From the mean of its values to what is shown.
    shown: fn(f64) -> f64,
}

const FAILURES: Measure = Measure { name: "Failures", scale: Scale::Share, shown: |share| share * 100.0 };
const TOKENS: Measure = Measure { name: "Tokens per call", scale: Scale::Ratio, shown: |mean| mean };
const LATENCY: Measure =
    Measure { name: "Latency", scale: Scale::Difference, shown: |log| log.exp() / 1000.0 };

/// Compares the selection's calls before `at` with those from then on.
pub fn around(db: &Db, selection: &Selection, at: DateTime<Utc>) -> Result<BeforeAfter, Error> {
    let at_term = |key| time_term(key, at.timestamp_micros());
    of_sides(db, selection, at, [at_term("until"), at_term("since")])
}

/// Compares those that the moment bears on, up to the changes next to it. `None` if there is no such moment.
pub fn of_moment(db: &Db, selection: &Selection, id: &str) -> Result<Option<BeforeAfter>, Error> {
    let all = moments::list(db, None, selection.scope.project.as_deref())?;
    let Some(moment) = all.iter().find(|moment| moment.id == id) else { return Ok(None) };
    let ((previous, next), at) = (moment.bounds(db, &all)?, Some(moment.at.timestamp_micros()));
    let between = |since: Option<i64>, until: Option<i64>| {
        let times = [since.map(|it| time_term("since", it)), until.map(|it| time_term("until", it))];
        format!("{} {}", moment.query, Vec::from_iter(times.into_iter().flatten()).join(" "))
    };
    let sides = [between(previous, at), between(at, next) + &moment.without_old_runs(db)?];
    Ok(Some(BeforeAfter { moment: Some(moment.clone()), ..of_sides(db, selection, moment.at, sides)? }))
}

pub(crate) fn time_term(key: &str, micros: i64) -> String {
    scry_filter::term(key, &time(micros).to_rfc3339_opts(SecondsFormat::AutoSi, true))
}

pub(crate) fn of_sides(
    db: &Db,
    selection: &Selection,
    at: DateTime<Utc>,
    sides: [String; 2],
) -> Result<BeforeAfter, Error> {
    let _snapshot = columns::snapshot(db)?;
    let [mut failures, mut tokens, mut latency]: [[Sample; 2]; 3] = Default::default();
    let mut tools = HashMap::new();
    let mut read = |side: usize| -> Result<ComparedCalls, Error> {
        let query = format!(
            "{} method:tools/call {}{}",
            sides[side],
            not_own(),
            selection.by_server().by_server_terms(db)?
        );
        let calls = selection.clone().narrowed(&query).map_err(Error::BadFilter)?;
        let (legend, scan) = Scan::new(db, &calls)?.with_details().labelled()?;
        let sessions = scry_query::groups::Groups::new(&legend.contexts, |context| &context.session);
        let tool_of = Vec::from_iter(legend.subjects.iter().map(|subject| {
            let next = tools.len();
            *tools.entry((subject.server.clone(), subject.tool.clone())).or_insert(next)
        }));
        let (mut count, mut seen) = (0, HashSet::new());
        scan.for_each(|call| {
            let (session, tool) = (sessions.of[call.context], tool_of[call.subject]);
            let status = legend.outcomes[call.outcome].status;
            count += 1;
            seen.insert(session);
            if status == Status::Ok || status.is_error() {
                failures[side].add(session, tool, status.is_error().into());
            }
            // An error is short and quick, so more of them would pass for a gain.
            if status == Status::Ok && call.tokens >= 0 {
                tokens[side].add(session, tool, call.tokens.max(1) as f64);
            }
            if status == Status::Ok
                && call.duration >= 0
                && legend.subjects[call.subject].source == Source::Wire
            {
                latency[side].add(session, tool, (call.duration.max(1) as f64).ln());
            }
        })?;
        Ok(ComparedCalls { calls: count, sessions: seen.len() as u32, query })
    };
    Ok(BeforeAfter {
        moment: None,
        at,
        before: read(0)?,
        after: read(1)?,
        failures: FAILURES.compare(&failures),
        tokens: TOKENS.compare(&tokens),
        latency: LATENCY.compare(&latency),
    })
}

impl Measure {
    fn compare(&self, sides: &[Sample; 2]) -> ComparedMeasure {
        let estimate = statistics::compare(sides, self.scale);
        let [before, after] =
            [0, 1].map(|side| estimate.as_ref().map(|it| round((self.shown)(it.means[side]))));
        let shown = |change: f64| {
            round(100.0 * if self.scale == Scale::Share { change.clamp(-1.0, 1.0) } else { change.exp_m1() })
        };
        let change = estimate.and_then(|it| it.change).map(|(change, margin)| Interval {
            estimate: shown(change),
            low: shown(change - margin),
            high: shown(change + margin),
        });
        let (name, unit) = (self.name, if self.scale == Scale::Share { " points" } else { "%" });
        let moved = |verb: &str, [estimate, least, most]: [f64; 3]| {
            let [estimate, least, most] = [estimate, least, most].map(amount);
            format!("{name} {verb} by {estimate}{unit}, likely between {least} and {most}{unit}.")
        };
        let (verdict, summary) = match change {
            Some(Interval { estimate, low, high }) if high < 0.0 => {
                (Trend::Better, moved("fell", [estimate, high, low]))
            }
            Some(Interval { estimate, low, high }) if low > 0.0 => {
                (Trend::Worse, moved("rose", [estimate, low, high]))
            }
            Some(Interval { low, high, .. }) => {
                let (fall, rise) = (amount(low), amount(high));
                (
                    Trend::Unclear,
                    format!("{name}: no clear change, from {fall}{unit} less to {rise}{unit} more."),
                )
            }
            None => {
                let calls = if self.scale == Scale::Share { "calls" } else { "successful calls" };
                let needs = format!("{MIN_CALLS} {calls} in {MIN_SESSIONS} sessions, of the same tools");
                (Trend::NotEnoughCalls, format!("{name}: not enough calls. Each side needs {needs}."))
            }
        };
        ComparedMeasure { before, after, change, verdict, summary }
    }
}

/// Sums of equal values differ in their last bits, which must not pass for a change.
fn round(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0 + 0.0
}

fn amount(change: f64) -> String {
    format!("{:.*}", usize::from(change.abs() < 9.95), change.abs())
}
