use chrono::{DateTime, Utc};
use rusqlite::Row;
use scry_wire::{Direction, Status, TIMEOUT, describe::Progress};
use serde::{Deserialize, Serialize};

use super::Selection;
use crate::{
    Error, Traces,
    columns::{self, AsJson, Word, millis, time},
    filter::sql::Where,
    rollup::Scan,
};

/// One logical request, in either direction. The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub id: i64,
    pub connection_id: Option<i64>,
    pub project: Option<String>,
    pub session_id: Option<String>,
    pub client: Option<String>,
    pub server: String,
    pub method: String,
    pub tool: Option<String>,
    pub status: Status,
    pub error_type: Option<String>,
    pub started_at: DateTime<Utc>,
    pub duration_ms: Option<f64>,
    pub request_bytes: i64,
    pub result_bytes: Option<i64>,
    pub result_type: Option<String>,
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub tool_use_id: Option<String>,
    pub source: Source,
    pub transport: Option<String>,
    pub direction: Direction,
    /// A prompt's name or a resource's URI.
    pub target: Option<String>,
    /// The arguments on one short line.
    pub preview: String,
    pub error_message: Option<String>,
    pub progress: Option<CallProgress>,
    /// How many times the request was sent: more than once after `input_required`.
    pub rounds: u32,
    /// Its arguments or result were too large to store whole.
    pub cut: bool,
    pub turn_id: Option<i64>,
    /// How `agent` is known.
    pub evidence: Option<Evidence>,
    /// Of the response to the HTTP request that carried it.
    pub http_status: Option<u16>,
    /// Retention leaves it alone.
    pub pinned: bool,
}

impl Call {
    pub fn timed_out(&self) -> bool {
        self.error_type.as_deref() == Some(TIMEOUT)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The call's tool-use id stands in that agent's transcript.
    Transcript,
    /// The agent named itself in the request's `_meta`.
    Meta,
    /// The server was started with `SCRY_AGENT`.
    Environment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Wire,
    Transcript,
}

/// How many progress notifications a call has had, and the latest.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct CallProgress {
    pub updates: u32,
    #[serde(flatten)]
    pub latest: Progress,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    #[default]
    Time,
    Duration,
    Size,
    Server,
    Tool,
    Status,
    Agent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, specta::Type)]
pub struct Page {
    pub sort: Sort,
    pub descending: bool,
    pub offset: u32,
    /// 0 for all.
    pub limit: u32,
}

impl Page {
    pub fn newest(limit: u32) -> Self {
        Self { sort: Sort::Time, descending: true, offset: 0, limit }
    }

    fn sql(self) -> String {
        let way = if self.descending { "DESC" } else { "ASC" };
        let then_newest = |column| format!("{column} {way} NULLS LAST, started_at DESC, id DESC");
        let order = match self.sort {
            Sort::Time => format!("started_at {way}, id {way}"),
            Sort::Duration => then_newest("duration_us"),
            Sort::Size => then_newest("result_bytes"),
            Sort::Server => then_newest("server COLLATE NOCASE"),
            Sort::Tool => then_newest("coalesce(tool, method) COLLATE NOCASE"),
            Sort::Status => then_newest("status"),
            Sort::Agent => then_newest("agent COLLATE NOCASE"),
        };
        format!("ORDER BY {order} LIMIT {} OFFSET {}", columns::limit(self.limit), self.offset)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub matching: i64,
    /// In the scope, whatever the filter.
    pub total: i64,
    /// The id of the call indexed last, in any scope; 0 if there is none.
    pub last_call: i64,
}

const COLUMNS: &str = "id, connection_id, project, session_id, client, server, method, tool, status, error_type,
    started_at, duration_us, request_bytes, result_bytes, result_type, agent, agent_id, tool_use_id, source, transport,
    direction, target, preview, error_message, progress_updates, progress, rounds, cut, turn_id, evidence,
    http_status, mark IS NOT NULL";

impl Traces {
    pub fn calls(&self, selection: &Selection, page: Page) -> Result<Vec<Call>, Error> {
        let _snapshot = columns::snapshot(&self.db)?;
        let first = match page {
            Page { sort: Sort::Time, descending, offset, limit: limit @ 1.. } => {
                Scan::new(&self.db, selection)?.first(descending, offset as usize + limit as usize)?
            }
            _ => None,
        };
        let Some(first) = first else {
            // Sorting ids alone lets an index stand in for the rows.
            let matching = selection.matching();
            let sql = format!("SELECT id FROM calls WHERE {} {}", matching.sql(), page.sql());
            return self.calls_among(columns::all(&self.db, &sql, matching.params(), |row| row.get(0))?);
        };
        self.calls_among(first.into_iter().skip(page.offset as usize).map(|(_, id)| id).collect())
    }

    fn calls_among(&self, ids: Vec<i64>) -> Result<Vec<Call>, Error> {
        let mut find = self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM calls WHERE id = ?"))?;
        Ok(ids
            .into_iter()
            .map(|id| find.query_row([id], |row| self.read_call(row)))
            .collect::<Result<_, _>>()?)
    }

    pub fn call(&self, id: i64) -> Result<Call, Error> {
        let found = self.calls_where(&Where::default().and("id = ?", id), Page::newest(1))?;
        found.into_iter().next().ok_or(Error::NotFound { what: "call", id })
    }

    pub fn count(&self, selection: &Selection) -> Result<Counts, Error> {
        let _snapshot = columns::snapshot(&self.db)?;
        let (scope, matching) = (selection.whole_scope(), Scan::new(&self.db, selection)?.count()?);
        let total =
            if scope.filter == selection.filter { matching } else { Scan::new(&self.db, &scope)?.count()? };
        Ok(Counts { matching, total, last_call: self.last_call()? })
    }

    /// A deletion does not lower it.
    pub(crate) fn last_call(&self) -> Result<i64, Error> {
        let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'calls'), 0)";
        Ok(self.db.query_row(sql, [], |row| row.get(0))?)
    }

    pub(super) fn calls_where(&self, clause: &Where, page: Page) -> Result<Vec<Call>, Error> {
        let sql = format!("SELECT {COLUMNS} FROM calls WHERE {} {}", clause.sql(), page.sql());
        Ok(columns::all(&self.db, &sql, clause.params(), |row| self.read_call(row))?)
    }

    fn read_call(&self, row: &Row) -> rusqlite::Result<Call> {
        let mut call = read(row)?;
        self.mask_keys([&mut call.project, &mut call.session_id]);
        Ok(call)
    }
}

fn read(row: &Row) -> rusqlite::Result<Call> {
    let updates = row.get(24)?;
    Ok(Call {
        id: row.get(0)?,
        connection_id: row.get(1)?,
        project: row.get(2)?,
        session_id: row.get(3)?,
        client: row.get(4)?,
        server: row.get(5)?,
        method: row.get(6)?,
        tool: row.get(7)?,
        status: row.get::<_, Word<_>>(8)?.0,
        error_type: row.get(9)?,
        started_at: time(row.get(10)?),
        duration_ms: row.get::<_, Option<_>>(11)?.map(millis),
        request_bytes: row.get(12)?,
        result_bytes: row.get(13)?,
        result_type: row.get(14)?,
        agent: row.get(15)?,
        agent_id: row.get(16)?,
        tool_use_id: row.get(17)?,
        source: row.get::<_, Word<_>>(18)?.0,
        transport: row.get(19)?,
        direction: row.get::<_, Word<_>>(20)?.0,
        target: row.get(21)?,
        preview: row.get(22)?,
        error_message: row.get(23)?,
        progress: row.get::<_, Option<_>>(25)?.map(|AsJson(latest)| CallProgress { updates, latest }),
        rounds: row.get(26)?,
        cut: row.get(27)?,
        turn_id: row.get(28)?,
        evidence: row.get::<_, Option<Word<_>>>(29)?.map(|word| word.0),
        http_status: row.get(30)?,
        pinned: row.get(31)?,
    })
}
