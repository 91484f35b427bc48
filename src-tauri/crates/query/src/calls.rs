use rusqlite::{OptionalExtension, Row};
use scry_db::{Call, Db, Error, Where, calls::COLUMNS, columns, edit};
use scry_wire::{Status, TIMEOUT};
use serde::{Deserialize, Serialize};

use crate::{Selection, ranking, scan::Scan};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    #[default]
    Time,
    Duration,
    Size,
    Tokens,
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
            Sort::Tokens => then_newest("result_tokens"),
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

pub fn page(db: &Db, selection: &Selection, page: Page) -> Result<Vec<Call>, Error> {
    let mut calls = Vec::new();
    each_id(db, selection, page, |id| get(db, id).map(|call| calls.push(call)))?;
    Ok(calls)
}

/// Visits the ids of a page's calls in its order, while the store holds still.
pub fn each_id<E: From<Error>>(
    db: &Db,
    selection: &Selection,
    page: Page,
    visit: impl FnMut(i64) -> Result<(), E>,
) -> Result<(), E> {
    let _snapshot = columns::snapshot(db).map_err(Error::from)?;
    let scan = (page.limit > 0).then(|| Scan::new(db, selection)).transpose().map_err(Error::from)?;
    if let Some(scan) = scan.filter(Scan::is_packed) {
        let wanted = page.offset as usize + page.limit as usize;
        let first = if page.sort == Sort::Time {
            scan.first(page.descending, wanted)
        } else {
            ranking::first(scan, page, wanted)
        };
        return first.map_err(Error::from)?.into_iter().skip(page.offset as usize).try_for_each(visit);
    }
    // Sorting ids alone lets an index stand in for the rows.
    let matching = selection.matching();
    matching.each_id(db, &format!("SELECT id FROM calls WHERE {} {}", matching.sql(), page.sql()), visit)
}

pub fn get(db: &Db, id: i64) -> Result<Call, Error> {
    let mut find = db.prepare_cached(&format!("SELECT {COLUMNS} FROM calls WHERE id = ?"))?;
    find.query_row([id], |row| read(db, row)).optional()?.ok_or(Error::NotFound { what: "call", id })
}

pub fn count(db: &Db, selection: &Selection) -> Result<Counts, Error> {
    let _snapshot = columns::snapshot(db)?;
    let (scope, matching) = (selection.whole_scope(), Scan::new(db, selection)?.count()?);
    let total = if scope.filter == selection.filter { matching } else { Scan::new(db, &scope)?.count()? };
    Ok(Counts { matching, total, last_call: db.last_call()? })
}

pub fn matching(db: &Db, clause: &Where, page: Page) -> Result<Vec<Call>, Error> {
    let sql = format!("SELECT {COLUMNS} FROM calls WHERE {} {}", clause.sql(), page.sql());
    Ok(columns::all(db, &sql, clause.params(), |row| read(db, row))?)
}

/// The client's first or last calls that reached a run's server, oldest first.
pub fn at_edge(db: &Db, connection: i64, order: &str, count: u32) -> Result<Vec<Call>, Error> {
    let edge = format!(
        "id IN (SELECT id FROM calls WHERE connection_id = ? AND direction = 'client_to_server'
                AND intervention IS NOT 'answered'
                ORDER BY id {order} LIMIT {count})"
    );
    let page = Page { sort: Sort::Time, descending: false, offset: 0, limit: 0 };
    matching(db, &Where::default().and(&edge, connection), page)
}

fn read(db: &Db, row: &Row) -> rusqlite::Result<Call> {
    let mut call = scry_db::calls::read(row)?;
    db.mask_keys([&mut call.project, &mut call.session_id]);
    Ok(call)
}

/// Why a call failed, for one that has no message of its own.
pub fn unexplained(call: &Call) -> &'static str {
    match (call.status, call.error_type.as_deref().unwrap_or_default()) {
        (Status::Lost, TIMEOUT) => "Its sender stopped waiting before a response came.",
        (Status::Lost, "connection_ended") => "The connection ended before a response came.",
        (Status::Lost, "recording_gap") => "Scry missed some traffic, so the response is not known.",
        (Status::Lost, "too_many_open_calls") => "Too many calls were open for Scry to wait for this one.",
        (Status::Lost, "transcript_ended") => "The transcript has no result for this call.",
        (Status::Lost, "stream_ended") => "The stream ended before a response came.",
        (Status::Lost, edit::RESTARTED) => "Scry restarted the server before a response came.",
        (Status::Lost, edit::SERVER_DOWN) => "No server was running, so it was not sent.",
        (Status::Lost, _) => "No response came.",
        _ => "The error has no message.",
    }
}
