//! Where a running connection listens: a named pipe, which an empty file of the same name makes known.
//!
//! By default only a pipe's owner and administrators may write to it, and nothing is said before a request.

use std::{
    ffi::OsString,
    fs::File,
    io::{self, ErrorKind},
    os::windows::{ffi::OsStrExt, io::AsRawHandle},
    path::Path,
    ptr,
};

use windows_sys::Win32::{
    Foundation::{ERROR_NO_DATA, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED},
    Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX},
    System::Pipes::{
        ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
        WaitNamedPipeW,
    },
};

const BUFFER: u32 = 4096;
const BUSY_MS: u32 = 2000;

pub struct Listener {
    name: Vec<u16>,
    /// One instance always waits, or a caller would take the listener for dead.
    next: File,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = wide(&pipe_name(path));
        let next = instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?;
        File::create(path)?;
        Ok(Self { name, next })
    }

    pub fn accept(&mut self) -> io::Result<File> {
        // SAFETY: the handle is open, and null means a call that waits.
        if unsafe { ConnectNamedPipe(self.next.as_raw_handle(), ptr::null_mut()) } == 0 {
            let cause = io::Error::last_os_error();
            // The caller came first, and may have left again.
            if !is(&cause, ERROR_PIPE_CONNECTED) && !is(&cause, ERROR_NO_DATA) {
                return Err(cause);
            }
        }
        Ok(std::mem::replace(&mut self.next, instance(&self.name, 0)?))
    }
}

/// `None` if its listener has ended.
pub fn connect(path: &Path) -> io::Result<Option<File>> {
    let name = pipe_name(path);
    loop {
        match File::options().read(true).write(true).open(&name) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) if is(&cause, ERROR_PIPE_BUSY) => {
                // SAFETY: the name ends with a zero, and outlives the call.
                if unsafe { WaitNamedPipeW(wide(&name).as_ptr(), BUSY_MS) } == 0 {
                    return Err(cause);
                }
            }
            opened => return opened.map(Some),
        }
    }
}

fn instance(name: &[u16], flags: u32) -> io::Result<File> {
    let (access, mode) = (PIPE_ACCESS_DUPLEX | flags, PIPE_REJECT_REMOTE_CLIENTS);
    // SAFETY: the name ends with a zero, and the handle is new and ours.
    let pipe = unsafe {
        let most = PIPE_UNLIMITED_INSTANCES;
        super::own(CreateNamedPipeW(name.as_ptr(), access, mode, most, BUFFER, BUFFER, 0, ptr::null()))
    };
    pipe.map(File::from).ok_or_else(io::Error::last_os_error)
}

fn pipe_name(path: &Path) -> OsString {
    let mut name = OsString::from(r"\\.\pipe\scry-");
    name.push(path.file_name().unwrap_or_default());
    name
}

fn wide(name: &OsString) -> Vec<u16> {
    name.encode_wide().chain([0]).collect()
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}
