//! When a server changed: its definitions, or the version that it gives.

use chrono::{DateTime, Utc};
use rusqlite::{OptionalExtension, params};
use scry_checks::drift;
use scry_db::{
    Db, Error, Part, Where,
    columns::{self, Word, time},
    own,
};
use scry_filter::term;
use scry_query::definitions;
use scry_wire::describe::shorten;
use serde::Serialize;

/// Of each kind, the latest so many are read.
const MOST: usize = 200;
/// Changes this close are one release.
const TOGETHER_US: i64 = 60_000_000;
/// A filter's terms are bounded in length and in number.
const TERM_BYTES: usize = 900;
const OLD_RUNS: usize = 500;

/// The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Moment {
    /// Such as `definition:12` or `version:34`.
    pub id: String,
    pub kind: MomentKind,
    pub server: String,
    /// Those whose definition changed. Empty if the change may bear on all.
    pub tools: Vec<String>,
    /// When a client first met it.
    pub at: DateTime<Utc>,
    /// A sentence, with names in backticks.
    pub label: String,
    /// The terms for the calls that it bears on.
    pub query: String,
    #[serde(skip)]
    change: Change,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum MomentKind {
    Definition,
    Version,
}

#[derive(Debug, Clone, PartialEq)]
struct Change {
    /// The first row of `definitions` or `connections` that shows it.
    row: i64,
    server: String,
    at: i64,
    what: What,
    /// Each project and client that met it. Others may run something else under that name.
    met_by: Vec<(Option<String>, Option<String>)>,
}

#[derive(Debug, Clone, PartialEq)]
enum What {
    /// `undone_after` is when it was last listed, if the version before it has been since.
    Definition {
        part: Part,
        digest: i64,
        earlier: i64,
        undone_after: Option<i64>,
    },
    Version {
        from: String,
        to: String,
    },
}

/// Newest first. What only Scry's own clients met is left out.
pub fn list(db: &Db, server: Option<&str>, project: Option<&str>) -> Result<Vec<Moment>, Error> {
    let clause = own::left_out(Where::of_server(server, project));
    let mut changes = [of_definitions(db, &clause)?, of_versions(db, &clause)?].concat();
    changes.sort_by_key(|change| (change.at, change.row));
    let mut distinct: Vec<Change> = Vec::new();
    for change in changes {
        match distinct.iter_mut().rfind(|earlier| earlier.is_same(&change)) {
            Some(earlier) if !earlier.met_by.contains(&change.met_by[0]) => {
                earlier.met_by.extend(change.met_by)
            }
            _ => distinct.push(change),
        }
    }
    distinct.into_iter().rev().map(|change| describe(db, change)).collect()
}

fn of_definitions(db: &Db, clause: &Where) -> rusqlite::Result<Vec<Change>> {
    let sql = format!(
        "SELECT * FROM (
            SELECT id, server, first_seen, nullif(project, ''), client, part, digest, lag(id) OVER seen AS earlier,
                iif(lag(last_seen) OVER seen > last_seen, last_seen, NULL)
            FROM definitions WHERE {} WINDOW seen AS (PARTITION BY server, project, viewer, part ORDER BY first_seen, id)
         ) WHERE earlier IS NOT NULL ORDER BY first_seen DESC LIMIT {MOST}",
        clause.sql()
    );
    columns::all(db, &sql, clause.params(), |it| {
        let (row, server, at, project, client, Word(part), digest, earlier, undone_after) = it.try_into()?;
        let what = What::Definition { part, digest, earlier, undone_after };
        Ok(Change { row, server, at, what, met_by: vec![(project, client)] })
    })
}

fn of_versions(db: &Db, clause: &Where) -> rusqlite::Result<Vec<Change>> {
    let sql = format!(
        "SELECT * FROM (
            SELECT id, server, started_at, project, client, lag(server_version) OVER seen AS earlier, server_version
            FROM connections WHERE server_version IS NOT NULL AND {}
            WINDOW seen AS (PARTITION BY server, project, client ORDER BY started_at, id)
         ) WHERE earlier != server_version ORDER BY started_at DESC LIMIT {MOST}",
        clause.sql()
    );
    columns::all(db, &sql, clause.params(), |it| {
        let (row, server, at, project, client, from, to) = it.try_into()?;
        Ok(Change { row, server, at, what: What::Version { from, to }, met_by: vec![(project, client)] })
    })
}

fn describe(db: &Db, change: Change) -> Result<Moment, Error> {
    let (kind, word, tools, label) = match &change.what {
        What::Version { from, to } => {
            let [from, to] = [from, to].map(|version| shorten(version, 40).replace('`', "'"));
            (MomentKind::Version, "version", Vec::new(), format!("Version `{from}` became `{to}`"))
        }
        What::Definition { part, earlier, .. } => {
            let (before, after) = (definitions::text(db, *earlier)?, definitions::text(db, change.row)?);
            let changes = match part {
                Part::Tools => drift::of_tools(&before, &after),
                Part::Instructions => vec![drift::of_instructions(&before, &after)],
            };
            let label = match changes.as_slice() {
                [] => "The tools have changed".to_owned(),
                [only] => only.summary.clone(),
                [first, others @ ..] => format!("{}, and {} more", first.summary, others.len()),
            };
            // A tool that came or went has calls on one side only.
            let kept = changes.into_iter().filter(|it| !it.before.is_empty() && !it.after.is_empty());
            (MomentKind::Definition, "definition", kept.filter_map(|it| it.tool).collect(), label)
        }
    };
    let (project, client) = change.met_by[0].clone();
    let mut shown = project.clone();
    db.mask_keys([&mut shown]);
    let project = shown.filter(|shown| change.met_by.iter().all(|(it, _)| it.as_ref() == Some(shown)));
    let client = client.filter(|client| change.met_by.iter().all(|(_, it)| it.as_ref() == Some(client)));
    let of_tools = tools_term(&tools);
    let terms = [
        Some(term("server", &change.server)),
        of_tools.clone(),
        project.map(|project| term("project", &project)),
        client.map(|client| term("client", &client)),
    ];
    Ok(Moment {
        id: format!("{word}:{}", change.row),
        kind,
        server: change.server.clone(),
        tools: if of_tools.is_some() { tools } else { Vec::new() },
        at: time(change.at),
        label,
        query: Vec::from_iter(terms.into_iter().flatten()).join(" "),
        change,
    })
}

/// `None` if no one term can name them.
fn tools_term(tools: &[String]) -> Option<String> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    let named = match tools {
        [] => None,
        [only] => Some(term("tool", only)),
        _ => tools
            .iter()
            .all(|it| !it.is_empty() && it.chars().all(is_plain))
            .then(|| format!("tool:{}", tools.join(","))),
    };
    named.filter(|term| term.len() <= TERM_BYTES)
}

impl Change {
    fn is_same(&self, other: &Self) -> bool {
        self.server == other.server
            && match (&self.what, &other.what) {
                (What::Definition { digest: ours, .. }, What::Definition { digest: theirs, .. }) => {
                    ours == theirs
                }
                (ours, theirs) => ours == theirs,
            }
    }
}

impl Moment {
    /// The changes to the same tools just before and after this one, between which nothing else changed.
    pub(super) fn bounds(&self, db: &Db, all: &[Self]) -> rusqlite::Result<(Option<i64>, Option<i64>)> {
        let Change { server, at, met_by, what, .. } = &self.change;
        let is_related = |other: &&Self| {
            let shares_tool = self.tools.iter().any(|tool| other.tools.contains(tool));
            other.server == *server
                && other.change.met_by.iter().any(|it| met_by.contains(it))
                && (shares_tool || self.tools.is_empty() || other.tools.is_empty())
        };
        let times = || all.iter().filter(is_related).map(|other| other.change.at);
        let mut undone = None;
        if let What::Definition { part, undone_after: Some(last), .. } = what {
            let sql = format!(
                "SELECT started_at FROM calls WHERE started_at > ? AND server = ? AND project IS ? AND client IS ?
                 AND method IN ({}) ORDER BY started_at",
                giving(*part)
            );
            let (project, client) = &met_by[0];
            let relisted = db.query_row(&sql, params![last, server, project, client], |row| row.get(0));
            undone = relisted.optional()?.or(Some(*last));
        }
        let next = times().filter(|time| *time > at + TOGETHER_US).chain(undone).min();
        Ok((times().filter(|time| *time < at - TOGETHER_US).max(), next))
    }

    /// The terms that leave out the runs which went on with what they had before.
    pub(super) fn without_old_runs(&self, db: &Db) -> rusqlite::Result<String> {
        let Change { server, at, what, .. } = &self.change;
        let (is_old, version) = match what {
            What::Version { to, .. } => ("server_version IS NOT ?3".to_owned(), Some(to)),
            // A duration is measured on another clock, so the end of the call that brought the change is inexact.
            What::Definition { part, .. } => {
                let sql = format!(
                    "?3 IS NULL AND NOT EXISTS (SELECT 1 FROM calls WHERE connection_id = run.id AND method IN ({})
                     AND calls.started_at + duration_us >= ?2 - 100000)",
                    giving(*part)
                );
                (sql, None)
            }
        };
        let sql = format!(
            "SELECT id FROM connections run WHERE server = ?1 AND started_at < ?2 AND coalesce(ended_at, ?2) >= ?2
             AND EXISTS (SELECT 1 FROM calls WHERE connection_id = run.id AND calls.started_at >= ?2) AND {is_old}
             ORDER BY started_at DESC LIMIT {OLD_RUNS}"
        );
        let runs = columns::all(db, &sql, params![server, at, version], |row| {
            Ok(row.get::<_, i64>(0)?.to_string())
        })?;
        Ok(runs.chunks(TERM_BYTES / 20).map(|runs| format!(" -connection:{}", runs.join(","))).collect())
    }
}

/// The methods whose results hold that part.
fn giving(part: Part) -> &'static str {
    match part {
        Part::Tools => "'tools/list'",
        Part::Instructions => "'initialize', 'server/discover'",
    }
}
