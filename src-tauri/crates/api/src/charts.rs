//! The figures behind the charts.

use chrono::{DateTime, Utc};
use scry_query::{overview, timeline};
pub use scry_query::{overview::Overview, timeline::Timeline};

use crate::{Context, Result, Selection};

pub fn overview(context: &Context, selection: &Selection) -> Result<Overview> {
    Ok(overview::of(context.db()?, selection)?)
}

pub fn timeline(context: &Context, selection: &Selection) -> Result<Timeline> {
    Ok(timeline::of(context.db()?, selection)?)
}

/// When time alone will next change what the screens show.
pub fn next_change(context: &Context, selection: &Selection) -> Result<Option<DateTime<Utc>>> {
    let faults_end = crate::rules::notices(context.data()).into_iter().filter_map(|notice| notice.until);
    Ok(faults_end.chain(scry_insight::clock::next_change(context.db()?, selection)?).min())
}
