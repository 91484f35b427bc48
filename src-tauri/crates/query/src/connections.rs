use chrono::{DateTime, Utc};
use rusqlite::Row;
use scry_db::{
    Cause, ConnectionState, Db, Error, Where,
    columns::{self, AsJson, Word, time},
    own,
};
use scry_wire::{RestartCause, StartCause};
use serde::Serialize;

use crate::{
    Selection, calls,
    frames::{self, OutputLine},
};

const TAIL_LINES: usize = 20;
const DETAIL_LINES: usize = 1000;

/// One connection to a server. The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    pub id: i64,
    pub server: String,
    pub client: Option<String>,
    pub protocol_version: Option<String>,
    pub command: Vec<String>,
    pub started_at: DateTime<Utc>,
    pub ended_at: Option<DateTime<Utc>>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    /// The last lines of stderr, or why the server could not start.
    pub stderr_tail: String,
    pub state: ConnectionState,
    pub start_error: Option<String>,
    #[serde(skip)]
    pub start_cause: Option<StartCause>,
    pub project: Option<String>,
    pub cwd: Option<String>,
    pub transport: String,
    pub client_version: Option<String>,
    /// What the server calls itself.
    pub server_name: Option<String>,
    pub server_version: Option<String>,
    pub calls: i64,
    /// How many stretches of its traffic were not recorded.
    pub gaps: i64,
    /// The status of the latest HTTP response, leaving out a refusal of the optional stream.
    pub http_status: Option<u16>,
    /// What the server said if that was a failure, or why no response came.
    pub http_error: Option<String>,
    /// Scry started it itself, as for the workbench.
    pub own: bool,
    /// Why keep-alive started it in place of another, and that one, unless it has been deleted.
    pub restart_cause: Option<RestartCause>,
    pub continues: Option<i64>,
    /// The one that took its place.
    pub continued_by: Option<i64>,
    /// Keep-alive started no other, after this many in a row had failed.
    pub gave_up_after: Option<u32>,
    #[serde(skip)]
    pub http_fault: Option<Cause>,
    /// The server has given a result, whether or not that call is in the store.
    #[serde(skip)]
    pub served: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ConnectionDetail {
    pub connection: Connection,
    /// The last 1,000 lines that belong to no call.
    pub output: Vec<OutputLine>,
    /// There are earlier lines.
    pub output_cut: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
pub struct Recording {
    /// Servers that run behind a relay now.
    pub running: i64,
    pub connections: i64,
    pub calls: i64,
}

/// Newest first. A limit of 0 gives all.
pub fn list(db: &Db, server: Option<&str>, limit: u32) -> Result<Vec<Connection>, Error> {
    matching(db, &Where::of_server(server, None), limit)
}

pub fn get(db: &Db, id: i64) -> Result<Connection, Error> {
    let found = matching(db, &Where::default().and("id = ?", id), 1)?;
    found.into_iter().next().ok_or(Error::NotFound { what: "connection", id })
}

pub fn detail(db: &Db, id: i64) -> Result<ConnectionDetail, Error> {
    let (output, output_cut) = frames::output_tail(db, id, Where::default(), DETAIL_LINES)?;
    Ok(ConnectionDetail { connection: get(db, id)?, output, output_cut })
}

/// Server names in the order in which they were first seen, which gives each a lasting colour.
pub fn servers(db: &Db) -> Result<Vec<String>, Error> {
    Ok(columns::all(db, "SELECT name FROM servers ORDER BY id", [], |row| row.get(0))?)
}

/// The server that a user means: the one of that name, or else the only one that differs from it in case.
pub fn server_meant(db: &Db, typed: &str) -> Result<String, Error> {
    let sql = "SELECT name FROM servers WHERE name = ? COLLATE NOCASE";
    let alike: Vec<String> = columns::all(db, sql, [typed], |row| row.get(0))?;
    Ok(<[String; 1]>::try_from(alike).map_or_else(|_| typed.to_owned(), |[only]| only))
}

pub fn recording(db: &Db) -> Result<Recording, Error> {
    let sql = "SELECT (SELECT count(*) FROM connections WHERE state = 'running'), (SELECT count(*) FROM connections)";
    let (running, connections) = db.query_row(sql, [], |row| row.try_into())?;
    let calls = calls::count(db, &Selection::all())?.total;
    Ok(Recording { running, connections, calls })
}

pub fn matching(db: &Db, clause: &Where, limit: u32) -> Result<Vec<Connection>, Error> {
    let sql = format!(
        "SELECT *, (SELECT count(*) FROM calls WHERE connection_id = connections.id) AS calls,
                   (SELECT count(*) FROM gaps WHERE journal_id = connections.journal_id) AS gaps, {} AS own,
                   (SELECT id FROM connections other WHERE other.journal_id = connections.continues) AS continued,
                   (SELECT id FROM connections other WHERE other.continues = connections.journal_id) AS continued_by
         FROM connections WHERE {} ORDER BY started_at DESC, id DESC LIMIT {}",
        own::run("connections"),
        clause.sql(),
        columns::limit(limit),
    );
    let mut connections = columns::all(db, &sql, clause.params(), read)?;
    for connection in &mut connections {
        db.mask_keys([&mut connection.project, &mut connection.cwd]);
        let lines = frames::output(db, connection.id, frames::stderr(), TAIL_LINES)?
            .into_iter()
            .map(|line| line.text);
        connection.stderr_tail = lines.chain(connection.start_error.clone()).collect::<Vec<_>>().join("\n");
    }
    Ok(connections)
}

fn read(row: &Row) -> rusqlite::Result<Connection> {
    Ok(Connection {
        id: row.get("id")?,
        server: row.get("server")?,
        client: row.get("client")?,
        protocol_version: row.get("protocol_version")?,
        command: row.get::<_, AsJson<_>>("command")?.0,
        started_at: time(row.get("started_at")?),
        ended_at: row.get::<_, Option<_>>("ended_at")?.map(time),
        exit_code: row.get("exit_code")?,
        signal: row.get("signal")?,
        stderr_tail: String::new(),
        state: row.get::<_, Word<_>>("state")?.0,
        start_error: row.get("start_error")?,
        start_cause: match row.get("start_cause")? {
            Some(Word(cause)) => Some(cause),
            None => row.get::<_, Option<String>>("start_error")?.as_deref().map(StartCause::from_message),
        },
        project: row.get("project")?,
        cwd: row.get("cwd")?,
        transport: row.get("transport")?,
        client_version: row.get("client_version")?,
        server_name: row.get("server_name")?,
        server_version: row.get("server_version")?,
        calls: row.get("calls")?,
        gaps: row.get("gaps")?,
        http_status: row.get("http_status")?,
        http_error: row.get("http_error")?,
        own: row.get("own")?,
        restart_cause: row.get::<_, Option<Word<_>>>("restart_cause")?.map(|word| word.0),
        continues: row.get("continued")?,
        continued_by: row.get("continued_by")?,
        gave_up_after: row.get("gave_up_after")?,
        // A capture may be from before runs had that flag.
        served: row.get("served")? || row.get::<_, Option<String>>("capabilities")?.is_some(),
        http_fault: row.get::<_, Option<Word<_>>>("http_fault")?.map(|word| word.0),
    })
}
