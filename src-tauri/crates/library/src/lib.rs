//! The library of notes, bookmarks and prompts, and the context that agents get.
//!
//! [`Library`] is the one way into the items and saved filters.
//! [`Library::context`] is what `get_context` returns, and [`template`] checks and
//! renders prompts. [`block`] keeps a playbook in a file such as AGENTS.md. [`db`] opens `library.db`, also for
//! the game and the model loop.

pub mod block;
pub mod context;
pub mod db;
mod error;
mod files;
mod item;
mod library;
mod links;
pub mod template;
pub mod text;

pub use context::{AgentContext, ContextLimits, ContextSubject};
pub use error::Error;
pub use files::{FileRemark, LibraryExport, LibraryImport};
pub use item::{ContentType, ItemDraft, ItemHead, ItemState, ItemSummary, LibraryItem, PromptArgument};
pub use library::{
    EditBase, FilterDraft, FilterSave, ItemChange, ItemCount, ItemList, ItemQuery, ItemVersion, Library,
    SavedFilter, SortBy, SortOrder, TagCount, TagMatch, UnsavedEdit,
};
pub use links::OutsideLink;
