//! One window for each data directory.
//!
//! The first start holds a file lock, which ends with its process however that does. It listens on a socket in the
//! data directory, and later starts hand their request over there. A request may hold secrets, so it is never a file.

#[cfg(unix)]
use std::os::unix::net::{UnixListener, UnixStream};
use std::{
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};
#[cfg(windows)]
use uds_windows::{UnixListener, UnixStream};

use crate::{DataDir, Error, files};

const SOCKET: &str = "window.sock";
/// Long enough for the first window to open, or to stop its servers and close.
const PATIENCE: Duration = Duration::from_secs(20);
const RETRY: Duration = Duration::from_millis(50);
const MAX_REQUEST: u64 = 8 << 20;
const TAKEN: u8 = b'+';

pub enum Start {
    First(Instance),
    HandedOver,
}

/// The right to show the window.
pub struct Instance {
    _lock: File,
    listener: io::Result<UnixListener>,
}

/// Becomes the first instance, or gives `request` to the one that is.
pub fn start(data: &DataDir, request: &impl Serialize) -> Result<Start, Error> {
    start_within(PATIENCE, data, request)
}

fn start_within(patience: Duration, data: &DataDir, request: &impl Serialize) -> Result<Start, Error> {
    data.create()?;
    let path = data.lock_file("window");
    let lock = files::open_lock(&path).map_err(Error::io("open", &path))?;
    let deadline = Instant::now() + patience;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(Start::First(Instance { _lock: lock, listener: listen(data) })),
            Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path)(cause)),
            Err(TryLockError::WouldBlock) => {}
        }
        match hand_over(data, request, patience) {
            Ok(()) => return Ok(Start::HandedOver),
            Err(cause) if Instant::now() >= deadline => {
                return Err(Error::WindowSilent { path: data.root().into(), cause });
            }
            Err(_) => thread::sleep(RETRY),
        }
    }
}

impl Instance {
    /// Passes on the requests of later starts, and returns only if it cannot listen. A request that `take` refuses,
    /// as a closing window does, stays with its sender, who opens the next window.
    pub fn serve<T: DeserializeOwned>(&self, mut take: impl FnMut(T) -> bool) -> &io::Error {
        let listener = match &self.listener {
            Ok(listener) => listener,
            Err(cause) => return cause,
        };
        loop {
            if let Err(cause) = listener.accept().and_then(|(stream, _)| receive(stream, &mut take)) {
                // Only its kind, since a parser's message may quote the request.
                tracing::warn!("cannot take a later start's request: {}", cause.kind());
                thread::sleep(RETRY);
            }
        }
    }
}

fn listen(data: &DataDir) -> io::Result<UnixListener> {
    let path = data.root().join(SOCKET);
    let _ = fs::remove_file(&path);
    let listener = at_socket(data, |path| UnixListener::bind(path))?;
    // The user may have made the directory, and left it open to others.
    #[cfg(unix)]
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(listener)
}

fn hand_over(data: &DataDir, request: &impl Serialize, patience: Duration) -> io::Result<()> {
    let mut stream = at_socket(data, |path| UnixStream::connect(path))?;
    stream.set_write_timeout(Some(patience))?;
    stream.set_read_timeout(Some(patience))?;
    stream.write_all(&[serde_json::to_vec(request)?, b"\n".into()].concat())?;
    stream.read_exact(&mut [0])
}

fn receive<T: DeserializeOwned>(mut stream: UnixStream, take: impl FnOnce(T) -> bool) -> io::Result<()> {
    stream.set_read_timeout(Some(PATIENCE / 4))?;
    let mut line = Vec::new();
    BufReader::new((&mut stream).take(MAX_REQUEST)).read_until(b'\n', &mut line)?;
    if take(serde_json::from_slice(&line)?) { stream.write_all(&[TAKEN]) } else { Ok(()) }
}

/// A socket's path may be only about 100 bytes long. Linux has a short name for any open folder.
fn at_socket<T>(data: &DataDir, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match open(&data.root().join(SOCKET)) {
        #[cfg(target_os = "linux")]
        Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => {
            let folder = File::open(data.root())?;
            open(format!("/proc/self/fd/{}/{SOCKET}", std::os::fd::AsRawFd::as_raw_fd(&folder)).as_ref())
        }
        opened => opened,
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    fn first(data: &DataDir) -> Instance {
        match start(data, &"first").unwrap() {
            Start::First(instance) => instance,
            Start::HandedOver => panic!("nobody else is there"),
        }
    }

    #[test]
    fn a_second_start_hands_over_even_under_a_long_path() {
        let dir = tempfile::tempdir().unwrap();
        for name in ["short".to_owned(), "long".repeat(50)] {
            let data = DataDir::at(dir.path().join(name));
            let (instance, (sender, requests)) = (first(&data), channel());
            thread::spawn(move || _ = instance.serve(|request: String| sender.send(request).is_ok()));
            assert!(matches!(start(&data, &"two\nlines").unwrap(), Start::HandedOver));
            assert_eq!(requests.try_recv().unwrap(), "two\nlines");
        }
    }

    #[test]
    fn a_start_while_the_first_is_ending_becomes_the_first() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        let ending = first(&data);
        thread::scope(|scope| {
            scope.spawn(|| first(&data));
            let (stream, _) = ending.listener.as_ref().unwrap().accept().unwrap();
            receive(stream, |_: String| false).unwrap();
            drop(ending);
        });
    }

    #[test]
    fn a_window_that_does_not_answer_is_reported() {
        let dir = tempfile::tempdir().unwrap();
        let data = DataDir::at(dir.path());
        let _frozen = first(&data);
        assert!(matches!(start_within(RETRY, &data, &()), Err(Error::WindowSilent { .. })));
    }
}
