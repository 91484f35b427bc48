//! Adding one of Scry's own servers to a client's config.

use std::path::Path;

pub use scry_configs::{Addition, AdditionTarget};
use scry_configs::{Applied, Machine, Plan, Preview};

use crate::{Context, Result};

/// The configs that can take one.
pub fn targets(context: &Context, project: Option<&Path>) -> Result<Vec<AdditionTarget>> {
    Ok(scry_configs::addition_targets(&Machine::current(context.data())?, project))
}

pub fn plan(context: &Context, addition: &Addition) -> Result<Preview> {
    Ok(Plan::add(&Machine::current(context.data())?, addition)?.preview)
}

/// Writes the change that `fingerprint` stands for, or nothing.
pub fn apply(context: &Context, addition: &Addition, fingerprint: &str) -> Result<Applied> {
    Ok(Plan::apply_previewed(context.data(), fingerprint, |machine| Plan::add(machine, addition))?)
}
