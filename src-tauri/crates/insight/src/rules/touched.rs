//! What the store has of one rule's work.

use chrono::{DateTime, Utc};
use scry_db::{
    Db, Error,
    body::{Body, FRAME_TEXT},
    columns::{self, time},
};
use scry_filter::term;
use scry_query::Selection;
use scry_rules::{Action, Rule, SESSION_RESTARTED};
use scry_wire::tokens::estimate;

use crate::{compare::time_term, playbook::wording::count};

#[derive(Default)]
pub struct Touched {
    pub calls: u32,
    pub query: String,
    pub reads: u32,
    pub lists: u32,
    pub restarts: u32,
    /// The failures in a row after which keep-alive gave up, if no restart has worked since.
    pub gave_up_after: Option<u32>,
    /// These three are of results alone.
    pub tokens_kept_out: u64,
    pub tokens_read_back: u64,
    pub tokens_added: u64,
}

pub fn by(db: &Db, rule: &Rule) -> Result<Touched, Error> {
    // Ids begin again if the file of rules is deleted.
    let since = rule.created_at.timestamp_micros();
    let terms = format!("rule:{} {} {}", rule.id, term("server", &rule.server), time_term("since", since));
    let matching = Selection::of(&terms).map_err(Error::BadFilter)?.matching();
    let mut touched = Touched { query: format!("{terms} method:tools/call"), ..Touched::default() };

    let sql = format!(
        "SELECT count(DISTINCT connection_id) FROM calls
         WHERE rules IS NOT NULL AND method = 'tools/list' AND {}",
        matching.sql()
    );
    touched.lists = db.query_row(&sql, matching.params(), |row| row.get(0))?;

    let sql = format!(
        "SELECT rules LIKE '%,{}:read_on,%', sent_tokens, delivered_tokens FROM calls
         WHERE rules IS NOT NULL AND method = 'tools/call' AND {}",
        rule.id,
        matching.sql()
    );
    let calls: Vec<(bool, Option<u32>, Option<u32>)> =
        columns::all(db, &sql, matching.params(), |row| row.try_into())?;
    let hint = rule.action.text().map_or(0, estimate);
    for (reads_on, sent, delivered) in calls {
        let (sent, delivered) = (sent.or(delivered).map_or(0, u64::from), delivered.map(u64::from));
        touched.calls += 1;
        touched.reads += u32::from(reads_on);
        match (&rule.action, delivered) {
            (Action::Hint { .. }, _) => touched.tokens_added += hint,
            (Action::Cap { .. }, Some(delivered)) if reads_on => touched.tokens_read_back += delivered,
            (Action::Cap { .. }, Some(delivered)) => {
                touched.tokens_kept_out += sent.saturating_sub(delivered);
                touched.tokens_added += delivered.saturating_sub(sent);
            }
            (Action::Hide | Action::Fail { .. }, Some(delivered)) => touched.tokens_added += delivered,
            _ => {}
        }
    }

    if matches!(rule.action, Action::KeepAlive { .. }) {
        let sql = "SELECT count(*) FROM connections
                   WHERE continues IS NOT NULL AND served AND server = ? AND started_at >= ?";
        touched.restarts = db.query_row(sql, (&rule.server, since), |row| row.get(0))?;
        touched.restarts += sessions_restarted(db, &rule.server, since)?;
        let sql = "SELECT gave_up_after FROM connections
                   WHERE server = ? AND coalesce(ended_at >= ?, TRUE)
                   AND (gave_up_after IS NOT NULL OR (served AND continues IS NOT NULL))
                   ORDER BY started_at DESC LIMIT 1";
        touched.gave_up_after =
            columns::all(db, sql, (&rule.server, since), |row| row.get(0))?.pop().flatten();
    }
    Ok(touched)
}

/// A remote server's connection goes on across them, and its stderr is the bridge's alone.
fn sessions_restarted(db: &Db, server: &str, since: i64) -> Result<u32, Error> {
    let sql = format!(
        "SELECT {FRAME_TEXT} FROM frames WHERE call_id IS NULL AND role = 'stderr' AND at >= ?
         AND connection_id IN (SELECT id FROM connections WHERE server = ? AND transport != 'stdio')"
    );
    let is_restart = |row: &rusqlite::Row| Ok(row.get::<_, Body<String>>(0)?.0.contains(SESSION_RESTARTED));
    Ok(columns::all(db, &sql, (since, server), is_restart)?.into_iter().map(u32::from).sum())
}

/// A sentence for each cause for which a connection could not apply the rule, the latest first.
pub fn problems(db: &Db, rule: &Rule) -> Result<Vec<String>, Error> {
    let sql = "SELECT cause, count(*), max(last_at) FROM rule_problems JOIN connections run ON run.id = connection_id
               WHERE rule = ? AND server = ? AND last_at >= ? GROUP BY cause ORDER BY 3 DESC LIMIT 5";
    let params = (rule.id.to_string(), &rule.server, rule.created_at.timestamp_micros());
    Ok(columns::all(db, sql, params, |row| {
        let (cause, connections, last): (String, u32, i64) = row.try_into()?;
        let (connections, day) = (count(connections, "connection"), day(time(last)));
        Ok(format!("It could not be applied on {connections}, last on {day}: {cause}."))
    })?)
}

fn day(at: DateTime<Utc>) -> String {
    at.with_timezone(&chrono::Local).format("%Y-%m-%d").to_string()
}
