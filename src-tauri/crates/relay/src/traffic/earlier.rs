//! The little that is kept of a connection, unparsed, for a rule that is added in the middle of it.

use std::{collections::VecDeque, sync::LazyLock};

use memchr::memmem::Finder;
use scry_wire::Direction;

/// The handshake is among them, and may be long.
const FIRST_LINES: usize = 3;
const MAX_FIRST_LINE: usize = 32 << 10;
const MAX_LATER_LINE: usize = 4 << 10;
const MAX_SETUP_BYTES: usize = 128 << 10;
const MAX_RECENT_BYTES: usize = 16 << 10;

/// What the lines that set something up or end it have in their methods.
static MARKS: LazyLock<[Finder; 5]> = LazyLock::new(|| {
    ["/listen\"", "/cancelled\"", "/initialized\"", "subscribe\"", "/setLevel\""].map(Finder::new)
});

/// Some clients escape the slash.
static LISTS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["tools/list", r"tools\/list"].map(Finder::new));

#[derive(Default)]
pub struct Earlier {
    pub has_listed_tools: bool,
    /// The client's first lines, and later ones that have one of the [`MARKS`].
    setup: Vec<u8>,
    lines: usize,
    has_listen: bool,
    /// The client's unfinished line, unless it is too long.
    line: Vec<u8>,
    is_too_long: bool,
    /// The latest bytes both ways, with no gap, which show the calls that are in flight.
    recent: VecDeque<u8>,
    chunks: VecDeque<(Direction, usize)>,
}

impl Earlier {
    pub fn is_empty(&self) -> bool {
        self.lines == 0 && self.line.is_empty()
    }

    pub fn client_sent(&mut self, mut bytes: &[u8]) {
        self.keep_recent(Direction::ClientToServer, bytes);
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes).map(|at| at + 1);
            let part;
            (part, bytes) = bytes.split_at(end.unwrap_or(bytes.len()));
            let limit = if self.lines < FIRST_LINES { MAX_FIRST_LINE } else { MAX_LATER_LINE };
            self.is_too_long |= self.line.len() + part.len() > limit;
            if !self.is_too_long {
                self.line.extend_from_slice(part);
            }
            if !self.has_listed_tools {
                let seen = if self.is_too_long { part } else { &self.line };
                self.has_listed_tools = LISTS.iter().any(|method| method.find(seen).is_some());
            }
            if end.is_some() {
                self.end_line();
            }
        }
    }

    pub fn client_got(&mut self, bytes: &[u8]) {
        self.keep_recent(Direction::ServerToClient, bytes);
    }

    pub fn setup(&self) -> impl Iterator<Item = &[u8]> {
        self.setup.split(|byte| *byte == b'\n')
    }

    /// The latest lines, in the order in which they ended. The first each way may lack its start.
    pub fn recent(&self) -> Vec<(Direction, Vec<u8>)> {
        let (mut bytes, mut open, mut lines) = (self.recent.iter(), [Vec::new(), Vec::new()], Vec::new());
        for (direction, length) in &self.chunks {
            let line = &mut open[*direction as usize];
            for byte in bytes.by_ref().take(*length) {
                match byte {
                    b'\n' => lines.push((*direction, std::mem::take(line))),
                    _ => line.push(*byte),
                }
            }
        }
        lines
    }

    fn end_line(&mut self) {
        if !std::mem::take(&mut self.is_too_long) && self.setup.len() + self.line.len() <= MAX_SETUP_BYTES {
            let mark = MARKS.iter().position(|mark| mark.find(&self.line).is_some());
            self.has_listen |= mark == Some(0);
            // A cancellation matters only if it may end a subscription.
            if self.lines < FIRST_LINES || mark.is_some_and(|mark| mark != 1 || self.has_listen) {
                self.setup.extend_from_slice(&self.line);
            }
        }
        self.lines += 1;
        self.line.clear();
    }

    fn keep_recent(&mut self, direction: Direction, bytes: &[u8]) {
        if bytes.len() > MAX_RECENT_BYTES / 2 {
            self.recent.clear();
            self.chunks.clear();
            return;
        }
        while self.recent.len() + bytes.len() > MAX_RECENT_BYTES {
            let oldest = self.chunks.pop_front().map_or(self.recent.len(), |(_, length)| length);
            self.recent.drain(..oldest);
        }
        self.recent.extend(bytes);
        self.chunks.push_back((direction, bytes.len()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_connection_leaves_its_setup_and_its_latest_lines() {
        let mut earlier = Earlier::default();
        let subscribe = br#"{"method":"resources/subscribe"}"#;
        earlier.client_sent(b"one\ntwo\nthree\n");
        for _ in 0..5000 {
            earlier.client_sent(b"{\"method\":\"notifications/cancelled\"}\n");
            earlier.client_got(b"answer\n");
        }
        subscribe.chunks(5).for_each(|part| earlier.client_sent(part));
        earlier.client_got(b"between\n");
        earlier.client_sent(b"\n");

        assert_eq!(earlier.setup().collect::<Vec<_>>(), [&b"one"[..], b"two", b"three", subscribe, b""]);
        assert!(earlier.recent.len() <= MAX_RECENT_BYTES);
        let last =
            [(Direction::ServerToClient, b"between".into()), (Direction::ClientToServer, subscribe.into())];
        assert!(earlier.recent().ends_with(&last));
        // The answer to any of them may be in what is too large to keep.
        earlier.client_got(&[b'x'; MAX_RECENT_BYTES]);
        assert_eq!(earlier.recent(), []);
    }
}
