//! Changing many rows, with however little room the disk has.
//!
//! A transaction needs room in the WAL for each page that it changes, before it frees any. So work is done in
//! batches that give their pages back at once, and a batch that does not fit is tried again smaller.

use std::{
    fs::File,
    io::{self, Read},
};

use rusqlite::{Connection, ErrorCode, ffi};
use scry_home::DataDir;

use crate::{Error, Writer, search, writer::begin};

/// The most pages that one transaction moves, or merges in the search index.
pub(crate) const BATCH_PAGES: usize = 2048;

/// Does about so much of a job, and returns how much it did. It may be undone and asked again for less.
pub(crate) type Step<'a> = &'a mut dyn FnMut(&Connection, usize) -> rusqlite::Result<usize>;

impl Writer {
    /// Repeats `step` until it does nothing, and returns how much it did. Indexing goes on in between.
    pub(crate) fn in_batches(
        &mut self,
        most: usize,
        mut step: impl FnMut(&Connection, usize) -> rusqlite::Result<usize>,
    ) -> Result<u64, Error> {
        let (mut size, mut total) = (most, 0);
        loop {
            let _lock = self.take_turn()?;
            match self.batch(&mut size, &mut step)? {
                0 => return Ok(total),
                done => (size, total) = (most.min(size * 2), total + done as u64),
            }
        }
    }

    /// One small transaction, in its turn.
    pub(crate) fn locked<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let _lock = self.take_turn()?;
        Ok(self.transact(work)?)
    }

    /// One step, which gives back the pages that it frees. The caller holds the index lock.
    pub(crate) fn batch(&self, size: &mut usize, step: Step) -> rusqlite::Result<usize> {
        let mut outcome = self.shrinking(size, &mut |db, size| {
            let free = free_pages(db)?;
            let done = step(db, size)?;
            if done > 0 {
                // The search index would write only at the commit, into pages that are gone by then.
                db.execute("INSERT INTO search (search) VALUES ('flush')", [])?;
            }
            vacuum(db, free_pages(db)?.saturating_sub(free))?;
            Ok(done)
        });
        if outcome.as_ref().is_err_and(is_no_room) {
            outcome = self.sparingly(|db| step(db, 1));
        }
        if outcome.as_ref().is_err_and(is_no_room) {
            // It is the one large thing that can be made again.
            tracing::warn!("dropping the search index to make room");
            self.sparingly(|db| search::start_over(db).map(|()| 0))?;
            outcome = self.sparingly(|db| step(db, 1));
        }
        outcome
    }

    /// One step, with as much of `size` as the disk has room for. The caller holds the index lock.
    pub(crate) fn shrinking(&self, size: &mut usize, step: Step) -> rusqlite::Result<usize> {
        loop {
            match self.transact(|db| step(db, *size)) {
                Err(error) if is_no_room(&error) && *size > 1 => *size = size.div_ceil(4),
                outcome => return outcome,
            }
        }
    }

    /// Needs no room for the pages that `work` frees: they are not overwritten, but cut from the file afterwards.
    pub(crate) fn sparingly(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<usize>,
    ) -> rusqlite::Result<usize> {
        self.db.pragma_update(None, "secure_delete", "FAST")?;
        let outcome = self.transact(work).and_then(|done| self.release_free_pages().map(|()| done));
        self.db.pragma_update(None, "secure_delete", "ON")?;
        outcome
    }

    pub(crate) fn release_free_pages(&self) -> rusqlite::Result<()> {
        let mut pages = BATCH_PAGES;
        while free_pages(&self.db)? > 0 && self.shrinking(&mut pages, &mut vacuum)? > 0 {}
        Ok(())
    }

    pub(crate) fn transact<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let outcome = begin(self).and_then(|transaction| {
            let (before, done) = (file_size(&transaction)?, work(&transaction)?);
            let _room = reserve(self.data(), file_size(&transaction)?.saturating_sub(before))?;
            transaction.commit().map(|()| done)
        });
        // The file shrinks only at a checkpoint, and the WAL only at one that waits for readers.
        let mode = if outcome.as_ref().is_err_and(is_no_room) { "TRUNCATE" } else { "PASSIVE" };
        // The work stands whether or not this succeeds.
        let moved = self.db.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()));
        moved.unwrap_or_else(|cause| tracing::warn!("cannot empty the WAL: {cause}"));
        outcome
    }
}

/// Holds the room by which the file will grow, while the WAL is written. A commit that fitted in the WAL and not in
/// the file would keep the WAL full, and then not even a deletion could be written.
fn reserve(data: &DataDir, bytes: u64) -> rusqlite::Result<Option<File>> {
    let fill = || {
        let mut room = tempfile::tempfile_in(data.root())?;
        io::copy(&mut io::repeat(0).take(bytes), &mut room).map(|_| room)
    };
    (bytes > 0).then(fill).transpose().map_err(|cause| {
        rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_FULL), Some(cause.to_string()))
    })
}

/// With the free pages.
pub(crate) fn file_size(db: &Connection) -> rusqlite::Result<u64> {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    db.query_row(sql, [], |row| Ok(row.get::<_, i64>(0)? as u64))
}

/// A quota, or a limit on the size of files, is a failed write to SQLite.
pub(crate) fn is_no_room(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DiskFull)
        || error.sqlite_error().is_some_and(|error| {
            matches!(error.extended_code.get(), ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_SHMSIZE)
        })
}

fn free_pages(db: &Connection) -> rusqlite::Result<usize> {
    db.pragma_query_value(None, "freelist_count", |row| Ok(row.get::<_, u32>(0)? as usize))
}

/// Cuts up to so many free pages from the file, and returns how many.
fn vacuum(db: &Connection, pages: usize) -> rusqlite::Result<usize> {
    // To SQLite, 0 stands for all.
    if pages == 0 {
        return Ok(0);
    }
    let mut step = db.prepare(&format!("PRAGMA incremental_vacuum({pages})"))?;
    step.query_map([], |_| Ok(()))?.try_fold(0, |cut, page| page.map(|()| cut + 1))
}
