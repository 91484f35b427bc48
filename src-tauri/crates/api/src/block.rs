//! Keeping a playbook in its marked block of a file such as AGENTS.md.

use std::path::Path;

use scry_library::block::BlockPlan;
pub use scry_library::block::{BlockPreview, BlockState, Playbook};

use crate::{Context, Result};

/// Writes nothing.
pub fn plan(file: &Path, playbook: Playbook, markdown: &str) -> Result<BlockPreview> {
    Ok(BlockPlan::new(file, playbook, markdown)?.preview)
}

/// With `shown`, the fingerprint of a preview that the user saw, it makes that change or none.
pub fn write(
    context: &Context,
    file: &Path,
    playbook: Playbook,
    markdown: &str,
    shown: Option<&str>,
) -> Result<BlockPreview> {
    let plan = BlockPlan::new(file, playbook, markdown)?;
    plan.apply(context.data(), shown)?;
    Ok(plan.preview)
}
