//! Changes to servers' tools and instructions, which wait until they are accepted.

use scry_checks::drift::Change;
use scry_query::definitions;
pub use scry_query::definitions::Drift;
use serde::Serialize;

use crate::{Context, Diff, Result};

#[derive(Serialize, specta::Type)]
pub struct DefinitionChange {
    /// `None` for the server's instructions.
    pub tool: Option<String>,
    pub summary: String,
    pub diff: Diff,
}

/// Newest first, with those that wait to be accepted before the rest.
pub fn drifts(context: &Context, server: Option<&str>, project: Option<&str>) -> Result<Vec<Drift>> {
    Ok(definitions::drifts(context.db()?, server, project)?)
}

/// What one version changed, tool by tool.
pub fn changes(context: &Context, drift: i64) -> Result<Vec<DefinitionChange>> {
    let show = |change: Change| DefinitionChange {
        diff: Diff::between(change.subject(), &change.before, &change.after),
        tool: change.tool,
        summary: change.summary,
    };
    Ok(definitions::changes(context.db()?, drift)?.into_iter().map(show).collect())
}

pub fn accept(context: &Context, drift: i64) -> Result<()> {
    Ok(context.writer()?.accept(drift)?)
}
