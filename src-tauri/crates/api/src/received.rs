//! Results that a client changed on their way to the model.

pub use scry_query::received::{ChangedTool, Received};

use crate::{Context, Result, Selection};

pub fn by_tool(context: &Context, selection: &Selection) -> Result<Vec<ChangedTool>> {
    Ok(scry_query::received::by_tool(context.db()?, selection)?)
}
