//! Reading a config file, and replacing it without disturbing what the file system knows about it.

use std::{
    fs::{self, File, Metadata, OpenOptions},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use crate::{
    Error,
    encoding::Encoding,
    format::{
        Format,
        json::{Object, Value},
    },
};

const MAX_MIB: u64 = 256;

/// A file as it was when Scry read it.
pub struct ConfigFile {
    /// The path that the user knows, which may be a link.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub text: String,
    target: PathBuf,
    encoding: Encoding,
    /// Whether the file is still to be created.
    pub is_new: bool,
}

impl ConfigFile {
    /// A file that does not exist yet, as if it held `text`.
    pub fn blank(path: &Path, text: &str) -> Result<Self, Error> {
        let (encoding, text) = Encoding::decode(text.as_bytes()).map_err(Error::broken(path))?;
        Ok(Self { path: path.into(), bytes: Vec::new(), text, target: path.into(), encoding, is_new: true })
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Error::NotFound { path: path.into() },
            _ => Error::io("read", path)(cause),
        };
        let metadata = fs::metadata(path).map_err(failed)?;
        // A cloned project can link its config to a pipe or a device, and reading that never ends.
        if !metadata.is_file() || metadata.len() > MAX_MIB << 20 {
            return Err(Error::NotAFile { path: path.into(), max_mib: MAX_MIB });
        }
        let target = dunce::canonicalize(path).map_err(failed)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        File::open(&target)
            .and_then(|file| file.take(MAX_MIB << 20).read_to_end(&mut bytes))
            .map_err(failed)?;
        let (encoding, text) = Encoding::decode(&bytes).map_err(Error::broken(path))?;
        Ok(Self { path: path.into(), bytes, text, target, encoding, is_new: false })
    }

    /// A file that Scry only reads, such as a client's settings.
    pub(crate) fn value_of(path: &Path) -> Result<serde_json::Value, Error> {
        let file = Self::read(path)?;
        Ok(Value::Object(file.parse()?).into())
    }

    pub fn parse(&self) -> Result<Object<'_>, Error> {
        Format::of(&self.path).parse(&self.text).map_err(Error::broken(&self.path))
    }

    /// Fails unless the file may be written and still holds what was read.
    pub fn check_replaceable(&self) -> Result<(), Error> {
        if self.is_new {
            return Ok(());
        }
        self.check_unchanged()?;
        self.open().map(drop)
    }

    /// `text` in this file's encoding.
    pub(crate) fn encode(&self, text: &str) -> Vec<u8> {
        self.encoding.encode(text)
    }

    /// Replaces the content, unless somebody else has written since it was read.
    pub fn replace(&self, text: &str) -> Result<(), Error> {
        let bytes = self.encode(text);
        let failed = || Error::io("write", &self.path);
        if self.is_new {
            return self.create(&bytes).map_err(|cause| match cause.kind() {
                io::ErrorKind::AlreadyExists => Error::ChangedMeanwhile { path: self.path.clone() },
                _ => failed()(cause),
            });
        }
        let mut original = self.open()?;
        if let Some(twin) = self.twin(&original.metadata().map_err(failed())?, &bytes).map_err(failed())? {
            // Checked last of all, so that another writer has the shortest time to slip in.
            self.check_unchanged()?;
            match twin.persist(&self.target) {
                Ok(_) => return Ok(()),
                // A file mounted into a container cannot be renamed over, nor can an open one on Windows.
                Err(failure) if cannot_rename(&failure.error) => {}
                Err(failure) => return Err(failed()(failure.error)),
            }
        }
        self.check_unchanged()?;
        overwrite(&mut original, &self.bytes, &bytes).map_err(failed())
    }

    fn create(&self, bytes: &[u8]) -> io::Result<()> {
        let dir = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(dir)?;
        let mut file = tempfile::Builder::new().prefix(".scry-").tempfile_in(dir)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&self.path).map(drop).map_err(|failure| failure.error)
    }

    fn check_unchanged(&self) -> Result<(), Error> {
        let same_target = dunce::canonicalize(&self.path).is_ok_and(|target| target == self.target);
        if same_target && fs::read(&self.target).is_ok_and(|bytes| bytes == self.bytes) {
            return Ok(());
        }
        Err(Error::ChangedMeanwhile { path: self.path.clone() })
    }

    /// Renaming would get past a read-only file, and so would root; whoever made it so meant it.
    fn open(&self) -> Result<File, Error> {
        let read_only = || Error::ReadOnly { path: self.path.clone() };
        if fs::metadata(&self.target).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(read_only());
        }
        OpenOptions::new().write(true).open(&self.target).map_err(|cause| match cause.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => read_only(),
            _ => Error::io("write", &self.path)(cause),
        })
    }

    /// A new file beside the old one that can take its place, or `None` where no such file can be made.
    fn twin(&self, original: &Metadata, bytes: &[u8]) -> io::Result<Option<tempfile::NamedTempFile>> {
        let dir = self.target.parent().unwrap_or(Path::new("."));
        let mut twin = match tempfile::Builder::new().prefix(".scry-").tempfile_in(dir) {
            Err(cause) if cannot_rename(&cause) => return Ok(None),
            twin => twin?,
        };
        if !take_identity(twin.as_file(), &self.target, original) {
            return Ok(None);
        }
        twin.write_all(bytes)?;
        twin.as_file().sync_all()?;
        Ok(Some(twin))
    }
}

fn cannot_rename(cause: &io::Error) -> bool {
    use io::ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(cause.kind(), CrossesDevices | PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
}

/// Gives `twin` the original's owner, mode and extended attributes, among them its access list.
/// A hard link cannot be passed on: the other names would keep the old content.
#[cfg(unix)]
fn take_identity(twin: &File, path: &Path, original: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    let copy_attribute = |name: std::ffi::OsString| match xattr::get(path, &name) {
        Ok(value) if twin.get_xattr(&name).is_ok_and(|ours| ours == value) => true,
        Ok(Some(value)) => twin.set_xattr(&name, &value).is_ok(),
        _ => false,
    };
    original.nlink() == 1
        && fchown(twin, Some(original.uid()), Some(original.gid())).is_ok()
        && twin.set_permissions(original.permissions()).is_ok()
        && xattr::list(path).into_iter().flatten().all(copy_attribute)
}

#[cfg(not(unix))]
fn take_identity(twin: &File, _path: &Path, original: &Metadata) -> bool {
    twin.set_permissions(original.permissions()).is_ok()
}

/// Writes in place. The room is claimed first, so that a full disk leaves the old content whole.
fn overwrite(file: &mut File, old: &[u8], new: &[u8]) -> io::Result<()> {
    let mut write = |bytes: &[u8]| {
        let room = vec![b' '; bytes.len().saturating_sub(old.len())];
        file.seek(io::SeekFrom::Start(old.len() as u64))?;
        file.write_all(&room)?;
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    write(new).inspect_err(|_| drop(write(old)))
}
