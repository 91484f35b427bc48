//! `library.db`: what the user wrote. The items, the game and the model loop each have tables in it.

mod repair;
mod topic;

use rusqlite::Connection;
use scry_home::DataDir;

use scry_store::{Schema, damage};
pub use topic::Topic;

const FILE_NAME: &str = "library.db";

const SCHEMA: Schema = Schema {
    migrations: &[
        include_str!("../../migrations/001-items.sql"),
        include_str!("../../migrations/002-games.sql"),
        include_str!("../../migrations/003-conversations.sql"),
        include_str!("../../migrations/004-versions.sql"),
        include_str!("../../migrations/005-lessons.sql"),
    ],
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "library.db is corrupt. Try again: what can be read is then copied to a new file, and this one is set aside"
    )]
    Corrupt,
    #[error("cannot use {part}library.db: {cause}")]
    Query { part: &'static str, cause: rusqlite::Error },
    #[error(transparent)]
    Store(#[from] scry_store::Error),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

impl Error {
    /// `part` is such as "the saved games in ". If the cause is damage, the file is repaired when it is next used.
    pub fn query(part: &'static str, cause: rusqlite::Error) -> Self {
        if damage::explains(FILE_NAME, &cause) { Self::Corrupt } else { Self::Query { part, cause } }
    }
}

/// A corrupt library is repaired first, which [`scry_store::report`] then tells of.
///
/// Keep the connection for one request only: a repair replaces the file, and what went to the old one would be lost.
pub fn open(data: &DataDir) -> Result<Connection, Error> {
    data.create()?;
    if !damage::is_suspected(&data.library_db()) {
        match connect(data) {
            Err(error) if error.is_corrupt() => damage::suspect(FILE_NAME),
            connected => return Ok(connected?),
        }
    }
    repair::repair(data)?;
    Ok(connect(data)?)
}

fn connect(data: &DataDir) -> Result<Connection, scry_store::Error> {
    let path = data.library_db();
    // Built-in servers run from the per-user copy of `scry`, which must know the new schema first.
    let db = scry_store::open(&path, &SCHEMA, scry_home::stable_copy::refresh)?;
    db.pragma_update(None, "foreign_keys", true).map_err(|cause| scry_store::Error::Open { path, cause })?;
    Ok(db)
}
