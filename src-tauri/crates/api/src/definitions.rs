//! Changes to servers' tools and instructions, which wait until they are accepted.

pub use scry_checks::drift::Change;
use scry_query::definitions;
pub use scry_query::definitions::Drift;

use crate::{Context, Result};

/// Newest first, with those that wait to be accepted before the rest.
pub fn drifts(context: &Context, server: Option<&str>, project: Option<&str>) -> Result<Vec<Drift>> {
    Ok(definitions::drifts(context.db()?, server, project)?)
}

/// What one version changed, tool by tool.
pub fn changes(context: &Context, drift: i64) -> Result<Vec<Change>> {
    Ok(definitions::changes(context.db()?, drift)?)
}

pub fn accept(context: &Context, drift: i64) -> Result<()> {
    Ok(context.writer()?.accept(drift)?)
}
