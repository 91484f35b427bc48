//! Server runs with what went wrong in them.

use chrono::Utc;
use scry_db::{Call, ConnectionState, Db, Error, Where, exchange, own};
use scry_query::{
    calls,
    connections::{self, Connection},
    findings, frames,
    handshakes::{self, OPENING_CALLS},
};
use serde::Serialize;

use crate::diagnosis::{self, Diagnosis};

/// A run that starts later than this after another's end is no second try.
const RESTART_US: i64 = 30_000_000;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Run {
    #[serde(flatten)]
    pub connection: Connection,
    pub diagnosis: Option<Diagnosis>,
}

/// Newest first. A limit of 0 gives all.
pub fn list(db: &Db, server: Option<&str>, project: Option<&str>, limit: u32) -> Result<Vec<Run>, Error> {
    matching(db, &Where::of_server(server, project), limit)
}

/// The last run of each server in each project, and those that [still fail](still_failing), newest first.
pub fn latest(db: &Db, project: Option<&str>) -> Result<Vec<Run>, Error> {
    let latest = format!(
        "(id IN (SELECT id FROM (SELECT id, max(started_at) FROM connections GROUP BY server, project)) OR {})",
        still_failing()
    );
    matching(db, &Where::of_server(None, project).and(&latest, Utc::now().timestamp_micros()), 0)
}

pub fn diagnose(db: &Db, run: &Connection) -> Result<Option<Diagnosis>, Error> {
    if findings::was_probed(db, run)? || (run.state == ConnectionState::Restarted && !run.served) {
        return Ok(None);
    }
    let opening = calls::at_edge(db, run.id, "ASC", OPENING_CALLS)?;
    let is_unanswered_probe = |call: &Call| call.method == "server/discover" && call.result_bytes.is_none();
    if !opening.is_empty() && opening.iter().all(is_unanswered_probe) && was_started_again(db, run)? {
        return Ok(None);
    }
    let greeting = opening.iter().rfind(|call| diagnosis::is_greeting(call));
    let last = calls::at_edge(db, run.id, "DESC", 1)?.pop();
    let noise = Where::default().and("role = 'noise' AND direction = ?", "server_to_client".to_owned());
    let sent = Where::default().and("role = 'notification' AND direction = ?", "client_to_server".to_owned());
    let answer = greeting.map(|call| exchange::answer(db, call.id)).transpose()?.flatten();
    Ok(diagnosis::diagnose(&diagnosis::Symptoms {
        run,
        opening: &opening,
        asked_version: greeting
            .map(|call| handshakes::in_call(db, call))
            .transpose()?
            .flatten()
            .map(|h| h.protocol_version),
        greeting_answer: answer.map(|answer| answer.text),
        client_notified: !frames::output(db, run.id, sent, 1)?.is_empty(),
        last: last.as_ref(),
        noise: frames::output(db, run.id, noise, 1)?.pop().map(|line| line.text),
        now: Utc::now(),
    }))
}

/// Whether the client went on at once to a run that takes `initialize`, as it does when discovery ends a server.
fn was_started_again(db: &Db, run: &Connection) -> Result<bool, Error> {
    let sql = "SELECT EXISTS (SELECT 1 FROM calls WHERE method = 'initialize' AND status IN ('ok', 'pending')
               AND connection_id = (
                   SELECT next.id FROM connections run JOIN connections next USING (server)
                   WHERE run.id = ? AND next.project IS run.project AND next.client IS run.client
                   AND next.started_at > run.started_at AND next.started_at < run.ended_at + ?
                   ORDER BY next.started_at LIMIT 1))";
    Ok(db.prepare_cached(sql)?.query_row((run.id, RESTART_US), |row| row.get(0))?)
}

fn matching(db: &Db, clause: &Where, limit: u32) -> Result<Vec<Run>, Error> {
    let diagnosed = |connection| Ok(Run { diagnosis: diagnose(db, &connection)?, connection });
    connections::matching(db, clause, limit)?.into_iter().map(diagnosed).collect()
}

/// The condition for the runs that may have failed, at the time that its `?` gives, and that still matter.
///
/// A failure matters until its client has started the server again. Another client's run, or the workbench's, gives
/// that client nothing back.
pub fn still_failing() -> String {
    let (is_own, later_is_own) = (own::run("connections"), own::run("later"));
    format!(
        "(NOT (dismissed OR probing)
          AND (state IN ('crashed', 'start_failed', 'exited') OR http_fault != 'session_expired'
               OR (NOT served AND state NOT IN ('captured', 'restarted') AND (state != 'running' OR started_at < ? - {})))
          AND NOT EXISTS (
            SELECT 1 FROM connections later WHERE later.server = connections.server AND NOT later.probing
            AND later.started_at > connections.started_at AND later.project IS connections.project
            AND ({is_own} OR (NOT {later_is_own} AND (connections.client IS NULL OR later.client IS connections.client)))
          ) AND (state != 'exited' OR NOT served OR http_fault IS NOT NULL OR 'lost' = (
            SELECT status FROM calls WHERE connection_id = connections.id AND direction = 'client_to_server'
            AND intervention IS NOT 'answered' ORDER BY id DESC)))",
        diagnosis::PATIENCE.num_seconds() * 1_000_000
    )
}
