//! Copying one stream: read a chunk, pass it on.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Write},
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use scry_journal::Stream;

use crate::os;

const CHUNK: usize = 64 << 10;

/// What a pump shares with the thread that waits for it.
#[derive(Default)]
pub struct Flow {
    /// Tells the pump to deliver what its source holds now, and not to wait for more.
    pub cut_off: AtomicBool,
    pub chunks: AtomicU64,
    pub done: AtomicBool,
}

#[derive(PartialEq)]
pub enum End {
    SourceEnded,
    SinkClosed,
}

pub fn copy(
    stream: Stream,
    mut source: &File,
    flow: &Flow,
    mut deliver: impl FnMut(&[u8]) -> io::Result<()>,
) -> End {
    let mut buffer = vec![0; CHUNK];
    let mut left = None;
    loop {
        if left.is_none() && flow.cut_off.load(Relaxed) {
            left = Some(os::unread_bytes(source));
        }
        if left == Some(0) {
            return End::SourceEnded;
        }
        let chunk = match source.read(&mut buffer) {
            Ok(0) => return End::SourceEnded,
            Ok(read) => &buffer[..read],
            Err(cause) if os::is_interruption(&cause) => continue,
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                os::wait_readable(source);
                continue;
            }
            Err(cause) => {
                tracing::warn!(?stream, "cannot read: {cause}");
                return End::SourceEnded;
            }
        };
        if let Err(cause) = deliver(chunk) {
            tracing::debug!(?stream, "cannot pass on: {cause}");
            return End::SinkClosed;
        }
        flow.chunks.fetch_add(1, Relaxed);
        left = left.map(|left: usize| left.saturating_sub(chunk.len()));
    }
}

/// Calls `wait` while the sink is full. An inherited one may be non-blocking, and its mode is shared
/// with the client, so it is not ours to change.
pub fn write_all(sink: &File, bytes: &[u8], mut wait: impl FnMut()) -> io::Result<()> {
    write_while(sink, bytes, || {
        wait();
        true
    })
}

/// As [`write_all`], but it fails once `wait` says `false`.
pub fn write_while(mut sink: &File, mut bytes: &[u8], mut wait: impl FnMut() -> bool) -> io::Result<()> {
    while !bytes.is_empty() {
        match sink.write(bytes) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) if cause.kind() == ErrorKind::WouldBlock && wait() => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(())
}
