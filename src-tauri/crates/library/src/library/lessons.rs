//! The user's decisions on lessons. What one holds is for those who learn them to say.

use scry_store::columns::{AsJson, all};
use serde::{Serialize, de::DeserializeOwned};

use super::{Library, rows};
use crate::Error;

impl Library {
    pub fn lessons<T: DeserializeOwned>(&self) -> Result<Vec<T>, Error> {
        Ok(all(&self.db, "SELECT decided FROM lessons ORDER BY id", [], |row| {
            Ok(row.get::<_, AsJson<T>>(0)?.0)
        })?)
    }

    /// `None` forgets the decision.
    pub fn set_lesson<T: Serialize>(&self, id: &str, decided: Option<&T>) -> Result<(), Error> {
        // The old text may be what a new redaction rule hides.
        self.db.pragma_update(None, "secure_delete", "ON")?;
        self.write(|db| {
            match decided {
                Some(it) => rows::run(db, "INSERT OR REPLACE INTO lessons VALUES (?, ?)", (id, AsJson(it))),
                None => rows::run(db, "DELETE FROM lessons WHERE id = ?", [id]),
            }?;
            Ok(())
        })
    }
}
