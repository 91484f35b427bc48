use rusqlite::{Connection, params};
use scry_db::Db;
use scry_journal::missed;

use crate::Error;

/// Traffic that was relayed but is not in the store.
pub(crate) struct Gap<'a> {
    pub journal_id: &'a str,
    pub server: Option<&'a str>,
    pub since: i64,
    pub until: Option<i64>,
    pub cause: &'a str,
}

impl Gap<'_> {
    /// A relay may report one gap twice, in a note and then in its journal. Saving it again only adds its end.
    pub fn save(&self, db: &Connection) -> rusqlite::Result<()> {
        db.prepare_cached(
            "INSERT INTO gaps (journal_id, server, since, until, cause) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET until = excluded.until WHERE excluded.until IS NOT NULL",
        )?
        .execute(params![self.journal_id, self.server, self.since, self.until, self.cause])
        .map(drop)
    }
}

/// Takes over the notes that relays left outside the data directory when they could not write to it.
pub(crate) fn adopt_gap_notes(db: &Db) -> Result<(), Error> {
    for note in missed::list(db.data()) {
        let server = Some(note.server.as_str()).filter(|server| !server.is_empty());
        Gap {
            journal_id: &note.connection,
            server,
            since: note.since,
            until: note.until,
            cause: &note.cause,
        }
        .save(db)?;
        // A relay that is still in its gap writes the note again when it knows the end.
        note.remove().unwrap_or_else(|cause| tracing::warn!("cannot delete the note about a gap: {cause}"));
    }
    Ok(())
}
