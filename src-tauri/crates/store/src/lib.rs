//! Opening and migrating Scry's SQLite databases.
//!
//! [`open`] gives a connection in WAL mode at the current [`Schema`], whatever other processes are doing
//! at that moment. [`damage`] notices and repairs a corrupt one. [`report`] keeps what a repair lost. [`foreign`]
//! reads a database of another program.

pub mod columns;
pub mod damage;
pub mod foreign;
pub mod report;
mod salvage;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use scry_home::files;

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// A WAL that grew under a long reader shrinks to this once the reader has gone.
const WAL_LIMIT: i64 = 16 << 20;

pub struct Schema {
    /// A database's `user_version` is how many of these it has had. A released one never changes.
    pub migrations: &'static [&'static str],
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{} was written by a newer Scry (format {found}; this one reads up to {known}). Update Scry; the file was not changed",
        path.display()
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error("cannot open {}: {cause}", path.display())]
    Open { path: PathBuf, cause: rusqlite::Error },
    #[error(
        "{} is corrupt, and its readable rows cannot be copied to a new file: {cause}. That needs as much free space as the file takes. It was not changed",
        path.display()
    )]
    Repair { path: PathBuf, cause: rusqlite::Error },
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

/// Opens the database, creating it for the owner only if it is missing.
/// `before_upgrade` runs before one that holds data is migrated.
pub fn open(
    path: &Path,
    schema: &Schema,
    before_upgrade: impl FnOnce() -> Result<(), scry_home::Error>,
) -> Result<Connection, Error> {
    let failed = |cause| Error::Open { path: path.to_owned(), cause };
    let known = schema.migrations.len() as u32;
    let version = |db: &Connection| match db.pragma_query_value(None, "user_version", |row| row.get(0)) {
        Ok(found) if found > known => Err(Error::Newer { path: path.to_owned(), found, known }),
        found => found.map_err(failed),
    };
    damage::note_in_use(path);
    // Closing any descriptor of a database drops the process's SQLite locks on it, so never open one that exists.
    match files::private_options().write(true).create_new(true).open(path) {
        Err(cause) if !path.exists() => return Err(scry_home::Error::io("create", path)(cause).into()),
        _ => {}
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut db = Connection::open_with_flags(path, flags).map_err(failed)?;
    db.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
    // Without it a commit on macOS gets no further than the drive's cache. Other systems ignore it.
    db.pragma_update(None, "fullfsync", true).map_err(failed)?;
    if version(&db)? < known {
        // Switching to WAL ignores the busy timeout, so processes that start together take turns.
        let lock = path.with_extension("lock");
        let _lock = files::lock(&lock).map_err(scry_home::Error::io("lock", &lock))?;
        let found = version(&db)?;
        if (1..known).contains(&found) {
            before_upgrade()?;
        }
        if found < known {
            tracing::info!(from = found, to = known, "migrating {}", path.display());
            migrate(&mut db, schema, found).map_err(failed)?;
        }
    }
    // FULL, because journal segments are deleted on the strength of a commit.
    db.execute_batch(&format!("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = {WAL_LIMIT};"))
        .map_err(failed)?;
    Ok(db)
}

fn migrate(db: &mut Connection, schema: &Schema, from: u32) -> rusqlite::Result<()> {
    if from == 0 {
        // Only a new file can choose this, and deleting calls can give space back only with it.
        db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?;
    }
    db.pragma_update(None, "journal_mode", "WAL")?;
    // A new table's root takes the place of a page in use, and would keep a copy of rows that are deleted later.
    db.pragma_update(None, "secure_delete", "FAST")?;
    let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    schema.migrations[from as usize..].iter().try_for_each(|sql| transaction.execute_batch(sql))?;
    transaction.pragma_update(None, "user_version", schema.migrations.len() as u32)?;
    transaction.commit()
}

impl Error {
    pub fn is_corrupt(&self) -> bool {
        matches!(self, Self::Open { cause, .. } if damage::is_corrupt(cause))
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    PathBuf::from(name)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const V1: Schema =
        Schema { migrations: &["CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"] };
    const V2: Schema = Schema { migrations: &[V1.migrations[0], "ALTER TABLE notes ADD COLUMN tag"] };

    fn notes(db: &Connection) -> Vec<String> {
        let mut query = db.prepare("SELECT text FROM notes").unwrap();
        query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    #[test]
    fn a_commit_waits_for_the_disk_on_macos_too() {
        let dir = tempfile::tempdir().unwrap();
        let db = open(&dir.path().join("a.db"), &V1, || Ok(())).unwrap();
        let value = |name| db.pragma_query_value(None, name, |row| row.get::<_, u8>(0)).unwrap();
        assert_eq!(["synchronous", "fullfsync"].map(value), [2, 1]);
    }

    #[test]
    fn an_upgrade_keeps_the_data_and_is_announced_first() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a.db");
        open(&path, &V1, || panic!("a new database is no upgrade")).unwrap();
        assert!(open(&path, &V2, || Err(scry_home::Error::NoHome)).is_err());
        open(&path, &V1, || panic!("the refused upgrade must not have run")).unwrap();
        let db = open(&path, &V2, || Ok(())).unwrap();
        assert_eq!(notes(&db), ["kept"]);
        db.execute("UPDATE notes SET tag = 1", []).unwrap();
    }

    #[test]
    fn an_upgrade_leaves_no_copy_of_a_row_that_is_deleted_later() {
        const MORE: Schema = Schema { migrations: &[V1.migrations[0], "CREATE TABLE tags (name)"] };
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a.db");
        let fill = "PRAGMA secure_delete = ON;
                    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
                    INSERT INTO notes SELECT 'albatross ' || i FROM n";
        open(&path, &V1, || Ok(())).unwrap().execute_batch(fill).unwrap();
        let is_in_file = || String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("albatross");
        assert!(is_in_file());
        let delete = "PRAGMA secure_delete = ON; DELETE FROM notes";
        open(&path, &MORE, || Ok(())).unwrap().execute_batch(delete).unwrap();
        assert!(!is_in_file());
    }

    #[test]
    fn a_newer_database_is_refused_and_left_untouched() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a.db");
        open(&path, &V2, || Ok(())).unwrap();
        let before = fs::read(&path).unwrap();
        let message = open(&path, &V1, || Ok(())).unwrap_err().to_string();
        assert!(message.contains("newer Scry (format 2; this one reads up to 1)"), "{message}");
        assert_eq!(fs::read(&path).unwrap(), before);
    }

    #[test]
    fn many_openers_of_a_new_database_migrate_it_once() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("a.db");
        std::thread::scope(|scope| {
            for _ in 0..16 {
                scope.spawn(|| assert_eq!(notes(&open(&path, &V2, || Ok(())).unwrap()), ["kept"]));
            }
        });
    }
}
