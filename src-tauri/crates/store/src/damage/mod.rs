//! Repairing a corrupt database, whoever meets the damage.
//!
//! A reader may be the only one to reach a bad page, and holds no lock, so it leaves a mark. Whoever opens the
//! database next checks the whole file, copies what can be read into a new one, and keeps the damaged file beside it.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use chrono::Utc;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi, types::ValueRef};
use scry_home::files;

use crate::{
    BUSY_TIMEOUT, Error, Schema,
    columns::all,
    salvage::{self, Pages},
    with_suffix,
};

/// Between a database's name and the time at which it was set aside.
const SET_ASIDE: &str = ".corrupt-";

thread_local! {
    /// The databases that this thread uses. Where SQLite's errors become ours, only a file's name is known.
    static IN_USE: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

/// What a repair has done, before the new file takes the place of the old.
pub struct Repair {
    /// The tables that may have lost rows.
    pub incomplete: BTreeSet<String>,
    /// Where the damaged file goes.
    pub kept_in: PathBuf,
}

impl Repair {
    /// For the user. `losses` are sentences on what could be counted, and `tables` say what a table's rows are.
    pub fn report(&self, what: &str, mut losses: Vec<String>, tables: &[(&str, &str)]) -> String {
        let incomplete = tables.iter().filter(|(table, _)| self.incomplete.contains(*table));
        let mut missing = Vec::from_iter(incomplete.map(|(_, rows)| *rows));
        missing.dedup();
        if !missing.is_empty() {
            losses.push(format!("Possibly missing: some {}.", missing.join("; some ")));
        }
        let losses = if losses.is_empty() { "Nothing was lost.".to_owned() } else { losses.join(" ") };
        format!(
            "{what} was corrupt and has been rebuilt. {losses} The damaged file is kept in {}",
            self.kept_in.display()
        )
    }
}

pub(crate) fn note_in_use(path: &Path) {
    IN_USE.with_borrow_mut(|paths| {
        paths.retain(|known| known.file_name() != path.file_name());
        paths.push(path.to_owned());
    });
}

fn in_use(file_name: &str) -> Option<PathBuf> {
    IN_USE.with_borrow(|paths| paths.iter().find(|path| path.ends_with(file_name)).cloned())
}

fn mark(path: &Path) -> PathBuf {
    path.with_extension("suspect")
}

/// Has this thread's database of that name checked when it is next opened.
pub fn suspect(file_name: &str) {
    if let Some(path) = in_use(file_name) {
        // If this fails, the next to meet the damage tries again.
        if let Err(cause) = files::open_lock(&mark(&path)) {
            tracing::error!("cannot mark {file_name} as damaged: {cause}");
        }
    }
}

pub fn is_suspected(path: &Path) -> bool {
    mark(path).exists()
}

pub(crate) fn is_corrupt(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Whether the error comes from damage to this thread's database of that name, which is then a suspect.
pub fn explains(file_name: &str, error: &rusqlite::Error) -> bool {
    if is_corrupt(error) || matches!(error, rusqlite::Error::Utf8Error(..)) {
        suspect(file_name);
        return true;
    }
    // The reader of a value may have found it damaged, and said so by `suspect`.
    is_bad_value(error) && in_use(file_name).is_some_and(|path| is_suspected(&path))
}

/// SQLite gave a value that makes no sense, or refused one.
pub fn is_bad_value(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, TooBig, TypeMismatch, Unknown};
    matches!(error.sqlite_error_code(), None | Some(ConstraintViolation | TooBig | TypeMismatch | Unknown))
}

/// Whether the connection's file has been set aside or deleted, so that what it writes would be lost.
pub fn is_replaced(db: &Connection) -> bool {
    let mut has_moved: std::ffi::c_int = 0;
    // SAFETY: the handle is open, and this operation writes one int. Windows, where no open file moves, ignores it.
    unsafe {
        ffi::sqlite3_file_control(
            db.handle(),
            c"main".as_ptr(),
            ffi::SQLITE_FCNTL_HAS_MOVED,
            (&raw mut has_moved).cast(),
        );
    }
    has_moved != 0
}

/// Checks a suspect, and repairs it if need be. The caller holds a lock that all who repair it take.
///
/// `values_are_sound` looks at what only the schema's owner can read. `mend` makes the rows that are left agree.
pub fn repair(
    path: &Path,
    schema: &Schema,
    values_are_sound: impl FnOnce(&Connection) -> rusqlite::Result<bool>,
    mend: impl FnOnce(&Connection, Repair) -> rusqlite::Result<()>,
) -> Result<(), Error> {
    let (mark, new) = (mark(path), path.with_extension("repaired"));
    // Once the new file is complete the mark has the old one's label, so that a kill from then on costs nothing.
    let Ok(mut label) = fs::read_to_string(&mark) else { return Ok(()) };
    if label.is_empty() && path.exists() && !is_sound(path, schema, values_are_sound)? {
        tracing::warn!("{} is corrupt, and is being rebuilt", path.display());
        label = Utc::now().format("%Y%m%dT%H%M%S%.3f").to_string();
        rebuild(path, &new, schema, with_suffix(path, &format!("{SET_ASIDE}{label}")), mend).inspect_err(
            |_| {
                fs::remove_file(&new)
                    .unwrap_or_else(|cause| tracing::warn!("cannot delete {}: {cause}", new.display()))
            },
        )?;
        files::write_private(&mark, label.as_bytes()).map_err(scry_home::Error::io("write", &mark))?;
    }
    if !label.is_empty() && new.exists() {
        let aside = with_suffix(path, &format!("{SET_ASIDE}{label}"));
        for suffix in ["-wal", "-shm", ""] {
            match fs::rename(with_suffix(path, suffix), with_suffix(&aside, suffix)) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                renamed => renamed.map_err(scry_home::Error::io("set aside", path))?,
            }
        }
        fs::rename(&new, path).map_err(scry_home::Error::io("replace", path))?;
    }
    Ok(fs::remove_file(&mark).map_err(scry_home::Error::io("delete", &mark))?)
}

/// Deletes the damaged files that repairs of this database have kept.
pub fn delete_set_aside(path: &Path) -> Result<(), scry_home::Error> {
    let dir = path.parent().unwrap_or(path);
    let prefix = with_suffix(path, SET_ASIDE);
    for entry in fs::read_dir(dir).map_err(scry_home::Error::io("list", dir))?.flatten() {
        if entry.path().as_os_str().as_encoded_bytes().starts_with(prefix.as_os_str().as_encoded_bytes()) {
            fs::remove_file(entry.path()).map_err(scry_home::Error::io("delete", entry.path()))?;
        }
    }
    Ok(())
}

/// The mark may be about a file that has been replaced since.
fn is_sound(
    path: &Path,
    schema: &Schema,
    values_are_sound: impl FnOnce(&Connection) -> rusqlite::Result<bool>,
) -> Result<bool, Error> {
    let check = || {
        let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        let version: u32 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let known = schema.migrations.len() as u32;
        // A newer Scry's file is for that Scry to repair.
        Ok(version > known
            || db.query_row("PRAGMA integrity_check(1)", [], |row| Ok(row.get_ref(0)? == "ok".into()))?
                && text_is_sound(&db)?
                && (version < known || values_are_sound(&db)?))
    };
    check().or_else(|cause: rusqlite::Error| match is_corrupt(&cause) || is_bad_value(&cause) {
        true => Ok(false),
        false => Err(Error::Open { path: path.to_owned(), cause }),
    })
}

/// SQLite checks the structure of a page, and not what its rows say.
fn text_is_sound(db: &Connection) -> rusqlite::Result<bool> {
    let sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'";
    for table in all(db, sql, [], |row| row.get::<_, String>(0))? {
        let mut query = db.prepare(&format!("SELECT * FROM \"{table}\""))?;
        let (columns, mut rows) = (query.column_count(), query.raw_query());
        while let Some(row) = rows.next()? {
            for column in 0..columns {
                if matches!(row.get_ref(column)?, ValueRef::Text(text) if str::from_utf8(text).is_err()) {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

fn rebuild(
    path: &Path,
    new: &Path,
    schema: &Schema,
    kept_in: PathBuf,
    mend: impl FnOnce(&Connection, Repair) -> rusqlite::Result<()>,
) -> Result<(), Error> {
    let pages = Pages::open(path).map_err(scry_home::Error::io("read", path))?;
    let file = files::private_options().write(true).create(true).truncate(true).open(new);
    let file = file.map_err(scry_home::Error::io("create", new))?;
    let fill = || {
        let db = Connection::open(new)?;
        db.set_prepared_statement_cache_capacity(64);
        // Nobody uses the file until it is complete, so it needs no journal.
        db.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
             PRAGMA foreign_keys = OFF; PRAGMA secure_delete = ON; PRAGMA cache_size = -64000; BEGIN",
        )?;
        let incomplete = salvage::copy(&pages, &db, schema)?;
        mend(&db, Repair { incomplete, kept_in })?;
        db.pragma_update(None, "user_version", schema.migrations.len() as u32)?;
        db.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
        db.close().map_err(|(_, cause)| cause)
    };
    fill().map_err(|cause| Error::Repair { path: path.to_owned(), cause })?;
    Ok(file.sync_all().map_err(scry_home::Error::io("write", new))?)
}

#[cfg(test)]
mod tests;
