//! Which items have changed, for those who follow single ones.

use scry_home::{DataDir, watch::Subscription};
use scry_store::columns::{Word, all};

use super::Library;
use crate::{ContentType, Error, db::Topic};

/// An item that was saved, moved or deleted. A renamed prompt is listed under both names.
pub struct ItemChange {
    pub kind: ContentType,
    pub id: String,
    pub name: String,
}

impl Library {
    /// Reports the items that any process changes from now on, or `None` if it cannot tell which.
    pub fn follow(
        data: &DataDir,
        mut on_change: impl FnMut(Option<Vec<ItemChange>>) + Send + 'static,
    ) -> Result<Subscription, Error> {
        let (mut library, home) = (Self::open(data)?, data.clone());
        let sql = "SELECT coalesce(max(revision), 0) FROM item_changes";
        let mut seen = library.db.query_row(sql, [], |row| row.get(0))?;
        Ok(Topic::Items.watch(data, move || {
            // Closing the last connection writes the WAL back. This one stays open, so no request waits for that.
            let changed = Self::open(&home).and_then(|current| {
                library = current;
                library.changes_since(&mut seen)
            });
            let log = |error: &Error| tracing::error!(%error, "cannot tell which items changed");
            on_change(changed.inspect_err(log).ok());
        }))
    }

    fn changes_since(&self, revision: &mut i64) -> Result<Vec<ItemChange>, Error> {
        let sql = "SELECT revision, kind, id, name FROM item_changes WHERE revision > ? ORDER BY revision";
        Ok(all(&self.db, sql, [*revision], |row| {
            let (latest, Word(kind), id, name) = row.try_into()?;
            *revision = latest;
            Ok(ItemChange { kind, id, name })
        })?)
    }
}
