//! What time alone changes on screen.
//!
//! A range such as "the last hour" moves in steps, and the window reads again at each step that loses a call. So a
//! number is always that of the calls which it opens, and a window with nothing to lose rests.

use chrono::{DateTime, DurationRound, Utc};
use scry_db::{Db, Error, columns::time};
use scry_query::{
    Selection,
    calls::{self, Page},
};

use crate::diagnosis::PATIENCE;

/// When a call next leaves the scope's range, or a server that has not answered has had its time.
pub fn next_change(db: &Db, selection: &Selection) -> Result<Option<DateTime<Utc>>, Error> {
    let mut leaves = None;
    if let Some(since) = selection.scope.since.as_deref() {
        let oldest =
            calls::page(db, &selection.whole_scope(), Page { descending: false, ..Page::newest(1) })?;
        leaves = oldest.first().and_then(|call| match scry_query::rolling(since) {
            Some((length, step)) => {
                call.started_at.checked_add_signed(length + step)?.duration_trunc(step).ok()
            }
            None => scry_filter::period(since, &selection.now).map(|day| time(day.end)),
        });
    }
    let sql =
        "SELECT min(calls.started_at) FROM connections CROSS JOIN calls ON connection_id = connections.id
               WHERE state = 'running' AND NOT served AND status = 'pending' AND calls.started_at >= ?";
    let patient_since = (selection.now - PATIENCE).timestamp_micros();
    let asked: Option<i64> = db.prepare_cached(sql)?.query_row([patient_since], |row| row.get(0))?;
    let moments = leaves.into_iter().chain(asked.map(|at| time(at) + PATIENCE));
    Ok(moments.filter(|at| *at > selection.now).min())
}
