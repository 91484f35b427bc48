//! Where a running connection listens: a socket, for its owner only.

use std::{
    fs::{self, Permissions},
    io::{self, ErrorKind},
    os::unix::{
        fs::{PermissionsExt, symlink},
        net::{UnixListener, UnixStream},
    },
    path::Path,
};

pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let listener = by_short_path(path, |path| UnixListener::bind(path))?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Self(listener))
    }

    pub fn accept(&mut self) -> io::Result<UnixStream> {
        self.0.accept().map(|(stream, _)| stream)
    }
}

/// `None` if its listener has ended.
pub fn connect(path: &Path) -> io::Result<Option<UnixStream>> {
    match by_short_path(path, |path| UnixStream::connect(path)) {
        Err(cause) if matches!(cause.kind(), ErrorKind::ConnectionRefused | ErrorKind::NotFound) => Ok(None),
        connected => connected.map(Some),
    }
}

/// A socket's path may be only about 100 bytes long, so a longer one is reached through a link to its folder.
fn by_short_path<T>(path: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match (open(path), path.parent().zip(path.file_name())) {
        (Err(cause), Some((folder, name))) if cause.kind() == ErrorKind::InvalidInput => {
            // Not `TMPDIR`, which may be as long.
            let short = tempfile::tempdir_in("/tmp").map_err(io::Error::other)?;
            let link = short.path().join("scry");
            symlink(folder, &link)?;
            open(&link.join(name))
        }
        (opened, _) => opened,
    }
}
