//! Claude Code's local scope, where an entry hides the project's entry of the same name.

mod approvals;
mod folders;
mod local_scope;
mod start;

pub use approvals::{Approval, Approvals};
pub use folders::{folders_up, project_file, scope_folder};
pub use local_scope::{LocalScope, State, files_with_copies, project_key};
pub use start::{CopyStart, is_outdated, start_copy};
