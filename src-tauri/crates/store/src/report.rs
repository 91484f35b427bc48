//! What the last repair of a database lost, in a file beside it, until the user dismisses it.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use chrono::{DateTime, Utc};
use scry_home::{Error, files};

fn file_of(db: &Path) -> PathBuf {
    crate::with_suffix(&db.with_extension(""), "-repair.txt")
}

pub fn save(db: &Path, report: &str) -> Result<(), Error> {
    files::write_private(&file_of(db), report.as_bytes()).map_err(Error::io("write", file_of(db)))
}

/// With the time of the repair.
pub fn read(db: &Path) -> Option<(String, DateTime<Utc>)> {
    let path = file_of(db);
    Some((fs::read_to_string(&path).ok()?, path.metadata().ok()?.modified().ok()?.into()))
}

pub fn dismiss(db: &Path) -> Result<(), Error> {
    match fs::remove_file(file_of(db)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io("delete", file_of(db))),
    }
}
