//! Owner-only files and directories, locks, and writes that are all or nothing.

#[cfg(windows)]
mod windows;

use std::{
    env::consts::EXE_SUFFIX,
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use tempfile::{NamedTempFile, TempPath};

use crate::Os;

/// How long a rename waits for another program to close a file.
const PATIENCE: Duration = Duration::from_secs(2);
const RETRY: Duration = Duration::from_millis(20);

/// Creates `dir` and its missing parents, each for the owner only.
pub fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(dir)
}

/// Options under which a newly created file is for the owner only.
pub fn private_options() -> OpenOptions {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Opens a lock file, creating it if need be, without locking it.
pub fn open_lock(path: &Path) -> io::Result<File> {
    private_options().read(true).write(true).create(true).truncate(false).open(path)
}

/// Waits for an exclusive lock, which lasts until the file is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = open_lock(path)?;
    file.lock()?;
    Ok(file)
}

/// Where `path` leads, through any links, even if nothing is there yet.
pub fn resolve(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Ok(real) = dunce::canonicalize(&path) {
            return real;
        }
        let Ok(link) = fs::read_link(&path) else { break };
        path = folder_of(&path).join(link);
    }
    path
}

/// Replaces `path` with an owner-only file, and makes its folder if need be.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    create_private_dir(folder_of(path))?;
    let mut file = AtomicFile::new(path)?;
    file.write_all(bytes)?;
    file.finish()?.replace()
}

/// A file that is written beside its place and then takes it, so that a reader sees the old bytes or the new, never
/// a mix. It is for the owner only until told otherwise. Dropped early, it leaves nothing behind.
pub struct AtomicFile {
    file: NamedTempFile,
    target: PathBuf,
}

/// An [`AtomicFile`] that is whole and closed, and has yet to take its place.
pub struct Finished {
    path: TempPath,
    target: PathBuf,
}

impl AtomicFile {
    /// A link at `target` is replaced. To write through it, give [`resolve`]'s path.
    pub fn new(target: &Path) -> io::Result<Self> {
        let folder = folder_of(target);
        // Its error, unlike the next, does not name a file that the user has never heard of.
        folder.metadata()?;
        // Windows runs a program only under its suffix.
        let file = tempfile::Builder::new().prefix(".scry-").suffix(EXE_SUFFIX).tempfile_in(folder)?;
        Ok(Self { file, target: target.into() })
    }

    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// Takes on the owner, mode and extended attributes of the file that it replaces, among them its access list.
    /// Says whether it could. A hard link cannot be passed on: the other names would keep the old content.
    pub fn keep_identity(&self) -> bool {
        let (file, Ok(original)) = (self.as_file(), fs::metadata(&self.target)) else { return false };
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};

            use xattr::FileExt;

            let copy_attribute = |name: std::ffi::OsString| match xattr::get(&self.target, &name) {
                Ok(value) if file.get_xattr(&name).is_ok_and(|ours| ours == value) => true,
                Ok(Some(value)) => file.set_xattr(&name, &value).is_ok(),
                _ => false,
            };
            original.nlink() == 1
                && fchown(file, Some(original.uid()), Some(original.gid())).is_ok()
                && file.set_permissions(original.permissions()).is_ok()
                && xattr::list(&self.target).into_iter().flatten().all(copy_attribute)
        }
        #[cfg(windows)]
        {
            windows::has_one_name(&self.target)
                && windows::copy_access_list(&self.target, self.file.path())
                && file.set_permissions(original.permissions()).is_ok()
        }
    }

    /// Waits for the disk, so that a power cut too leaves the old bytes or the new.
    pub fn finish(self) -> io::Result<Finished> {
        self.as_file().sync_all()?;
        Ok(self.finish_unsynced())
    }

    /// For what can be written again, where waiting for the disk would cost too much.
    pub fn finish_unsynced(self) -> Finished {
        Finished { path: self.file.into_temp_path(), target: self.target }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Finished {
    /// Where it is meanwhile.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn replace(self) -> io::Result<()> {
        self.replace_if(|| true).map(drop)
    }

    /// Asks `is_wanted` just before each try, and says whether it has replaced the file.
    pub fn replace_if(self, is_wanted: impl Fn() -> bool) -> io::Result<bool> {
        // Unlike `persist`, the standard library can rename over a file that another Scry is reading on Windows.
        let path = self.path.keep()?;
        let rename = || if is_wanted() { fs::rename(&path, &self.target).map(|()| true) } else { Ok(false) };
        let replaced = once_closed(Os::CURRENT, rename);
        if !matches!(replaced, Ok(true)) {
            let _ = fs::remove_file(&path);
        }
        replaced
    }

    /// Fails with [`io::ErrorKind::AlreadyExists`] if there is a file to replace.
    pub fn create_new(self) -> io::Result<()> {
        Ok(self.path.persist_noclobber(self.target)?)
    }
}

/// Whether a rename may have failed only because a program, such as a virus scanner, has one of the files open.
pub(crate) fn is_held_open(os: Os, cause: &io::Error) -> bool {
    // Access denied, a sharing violation and a lock violation.
    os == Os::Windows && matches!(cause.raw_os_error(), Some(5 | 32 | 33))
}

pub(crate) fn once_closed<T>(os: Os, mut rename: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match rename() {
            Err(cause) if is_held_open(os, &cause) && Instant::now() < deadline => thread::sleep(RETRY),
            renamed => return renamed,
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_windows_waits_for_a_file_to_be_closed() {
        let succeeds = |os, code| {
            let mut failures = [code, code].into_iter().map(io::Error::from_raw_os_error);
            once_closed(os, || failures.next().map_or(Ok(()), Err)).is_ok()
        };
        assert_eq!([Os::Linux, Os::Mac, Os::Windows].map(|os| succeeds(os, 32)), [false, false, true]);
        assert_eq!([5, 112].map(|code| succeeds(Os::Windows, code)), [true, false]);
    }

    #[test]
    fn a_replacement_that_is_refused_or_fails_leaves_nothing_behind() {
        let dir = tempfile::tempdir().unwrap();
        let fresh = || AtomicFile::new(&dir.path().join("a")).unwrap().finish_unsynced();
        assert!(!fresh().replace_if(|| false).unwrap());
        fs::create_dir(dir.path().join("a")).unwrap();
        assert!(fresh().replace().is_err());
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
    }
}
