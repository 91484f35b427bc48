//! Writing `traces.db`: indexing journals, transcripts and captures, applying redaction rules, deleting and repairing.
//!
//! All of it goes through a [`Writer`], and takes turns under the index lock.

mod blocks;
mod changes;
mod corruption;
mod erase;
mod error;
mod ids;
mod index;
mod masking;
mod review;
mod search;

pub use changes::{Changed, Changes};
pub use erase::{Deleted, Deletion, KEPT_BYTES, Keeping};
pub use error::Error;
pub use index::{BadCapture, ImportProgress, Imported, Indexed, default_transcript_dir, follow_transcripts};
pub use masking::Hidden;
use scry_db::Db;
use scry_home::DataDir;

pub struct Writer {
    db: Db,
    data: DataDir,
}

impl Writer {
    /// Creates the data directory and the database if they are missing. A corrupt database is repaired.
    /// If the redaction rules have changed, this returns only once what is stored is under them.
    pub fn open(data: &DataDir) -> Result<Self, Error> {
        Self::open_reporting(data, |_| {})
    }

    /// As [`Self::open`]. While stored text is masked, `report` hears how much is done, from 0 to 1.
    pub fn open_reporting(data: &DataDir, report: impl FnMut(f64)) -> Result<Self, Error> {
        let mut writer = Self::open_to_delete(data)?;
        writer.apply_rules(report)?;
        Ok(writer)
    }

    /// Masking needs room on the disk, and deleting is how room is made. Show no text from this.
    pub fn open_to_delete(data: &DataDir) -> Result<Self, Error> {
        data.create()?;
        if let Some(writer) = Self::connect_unsuspected(data)? {
            return Ok(writer);
        }
        // Another process may replace it while this one waits.
        let _lock = index::lock(data)?;
        Self::connect_repaired(data)
    }

    fn connect(data: &DataDir) -> Result<Self, Error> {
        // Wrapped servers index through the per-user copy of `scry`, which must know the new schema first.
        Ok(Self { db: Db::connect(data, scry_home::stable_copy::refresh)?, data: data.clone() })
    }
}

/// For reading what has been written.
impl std::ops::Deref for Writer {
    type Target = Db;

    fn deref(&self) -> &Db {
        &self.db
    }
}
