//! Notes about gaps that the journal could not hold, kept outside the data directory.
//!
//! A relay leaves one when recording stops, and removes it once a gap record is written. A note and
//! the record that replaces it have the same connection and `since`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use scry_home::{
    DataDir,
    files::{self, AtomicFile},
};
use serde::{Deserialize, Serialize};

use crate::{Header, listing, record::epoch_us};

/// Notes kept per data directory, since one that stays unwritable gains a note with every connection.
const KEPT: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Missed {
    pub connection: String,
    /// Empty if the disk had no room for more than the note's name.
    pub server: String,
    /// Microseconds since the Unix epoch.
    pub since: i64,
    /// `None` while the gap lasts, or if the relay was killed during it.
    pub until: Option<i64>,
    pub cause: String,
    #[serde(skip)]
    path: PathBuf,
}

/// The notes about `data`, oldest connection first.
pub fn list(data: &DataDir) -> Vec<Missed> {
    scry_home::user_home().map(|home| list_under(&home, data)).unwrap_or_default()
}

/// [`list`] for a given home directory.
pub fn list_under(home: &Path, data: &DataDir) -> Vec<Missed> {
    paths(home, data).into_iter().filter_map(read).collect()
}

impl Missed {
    pub(crate) fn new(home: &Path, data: &DataDir, header: &Header, since: i64, cause: String) -> Self {
        for old in paths(home, data).iter().rev().skip(KEPT - 1) {
            listing::remove(old)
                .unwrap_or_else(|cause| tracing::warn!("cannot remove {}: {cause}", old.display()));
        }
        let (connection, server) = (header.connection.clone(), header.server.clone());
        let path = dir(home).join(format!("{}{connection}.json", prefix(data)));
        Self { connection, server, since, until: None, cause, path }
    }

    pub(crate) fn save(&self) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), files::create_private_dir)?;
        let saved = AtomicFile::new(&self.path).and_then(|mut file| {
            file.write_all(&serde_json::to_vec(self)?)?;
            file.finish_unsynced().replace()
        });
        // A full disk usually still takes an empty file, whose name and time say enough.
        saved.or_else(|_| files::private_options().append(true).create(true).open(&self.path).map(drop))
    }

    pub fn remove(&self) -> io::Result<()> {
        listing::remove(&self.path)
    }
}

/// Not `XDG_STATE_HOME`, which clients strip, nor `AppData`, which Windows redirects for some of them: the relay and
/// the app would disagree.
fn dir(home: &Path) -> PathBuf {
    home.join(PathBuf::from_iter([".local", "state", "scry", "missed"]))
}

fn prefix(data: &DataDir) -> String {
    let root: PathBuf = data.root().components().collect();
    format!("{:08x}-", crc32fast::hash(root.as_os_str().as_encoded_bytes()))
}

fn paths(home: &Path, data: &DataDir) -> Vec<PathBuf> {
    let (prefix, mut paths) = (prefix(data), Vec::new());
    // The first is where notes used to be left on Windows.
    for dir in [home.join("AppData/Local/scry-state/missed"), dir(home)] {
        let mut names = listing::file_names(&dir).unwrap_or_default();
        names.retain(|name| name.starts_with(&prefix) && name.ends_with(".json"));
        names.sort_unstable();
        paths.extend(names.into_iter().map(|name| dir.join(name)));
    }
    paths
}

fn read(path: PathBuf) -> Option<Missed> {
    if let Ok(note) = serde_json::from_slice(&fs::read(&path).ok()?) {
        return Some(Missed { path, ..note });
    }
    Some(Missed {
        connection: path.file_stem()?.to_str()?.split_once('-')?.1.to_owned(),
        server: String::new(),
        since: epoch_us(fs::metadata(&path).ok()?.modified().ok()?),
        until: None,
        cause: "the disk had no room".into(),
        path,
    })
}
