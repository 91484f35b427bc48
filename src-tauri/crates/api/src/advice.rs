//! What to change, the most worthwhile first.

pub use scry_insight::advice::{Advice, AdviceKind};

use crate::{Context, Result, Selection, lessons};

/// Empty if nothing is worth saying.
pub fn list(context: &Context, selection: &Selection) -> Result<Vec<Advice>> {
    Ok(scry_insight::advice::of(context.db()?, selection, &lessons::decided(context)?)?)
}
