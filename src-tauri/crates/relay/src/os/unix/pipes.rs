//! Descriptors: pipes, socket pairs, terminals or files, blocking or not.

use std::{
    fs::File,
    io,
    os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd},
};

use libc::{POLLERR, POLLHUP, POLLIN, POLLOUT, c_int, c_short, pollfd};

/// A wait for room ends this often, since a process that has detached itself may hold a dead server's stdin.
const FULL_CHECK_MS: c_int = 1000;

pub fn file(pipe: impl Into<OwnedFd>) -> File {
    pipe.into().into()
}

/// The process's stdin, stdout and stderr, such that dropping the first two closes them for the
/// client. Call it once.
pub fn take_stdio() -> (File, File, File) {
    let null = File::options().read(true).write(true).open("/dev/null");
    let take = |fd: RawFd| {
        // SAFETY: Rust's runtime sees to it that 0 to 2 are open, and nothing else uses them from here on.
        // The `File` owns either a fresh copy or, failing that, the original.
        unsafe {
            let copy = libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3);
            // The number stays taken, or a journal file could become stdout.
            if let (Ok(null), 3.., 0 | 1) = (&null, copy, fd) {
                libc::dup2(null.as_raw_fd(), fd);
            }
            File::from_raw_fd(if copy < 0 { fd } else { copy })
        }
    };
    (take(0), take(1), take(2))
}

pub fn set_nonblocking(pipe: &File) {
    // SAFETY: sets a flag on an open descriptor.
    unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
}

pub fn unread_bytes(pipe: &File) -> usize {
    let mut bytes: c_int = 0;
    // SAFETY: FIONREAD stores one int.
    unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut bytes) };
    bytes.try_into().unwrap_or(0)
}

pub fn is_interruption(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Interrupted
}

pub fn wait_readable(source: &File) {
    poll([(source, POLLIN)], -1);
}

pub fn wait_writable(sink: &File) {
    poll([(sink, POLLOUT)], FULL_CHECK_MS);
}

/// Waits until `sink` has room or `source` has lost its writer, and says whether it was the latter.
pub fn hangs_up_before_writable(source: &File, sink: &File) -> bool {
    let [source, _] = poll([(source, POLLHUP), (sink, POLLOUT)], FULL_CHECK_MS);
    source != 0
}

pub fn has_no_reader(sink: &File) -> bool {
    let [events] = poll([(sink, POLLOUT)], 0);
    events & (POLLERR | POLLHUP) != 0
}

/// May return early, with no events.
fn poll<const N: usize>(wanted: [(&File, c_short); N], timeout_ms: c_int) -> [c_short; N] {
    let mut fds = wanted.map(|(file, events)| pollfd { fd: file.as_raw_fd(), events, revents: 0 });
    // SAFETY: the pointer and the count describe `fds`.
    unsafe { libc::poll(fds.as_mut_ptr(), N as libc::nfds_t, timeout_ms) };
    fds.map(|fd| fd.revents)
}
