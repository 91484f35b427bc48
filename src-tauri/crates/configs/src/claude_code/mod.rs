//! Claude Code's local scope, where an entry hides the project's entry of the same name.

mod approvals;
mod folders;
mod local_scope;
mod stale;
mod start;

pub use approvals::{Approval, Approvals};
pub use folders::{folders_up, project_file, scope_folder};
pub use local_scope::{LocalScope, StateFile, files_with_copies, project_key};
pub use stale::{StaleEntry, stale_private_entries};
pub use start::{CopyStart, is_outdated, start_copy};
