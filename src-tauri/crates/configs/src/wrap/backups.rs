//! A copy of each config as it was before an edit.

use std::{fs, path::PathBuf};

use scry_home::{DataDir, files};

use crate::{Error, digest::Digest, file::ConfigFile};

const KEPT_PER_FILE: usize = 5;

/// Saves `file` for the owner only, as it may hold secrets, and drops its oldest backups.
pub fn save(data: &DataDir, file: &ConfigFile) -> Result<PathBuf, Error> {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.trim_start_matches('.').chars().take(40).collect();
    let place = Digest::of(file.path.as_os_str().as_encoded_bytes());
    let dir = data.backups().join(format!("{name}-{}", &place[..12]));

    // Numbered, not dated: a clock that is set back must not make the newest look the oldest.
    let numbered =
        |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".bak")?.parse::<u32>().ok();
    let mut numbers: Vec<u32> =
        fs::read_dir(&dir).into_iter().flatten().flatten().filter_map(numbered).collect();
    numbers.sort_unstable();
    let path_of = |number: u32| dir.join(format!("{number:04}.bak"));

    let path = path_of(numbers.last().map_or(1, |last| last.saturating_add(1)));
    files::write_private(&path, &file.bytes).map_err(Error::io("save a backup as", &path))?;
    for old in numbers.iter().rev().skip(KEPT_PER_FILE - 1) {
        let _ = fs::remove_file(path_of(*old));
    }
    Ok(path)
}
