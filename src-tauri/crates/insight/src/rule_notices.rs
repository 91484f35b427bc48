//! The notices about rules at work: one that could not be applied, and a crash that keep-alive hid from the client.

use scry_db::{
    Db, Error, Where,
    columns::{self, time},
};
use scry_query::{Selection, connections};

use crate::notices::{Notice, NoticeId, NoticeKind, failure};

pub fn list(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    Ok([failed_rules(db, selection)?, recovered(db, selection)?].concat())
}

/// Those of each server's current runs, so that a notice ends when one starts without the problem.
fn failed_rules(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let since = selection.filter.time_range().0.unwrap_or(i64::MIN);
    let clause = Where::of_server(None, selection.scope.project.as_deref()).and("last_at >= ?", since);
    let sql = format!(
        "SELECT it.id, server, connection_id, rule, cause, max(last_at)
         FROM rule_problems it JOIN connections run ON run.id = connection_id
         WHERE {} AND NOT it.dismissed AND (state = 'running' OR NOT EXISTS (
            SELECT 1 FROM connections later WHERE later.server = run.server AND later.started_at > run.started_at
            AND later.project IS run.project AND later.client IS run.client))
         GROUP BY server, rule",
        clause.sql()
    );
    Ok(columns::all(db, &sql, clause.params(), |row| {
        let (id, server, connection_id, rule, cause, at): (_, _, _, String, String, _) = row.try_into()?;
        let which = if rule.is_empty() { "A rule".to_owned() } else { format!("Rule {rule}") };
        let message = format!("{which} could not be applied, and traffic passed without it: {cause}");
        let notice = Notice::standing(NoticeKind::RuleFailed, Some(server), message);
        Ok(Notice { id: Some(NoticeId::RuleProblem(id)), connection_id, at: time(at), ..notice })
    })?)
}

/// Each server's latest such crash, while the client that met it is still served.
fn recovered(db: &Db, selection: &Selection) -> Result<Vec<Notice>, Error> {
    let latest = "NOT dismissed AND id IN (SELECT id FROM (
        SELECT crashed.id, max(crashed.started_at) FROM connections live CROSS JOIN connections crashed
        ON crashed.server = live.server AND coalesce(crashed.continues_first, crashed.journal_id) = live.continues_first
        WHERE live.state = 'running' AND live.served AND live.continues IS NOT NULL AND crashed.state = 'crashed'
        GROUP BY crashed.server)) AND ended_at >= ?";
    let since = selection.filter.time_range().0.unwrap_or(i64::MIN);
    let runs = Where::of_server(None, selection.scope.project.as_deref()).and(latest, since);
    let notice = |crash: Notice| Notice {
        kind: NoticeKind::Recovered,
        message: format!("It crashed, and was started again. {}", crash.message),
        ..crash
    };
    Ok(connections::matching(db, &runs, 0)?.into_iter().map(failure).map(notice).collect())
}
