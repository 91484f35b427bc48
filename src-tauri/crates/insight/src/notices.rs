//! What the user should know without asking: gaps in the recording, and servers that failed.

use chrono::{DateTime, Utc};
use scry_db::{
    Cause, ConnectionState, Db, Error, RetentionNotice, Where,
    columns::{self, time},
};
use scry_home::DataDir;
use scry_journal::missed;
use scry_query::{
    Selection,
    connections::{self, Connection},
};
use serde::{Deserialize, Serialize};

use crate::{
    attention, live, retention, rule_notices,
    runs::{self, still_failing},
};

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    /// `None` if it cannot be dismissed, because it lasts until its cause is gone.
    pub id: Option<NoticeId>,
    pub kind: NoticeKind,
    pub server: Option<String>,
    pub connection_id: Option<i64>,
    pub at: DateTime<Utc>,
    /// The end of a gap, if it is known.
    pub until: Option<DateTime<Utc>>,
    pub message: String,
    /// The terms that find the calls that it is about.
    pub query: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case", tag = "of", content = "id")]
pub enum NoticeId {
    Gap(i64),
    Connection(i64),
    /// The findings of that connection's server, so far.
    Findings(i64),
    /// That rule's problems with that server, so far.
    RuleProblem(i64),
    Retention(RetentionNotice),
    LibraryRepair,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    /// Traffic was relayed but not recorded.
    Gap,
    StartFailed,
    Crashed,
    /// It crashed, and keep-alive has started it again.
    Recovered,
    /// A running server's files have changed since it started.
    OlderCode,
    /// One of the user's rules could not be read or applied.
    RuleFailed,
    /// A server started, and has never answered.
    NoAnswer,
    /// A remote server cannot be reached, or turns its client away.
    RemoteFailed,
    /// Recorded traffic cannot reach the store.
    IndexFailed,
    /// Transcripts that Scry follows cannot be read or understood.
    ImportFailed,
    /// An "Only for me" entry no longer matches the shared one.
    StaleEntry,
    /// A client's config has a server that the user has not seen in Scry.
    NewServer,
    /// A wrapped entry has lost its relay.
    OverwrittenEntry,
    /// A check found an error.
    BrokenRule,
    FailingTool,
    ToolsChanged,
    InstructionsChanged,
    NearSizeLimit,
    /// A limit on age or size has taken something.
    Pruned,
    LibraryRepaired,
    /// A rule delays calls or makes them fail, up to `until`.
    PlannedFault,
}

impl Notice {
    /// One that is not from the store, and lasts as long as its cause.
    pub fn standing(kind: NoticeKind, server: Option<String>, message: String) -> Self {
        Self {
            id: None,
            kind,
            server,
            connection_id: None,
            at: Utc::now(),
            until: None,
            message,
            query: None,
        }
    }
}

/// The gaps that relays noted outside the data directory. This works when the store cannot be opened.
pub fn unstored_gaps(data: &DataDir) -> Vec<Notice> {
    let notice = |note: missed::Missed| Notice {
        at: time(note.since),
        until: note.until.map(time),
        ..Notice::standing(NoticeKind::Gap, Some(note.server).filter(|server| !server.is_empty()), note.cause)
    };
    missed::list(data).into_iter().map(notice).collect()
}

/// All notices in the selection's project and time, newest first.
pub fn list(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let runs = Where::of_server(None, selection.scope.project.as_deref())
        .and("coalesce(ended_at >= ?, TRUE)", selection.filter.time_range().0.unwrap_or(i64::MIN))
        .and(&still_failing(), selection.now.timestamp_micros());
    let mut notices = gaps(db, selection)?;
    for run in connections::matching(db, &runs, 0)? {
        let gave_up =
            run.gave_up_after.map(|tries| format!("Keep-alive gave up after {tries} failures in a row. "));
        let notice = notice_of(db, run)?;
        notices.extend(notice.map(|it| Notice { message: gave_up.unwrap_or_default() + &it.message, ..it }));
    }
    notices.extend(attention::notices(db, selection)?);
    notices.extend(rule_notices::list(db, selection)?);
    notices.extend(live::notices(db, selection.scope.project.as_deref())?);
    notices.extend(retention::notices(db)?);
    notices.sort_by_key(|notice| std::cmp::Reverse(notice.at));
    Ok(notices)
}

/// `None` if the run turns out to have done no wrong.
fn notice_of(db: &Db, run: Connection) -> Result<Option<Notice>, Error> {
    let is_refused = run.http_fault.is_some_and(|fault| fault != Cause::SessionExpired);
    if !is_refused && matches!(run.state, ConnectionState::Crashed | ConnectionState::StartFailed) {
        return Ok(Some(failure(run)));
    }
    let Some(found) = runs::diagnose(db, &run)? else { return Ok(None) };
    let kind = match found.cause {
        _ if is_refused => NoticeKind::RemoteFailed,
        Cause::Crash => NoticeKind::Crashed,
        _ if run.served => return Ok(None),
        Cause::SessionExpired => return Ok(None),
        Cause::NoAnswer | Cause::StdoutNoise => NoticeKind::NoAnswer,
        _ => NoticeKind::StartFailed,
    };
    Ok(Some(Notice { kind, message: found.message, ..failure(run) }))
}

/// The gaps that overlap the selection's time and are not dismissed, newest first.
pub fn gaps(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let (since, until) = selection.filter.time_range();
    let sql =
        "SELECT g.id, g.server, c.id, g.since, g.until, g.cause FROM gaps g LEFT JOIN connections c USING (journal_id)
         WHERE NOT g.dismissed AND (g.until IS NULL OR g.until >= ?) AND g.since < ?
         ORDER BY g.since DESC";
    Ok(columns::all(db, sql, [since.unwrap_or(i64::MIN), until.unwrap_or(i64::MAX)], |row| {
        let (id, server, connection_id, since, until, message): (_, _, _, _, Option<i64>, _) =
            row.try_into()?;
        let id = Some(NoticeId::Gap(id));
        Ok(Notice {
            id,
            kind: NoticeKind::Gap,
            server,
            connection_id,
            at: time(since),
            until: until.map(time),
            message,
            query: None,
        })
    })?)
}

pub(crate) fn failure(run: Connection) -> Notice {
    let ending = match (run.exit_code, run.signal) {
        (Some(code), _) => format!("Exited with code {code}"),
        (_, Some(signal)) => format!("Ended by signal {signal}"),
        _ => "Ended".to_owned(),
    };
    // A runtime's last line is often its version or a stack frame, so prefer one that names an error.
    let lines = || run.stderr_tail.lines().rev().map(str::trim);
    let last_words = lines()
        .find(|line| line.to_lowercase().contains("error") && !line.starts_with("at "))
        .or(lines().next());
    Notice {
        id: Some(NoticeId::Connection(run.id)),
        kind: if run.state == ConnectionState::StartFailed {
            NoticeKind::StartFailed
        } else {
            NoticeKind::Crashed
        },
        connection_id: Some(run.id),
        at: run.ended_at.unwrap_or(run.started_at),
        until: None,
        query: None,
        message: run
            .start_error
            .clone()
            .unwrap_or_else(|| last_words.map_or(ending.clone(), |words| format!("{ending}: {words}"))),
        server: Some(run.server),
    }
}
