//! What the file system, git and the `PATH` say.

pub mod git;
mod paths;
pub mod programs;

pub use paths::{config_path, is_folder, project_of};
pub use programs::shell_word;
pub use scry_home::files::resolve;
