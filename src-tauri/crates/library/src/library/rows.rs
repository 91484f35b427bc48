//! An item's rows: its own, its body, its words, and those that the counts are made from.

use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use scry_store::columns::{AsJson, Word};

use super::versions;
use crate::{
    ContentType, Error, ItemDraft, ItemHead, ItemState, ItemSummary, LibraryItem,
    text::{self, words},
};

const COLUMNS: &str = "id, kind, state, last_used_at, created_at, updated_at, archived_at, trashed_at,
    name, url, title, description, tags, arguments";

pub fn time(millis: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(millis).unwrap_or_default()
}

/// Reads [`COLUMNS`] and one more as the content.
fn read(row: &Row) -> rusqlite::Result<LibraryItem> {
    let head = ItemHead {
        id: row.get(0)?,
        kind: row.get::<_, Word<_>>(1)?.0,
        state: row.get::<_, Word<_>>(2)?.0,
        last_used_at: time(row.get(3)?),
        created_at: time(row.get(4)?),
        updated_at: time(row.get(5)?),
        archived_at: row.get::<_, Option<_>>(6)?.map(time),
        trashed_at: row.get::<_, Option<_>>(7)?.map(time),
    };
    let fields = ItemDraft {
        name: row.get(8)?,
        url: row.get(9)?,
        title: row.get(10)?,
        description: row.get(11)?,
        tags: row.get::<_, AsJson<_>>(12)?.0,
        arguments: row.get::<_, AsJson<_>>(13)?.0,
        content: row.get(14)?,
    };
    Ok(LibraryItem { head, fields })
}

pub fn find(db: &Connection, condition: &str, params: impl Params) -> rusqlite::Result<Option<LibraryItem>> {
    let sql =
        format!("SELECT {COLUMNS}, content FROM items JOIN item_bodies ON item = key WHERE {condition}");
    db.prepare_cached(&sql)?.query_row(params, read).optional()
}

pub fn by_id(db: &Connection, id: &str) -> rusqlite::Result<Option<LibraryItem>> {
    find(db, "id = ?", [id])
}

pub fn by_handle(db: &Connection, kind: ContentType, handle: &str) -> rusqlite::Result<Option<LibraryItem>> {
    find(db, "kind = ? AND handle = ? AND trashed_at IS NULL", (Word(kind), handle))
}

pub fn summary(db: &Connection, key: i64, preview_length: usize) -> rusqlite::Result<ItemSummary> {
    let sql = format!("SELECT {COLUMNS}, opening FROM items WHERE key = ?");
    let LibraryItem { head, fields } = db.prepare_cached(&sql)?.query_row([key], read)?;
    let label = fields.label().to_owned();
    let ItemDraft { name, url, title, description, content, tags, arguments } = fields;
    let preview = text::preview(&content, preview_length).to_owned();
    let truncated = preview.len() < content.len();
    Ok(ItemSummary { head, label, name, url, title, description, preview, truncated, tags, arguments })
}

/// Inserts the item, or replaces the one with its id, which is kept as a version. A duplicate is refused before
/// anything is written.
pub fn save(db: &Connection, item: &LibraryItem) -> Result<(), Error> {
    let LibraryItem { head, fields } = item;
    let handle = fields.handle(head.kind);
    if let Some(handle) = handle.as_ref().filter(|_| head.state != ItemState::Trashed)
        && let Some(other) = by_handle(db, head.kind, handle)?.filter(|other| other.head.id != head.id)
    {
        return Err(Error::Duplicate(other.into()));
    }
    if let Some(before) = by_id(db, &head.id)?.filter(|before| before.fields != *fields) {
        versions::keep(db, &before)?;
    }
    // Revisions only rise, so a deleted item's key is never given again.
    let sql = format!(
        "INSERT INTO items (key, {COLUMNS}, handle, label, opening)
         VALUES (1 + max((SELECT coalesce(max(revision), 0) FROM item_changes), (SELECT coalesce(max(key), 0) FROM items)),
                 ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)
         ON CONFLICT (id) DO UPDATE SET ({COLUMNS}, handle, label, opening)
             = (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17)
         RETURNING key"
    );
    let values = params![
        head.id,
        Word(head.kind),
        Word(head.state),
        head.last_used_at.timestamp_millis(),
        head.created_at.timestamp_millis(),
        head.updated_at.timestamp_millis(),
        head.archived_at.map(|at| at.timestamp_millis()),
        head.trashed_at.map(|at| at.timestamp_millis()),
        fields.name,
        fields.url,
        fields.title,
        fields.description,
        AsJson(&fields.tags),
        AsJson(&fields.arguments),
        handle,
        text::sort_key(fields.label()),
        text::opening(&fields.content),
    ];
    // Under the old name, and below under the new.
    note_change(db, &head.id)?;
    let key = db.prepare_cached(&sql)?.query_row(values, |row| row.get(0))?;
    save_parts(db, key, item)?;
    Ok(note_change(db, &head.id)?)
}

/// Makes the rows that follow from each item. One that cannot be read holds up no other.
pub fn derive_all(db: &Connection) -> rusqlite::Result<()> {
    for key in scry_store::columns::all(db, "SELECT key FROM items", [], |row| row.get(0))? {
        match find(db, "key = ?", [key]) {
            Err(error) if scry_store::damage::is_bad_value(&error) => {}
            item => item?.map_or(Ok(()), |item| save_parts(db, key, &item))?,
        }
    }
    Ok(())
}

fn save_parts(db: &Connection, key: i64, LibraryItem { head, fields }: &LibraryItem) -> rusqlite::Result<()> {
    run(db, "INSERT OR REPLACE INTO item_bodies VALUES (?, ?)", (key, &fields.content))?;
    let title = format!("{} {}", fields.title, fields.name);
    let about = format!("{} {} {}", fields.description, fields.url, fields.tags.join(" "));
    run(
        db,
        "INSERT OR REPLACE INTO item_words (rowid, title, about, content) VALUES (?, ?, ?, ?)",
        (key, words::words(&title), words::words(&about), words::words(&fields.content)),
    )?;
    run(db, "DELETE FROM item_tags WHERE item = ?", [key])?;
    for tag in &fields.tags {
        run(db, "INSERT INTO item_tags VALUES (?, ?, ?, ?)", (key, tag, Word(head.kind), Word(head.state)))?;
    }
    run(db, "DELETE FROM item_arguments WHERE item = ?", [key])?;
    for argument in fields.arguments.iter().filter(|_| head.state == ItemState::Active) {
        run(db, "INSERT INTO item_arguments VALUES (?, ?, ?)", (key, &argument.name, argument.required))?;
    }
    Ok(())
}

pub fn delete(db: &Connection, id: &str) -> rusqlite::Result<()> {
    note_change(db, id)?;
    run(db, "DELETE FROM item_words WHERE rowid = (SELECT key FROM items WHERE id = ?)", [id])?;
    run(db, "DELETE FROM unsaved_edits WHERE key = ?", [id])?;
    run(db, "DELETE FROM items WHERE id = ?", [id])
}

fn note_change(db: &Connection, id: &str) -> rusqlite::Result<()> {
    run(
        db,
        "INSERT OR REPLACE INTO item_changes (id, kind, name) SELECT id, kind, name FROM items WHERE id = ?",
        [id],
    )
}

pub fn run(db: &Connection, sql: &str, params: impl Params) -> rusqlite::Result<()> {
    db.prepare_cached(sql)?.execute(params).map(drop)
}
