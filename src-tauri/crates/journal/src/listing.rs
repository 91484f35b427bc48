//! Which connections have files in the journal, and deleting the ones that are indexed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use scry_home::DataDir;

use crate::{Header, Position, ReadError, Reader, format};

/// One connection's files, as they were when [`connections`] listed them.
#[derive(Debug, Clone)]
pub struct ConnectionFiles {
    pub id: String,
    dir: PathBuf,
    pub(crate) segments: Vec<u64>,
    writer_gone: bool,
}

/// Every connection with a lock file or a segment, oldest first. A missing directory has none.
pub fn connections(data: &DataDir) -> io::Result<Vec<ConnectionFiles>> {
    let dir = data.journal();
    let mut listed = list(&dir)?;
    let gone: BTreeSet<String> = listed.keys().filter(|id| lock_is_free(&dir, id)).cloned().collect();
    if !gone.is_empty() {
        // A writer may have added a segment between the listing and its death.
        listed = list(&dir)?;
    }
    let describe = |(id, mut segments): (String, Vec<u64>)| {
        segments.sort_unstable();
        // Asked twice, because a live writer replaces a lock file that was deleted.
        let writer_gone = gone.contains(&id) && lock_is_free(&dir, &id);
        ConnectionFiles { id, dir: dir.clone(), segments, writer_gone }
    };
    Ok(listed.into_iter().map(describe).collect())
}

impl ConnectionFiles {
    /// Whether the writer had ended before the listing. If so, a reader sees all it ever wrote.
    pub fn writer_gone(&self) -> bool {
        self.writer_gone
    }

    /// Whether the connection's first segments are gone.
    pub fn lacks_start(&self) -> bool {
        self.segments.first().is_some_and(|number| *number > 0)
    }

    /// `None` when no segment has one: all are removed, or the first is only being created.
    pub fn header(&self) -> Result<Option<Header>, ReadError> {
        self.read_from(Position::default()).header()
    }

    pub fn read_from(&self, position: Position) -> Reader {
        Reader::new(self.clone(), position)
    }

    /// Deletes the segments before the one that `position` is in. A reader leaves a segment only once the writer has.
    ///
    /// One that has been read up to its seal stays, since a reader that resumed there would take it for lost.
    pub fn remove_before(&self, position: Position) -> io::Result<()> {
        let mut passed = self.segments.iter().take_while(|number| **number < position.segment);
        passed.try_for_each(|number| remove(&self.segment_path(*number)))
    }

    /// Deletes every file of a connection whose writer is gone.
    pub fn remove_all(&self) -> io::Result<()> {
        self.segments.iter().try_for_each(|number| remove(&self.segment_path(*number)))?;
        remove(&format::lock_path(&self.dir, &self.id))
    }

    pub(crate) fn segment_path(&self, number: u64) -> PathBuf {
        format::segment_path(&self.dir, &self.id, number)
    }
}

fn list(dir: &Path) -> io::Result<BTreeMap<String, Vec<u64>>> {
    let mut found = BTreeMap::<String, Vec<u64>>::new();
    for name in file_names(dir)? {
        if let Some((id, segment)) = format::parse_name(&name) {
            found.entry(id.to_owned()).or_default().extend(segment);
        }
    }
    Ok(found)
}

pub(crate) fn file_names(dir: &Path) -> io::Result<Vec<String>> {
    match fs::read_dir(dir) {
        Ok(entries) => entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect(),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(Vec::new())
        }
        Err(cause) => Err(cause),
    }
}

/// The probe is a shared lock, so that two readers do not take each other for the writer.
/// In doubt the writer is alive, which deletes nothing.
fn lock_is_free(dir: &Path, id: &str) -> bool {
    match File::open(format::lock_path(dir, id)) {
        Ok(file) => file.try_lock_shared().is_ok(),
        Err(cause) => cause.kind() == io::ErrorKind::NotFound,
    }
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
