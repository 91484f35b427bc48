//! Reading a database that belongs to another program.
//!
//! Even a read-only SQLite connection takes locks, writes to the `-shm` file, and makes that and the `-wal` if they
//! are missing. With `immutable` it does none of this, but misses all that is still in the WAL. So SQLite is given a
//! file system that has one file, the [`Pages`] of the last commit, and that cannot write.

use std::{
    cell::RefCell,
    ffi::{CStr, c_int, c_void},
    fs::{self, File},
    io::{self, Read},
    path::Path,
    ptr,
    sync::Once,
    time::SystemTime,
};

use rusqlite::{Connection, OpenFlags, ffi};

use crate::salvage::{PAGE, Pages};

const VFS_NAME: &CStr = c"scry-snapshot";
const ATTEMPTS: usize = 8;

thread_local! {
    /// What this thread's connection reads.
    static PAGES: RefCell<Option<Pages>> = const { RefCell::new(None) };
}

/// Runs `query` on the database as of its last commit, and again if its owner moved pages meanwhile.
pub fn read<T>(path: &Path, mut query: impl FnMut(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(register);
    for _ in 0..ATTEMPTS {
        let before = last_checkpoint(path)?;
        PAGES.set(Some(Pages::open(path)?));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let outcome = Connection::open_with_flags_and_vfs("file:snapshot?immutable=1", flags, VFS_NAME)
            .and_then(|db| db.execute_batch("PRAGMA temp_store = MEMORY").and_then(|()| query(&db)));
        PAGES.set(None);
        if last_checkpoint(path)? == before {
            return outcome.map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause));
        }
    }
    Err(io::Error::other("it changes too quickly"))
}

/// A commit only appends to the WAL. A checkpoint writes the main file, and then gives the WAL a new header.
fn last_checkpoint(path: &Path) -> io::Result<(SystemTime, Vec<u8>)> {
    let mut header = Vec::new();
    match File::open(crate::with_suffix(path, "-wal")) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        wal => wal?.take(32).read_to_end(&mut header).map(drop)?,
    }
    Ok((fs::metadata(path)?.modified()?, header))
}

fn register() {
    // SAFETY: the default file system always exists, and the copy is leaked, so it outlives its registration. An
    // immutable database has no journal, so only `xOpen` is ever asked about a file.
    unsafe {
        let vfs = ffi::sqlite3_vfs {
            pNext: ptr::null_mut(),
            zName: VFS_NAME.as_ptr(),
            xOpen: Some(open),
            ..*ffi::sqlite3_vfs_find(ptr::null())
        };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(vfs)), 0);
    }
}

type Handle = *mut ffi::sqlite3_file;

static METHODS: ffi::sqlite3_io_methods = ffi::sqlite3_io_methods {
    iVersion: 1,
    xClose: Some(nothing),
    xRead: Some(read_at),
    xWrite: Some(write_at),
    xTruncate: Some(truncate),
    xSync: Some(ignore),
    xFileSize: Some(size),
    xLock: Some(ignore),
    xUnlock: Some(ignore),
    xCheckReservedLock: None,
    xFileControl: Some(control),
    xSectorSize: Some(nothing),
    xDeviceCharacteristics: Some(nothing),
    xShmMap: None,
    xShmLock: None,
    xShmBarrier: None,
    xShmUnmap: None,
    xFetch: None,
    xUnfetch: None,
};

unsafe extern "C" fn open(
    _: *mut ffi::sqlite3_vfs,
    _: ffi::sqlite3_filename,
    file: Handle,
    flags: c_int,
    opened_as: *mut c_int,
) -> c_int {
    let is_main = flags & ffi::SQLITE_OPEN_MAIN_DB != 0;
    // SAFETY: SQLite passes room for a file, and for the flags unless that pointer is null.
    unsafe {
        (*file).pMethods = if is_main { &METHODS } else { ptr::null() };
        opened_as.as_mut().into_iter().for_each(|opened_as| *opened_as = flags);
    }
    if is_main { ffi::SQLITE_OK } else { ffi::SQLITE_CANTOPEN }
}

unsafe extern "C" fn read_at(_: Handle, buffer: *mut c_void, length: c_int, offset: i64) -> c_int {
    let (number, start) = (offset as u64 / PAGE as u64 + 1, offset as usize % PAGE);
    let page = PAGES.with_borrow(|pages| pages.as_ref()?.get(number.try_into().ok()?));
    let bytes = page.as_ref().and_then(|page| page.get(start..start + length as usize));
    // SAFETY: SQLite passes room for `length` bytes.
    unsafe {
        match bytes {
            Some(bytes) => buffer.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len()),
            None => buffer.cast::<u8>().write_bytes(0, length as usize),
        }
    }
    if bytes.is_some() { ffi::SQLITE_OK } else { ffi::SQLITE_IOERR_SHORT_READ }
}

unsafe extern "C" fn size(_: Handle, bytes: *mut i64) -> c_int {
    let count = PAGES.with_borrow(|pages| pages.as_ref().map_or(0, |pages| pages.count));
    // SAFETY: SQLite passes room for the answer.
    unsafe { *bytes = i64::from(count) * PAGE as i64 };
    ffi::SQLITE_OK
}

extern "C" fn write_at(_: Handle, _: *const c_void, _: c_int, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn truncate(_: Handle, _: i64) -> c_int {
    ffi::SQLITE_READONLY
}

extern "C" fn control(_: Handle, _: c_int, _: *mut c_void) -> c_int {
    ffi::SQLITE_NOTFOUND
}

extern "C" fn ignore(_: Handle, _: c_int) -> c_int {
    ffi::SQLITE_OK
}

extern "C" fn nothing(_: Handle) -> c_int {
    0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(dir: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
        let mut files = Vec::from_iter(paths.map(|path| (path.clone(), fs::read(path).unwrap())));
        files.sort();
        files
    }

    fn count(db: &Connection) -> rusqlite::Result<i64> {
        db.query_row("SELECT count(*) FROM notes", [], |row| row.get(0))
    }

    #[test]
    fn it_sees_the_last_commit_under_any_lock_and_changes_no_file() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("theirs.db");
        let owner = Connection::open(&path).unwrap();
        let sql =
            "PRAGMA journal_mode = WAL; CREATE TABLE notes (text); INSERT INTO notes VALUES (zeroblob(9000));
                   BEGIN EXCLUSIVE; INSERT INTO notes VALUES (2)";
        owner.execute_batch(sql).unwrap();
        let before = files(dir.path());
        assert_eq!((read(&path, count).unwrap(), before.len()), (1, 3));
        assert_eq!(files(dir.path()), before);

        owner.execute_batch("COMMIT").unwrap();
        drop(owner);
        let before = files(dir.path());
        assert_eq!((read(&path, count).unwrap(), before.len()), (2, 1));
        assert_eq!(files(dir.path()), before);
    }

    #[test]
    fn the_owner_can_checkpoint_during_a_read_which_then_starts_over() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("theirs.db");
        let owner = Connection::open(&path).unwrap();
        owner
            .execute_batch("PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0; CREATE TABLE notes (text)")
            .unwrap();
        let mut attempts = 0;
        let counted = read(&path, |db| {
            let counted = count(db);
            attempts += 1;
            if attempts == 1 {
                owner.execute_batch("INSERT INTO notes VALUES (1)").unwrap();
                assert_eq!(
                    owner.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)),
                    Ok(false)
                );
            }
            counted
        });
        assert_eq!((counted.unwrap(), attempts), (1, 2));
    }
}
