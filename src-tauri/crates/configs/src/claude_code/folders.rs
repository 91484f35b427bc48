//! Which folders count when Claude Code is started in one.

use std::path::{Path, PathBuf};

use crate::{clients::PROJECT_FILE, system::git};

/// The folder that names the local scope. All worktrees and subfolders of a repository share one.
pub fn scope_folder(folder: &Path) -> PathBuf {
    git::main_checkout(folder).unwrap_or_else(|| folder.into())
}

/// `folder`, then each above it within its checkout.
pub fn folders_up(folder: &Path) -> Vec<PathBuf> {
    let top = git::checkout(folder).unwrap_or(folder);
    folder.ancestors().take_while(|above| above.starts_with(top)).map(PathBuf::from).collect()
}

/// The nearest `.mcp.json` of those folders, or without any where the folder's own would be.
pub fn project_file(folder: &Path) -> PathBuf {
    let mut files = folders_up(folder).into_iter().map(|above| above.join(PROJECT_FILE));
    files.find(|file| file.exists()).unwrap_or_else(|| folder.join(PROJECT_FILE))
}
