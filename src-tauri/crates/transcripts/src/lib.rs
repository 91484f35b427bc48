//! Reading Claude Code's transcripts, which say what the wire cannot: who made a call, and at what cost.
//!
//! [`layout`] finds the files, a [`Tail`] reads the lines that are new since a [`Bookmark`], [`Line::parse`]
//! understands one, and [`ServerNames`] takes the client's tool names apart. Nothing here is redacted or stored.

mod failures;
pub mod layout;
mod line;
mod names;
mod tail;

pub use failures::status_of_error;
pub use line::{AgentFacts, Block, Entry, Line, Role, Usage, readable_prompt};
pub use names::ServerNames;
pub use tail::{Bookmark, MAX_LINE, Tail};

/// What the client calls itself on the wire.
pub const CLIENT: &str = "claude-code";
