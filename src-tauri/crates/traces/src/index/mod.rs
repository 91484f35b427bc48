//! Moving journals into the database, each frame exactly once.
//!
//! [`journals`] reads a connection's records from its checkpoint, [`streams`] cuts them into frames,
//! [`frames`] redacts, pairs and stores those, and [`drafts`] writes the calls that they touched. Rows and
//! checkpoint are one transaction, and segments are deleted only after it.

mod drafts;
mod frames;
mod gaps;
mod journals;
mod streams;

use std::fs::File;

use scry_home::{DataDir, Settings, files};
use scry_relay::journal;
use serde::Serialize;

use crate::{Error, Traces};
pub use drafts::SEARCHED_BYTES;
pub(crate) use gaps::Gap;

/// What a run of the indexer added.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Indexed {
    pub frames: u64,
    pub calls: u64,
}

pub(crate) fn lock(data: &DataDir) -> Result<File, Error> {
    let path = data.lock_file("index");
    Ok(files::lock(&path).map_err(scry_home::Error::io("lock", path))?)
}

impl Traces {
    /// Indexes all that was recorded before this call.
    pub fn index(&mut self) -> Result<Indexed, Error> {
        self.index_and_report(|| {})
    }

    /// As [`Self::index`], calling `report` after each batch so that a long backlog shows as it lands.
    pub fn index_and_report(&mut self, mut report: impl FnMut()) -> Result<Indexed, Error> {
        let started = journal::wall_us();
        let mut indexed = Indexed::default();
        let mut replaced = false;
        loop {
            let lock = lock(&self.data)?;
            // While the lock was free, the database may have been set aside, deleted or upgraded.
            *self = Self::connect(&self.data)?;
            let more = match self.index_batch(started, &mut indexed) {
                Err(error) if error.is_corrupt() && !replaced => {
                    replaced = true;
                    // Windows cannot rename a file that is open.
                    self.db = rusqlite::Connection::open_in_memory()?;
                    *self = Self::start_over(&self.data)?;
                    true
                }
                more => more?,
            };
            drop(lock);
            report();
            if !more {
                return Ok(indexed);
            }
        }
    }

    /// One bounded batch of each connection. Says whether traffic from before `started` is still waiting.
    fn index_batch(&mut self, started: i64, indexed: &mut Indexed) -> Result<bool, Error> {
        // With unreadable rules nothing is indexed, because the user's secrets would get through.
        let redactor = crate::redactor(&Settings::load(&self.data)?.redaction)?;
        gaps::adopt_notes(&self.db, &self.data)?;
        let listed =
            journal::connections(&self.data).map_err(scry_home::Error::io("list", self.data.journal()))?;
        journals::end_vanished(&mut self.db, &redactor, &listed)?;
        let (mut more, mut unreadable) = (false, None);
        for files in &listed {
            match journals::index(&mut self.db, &redactor, files, started, indexed) {
                Ok(waiting) => more |= waiting,
                // One journal that cannot be read holds up no other.
                Err(error @ (Error::Journal(_) | Error::Checkpoint(_))) => unreadable = Some(error),
                Err(error) => return Err(error),
            }
        }
        unreadable.filter(|_| !more).map_or(Ok(more), Err)
    }
}
