//! Noting what the limits are about to take, and what they took.

use rusqlite::OptionalExtension;
use scry_db::{RetentionNotice, columns::Word};
use scry_journal::wall_us;

use crate::{Error, Writer, deletion::Deleted};

/// Warns of the size limit, and returns since when. `None` withdraws the warning.
pub(super) fn warn_of_size(writer: &Writer, megabytes: Option<u32>) -> Result<i64, Error> {
    let sql = "SELECT bound, at FROM retention_notices WHERE kind = 'near_size'";
    let (warned_of, since) = writer.query_row(sql, [], |row| <(u32, i64)>::try_from(row)).optional()?.unzip();
    if warned_of == megabytes {
        return Ok(since.unwrap_or_default());
    }
    let now = wall_us();
    match megabytes {
        Some(megabytes) => writer.edit(
            "INSERT OR REPLACE INTO retention_notices (kind, bound, at) VALUES ('near_size', ?, ?)",
            (megabytes, now),
        ),
        None => writer.edit("DELETE FROM retention_notices WHERE kind = 'near_size'", []),
    }?;
    Ok(now)
}

/// An age takes something every day, so once its notice is dismissed only another age brings it back.
pub(super) fn note_taken(
    writer: &Writer,
    about: RetentionNotice,
    bound: u32,
    taken: Deleted,
) -> Result<(), Error> {
    let sql = "INSERT INTO retention_notices (kind, bound, at, calls, shortened_calls) VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET bound = ?2, at = ?3, dismissed = dismissed AND kind = 'age' AND bound = ?2,
                calls = ?4 + iif(dismissed, 0, calls), shortened_calls = ?5 + iif(dismissed, 0, shortened_calls)";
    let now = wall_us();
    writer.edit(sql, (Word(about), bound, now, taken.calls as i64, taken.shortened_calls as i64)).map(drop)
}
