//! `library.db`: what the user wrote. The playbook, the game and the model loop each have tables in it.

use rusqlite::Connection;
use scry_home::DataDir;

use crate::{Error, Schema, damage, library_repair};

const FILE_NAME: &str = "library.db";

const SCHEMA: Schema = Schema {
    migrations: &[
        include_str!("../migrations/001-items.sql"),
        include_str!("../migrations/002-games.sql"),
        include_str!("../migrations/003-conversations.sql"),
        include_str!("../migrations/004-versions.sql"),
    ],
};

/// A corrupt library is repaired first, which [`crate::library_repair()`] then tells of.
pub fn open_library(data: &DataDir) -> Result<Connection, Error> {
    data.create()?;
    if !damage::is_suspected(&data.library_db()) {
        match connect(data) {
            Err(error) if error.is_corrupt() => damage::suspect(FILE_NAME),
            connected => return connected,
        }
    }
    library_repair::repair(data, &SCHEMA)?;
    connect(data)
}

/// For a connection that is kept, before each use: what it wrote to a file that a repair has replaced would be lost.
/// Says whether it is a new one now.
pub fn keep_library_current(db: &mut Connection, data: &DataDir) -> Result<bool, Error> {
    let path = data.library_db();
    damage::attend(&path);
    if !damage::is_suspected(&path) && !damage::is_replaced(db) && db.path() != Some("") {
        return Ok(false);
    }
    // Windows cannot rename a file that is open. If the repair fails, this one refuses every query.
    *db = Connection::open_in_memory().map_err(|cause| Error::Open { path, cause })?;
    *db = open_library(data)?;
    Ok(true)
}

/// `Ok` if the error comes from damage to the library, which is then repaired when it is next used.
pub fn library_damage(error: rusqlite::Error) -> Result<Error, rusqlite::Error> {
    if damage::explains(FILE_NAME, &error) { Ok(Error::CorruptLibrary) } else { Err(error) }
}

fn connect(data: &DataDir) -> Result<Connection, Error> {
    let path = data.library_db();
    // Built-in servers run from the per-user copy of `scry`, which must know the new schema first.
    let db = crate::open(&path, &SCHEMA, scry_home::stable_copy::refresh)?;
    db.pragma_update(None, "foreign_keys", true).map_err(|cause| Error::Open { path, cause })?;
    Ok(db)
}
