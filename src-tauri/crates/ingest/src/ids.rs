//! No id is given twice, even by a database that was deleted, repaired or restored from a copy.
//!
//! Captures, spans, followers and people name calls by id, and outlive the file. So the highest ids are also noted
//! beside it.

use std::{collections::BTreeMap, io::Write};

use scry_db::{Db, columns};
use scry_home::files;

/// Raises the database's counters and the noted ones to the higher of the two. The caller holds the index lock.
pub(crate) fn keep_rising(db: &Db) -> rusqlite::Result<()> {
    let path = db.data().root().join("last-ids.json");
    let noted: BTreeMap<String, i64> = crate::read_or_default(&path);
    let sql = "SELECT name, seq FROM sqlite_sequence";
    let mut highest = BTreeMap::<String, i64>::from_iter(columns::all(db, sql, [], |row| row.try_into())?);
    for (table, id) in &noted {
        let sql = match highest.get(table) {
            Some(stored) if stored >= id => continue,
            Some(_) => "UPDATE sqlite_sequence SET seq = ?2 WHERE name = ?1",
            None => "INSERT INTO sqlite_sequence VALUES (?1, ?2)",
        };
        db.execute(sql, (table, id))?;
        highest.insert(table.clone(), *id);
    }
    if highest != noted {
        // It is a second copy, which the next batch writes again, so it is worth no sync and no failure.
        let file = files::private_options().write(true).create(true).truncate(true).open(path);
        let written =
            file.and_then(|mut file| file.write_all(serde_json::json!(highest).to_string().as_bytes()));
        written.unwrap_or_else(|cause| tracing::warn!("cannot note the highest ids: {cause}"));
    }
    Ok(())
}
