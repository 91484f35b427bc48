//! What each running server costs, and whether its code has changed under it.

mod code;
mod imports;
mod processes;

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use scry_db::{
    Db, Error, Where,
    columns::{self, AsJson, millis, time},
    own,
};
use serde::Serialize;

pub use self::code::OlderCode;
use self::processes::Processes;
use crate::notices::{Notice, NoticeKind};

/// A first request that comes later than this finds the server waiting, and so does not time its start.
const PROMPT_US: i64 = 2_000_000;

/// A connection that is running. The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct LiveServer {
    pub connection_id: i64,
    pub server: String,
    pub project: Option<String>,
    pub client: Option<String>,
    pub started_at: DateTime<Utc>,
    /// Resident, summed over its process and all below it. Null for a remote server, or one out of this process's sight.
    pub memory_bytes: Option<u64>,
    pub processes: u32,
    /// From its launch to its first reply.
    pub startup_ms: Option<f64>,
    /// When its last call ended, leaving out pings and subscriptions.
    pub last_active_at: DateTime<Utc>,
    /// 0 while a call runs.
    pub idle_ms: f64,
    pub older_code: Option<OlderCode>,
    /// A rule keeps it alive, so it can be restarted under its client.
    pub kept_alive: bool,
}

/// A running connection as it is stored, with its folders not masked.
struct Running {
    id: i64,
    server: String,
    project: Option<String>,
    client: Option<String>,
    started_at: i64,
    is_own: bool,
    command: Vec<String>,
    cwd: Option<PathBuf>,
    /// The relay's and the server's.
    pids: Option<(u32, u32)>,
    /// `None` without keep-alive.
    watched: Option<Vec<PathBuf>>,
}

/// Newest first.
pub fn list(db: &Db, project: Option<&str>) -> Result<Vec<LiveServer>, Error> {
    let (runs, now) = (running(db, project)?, Utc::now());
    let processes = Processes::default();
    let measure = |run: Running| {
        let tree = run.pids.map(|pids| processes.tree(pids)).unwrap_or_default();
        let (last_active_at, is_busy) = activity(db, &run)?;
        let mut live = LiveServer {
            connection_id: run.id,
            started_at: time(run.started_at),
            memory_bytes: (!tree.is_empty()).then(|| tree.iter().map(|process| process.memory()).sum()),
            processes: tree.len() as u32,
            startup_ms: startup_us(db, &run)?.map(millis),
            last_active_at,
            idle_ms: if is_busy { 0.0 } else { (now - last_active_at).num_milliseconds().max(0) as f64 },
            older_code: older_code(db, &run, &processes),
            kept_alive: run.watched.is_some(),
            server: run.server,
            project: run.project,
            client: run.client,
        };
        db.mask_keys([&mut live.project]);
        Ok(live)
    };
    runs.into_iter().map(measure).collect()
}

/// One for each server that runs older code than is on disk. The workbench follows its own servers.
pub(crate) fn notices(db: &Db, project: Option<&str>) -> Result<Vec<Notice>, Error> {
    let (mut notices, processes) = (Vec::<Notice>::new(), Processes::default());
    for run in running(db, project)?.into_iter().filter(|run| !run.is_own) {
        if notices.iter().any(|notice| notice.server.as_ref() == Some(&run.server)) {
            continue;
        }
        let Some(OlderCode { file, changed_at }) = older_code(db, &run, &processes) else { continue };
        let fix = match run.watched {
            Some(_) => "Restart it here or with `scry restart`",
            None => "Reconnect it in its client",
        };
        let message =
            format!("It runs older code than is on disk: {file} has changed since it started. {fix}");
        let notice = Notice::standing(NoticeKind::OlderCode, Some(run.server), message);
        notices.push(Notice { at: changed_at, connection_id: Some(run.id), ..notice });
    }
    Ok(notices)
}

fn older_code(db: &Db, run: &Running, processes: &Processes) -> Option<OlderCode> {
    let found = code::newer_than(run, processes)?;
    let mut file = Some(found.file);
    db.mask_keys([&mut file]);
    Some(OlderCode { file: file?, ..found })
}

fn running(db: &Db, project: Option<&str>) -> Result<Vec<Running>, Error> {
    let clause = Where::of_server(None, project);
    let sql = format!(
        "SELECT id, server, project, client, started_at, {}, command, cwd, relay_pid, server_pid, agent
         FROM connections WHERE state = 'running' AND {} ORDER BY started_at DESC, id DESC",
        own::run("connections"),
        clause.sql()
    );
    Ok(columns::all(db, &sql, clause.params(), |row| {
        let (server, agent): (String, Option<String>) = (row.get(1)?, row.get(10)?);
        Ok(Running {
            id: row.get(0)?,
            watched: watched(db, &server, agent.as_deref()),
            server,
            project: row.get(2)?,
            client: row.get(3)?,
            started_at: row.get(4)?,
            is_own: row.get(5)?,
            command: row.get::<_, AsJson<_>>(6)?.0,
            cwd: row.get::<_, Option<String>>(7)?.map(PathBuf::from),
            pids: row.get::<_, Option<u32>>(8)?.zip(row.get(9)?),
        })
    })?)
}

fn watched(db: &Db, server: &str, agent: Option<&str>) -> Option<Vec<PathBuf>> {
    let (rules, _) = scry_rules::file::for_connection(db.data(), server, agent);
    let watches = rules.into_iter().filter_map(|rule| match rule.action {
        scry_rules::Action::KeepAlive { watch } => Some(watch),
        _ => None,
    });
    watches.reduce(|all, more| [all, more].concat())
}

fn startup_us(db: &Db, run: &Running) -> rusqlite::Result<Option<i64>> {
    // A tool's own work would count towards it.
    let sql = "SELECT min(started_at + duration_us) - ?2 FROM (SELECT * FROM calls WHERE connection_id = ?1 ORDER BY id LIMIT 8)
               WHERE direction = 'client_to_server' AND result_bytes IS NOT NULL AND intervention IS NULL
               AND (method IN ('initialize', 'server/discover') OR method GLOB '*/list') AND started_at < ?2 + ?3";
    let span: Option<i64> =
        db.prepare_cached(sql)?.query_row([run.id, run.started_at, PROMPT_US], |row| row.get(0))?;
    Ok(span.filter(|span| *span >= 0))
}

/// When it last worked, and whether it does now.
fn activity(db: &Db, run: &Running) -> rusqlite::Result<(DateTime<Utc>, bool)> {
    let sql = "SELECT max(started_at + coalesce(duration_us, 0)), max(status = 'pending') FROM (
                   SELECT * FROM calls WHERE connection_id = ? AND method NOT IN ('ping', 'subscriptions/listen')
                   AND intervention IS NOT 'answered' ORDER BY id DESC LIMIT 200)";
    let (last, is_busy): (Option<i64>, Option<bool>) =
        db.prepare_cached(sql)?.query_row([run.id], |row| row.try_into())?;
    Ok((time(last.unwrap_or(run.started_at)), is_busy == Some(true)))
}
