//! The tools playbook: how a project's tools really behave, for its agents to read.

use chrono::Local;
pub use scry_insight::playbook::{
    LeftOutReason, ToolsInclude, ToolsOptions, ToolsPlaybook, ToolsRange, ToolsRanges, untrusted, wording,
};

use crate::{Context, Result, lessons};

pub fn tools(context: &Context, options: &ToolsOptions) -> Result<ToolsPlaybook> {
    Ok(scry_insight::playbook::tools_playbook(
        context.db()?,
        options,
        &lessons::decided(context)?,
        Local::now(),
    )?)
}
