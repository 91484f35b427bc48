//! Removing deleted bytes from the file, with however little room the disk has.
//!
//! A transaction needs room in the WAL for each page that it changes, before it frees any. So work is done in
//! batches that give their pages back at once, and a batch that does not fit is tried again smaller.

use std::{
    fs::File,
    io::{self, Read},
};

use chrono::Utc;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, ffi};
use scry_home::{DataDir, files};
use scry_store::damage;

use crate::{Error, Writer, blocks, index, masking, search};

/// The most pages that one transaction moves, or merges in the search index.
const BATCH_PAGES: usize = 2048;
/// When to try again if a reader still sees the deleted text, and so keeps it in the WAL.
const AFTER_READER_US: i64 = 600_000_000;

/// Does about so much of a job, and returns how much it did. It may be undone and asked again for less.
pub(crate) type Step<'a> = &'a mut dyn FnMut(&Connection, usize) -> rusqlite::Result<usize>;

/// For a transaction that deletes or overwrites text. If its process is killed, the next to index erases it.
pub(crate) fn owe_erasure(db: &Connection) -> rusqlite::Result<()> {
    owe_erasure_at(db, 0)
}

pub(super) fn owe_erasure_at(db: &Connection, at: i64) -> rusqlite::Result<()> {
    db.prepare_cached("UPDATE retention SET erase_at = ?1 WHERE erase_at IS NULL OR erase_at > ?1")?
        .execute([at])
        .map(drop)
}

impl Writer {
    /// Leaves nothing in the file or its WAL of what has been deleted or overwritten, and gives the space back.
    /// The caller holds the deletion lock.
    pub(crate) fn erase_deleted_bytes(&mut self) -> Result<(), Error> {
        // Calls that arrived between two steps would have the search index merged from its start again.
        let _lock = self.write_lock()?;
        self.release_free_pages()?;
        for sweep in [blocks::sweep, masking::sweep] {
            self.batch(&mut 1, &mut |db, _| sweep(db).map(|()| 0))?;
        }
        if self.db.prepare("SELECT 1 FROM calls")?.exists([])? {
            let mut pages = BATCH_PAGES;
            while self.batch(&mut pages, &mut merge_search_index)? > 0 {
                pages = BATCH_PAGES.min(pages * 2);
            }
        } else {
            self.sparingly(|db| db.execute("INSERT INTO search (search) VALUES ('delete-all')", []))?;
        }
        let is_held =
            self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?;
        let again = is_held.then(|| Utc::now().timestamp_micros() + AFTER_READER_US);
        self.transact(|db| db.execute("UPDATE retention SET erase_at = ?", [again]))?;
        Ok(())
    }

    pub(super) fn is_erasure_due(&self) -> Result<bool, Error> {
        let sql = "SELECT 1 FROM retention WHERE erase_at <= ?";
        Ok(self.db.prepare_cached(sql)?.exists([Utc::now().timestamp_micros()])?)
    }

    /// Repeats `step` until it does nothing, and returns how much it did. Indexing goes on in between.
    pub(crate) fn in_batches(
        &mut self,
        most: usize,
        mut step: impl FnMut(&Connection, usize) -> rusqlite::Result<usize>,
    ) -> Result<u64, Error> {
        let (mut size, mut total) = (most, 0);
        loop {
            let _lock = self.write_lock()?;
            match self.batch(&mut size, &mut step)? {
                0 => return Ok(total),
                done => (size, total) = (most.min(size * 2), total + done as u64),
            }
        }
    }

    /// One small transaction. It takes its turn with the indexers, since a batch can outlast SQLite's patience.
    pub(crate) fn locked<T>(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let _lock = self.write_lock()?;
        Ok(self.transact(work)?)
    }

    /// The same for one statement.
    pub(crate) fn edit(&self, sql: &str, values: impl rusqlite::Params) -> Result<usize, Error> {
        let _lock = index::lock(&self.data)?;
        if damage::is_replaced(&self.db) {
            return Err(Error::Db(scry_db::Error::Corrupt));
        }
        Ok(self.db.execute(sql, values)?)
    }

    /// With the free pages.
    pub(super) fn file_size(&self) -> Result<u64, Error> {
        Ok(file_size(&self.db)?)
    }

    /// Held throughout a deletion, so that no other process takes it for one that was killed, or deletes as much again.
    pub(super) fn deletion_lock(&self) -> Result<File, Error> {
        let path = self.data.lock_file("delete");
        Ok(files::open_lock(&path).map_err(scry_home::Error::io("lock", path))?)
    }

    pub(crate) fn wait_to_delete(&self) -> Result<File, Error> {
        let file = self.deletion_lock()?;
        file.lock().map_err(scry_home::Error::io("lock", self.data.lock_file("delete")))?;
        Ok(file)
    }

    fn write_lock(&mut self) -> Result<File, Error> {
        let lock = index::lock(&self.data)?;
        // While the lock was free, the database may have been repaired or upgraded.
        self.reconnect()?;
        Ok(lock)
    }

    /// One step, which gives back the pages that it frees. The caller holds the index lock.
    fn batch(&mut self, size: &mut usize, step: Step) -> rusqlite::Result<usize> {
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
            self.sparingly(|db| search::start_over(db).map(|()| 0))?;
            outcome = self.sparingly(|db| step(db, 1));
        }
        outcome
    }

    /// One step, with as much of `size` as the disk has room for. The caller holds the index lock.
    pub(crate) fn shrinking(&mut self, size: &mut usize, step: Step) -> rusqlite::Result<usize> {
        loop {
            match self.transact(|db| step(db, *size)) {
                Err(error) if is_no_room(&error) && *size > 1 => *size = size.div_ceil(4),
                outcome => return outcome,
            }
        }
    }

    /// Needs no room for the pages that `work` frees: they are not overwritten, but cut from the file afterwards.
    fn sparingly(
        &mut self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<usize>,
    ) -> rusqlite::Result<usize> {
        self.db.pragma_update(None, "secure_delete", "FAST")?;
        let outcome = self.transact(work).and_then(|done| self.release_free_pages().map(|()| done));
        self.db.pragma_update(None, "secure_delete", "ON")?;
        outcome
    }

    fn release_free_pages(&mut self) -> rusqlite::Result<()> {
        let mut pages = BATCH_PAGES;
        while free_pages(&self.db)? > 0 && self.shrinking(&mut pages, &mut vacuum)? > 0 {}
        Ok(())
    }

    fn transact<T>(&mut self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        let outcome =
            self.db.transaction_with_behavior(TransactionBehavior::Immediate).and_then(|transaction| {
                let (before, done) = (file_size(&transaction)?, work(&transaction)?);
                let _room = reserve(&self.data, file_size(&transaction)?.saturating_sub(before))?;
                transaction.commit().map(|()| done)
            });
        // The file shrinks only at a checkpoint, and the WAL only at one that waits for readers.
        let mode = if outcome.as_ref().is_err_and(is_no_room) { "TRUNCATE" } else { "PASSIVE" };
        // The work stands whether or not this succeeds.
        let _ = self.db.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()));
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

fn file_size(db: &Connection) -> rusqlite::Result<u64> {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    db.query_row(sql, [], |row| Ok(row.get::<_, i64>(0)? as u64))
}

/// A quota, or a limit on the size of files, is a failed write to SQLite.
pub(super) fn is_no_room(error: &rusqlite::Error) -> bool {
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

/// The index keeps a deleted call's words until their part of it is merged. A negative count merges all its parts.
fn merge_search_index(db: &Connection, pages: usize) -> rusqlite::Result<usize> {
    let changes = db.total_changes();
    db.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", [-(pages as i64)])?;
    // The command itself counts as one change.
    Ok(usize::from(db.total_changes() - changes > 1))
}
