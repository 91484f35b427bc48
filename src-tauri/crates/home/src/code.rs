//! Telling a server's code from the data and logs that it writes.

use std::path::Path;

const CODE: &[&str] = &[
    "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "rb", "go", "rs", "java", "kt", "cs", "php",
    "swift", "sh", "lua", "ex", "exs", "jar", "dll",
];
/// Passed over even where no `.gitignore` names them.
const NOT_OWN_CODE: &[&str] = &["node_modules", "__pycache__", "venv", "site-packages", "target"];

pub fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| CODE.iter().any(|code| extension == *code))
}

/// Whether a folder may hold code that its project's author edits.
pub fn is_own_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && !NOT_OWN_CODE.contains(&name.as_ref())
}
