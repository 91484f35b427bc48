//! Before and after: whether a change to a server, or anything else at a known time, made a difference.

use scry_db::columns::time;
use scry_insight::compare::{self, moments};
pub use scry_insight::compare::{BeforeAfter, ComparedCalls, ComparedMeasure, Interval, Moment, Trend};

use crate::{Context, Error, ErrorCode, Result, Selection};

/// The changes within the selection's project and time, newest first.
pub fn moments(context: &Context, server: Option<&str>, selection: &Selection) -> Result<Vec<Moment>> {
    let mut moments = moments::list(context.db()?, server, selection.scope.project.as_deref())?;
    let (since, until) = selection.filter.time_range();
    let range = since.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX);
    moments.retain(|moment| range.contains(&moment.at.timestamp_micros()));
    Ok(moments)
}

/// `at` is the id of one of the [`moments()`], or a time as `since:` takes it.
pub fn around(context: &Context, selection: &Selection, at: &str) -> Result<BeforeAfter> {
    if let Some(period) = scry_filter::period(at, &selection.now) {
        if !(0..=selection.now.timestamp_micros()).contains(&period.start) {
            return Err(Error::refused(format_args!("`{at}` is not between 1970 and now")));
        }
        return Ok(compare::around(context.db()?, selection, time(period.start))?);
    }
    compare::of_moment(context.db()?, selection, at)?.ok_or_else(|| {
        let problem =
            "is neither the id of a change nor a time such as `2d`, `yesterday` or `2026-12-24T09:30`";
        Error::new(ErrorCode::NotFound, format_args!("`{at}` {problem}"))
    })
}
