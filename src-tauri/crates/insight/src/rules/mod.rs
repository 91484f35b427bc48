//! What a rule would do to the recorded calls, and what it has done since it was added.

mod draft;
pub mod effect;
mod listed;
pub mod preview;
mod touched;

pub use draft::{RuleDraft, hidden_character};
pub(crate) use listed::picks_tool;
pub use listed::tool_names;
pub use touched::problems;
