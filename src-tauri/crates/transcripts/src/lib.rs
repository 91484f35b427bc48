//! Reading the clients' transcripts, which say what the wire cannot: who made a call, and at what cost.
//!
//! Each [`Client`] is one file in [`clients`]. It says where the transcripts lie, and turns them into the [`Record`]s
//! that all share. [`layout`] finds the files, a [`Cursor`] is how far one has been read, and [`ServerNames`] takes a
//! client's tool names apart. Nothing here is redacted or stored.

pub mod ahead;
pub mod clients;
mod failures;
pub mod layout;
mod names;
mod output;
mod prompts;
mod reading;
mod record;
mod tail;

pub use clients::{CLIENTS, Claim, Client, Join};
pub use failures::status_of_error;
pub use names::{ServerNames, Spelling};
pub use output::{Mark, Output, Part, RawOutput};
pub use prompts::{readable_prompt, typed_text};
pub use reading::{Cursor, Format, Progress, Sink};
pub use record::{AgentFacts, Block, Entry, Record, Role, ToolUse, Usage};
pub use tail::{Bookmark, MAX_LINE, Tail};

type Text<'a> = std::borrow::Cow<'a, str>;
