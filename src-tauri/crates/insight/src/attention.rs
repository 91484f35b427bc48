//! The notices about servers that run but need a look: broken rules, failing tools and drift.

use std::collections::BTreeMap;

use scry_checks::{Severity, rules};
use scry_db::{
    Db, Error, Part, Where,
    columns::{self, Word, time},
    not_own,
};
use scry_home::Settings;
use scry_query::{Selection, causes, definitions};
use scry_wire::{Status, TIMEOUT};

use crate::notices::{Notice, NoticeId, NoticeKind};

/// A tool is failing once this many of its calls in a row have.
const FAILURES_IN_A_ROW: usize = 5;

pub fn notices(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let project = selection.scope.project.as_deref();
    Ok([broken_rules(db, selection)?, failing_tools(db, selection)?, unaccepted(db, project)?].concat())
}

/// Errors in each server's current runs, so that a notice ends when a fixed server starts.
fn broken_rules(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let since = selection.filter.time_range().0.unwrap_or(i64::MIN);
    let clause = Where::of_server(None, selection.scope.project.as_deref()).and("last_at >= ?", since);
    let sql = format!(
        "SELECT server, rule, message, max(last_at), connection_id
         FROM findings JOIN connections run ON run.id = connection_id
         WHERE {} AND side = 'server' AND NOT findings.dismissed AND (state = 'running' OR NOT EXISTS (
            SELECT 1 FROM connections later WHERE later.server = run.server AND later.started_at > run.started_at
            AND later.project IS run.project AND later.client IS run.client AND NOT later.probing))
         GROUP BY server, rule ORDER BY 4 DESC",
        clause.sql()
    );
    let found: Vec<(String, String, String, i64, i64)> =
        columns::all(db, &sql, clause.params(), |row| row.try_into())?;
    // Unreadable settings have a notice of their own.
    let settings = Settings::load(db.data()).unwrap_or_default();
    let mut by_server = BTreeMap::<String, (Notice, usize)>::new();
    for (server, rule, message, at, connection) in found {
        if rules::find(&rule).is_ok_and(|rule| rule.severity == Severity::Error)
            && !settings.is_muted(&server, &rule)
        {
            let notice = Notice::standing(NoticeKind::BrokenRule, Some(server.clone()), message);
            let notice = Notice { id: Some(NoticeId::Findings(connection)), at: time(at), ..notice };
            by_server.entry(server).or_insert((notice, 0)).1 += 1;
        }
    }
    Ok(by_server.into_values().map(|(notice, count)| and_more(notice, count)).collect())
}

fn failing_tools(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let calls = selection.without_own().scoped();
    let mut notices = Vec::new();
    for (server, tool) in
        causes::failing_tools(db, &selection.whole_scope().without_own(), FAILURES_IN_A_ROW)?
    {
        let clause = calls.clone().and("server = ?", server.clone()).and_tool(&tool);
        let sql = format!(
            "SELECT status, started_at, iif(error_type IS '{TIMEOUT}', error_type, error_message) FROM calls WHERE status != 'pending' AND {}
             ORDER BY started_at DESC LIMIT {FAILURES_IN_A_ROW}",
            clause.sql()
        );
        let last: Vec<(Word<Status>, i64, Option<String>)> =
            columns::all(db, &sql, clause.params(), |row| row.try_into())?;
        if let Some((_, at, words)) =
            last.first().filter(|_| last.iter().all(|(status, ..)| status.0.is_error()))
        {
            let words = words.as_ref().map_or(String::new(), |words| format!(": {words}"));
            let message = format!("The last {FAILURES_IN_A_ROW} calls of `{tool}` failed{words}");
            let query = format!(
                "{} {} {}{} status:error",
                scry_filter::term("server", &server),
                scry_filter::term("tool", &tool),
                not_own(),
                scry_db::edit::by_server_terms(db)?
            );
            let notice = Notice::standing(NoticeKind::FailingTool, Some(server), message);
            notices.push(Notice { at: time(*at), query: Some(query), ..notice });
        }
    }
    Ok(notices)
}

/// A change waits until it is accepted, however long ago it came.
fn unaccepted(db: &Db, project: Option<&str>) -> Result<Vec<Notice>, Error> {
    let mut notices: Vec<Notice> = Vec::new();
    for drift in definitions::drifts(db, None, project)?.into_iter().filter(|drift| !drift.accepted) {
        let kind = if drift.part == Part::Tools {
            NoticeKind::ToolsChanged
        } else {
            NoticeKind::InstructionsChanged
        };
        if notices.iter().any(|notice| notice.kind == kind && notice.server.as_ref() == Some(&drift.server)) {
            continue;
        }
        let changes = definitions::changes(db, drift.id)?;
        let summary = changes.first().map_or(String::new(), |change| change.summary.clone());
        let notice = Notice { at: drift.first_seen, ..Notice::standing(kind, Some(drift.server), summary) };
        notices.push(and_more(notice, changes.len()));
    }
    Ok(notices)
}

fn and_more(notice: Notice, count: usize) -> Notice {
    match count {
        0 | 1 => notice,
        _ => Notice { message: format!("{}, and {} more", notice.message, count - 1), ..notice },
    }
}
