//! The items in `library.db`. Each write is one transaction, announced to every process that watches.

mod changes;
mod filters;
mod lessons;
mod list;
pub(crate) mod rows;
mod unsaved;
mod versions;

pub use changes::ItemChange;
use chrono::{DateTime, Utc};
pub use filters::{FilterDraft, FilterSave, SavedFilter};
pub use list::{ItemCount, ItemList, ItemQuery, SortBy, SortOrder, TagCount, TagMatch};
use rusqlite::{Connection, Transaction, TransactionBehavior};
use scry_home::DataDir;
use scry_store::columns::all;
pub use unsaved::{EditBase, UnsavedEdit};
pub use versions::ItemVersion;

use crate::{
    ContentType, Error, ItemDraft, ItemHead, ItemState, LibraryItem,
    db::{self, Topic},
    item::{next_version, now},
    template::{self, Values},
    text,
};

pub struct Library {
    pub(crate) db: Connection,
    data: DataDir,
}

impl Library {
    pub fn open(data: &DataDir) -> Result<Self, Error> {
        let library = Self { db: db::open(data)?, data: data.clone() };
        library.db.set_prepared_statement_cache_capacity(64);
        // A repair leaves the search index and the counts empty.
        let sql = "SELECT EXISTS (SELECT 1 FROM items) AND NOT EXISTS (SELECT 1 FROM item_words)";
        if library.db.query_row(sql, [], |row| row.get(0))? {
            library.write(|db| Ok(rows::derive_all(db)?))?;
        }
        Ok(library)
    }

    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        let done = work(&transaction)?;
        transaction.commit()?;
        Topic::Items.announce(&self.data);
        Ok(done)
    }

    /// Runs queries that must all see the library as of one moment.
    pub(crate) fn read<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let _snapshot = self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?;
        work()
    }

    pub fn get(&self, id: &str) -> Result<LibraryItem, Error> {
        rows::by_id(&self.db, id)?.ok_or_else(|| Error::NotFound { what: "item", key: id.to_owned() })
    }

    /// The prompt of this name, in any case, that is not in the trash.
    pub fn prompt(&self, name: &str) -> Result<LibraryItem, Error> {
        rows::by_handle(&self.db, ContentType::Prompt, &text::lowercase(name.trim()))?
            .ok_or_else(|| Error::NotFound { what: "prompt", key: name.to_owned() })
    }

    /// The item with this id, or else the only one with this title, name or URL.
    pub fn named(&self, name: &str) -> Result<LibraryItem, Error> {
        let sql =
            "SELECT id FROM items WHERE id = ?1 OR label = ?2 OR handle = ?3 OR (url = ?1 AND url != '')";
        let params = (name, text::sort_key(name), text::lowercase(name));
        let ids: Vec<String> = all(&self.db, sql, params, |row| row.get(0))?;
        match ids.as_slice() {
            [only] => self.get(only),
            [_, _, ..] if !ids.iter().any(|id| id == name) => {
                Err(Error::Ambiguous { name: name.to_owned(), ids })
            }
            _ => self.get(name),
        }
    }

    pub fn create(&self, kind: ContentType, draft: ItemDraft) -> Result<LibraryItem, Error> {
        let item = LibraryItem { fields: draft.checked(kind)?, head: ItemHead::new(kind, now()) };
        self.write(|db| rows::save(db, &item))?;
        Ok(item)
    }

    /// Saves what `change` makes of the item. If its `updated_at` is not `based_on`, fails with [`Error::Stale`].
    pub fn update(
        &self,
        id: &str,
        based_on: Option<DateTime<Utc>>,
        change: impl FnOnce(&mut ItemDraft),
    ) -> Result<LibraryItem, Error> {
        self.edit(id, |item| {
            if based_on.is_some_and(|version| version != item.head.updated_at) {
                return Err(Error::Stale(item.clone().into()));
            }
            let mut draft = item.fields.clone();
            change(&mut draft);
            Ok(draft)
        })
    }

    /// Saves what `revise` makes of the current version. No other write comes between the two.
    pub fn edit(
        &self,
        id: &str,
        revise: impl FnOnce(&LibraryItem) -> Result<ItemDraft, Error>,
    ) -> Result<LibraryItem, Error> {
        self.change(id, |item| {
            if item.head.state == ItemState::Trashed {
                return Err(Error::Trashed(item.head.kind));
            }
            let fields = revise(item)?.checked(item.head.kind)?;
            if fields != item.fields {
                item.fields = fields;
                item.head.updated_at = next_version(item.head.updated_at);
            }
            Ok(())
        })
    }

    pub fn set_archived(&self, id: &str, archived: bool) -> Result<LibraryItem, Error> {
        self.change(id, |item| {
            item.head.archived_at = archived.then(|| item.head.archived_at.unwrap_or_else(now));
            Ok(())
        })
    }

    /// Moves an item to the trash, or restores it to where it was. The trash frees its name or URL, so
    /// restoring can fail with [`Error::Duplicate`].
    pub fn set_trashed(&self, id: &str, trashed: bool) -> Result<LibraryItem, Error> {
        self.change(id, |item| {
            item.head.trashed_at = trashed.then(|| item.head.trashed_at.unwrap_or_else(now));
            Ok(())
        })
    }

    fn change(
        &self,
        id: &str,
        change: impl FnOnce(&mut LibraryItem) -> Result<(), Error>,
    ) -> Result<LibraryItem, Error> {
        self.write(|db| {
            let before = self.get(id)?;
            let mut item = before.clone();
            change(&mut item)?;
            item.head.settle();
            if item != before {
                rows::save(db, &item)?;
            }
            Ok(item)
        })
    }

    /// Deletes an item of the trash for good.
    pub fn delete(&self, id: &str) -> Result<(), Error> {
        self.write(|db| match self.get(id)?.head.state {
            ItemState::Trashed => Ok(rows::delete(db, id)?),
            _ => Err(Error::NotTrashed),
        })
    }

    /// Deletes the trash's items for good, if they are as many as the user was told, and returns their ids.
    pub fn empty_trash(&self, expected: u32) -> Result<Vec<String>, Error> {
        self.write(|db| {
            let ids: Vec<String> =
                all(db, "SELECT id FROM items WHERE state = 'trashed'", [], |row| row.get(0))?;
            if ids.len() != expected as usize {
                return Err(Error::TrashChanged(ids.len() as u32));
            }
            ids.iter().try_for_each(|id| rows::delete(db, id))?;
            Ok(ids)
        })
    }

    /// Notes that the user opened the item, or that a client got the prompt.
    pub fn mark_used(&self, id: &str) -> Result<(), Error> {
        let sql = "UPDATE items SET last_used_at = ? WHERE id = ?";
        self.write(|db| match db.execute(sql, (now().timestamp_millis(), id))? {
            0 => Err(Error::NotFound { what: "item", key: id.to_owned() }),
            _ => Ok(()),
        })
    }

    /// Renders a prompt, which counts as using it.
    pub fn use_prompt(&self, prompt: &LibraryItem, values: &Values) -> Result<String, Error> {
        let text = template::render(&prompt.fields.content, &prompt.fields.arguments, values)?;
        self.mark_used(&prompt.head.id)?;
        Ok(text)
    }
}
