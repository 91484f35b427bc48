//! Stored text that a later redaction rule hides.

use scry_ingest::masking;
pub use scry_ingest::masking::Hidden;

use crate::{Context, Result, context::connect, lessons, view_state};

/// From 0 to 1, while every other read waits for the rules to be applied.
pub fn progress(context: &Context) -> Result<Option<f64>> {
    Ok(masking::progress(&*connect(context.data())?)?)
}

/// What [`erase`] would erase.
pub fn hidden(context: &Context) -> Result<Hidden> {
    Ok(masking::hidden(context.db()?)?)
}

/// Erases it from the file for good, if it is still what the user was `shown`.
pub fn erase(context: &Context, shown: Hidden) -> Result<()> {
    masking::erase(&mut connect(context.data())?, shown)?;
    // Reading the decisions on lessons masks them in their file.
    lessons::decided(context)?;
    view_state::forget_screens(context.data())
}
