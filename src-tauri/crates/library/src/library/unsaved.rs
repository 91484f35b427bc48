//! What the user has typed in the app and not saved. No agent, search or export sees it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use rusqlite::{Transaction, TransactionBehavior};
use scry_store::columns::{AsJson, all};
use serde::{Deserialize, Serialize};

use super::{Library, rows};
use crate::{ContentType, Error, ItemDraft, item::now};

/// The stored version that an edit started from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct EditBase {
    pub id: String,
    pub updated_at: DateTime<Utc>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct UnsavedEdit {
    pub kind: ContentType,
    /// `None` for a new item.
    pub base: Option<EditBase>,
    /// As typed, and so perhaps not valid.
    pub draft: ItemDraft,
}

impl Library {
    /// Each with its key, the latest typed last.
    pub fn unsaved_edits(&self) -> Result<Vec<(String, UnsavedEdit)>, Error> {
        let sql = "SELECT key, edit FROM unsaved_edits ORDER BY typed_at, key";
        Ok(all(&self.db, sql, [], |row| Ok((row.get(0)?, row.get::<_, AsJson<_>>(1)?.0)))?)
    }

    /// Stores these edits by key, and forgets those that are `None`. No item changes, so no watcher is told.
    pub fn set_unsaved_edits(&self, edits: &BTreeMap<String, Option<UnsavedEdit>>) -> Result<(), Error> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        for (key, edit) in edits {
            match edit {
                Some(edit) => rows::run(
                    &transaction,
                    "INSERT OR REPLACE INTO unsaved_edits VALUES (?, ?, ?)",
                    (key, now().timestamp_millis(), AsJson(edit)),
                ),
                None => rows::run(&transaction, "DELETE FROM unsaved_edits WHERE key = ?", [key]),
            }?;
        }
        Ok(transaction.commit()?)
    }
}
