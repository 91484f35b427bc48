//! The runs of servers, and why any failed.

pub use scry_db::Cause;
pub use scry_insight::{
    diagnosis::Diagnosis,
    live::{LiveServer, OlderCode},
    runs::Run,
};
use scry_insight::{live, runs};
use scry_query::{connections, handshakes};
pub use scry_query::{connections::ConnectionDetail, handshakes::Handshake};

use crate::{Context, Result};

/// Newest first. A limit of 0 gives all.
pub fn list(context: &Context, server: Option<&str>, project: Option<&str>, limit: u32) -> Result<Vec<Run>> {
    Ok(runs::list(context.db()?, server, project, limit)?)
}

/// The last run of each server in each project, and those that still fail.
pub fn latest(context: &Context, project: Option<&str>) -> Result<Vec<Run>> {
    Ok(runs::latest(context.db()?, project)?)
}

/// What each running server costs now. Memory and idle time change with no event.
pub fn live(context: &Context, project: Option<&str>) -> Result<Vec<LiveServer>> {
    Ok(live::list(context.db()?, project)?)
}

pub fn detail(context: &Context, id: i64) -> Result<ConnectionDetail> {
    Ok(connections::detail(context.db()?, id)?)
}

pub fn diagnose(context: &Context, id: i64) -> Result<Option<Diagnosis>> {
    let db = context.db()?;
    Ok(runs::diagnose(db, &connections::get(db, id)?)?)
}

/// The latest handshake of each client other than Scry.
pub fn handshakes(context: &Context) -> Result<Vec<Handshake>> {
    Ok(handshakes::latest(context.db()?)?)
}

/// In the order in which they were first seen, which gives each a lasting colour.
pub fn servers(context: &Context) -> Result<Vec<String>> {
    Ok(connections::servers(context.db()?)?)
}
