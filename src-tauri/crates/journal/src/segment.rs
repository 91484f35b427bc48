//! The file that a writer is appending to. Every message waits for this, so it is tuned.

use std::{
    fs::{self, File},
    io,
    ops::Range,
    path::PathBuf,
};

use scry_home::files;

use crate::{
    Header, Moment,
    format::{self, HEAD_LEN, Head, kind},
};

/// Up to this size, copying a body behind its head is cheaper than a second write.
const JOINED_BYTES: usize = 32 << 10;
/// Only a segment that has shown itself busy reserves room, and at most as much again as it holds.
const RESERVE_FROM: u64 = 64 << 10;
const MAX_RESERVE: u64 = 4 << 20;

pub struct Segment {
    file: File,
    pub path: PathBuf,
    pub len: u64,
    pub data_bytes: u64,
    pub opened: Moment,
    /// When the file was last seen to exist.
    pub checked_ns: u64,
    reserved: u64,
    joined: Vec<u8>,
}

impl Segment {
    pub fn create(path: PathBuf, header: &Header, at: Moment) -> io::Result<Self> {
        let file = files::private_options().write(true).create_new(true).open(&path)?;
        let len = format::PREAMBLE_LEN as u64;
        let mut segment = Self {
            file,
            path,
            len,
            data_bytes: 0,
            opened: at,
            checked_ns: at.mono_ns,
            reserved: 0,
            joined: Vec::new(),
        };
        let begun =
            write_at(&segment.file, &[&format::MAGIC[..], &format::VERSION.to_le_bytes()].concat(), 0)
                .and_then(|()| segment.put(kind::HEADER, at, &serde_json::to_vec(header)?));
        // Retrying on a full disk must not leave a file each time.
        begun.inspect_err(|_| drop(fs::remove_file(&segment.path)))?;
        Ok(segment)
    }

    pub fn put(&mut self, kind: u8, at: Moment, body: &[u8]) -> io::Result<()> {
        if body.len() > format::MAX_BODY {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let head = Head::of(kind, at, body).encode(self.len);
        let end = self.len + (HEAD_LEN + body.len()) as u64;
        if end > self.reserved.max(RESERVE_FROM) {
            self.reserved = end + end.min(MAX_RESERVE);
            reserve(&self.file, self.len..self.reserved);
        }
        if body.len() <= JOINED_BYTES {
            self.joined.clear();
            self.joined.extend_from_slice(&head);
            self.joined.extend_from_slice(body);
            write_at(&self.file, &self.joined, self.len)?;
        } else {
            write_at(&self.file, &head, self.len)?;
            write_at(&self.file, body, self.len + HEAD_LEN as u64)?;
        }
        self.len = end;
        if (kind::CLIENT..=kind::STDERR).contains(&kind) {
            self.data_bytes += body.len() as u64;
        }
        Ok(())
    }
}

/// `offset` is always the end. Naming it spares the kernel a lock, which shows on small messages.
#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
fn write_at(mut file: &File, bytes: &[u8], _offset: u64) -> io::Result<()> {
    io::Write::write_all(&mut file, bytes)
}

/// Takes a quarter off large appends on ext4, which otherwise books each block by itself.
/// The file's length stays, and a failure only forgoes the gain.
#[cfg(target_os = "linux")]
fn reserve(file: &File, room: Range<u64>) {
    let (start, len) = (room.start as libc::off_t, (room.end - room.start) as libc::off_t);
    // SAFETY: `fallocate` takes no pointers, and the descriptor is open.
    unsafe { libc::fallocate(std::os::fd::AsRawFd::as_raw_fd(file), libc::FALLOC_FL_KEEP_SIZE, start, len) };
}

#[cfg(not(target_os = "linux"))]
fn reserve(_file: &File, _room: Range<u64>) {}
