//! Repairing `library.db`, and telling the user of it.

use rusqlite::Connection;
use scry_home::{DataDir, files};
use scry_store::{
    columns::all,
    damage::{self, Repair},
};

use super::{Error, SCHEMA};

/// The tables whose lost rows nothing stands in for.
const WORDS: &[(&str, &str)] = &[
    ("items", "items without text"),
    ("item_versions", "earlier versions"),
    ("unsaved_edits", "drafts"),
    ("saved_filters", "saved filters"),
    ("games", "saved games"),
    ("game_turns", "turns of saved games"),
    ("game_narrators", "narrators of saved games"),
    ("lessons", "decisions on lessons"),
    ("conversation_turns", "conversations of `scry serve agent`"),
];

pub(super) fn repair(data: &DataDir) -> Result<(), Error> {
    let lock = data.lock_file("library-repair");
    let _lock = files::lock(&lock).map_err(scry_home::Error::io("lock", &lock))?;
    let mut report = None;
    let mend = |db: &Connection, repair: Repair| mend(db, &repair).map(|text| report = Some(text));
    damage::repair(&data.library_db(), &SCHEMA, |_| Ok(true), mend)?;
    let Some(report) = report else { return Ok(()) };
    tracing::warn!("library.db was corrupt and has been rebuilt");
    Ok(scry_store::report::save(&data.library_db(), &report)?)
}

/// Keeps whichever half of an item is left. [`crate::Library`] fills the emptied tables when it next opens.
fn mend(db: &Connection, repair: &Repair) -> rusqlite::Result<String> {
    let mut losses = Vec::new();
    // An opening has 520 characters, unless it is the whole text.
    let without_text = "FROM items WHERE key NOT IN (SELECT item FROM item_bodies)";
    let sql = format!(
        "SELECT '`' || coalesce(nullif(title, ''), label) || '`' {without_text} AND length(opening) >= 520"
    );
    let shortened: Vec<String> = all(db, &sql, [], |row| row.get(0))?;
    if !shortened.is_empty() {
        losses.push(format!("Only the start is left of {}.", shortened.join(", ")));
    }
    db.execute(&format!("INSERT INTO item_bodies SELECT key, opening {without_text}"), [])?;
    let nameless = db.execute(
        "INSERT INTO items (
            key, id, kind, state, label, last_used_at, created_at, updated_at, name, url, title, description, tags,
            arguments, opening)
         SELECT item, lower(printf('%s-%s-%s-%s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)),
                hex(randomblob(2)), hex(randomblob(6)))),
            'note', 'active', 'recovered text', now, now, now, '', '', 'Recovered text', '', '[]', '[]', substr(content, 1, 520)
         FROM item_bodies, (SELECT unixepoch() * 1000 AS now)
         WHERE content != '' AND item NOT IN (SELECT key FROM items)",
        [],
    )?;
    if nameless > 0 {
        losses.push(format!(
            "Items that lost their title and tags are now notes called `Recovered text`: {nameless}."
        ));
    }
    db.execute_batch(
        "DELETE FROM item_tags; DELETE FROM tag_counts; DELETE FROM tag_pairs; DELETE FROM item_arguments",
    )?;
    delete_orphans(db)?;
    Ok(repair.report("library.db", losses, WORDS))
}

fn delete_orphans(db: &Connection) -> rusqlite::Result<()> {
    let sql = "SELECT printf('DELETE FROM \"%w\" WHERE \"%w\" NOT IN (SELECT \"%w\" FROM \"%w\")', child.name, link.\"from\",
                coalesce(link.\"to\", (SELECT name FROM pragma_table_info(link.\"table\") WHERE pk)), link.\"table\")
               FROM pragma_table_list child, pragma_foreign_key_list(child.name) link";
    all(db, sql, [], |row| row.get::<_, String>(0))?.iter().try_for_each(|sql| db.execute_batch(sql))
}
