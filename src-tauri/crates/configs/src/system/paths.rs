//! Paths as the user and the clients spell them.

use std::path::{Path, PathBuf};

use crate::clients::PROJECT_FILE;

/// The config that `given` means: itself, or a folder's `.mcp.json`.
///
/// Its folder is resolved but its name is not, since a link's place decides the project.
pub fn config_path(given: &Path) -> PathBuf {
    let file = if given.is_dir() { given.join(PROJECT_FILE) } else { given.into() };
    let file = std::path::absolute(&file).unwrap_or(file);
    let resolved = || Some(dunce::canonicalize(file.parent()?).ok()?.join(file.file_name()?));
    resolved().unwrap_or(file)
}

/// The folder of a project's `.mcp.json`.
pub fn project_of(file: &Path) -> Option<&Path> {
    file.parent().filter(|_| file.ends_with(PROJECT_FILE))
}

/// Whether two spellings name one folder. Only likely ones are resolved: the rest may be on mounts
/// that no longer answer.
pub fn is_folder(spelled: &Path, folder: &Path) -> bool {
    spelled.is_absolute()
        && spelled.file_name() == folder.file_name()
        && (spelled == folder || dunce::canonicalize(spelled).is_ok_and(|resolved| resolved == folder))
}
