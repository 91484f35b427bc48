//! Moving journals into the database, each frame exactly once.
//!
//! [`journals`] reads a connection's records from its checkpoint, [`streams`] cuts them into frames,
//! [`frames`] redacts, pairs and stores those, and [`drafts`] writes the calls that they touched. Rows and
//! checkpoint are one transaction, and segments are deleted only after it. [`transcripts`] come after the
//! journals, and [`attribution`] joins the two. [`model`] reads the journals of Scry's own turns, and [`captures`]
//! what another store exported.

mod attribution;
mod captures;
mod drafts;
mod exchanges;
mod frames;
mod gaps;
mod inspection;
mod journals;
mod model;
mod server_secrets;
mod streams;
mod timeouts;
mod transcripts;
mod versions;

use std::fs::File;

pub use captures::{BadCapture, Imported};
pub(crate) use frames::without_last_word;
pub(crate) use gaps::Gap;
use scry_home::{DataDir, Settings, files};
use serde::Serialize;
use transcripts::Backlog;
pub use transcripts::{ImportProgress, default_transcript_dir, follow_transcripts};

use crate::{Changed, Error, Writer, ids, search};

/// What a run of the indexer added.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Indexed {
    pub frames: u64,
    pub calls: u64,
    /// Lines of transcripts that were read.
    pub lines: u64,
}

pub(crate) fn lock(data: &DataDir) -> Result<File, Error> {
    let path = data.lock_file("index");
    Ok(files::lock(&path).map_err(scry_home::Error::io("lock", path))?)
}

impl Writer {
    /// Indexes all that was recorded before this call.
    pub fn index(&mut self) -> Result<Indexed, Error> {
        self.index_changes(&Changed::Everything, |_| {})
    }

    /// The same for a caller who needs only its own traffic, and to whom another's unreadable journal is no failure.
    pub fn index_readable(&mut self) -> Result<(), Error> {
        self.index().map(drop).or_else(|error| if error.concerns_one_item() { Ok(()) } else { Err(error) })
    }

    /// Indexes the journals and the `changed` transcripts. `report` is called after each batch, so that a long
    /// backlog shows as it lands.
    pub fn index_changes(
        &mut self,
        changed: &Changed,
        mut report: impl FnMut(ImportProgress),
    ) -> Result<Indexed, Error> {
        // Before any new traffic, which the deletion was not about. None of the three waits for another to work.
        let finished = self.finish_deleting();
        let indexed = self.index_all(changed, true, &mut report);
        let retained = self.apply_retention();
        if retained.as_ref().is_ok_and(|taken| taken.calls + taken.shortened_calls > 0) {
            report(ImportProgress::default());
        }
        if search::has_started_over(&self.db)? {
            self.apply_rules(|_| {})?;
        }
        // If it met damage, that has been repaired since.
        let finished = finished.or_else(|_| self.finish_deleting());
        indexed.and_then(|indexed| retained.and(finished).map(|()| indexed))
    }

    /// Indexes what waits, since a deletion means that too. Like [`Self::open_to_delete`], it masks no stored text.
    pub fn index_to_delete(&mut self) -> Result<(), Error> {
        self.finish_deleting()?;
        self.index_all(&Changed::Everything, false, &mut |_| {}).map(drop)
    }

    fn index_all(
        &mut self,
        changed: &Changed,
        masks: bool,
        report: &mut impl FnMut(ImportProgress),
    ) -> Result<Indexed, Error> {
        let started = scry_journal::wall_us();
        let mut indexed = Indexed::default();
        let (mut backlog, mut met_damage) = (None, false);
        loop {
            let masked = if masks { self.apply_rules(|_| {}) } else { Ok(()) };
            let lock = lock(&self.data)?;
            // While the lock was free, the database may have been repaired, deleted or upgraded.
            self.reconnect()?;
            let batch = masked.and_then(|()| self.index_batch(started, changed, &mut backlog, &mut indexed));
            let noted = ids::keep_rising(&self.db, &self.data).map_err(Error::from);
            let more = match batch.and_then(|more| noted.map(|()| more)) {
                Err(Error::Db(scry_db::Error::Corrupt)) if !met_damage => {
                    (backlog, met_damage) = (None, true);
                    self.reconnect()?;
                    true
                }
                more => more?,
            };
            drop(lock);
            report(backlog.as_ref().map(|backlog| backlog.progress).unwrap_or_default());
            if !more {
                return Ok(indexed);
            }
        }
    }

    /// One bounded batch of each connection, and one of transcripts. Says whether more from before `started` is waiting.
    fn index_batch(
        &mut self,
        started: i64,
        changed: &Changed,
        backlog: &mut Option<Backlog>,
        indexed: &mut Indexed,
    ) -> Result<bool, Error> {
        ids::keep_rising(&self.db, &self.data)?;
        timeouts::upgrade(&mut self.db)?;
        // With unreadable rules nothing is indexed, because the user's secrets would get through.
        let settings = Settings::load(&self.data)?;
        let redactor = scry_home::redactor(&self.data)?;
        gaps::adopt_notes(&self.db, &self.data)?;
        let listed = scry_journal::connections(&self.data)
            .map_err(scry_home::Error::io("list", self.data.journal()))?;
        let informed = server_secrets::remember(&self.data, &listed, &redactor);
        let (mut more, mut unreadable) = (false, None);
        let mut take = |outcome: Result<bool, Error>| {
            match outcome {
                Ok(waiting) => more |= waiting,
                // One journal that cannot be read, or deleted, holds up nothing else.
                Err(error)
                    if error.concerns_one_item() || matches!(error, Error::Db(scry_db::Error::Home(_))) =>
                {
                    unreadable = Some(error)
                }
                Err(error) => return Err(error),
            }
            Ok(())
        };
        take(journals::end_vanished(&mut self.db, &redactor, &listed).map(|()| false))?;
        for files in &listed {
            take(journals::index(&mut self.db, &redactor, files, started, indexed))?;
        }
        let backlog = match backlog {
            Some(backlog) => backlog,
            None => backlog.insert(Backlog::list(&self.db, &settings.transcript_dirs, changed)?),
        };
        take(backlog.import(&mut self.db, &self.data, &informed, &settings.transcript_dirs, indexed))?;
        take(crate::blocks::seal(&mut self.db))?;
        unreadable.filter(|_| !more).map_or(Ok(more), Err)
    }
}
