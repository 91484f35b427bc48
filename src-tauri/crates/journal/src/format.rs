//! The bytes of a segment and the names of a connection's files.

use std::path::{Path, PathBuf};

use crate::{Event, Moment, Stream};

/// Raised only for a change that an older reader would misread. New kinds and fields are not one.
pub const VERSION: u32 = 1;
pub const MAGIC: &[u8; 8] = b"SCRYJRNL";
pub const PREAMBLE_LEN: usize = MAGIC.len() + size_of::<u32>();
pub const HEAD_LEN: usize = 29;
pub const MAX_BODY: usize = 16 << 20;

pub mod kind {
    pub const HEADER: u8 = 1;
    pub const SEAL: u8 = 2;
    pub const CLIENT: u8 = 3;
    pub const SERVER: u8 = 4;
    pub const STDERR: u8 = 5;
    pub const GAP: u8 = 6;
    pub const START_FAILED: u8 = 7;
    pub const STOP_REQUESTED: u8 = 8;
    pub const EXIT: u8 = 9;
    pub const HTTP: u8 = 10;
    pub const TURN: u8 = 11;
    pub const EDIT: u8 = 12;
    pub const RULE_FAILED: u8 = 13;
    pub const SPAWNED: u8 = 14;
    pub const RESTARTING: u8 = 15;
    pub const GAVE_UP: u8 = 16;

    pub fn of_stream(stream: super::Stream) -> u8 {
        match stream {
            super::Stream::Client => CLIENT,
            super::Stream::Server => SERVER,
            super::Stream::Stderr => STDERR,
        }
    }

    pub fn of_event(event: &super::Event) -> u8 {
        match event {
            super::Event::Data { stream, .. } => of_stream(*stream),
            super::Event::Gap { .. } => GAP,
            super::Event::StartFailed { .. } => START_FAILED,
            super::Event::StopRequested { .. } => STOP_REQUESTED,
            super::Event::Exit { .. } => EXIT,
            super::Event::Http(_) => HTTP,
            super::Event::Turn(_) => TURN,
            super::Event::Edit(_) => EDIT,
            super::Event::RuleFailed { .. } => RULE_FAILED,
            super::Event::Spawned { .. } => SPAWNED,
            super::Event::Restarting { .. } => RESTARTING,
            super::Event::GaveUp { .. } => GAVE_UP,
        }
    }
}

/// `None` for a kind that is no event, or that this version does not know.
pub fn decode_event(kind: u8, body: Vec<u8>) -> Option<serde_json::Result<Event>> {
    let stream = match kind {
        kind::CLIENT => Stream::Client,
        kind::SERVER => Stream::Server,
        kind::STDERR => Stream::Stderr,
        kind::GAP..=kind::GAVE_UP => return Some(serde_json::from_slice(&body)),
        _ => return None,
    };
    Some(Ok(Event::Data { stream, bytes: body }))
}

/// The fixed part of a record. It has its own checksum, so that a garbled length is never trusted
/// and a reader can find the next record after damage.
#[derive(Debug, Clone, Copy)]
pub struct Head {
    pub kind: u8,
    pub len: u32,
    pub at: Moment,
    pub body_crc: u32,
}

impl Head {
    pub fn of(kind: u8, at: Moment, body: &[u8]) -> Self {
        Self { kind, len: body.len() as u32, at, body_crc: crc32fast::hash(body) }
    }

    pub fn encode(&self, offset: u64) -> [u8; HEAD_LEN] {
        let mut bytes = [0; HEAD_LEN];
        bytes[0] = self.kind;
        bytes[1..5].copy_from_slice(&self.len.to_le_bytes());
        bytes[5..13].copy_from_slice(&self.at.wall_us.to_le_bytes());
        bytes[13..21].copy_from_slice(&self.at.mono_ns.to_le_bytes());
        bytes[21..25].copy_from_slice(&self.body_crc.to_le_bytes());
        let check = head_check(&bytes, offset);
        bytes[25..].copy_from_slice(&check.to_le_bytes());
        bytes
    }

    pub fn decode(bytes: &[u8; HEAD_LEN], offset: u64) -> Option<Self> {
        let len = u32::from_le_bytes(field(bytes, 1));
        let sound = bytes[0] != 0
            && len as usize <= MAX_BODY
            && u32::from_le_bytes(field(bytes, 25)) == head_check(bytes, offset);
        sound.then(|| Self {
            kind: bytes[0],
            len,
            at: Moment {
                wall_us: i64::from_le_bytes(field(bytes, 5)),
                mono_ns: u64::from_le_bytes(field(bytes, 13)),
            },
            body_crc: u32::from_le_bytes(field(bytes, 21)),
        })
    }
}

/// Tied to the offset, so that a journal passing through the relay as data is not taken for records.
fn head_check(bytes: &[u8; HEAD_LEN], offset: u64) -> u32 {
    crc32fast::hash(&bytes[..25]) ^ offset as u32
}

fn field<const N: usize>(bytes: &[u8; HEAD_LEN], start: usize) -> [u8; N] {
    std::array::from_fn(|i| bytes[start + i])
}

pub fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
}

pub fn lock_path(dir: &Path, id: &str) -> PathBuf {
    dir.join(format!("{id}.lock"))
}

pub fn segment_path(dir: &Path, id: &str, number: u64) -> PathBuf {
    dir.join(format!("{id}.{number:06}.seg"))
}

/// The connection that a file belongs to, and its number if it is a segment.
pub fn parse_name(name: &str) -> Option<(&str, Option<u64>)> {
    let (id, rest) = name.split_once('.').filter(|(id, _)| is_id(id))?;
    if rest == "lock" {
        return Some((id, None));
    }
    let number = rest.strip_suffix(".seg")?.parse().ok().filter(|number| *number < u64::MAX)?;
    Some((id, Some(number)))
}
