//! The files that name the per-user copy of `scry`, listed beside that copy.
//!
//! The settings list them too, but "unwrap everything" has to find them after the data directory
//! was cleared, and whichever data directory they were wrapped for.

use std::{
    fs,
    path::{Path, PathBuf},
};

use scry_home::{files, stable_copy};

fn path() -> Option<PathBuf> {
    Some(stable_copy::path().ok()?.with_file_name("configs.json"))
}

pub fn read() -> Vec<PathBuf> {
    path().and_then(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).unwrap_or_default()
}

/// It is only a second list, so a failure to save it stops nothing.
pub fn note(file: &Path, names_scry: bool) {
    let mut listed = read();
    if listed.iter().any(|known| known == file) == names_scry {
        return;
    }
    listed.retain(|known| known != file);
    listed.extend(names_scry.then(|| file.to_owned()));
    if let (Some(path), Ok(text)) = (path(), serde_json::to_vec_pretty(&listed))
        && let Err(cause) = files::write_private(&path, &text)
    {
        tracing::warn!("cannot write {}: {cause}", path.display());
    }
}
