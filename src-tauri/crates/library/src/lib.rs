//! The library of notes, bookmarks and prompts, and the context that agents get.
//!
//! [`Library`] is the one way into the items and saved filters, for the window, the command line and the
//! built-in servers alike. [`Library::context`] is what `get_context` returns, and [`template`] checks and
//! renders prompts. [`tools`] is the playbook that recorded traffic gives, and [`block`] keeps a playbook in a
//! file such as AGENTS.md.

pub mod block;
pub mod context;
mod error;
mod files;
mod item;
mod library;
mod links;
mod servers;
pub mod template;
mod text;
pub mod tools;

pub use context::{AgentContext, ContextLimits, ContextSubject};
pub use error::Error;
pub use files::{FileRemark, LibraryExport, LibraryImport};
pub use item::{ContentType, ItemDraft, ItemHead, ItemState, ItemSummary, LibraryItem, PromptArgument};
pub use library::{
    EditBase, FilterDraft, ItemCount, ItemList, ItemQuery, ItemVersion, Library, SavedFilter, SortBy,
    SortOrder, TagCount, TagMatch, UnsavedEdit,
};
pub use links::OutsideLink;
pub use servers::LibraryServer;
