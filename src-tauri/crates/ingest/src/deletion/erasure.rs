//! Removing the bytes of deleted and overwritten text from the file.

use rusqlite::Connection;
use scry_journal::wall_us;

use crate::{Error, Writer, batches::BATCH_PAGES, blocks, masking};

/// When to try again if a reader still sees the deleted text, and so keeps it in the WAL.
const AFTER_READER_US: i64 = 600_000_000;

/// For a transaction that deletes or overwrites text. If its process is killed, the next to index erases it.
pub(crate) fn owe(db: &Connection) -> rusqlite::Result<()> {
    owe_at(db, 0)
}

pub(super) fn owe_at(db: &Connection, at: i64) -> rusqlite::Result<()> {
    let sql = "UPDATE retention SET erase_at = ?1 WHERE erase_at IS NULL OR erase_at > ?1";
    db.prepare_cached(sql)?.execute([at]).map(drop)
}

pub(crate) fn is_due(db: &Connection) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM retention WHERE erase_at <= ?")?.exists([wall_us()])
}

/// Leaves nothing in the file or its WAL of what has been deleted or overwritten, and gives the space back.
/// The caller holds the deletion lock.
pub(crate) fn run(writer: &mut Writer) -> Result<(), Error> {
    // Calls that arrived between two steps would have the search index merged from its start again.
    let _lock = writer.take_turn()?;
    writer.release_free_pages()?;
    for sweep in [blocks::sweep, masking::sweep] {
        writer.batch(&mut 1, &mut |db, _| sweep(db).map(|()| 0))?;
    }
    if writer.prepare("SELECT 1 FROM calls")?.exists([])? {
        let mut pages = BATCH_PAGES;
        while writer.batch(&mut pages, &mut merge_search_index)? > 0 {
            pages = BATCH_PAGES.min(pages * 2);
        }
    } else {
        writer.sparingly(|db| db.execute("INSERT INTO search (search) VALUES ('delete-all')", []))?;
    }
    let is_held = writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?;
    tracing::debug!(is_held, "erased what was deleted");
    let again = is_held.then(|| wall_us() + AFTER_READER_US);
    writer.transact(|db| db.execute("UPDATE retention SET erase_at = ?", [again]))?;
    Ok(())
}

/// The index keeps a deleted call's words until their part of it is merged. A negative count merges all its parts.
fn merge_search_index(db: &Connection, pages: usize) -> rusqlite::Result<usize> {
    let changes = db.total_changes();
    db.execute("INSERT INTO search (search, rank) VALUES ('merge', ?)", [-(pages as i64)])?;
    // The command itself counts as one change.
    Ok(usize::from(db.total_changes() - changes > 1))
}
