//! What an item was before each edit. Only deleting the item for good removes its versions.

use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension};
use scry_store::columns::{AsJson, all};
use serde::Serialize;

use super::{Library, rows};
use crate::{Error, ItemDraft, LibraryItem};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ItemVersion {
    /// From 1. The highest is the item as it is now.
    pub number: u32,
    pub updated_at: DateTime<Utc>,
    /// The title, else the name or URL.
    pub label: String,
    /// Of the content.
    pub bytes: u32,
}

/// Keeps `item`, which is about to be overwritten.
pub(super) fn keep(db: &Connection, LibraryItem { head, fields }: &LibraryItem) -> rusqlite::Result<()> {
    rows::run(
        db,
        "INSERT INTO item_versions
         SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3, ?4, ?5 FROM item_versions WHERE item = ?1",
        (
            &head.id,
            head.updated_at.timestamp_millis(),
            fields.label(),
            fields.content.len() as u32,
            AsJson(fields),
        ),
    )
}

impl Library {
    /// The oldest first, and the current one last.
    pub fn versions(&self, id: &str) -> Result<Vec<ItemVersion>, Error> {
        self.read(|| {
            let LibraryItem { head, fields } = self.get(id)?;
            let sql =
                "SELECT number, updated_at, label, bytes FROM item_versions WHERE item = ? ORDER BY number";
            let mut versions = all(&self.db, sql, [id], |row| {
                let updated_at = rows::time(row.get(1)?);
                Ok(ItemVersion { number: row.get(0)?, updated_at, label: row.get(2)?, bytes: row.get(3)? })
            })?;
            versions.push(ItemVersion {
                number: versions.last().map_or(1, |last| last.number + 1),
                updated_at: head.updated_at,
                label: fields.label().to_owned(),
                bytes: fields.content.len() as u32,
            });
            Ok(versions)
        })
    }

    pub fn version(&self, id: &str, number: u32) -> Result<ItemDraft, Error> {
        self.read(|| {
            let sql = "SELECT fields FROM item_versions WHERE item = ? AND number = ?";
            match self.db.query_row(sql, (id, number), |row| row.get(0)).optional()? {
                Some(AsJson(fields)) => Ok(fields),
                None if self.versions(id)?.last().is_some_and(|current| current.number == number) => {
                    Ok(self.get(id)?.fields)
                }
                None => Err(Error::NotFound { what: "version", key: number.to_string() }),
            }
        })
    }

    /// Saves an earlier version as the newest. The one that it replaces is kept like any other.
    pub fn restore_version(&self, id: &str, number: u32) -> Result<LibraryItem, Error> {
        self.edit(id, |_| self.version(id, number))
    }
}
