//! Editing a file that belongs to the user or to a client, without disturbing what the file system knows about it.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
};

use crate::{
    DataDir, Digest, Os,
    files::{self, AtomicFile, Finished},
    text::{self, NotText},
};

const MAX_MIB: u64 = 256;
const BACKUPS_PER_FILE: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{} does not exist", path.display())]
    NotFound { path: PathBuf },
    #[error("{} is not an ordinary file of at most {max_mib} MiB", path.display())]
    NotAFile { path: PathBuf, max_mib: u64 },
    #[error("cannot read {}: {cause}", path.display())]
    NotText { path: PathBuf, cause: NotText },
    #[error("{} is read-only. Make it writable and try again", path.display())]
    ReadOnly { path: PathBuf },
    #[error("{} changed after Scry read it, and was left alone. Look at the new diff and try again", path.display())]
    ChangedMeanwhile { path: PathBuf },
    #[error("cannot replace {}: {cause}. Close the program that has it open, and try again", path.display())]
    HeldOpen { path: PathBuf, cause: io::Error },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

impl FileError {
    fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }
}

/// A file as it was when Scry read it.
pub struct TextFile {
    /// The path that the user knows, which may be a link.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub text: String,
    target: PathBuf,
    /// Whether the file is still to be created.
    pub is_new: bool,
}

impl TextFile {
    /// A file that does not exist yet, as if it held `text`.
    pub fn blank(path: &Path, text: &str) -> Self {
        Self { path: path.into(), bytes: Vec::new(), text: text.into(), target: path.into(), is_new: true }
    }

    pub fn read(path: &Path) -> Result<Self, FileError> {
        let (target, bytes) = read_bytes(path)?;
        let text = text::decode(&bytes)
            .map_err(|cause| FileError::NotText { path: path.into(), cause })?
            .into_owned();
        Ok(Self { path: path.into(), bytes, text, target, is_new: false })
    }

    /// For a file that is never written back. What is not text becomes U+FFFD.
    pub fn read_lossy(path: &Path) -> Result<String, FileError> {
        Ok(text::decode_lossy(&read_bytes(path)?.1).into_owned())
    }

    /// Saves it for the owner only, as it may hold secrets, and drops its oldest backups.
    pub fn back_up(&self, data: &DataDir) -> Result<PathBuf, FileError> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.trim_start_matches('.').chars().take(40).collect();
        let place = Digest::of(self.path.as_os_str().as_encoded_bytes());
        let dir = data.backups().join(format!("{name}-{}", &place[..12]));

        // Numbered, not dated: a clock that is set back must not make the newest look the oldest.
        let numbered =
            |entry: fs::DirEntry| entry.file_name().to_str()?.strip_suffix(".bak")?.parse::<u32>().ok();
        let mut numbers: Vec<u32> =
            fs::read_dir(&dir).into_iter().flatten().flatten().filter_map(numbered).collect();
        numbers.sort_unstable();
        let path_of = |number: u32| dir.join(format!("{number:04}.bak"));

        let path = path_of(numbers.last().map_or(1, |last| last.saturating_add(1)));
        files::write_private(&path, &self.bytes).map_err(FileError::io("save a backup as", &path))?;
        for old in numbers.iter().rev().skip(BACKUPS_PER_FILE - 1).map(|number| path_of(*number)) {
            if let Err(cause) = fs::remove_file(&old) {
                tracing::warn!("cannot remove {}: {cause}", old.display());
            }
        }
        Ok(path)
    }

    /// Fails unless the file may be written and still holds what was read.
    pub fn check_replaceable(&self) -> Result<(), FileError> {
        if self.is_new {
            return Ok(());
        }
        self.check_unchanged()?;
        self.open().map(drop)
    }

    /// `text` in this file's encoding.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        text::encode_like(&self.bytes, text)
    }

    /// Replaces the content, unless somebody else has written since it was read.
    pub fn replace(&self, text: &str) -> Result<(), FileError> {
        let bytes = self.encode(text);
        let failed = || FileError::io("write", &self.path);
        if self.is_new {
            return self.create(&bytes).map_err(|cause| match cause.kind() {
                io::ErrorKind::AlreadyExists => FileError::ChangedMeanwhile { path: self.path.clone() },
                _ => failed()(cause),
            });
        }
        // Closed again at once, as Windows does not always rename over a file that is open.
        self.open()?;
        if let Some(twin) = self.twin(&bytes).map_err(failed())? {
            // Checked last of all, so that another writer has the shortest time to slip in.
            match twin.replace_if(|| self.check_unchanged().is_ok()) {
                Ok(true) => return Ok(()),
                Ok(false) => return Err(FileError::ChangedMeanwhile { path: self.path.clone() }),
                Err(cause) if files::is_held_open(Os::CURRENT, &cause) => {
                    return Err(FileError::HeldOpen { path: self.path.clone(), cause });
                }
                // A file mounted into a container cannot be renamed over.
                Err(cause) if cannot_rename(&cause) => {}
                Err(cause) => return Err(failed()(cause)),
            }
        }
        let mut original = self.open()?;
        self.check_unchanged()?;
        overwrite(&mut original, &self.bytes, &bytes).map_err(failed())
    }

    fn create(&self, bytes: &[u8]) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = AtomicFile::new(&self.path)?;
        file.write_all(bytes)?;
        file.finish()?.create_new()
    }

    fn check_unchanged(&self) -> Result<(), FileError> {
        let same_target = dunce::canonicalize(&self.path).is_ok_and(|target| target == self.target);
        if same_target && fs::read(&self.target).is_ok_and(|bytes| bytes == self.bytes) {
            return Ok(());
        }
        Err(FileError::ChangedMeanwhile { path: self.path.clone() })
    }

    /// Renaming would get past a read-only file, and so would root; whoever made it so meant it.
    fn open(&self) -> Result<File, FileError> {
        let read_only = || FileError::ReadOnly { path: self.path.clone() };
        if fs::metadata(&self.target).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(read_only());
        }
        OpenOptions::new().write(true).open(&self.target).map_err(|cause| match cause.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => read_only(),
            _ => FileError::io("write", &self.path)(cause),
        })
    }

    /// A new file beside the old one that can take its place, or `None` where no such file can be made.
    fn twin(&self, bytes: &[u8]) -> io::Result<Option<Finished>> {
        let mut twin = match AtomicFile::new(&self.target) {
            Err(cause) if cannot_rename(&cause) => return Ok(None),
            twin => twin?,
        };
        if !twin.keep_identity() {
            return Ok(None);
        }
        twin.write_all(bytes)?;
        twin.finish().map(Some)
    }
}

/// With the path that `path` leads to.
fn read_bytes(path: &Path) -> Result<(PathBuf, Vec<u8>), FileError> {
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => FileError::NotFound { path: path.into() },
        _ => FileError::io("read", path)(cause),
    };
    let metadata = fs::metadata(path).map_err(failed)?;
    // A cloned project can link a file to a pipe or a device, and reading that never ends.
    if !metadata.is_file() || metadata.len() > MAX_MIB << 20 {
        return Err(FileError::NotAFile { path: path.into(), max_mib: MAX_MIB });
    }
    let target = dunce::canonicalize(path).map_err(failed)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(&target).and_then(|file| file.take(MAX_MIB << 20).read_to_end(&mut bytes)).map_err(failed)?;
    Ok((target, bytes))
}

fn cannot_rename(cause: &io::Error) -> bool {
    use io::ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(cause.kind(), CrossesDevices | PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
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
