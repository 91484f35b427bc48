//! What the checks found in recorded traffic, and what the probe last reported.

use chrono::{DateTime, Utc};
use rusqlite::{OptionalExtension, Params};
use scry_checks::{Excerpts, Finding, Report, Reported, Side, rules};
use scry_db::{
    Db, Error, OWN_NAME, Where,
    columns::{self, AsJson, Word, time},
};
use scry_home::Settings;

use crate::{Selection, connections::Connection, frames};

/// The latest this many different findings quote their frames. The rest are reported without.
const MAX_QUOTED: usize = 1000;

/// The findings in the selection's project and time, for one server or all.
pub fn recorded(db: &Db, server: Option<&str>, selection: &Selection) -> Result<Report, Error> {
    let since = selection.filter.time_range().0.unwrap_or(i64::MIN);
    let runs = Where::of_server(server, selection.scope.project.as_deref())
        .and("NOT probing AND coalesce(ended_at >= ?, TRUE)", since);
    // Whoever calls a tool by hand in Scry means to send what they send.
    let clause = runs
        .clone()
        .and("last_at >= ?", since)
        .and("(side = 'server' OR client IS NOT ?)", OWN_NAME.to_owned());
    let sql = format!(
        "SELECT rule, side, message, server, sum(count), max(last_at) AS at, call_id, frame_id
         FROM findings JOIN connections ON connections.id = connection_id WHERE {}
         GROUP BY server, rule, side, message ORDER BY at DESC",
        clause.sql()
    );
    let findings = read(db, &sql, clause.params())?;
    let sql =
        format!("SELECT protocol_version, max(started_at) FROM connections WHERE {} GROUP BY 1", runs.sql());
    let seen: Vec<(Option<String>, i64)> = columns::all(db, &sql, runs.params(), |row| row.try_into())?;
    muted(
        db,
        Report {
            server: server.map(str::to_owned),
            checked_at: seen.iter().map(|(_, at)| time(*at)).max(),
            protocol_versions: seen.into_iter().filter_map(|(version, _)| version).collect(),
            findings,
        },
    )
}

/// The findings on one call's frames. Their counts are for its whole connection.
pub fn of_call(db: &Db, call: i64) -> Result<Report, Error> {
    let sql = "SELECT rule, side, message, server, count, last_at, link.call_id, link.frame_id
               FROM call_findings link JOIN findings ON findings.id = finding_id
               JOIN connections ON connections.id = connection_id WHERE link.call_id = ?";
    let findings = read(db, sql, [call])?;
    muted(db, Report { findings, ..Report::default() })
}

/// The HTTP findings of the probe's runs since then, in the eras that the server speaks.
pub fn of_probe(db: &Db, server: &str, since: DateTime<Utc>) -> Result<Vec<Reported>, Error> {
    let clause = Where::of_server(Some(server), None)
        .and("probing AND protocol_version IS NOT NULL AND started_at >= ?", since.timestamp_micros());
    let sql = format!(
        "SELECT rule, side, message, server, sum(count), max(last_at), call_id, frame_id
         FROM findings JOIN connections ON connections.id = connection_id WHERE {} GROUP BY rule, message",
        clause.sql()
    );
    read(db, &sql, clause.params())
}

pub fn last_probe(db: &Db, server: &str, project: Option<&str>) -> Result<Option<Report>, Error> {
    let clause = Where::of_server(Some(server), project);
    let sql = format!("SELECT report FROM probes WHERE {} ORDER BY at DESC LIMIT 1", clause.sql());
    let report = db.query_row(&sql, clause.params(), |row| row.get(0)).optional()?;
    report.map(|AsJson(report)| muted(db, report)).transpose()
}

/// Whether the probe made this run and the server started. What went wrong after that is in the report.
pub fn was_probed(db: &Db, run: &Connection) -> Result<bool, Error> {
    let mut query = db.prepare_cached("SELECT probing FROM connections WHERE id = ?")?;
    Ok(run.start_error.is_none() && query.query_row([run.id], |row| row.get(0))?)
}

fn read(db: &Db, sql: &str, values: impl Params) -> Result<Vec<Reported>, Error> {
    type Found = (String, Word<Side>, String, String, i64, i64, Option<i64>, i64);
    let rows: Vec<Found> = columns::all(db, sql, values, |row| row.try_into())?;
    let (mut findings, mut shown) = (Vec::new(), (None, None));
    for (rule, Word(side), message, server, count, at, call_id, frame) in rows {
        // A later Scry may have dropped the rule.
        let Ok(rule) = rules::find(&rule) else { continue };
        // The findings of one frame come together. The frame itself may have been deleted.
        if shown.0 != Some(frame) {
            let text = (findings.len() < MAX_QUOTED).then(|| frames::text(db, frame).ok()).flatten();
            shown = (Some(frame), text.as_deref().map(Excerpts::of));
        }
        let reported = Reported::new(Finding { rule, side, message }, &server, time(at), shown.1.as_ref());
        findings.push(Reported { count, call_id, ..reported });
    }
    Ok(findings)
}

fn muted(db: &Db, mut report: Report) -> Result<Report, Error> {
    let settings = Settings::load(db.data())?;
    report.mute(|server, rule| settings.is_muted(server, rule));
    Ok(report)
}
