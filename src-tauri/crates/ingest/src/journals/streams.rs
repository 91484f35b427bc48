//! Cutting a connection's three streams into frames, across batches and processes.
//!
//! An unfinished frame is not redacted yet, so it is never saved. The checkpoint says where it starts in
//! the journal, and the next batch reads it again.

use scry_journal::{Moment, Position, Stream};
use scry_wire::{MAX_FRAME, Oversize, Piece, Splitter};
use serde::{Deserialize, Serialize};

const MAX_STDERR_LINE: usize = 1 << 20;
/// Unfinished text that is no message, such as a prompt or a progress bar, is stored after this much silence
/// or this much time. Waiting for its newline would keep every later segment on disk.
const SILENCE_US: i64 = 500_000;
const PATIENCE_US: i64 = 10_000_000;

/// What the first line that a stream completes will be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Line {
    #[default]
    Whole,
    /// The rest of text that was stored early. The peer read both as one line, so it is no message.
    Continued,
    /// The rest of a line whose start was not recorded. It is dropped: a secret in it may have lost its name.
    Fragment,
    /// A line that may be such a rest. It is dropped unless it is a message.
    Doubtful,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Unfinished {
    record: Position,
    /// Bytes of that record that belong to earlier frames.
    skip: usize,
    first_us: i64,
    last_us: i64,
    /// By the connection's monotonic clock, for when the other is set back.
    #[serde(default)]
    first_ns: Option<u64>,
    may_be_message: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StreamState {
    unfinished: Option<Unfinished>,
    oversize: Option<Oversize>,
    line: Line,
}

pub(super) struct StreamReader {
    stream: Stream,
    splitter: Splitter,
    unfinished: Option<Unfinished>,
    line: Line,
}

impl StreamReader {
    pub fn resume(stream: Stream, saved: StreamState) -> Self {
        let limit = if stream == Stream::Stderr { MAX_STDERR_LINE } else { MAX_FRAME };
        Self {
            stream,
            splitter: Splitter::new(limit, saved.oversize),
            unfinished: saved.unfinished,
            line: saved.line,
        }
    }

    pub fn save(&self) -> StreamState {
        StreamState {
            unfinished: self.unfinished,
            oversize: self.splitter.oversize().cloned(),
            line: self.line,
        }
    }

    /// The record in which the unfinished frame starts.
    pub fn needs(&self) -> Option<Position> {
        self.unfinished.map(|unfinished| unfinished.record)
    }

    /// Takes a record that an earlier batch has seen, to get the unfinished frame back.
    pub fn reread(&mut self, record: Position, bytes: &[u8]) {
        if let Some(unfinished) = self.unfinished.filter(|unfinished| unfinished.record <= record) {
            let skip = if unfinished.record == record { unfinished.skip } else { 0 };
            self.splitter.next(&mut bytes.get(skip..).unwrap_or_default());
        }
    }

    /// The pieces that a new record completes.
    pub fn push(&mut self, record: Position, at: Moment, bytes: &[u8]) -> Vec<(Line, Piece)> {
        let mut pieces = Vec::new();
        let mut rest = bytes;
        while !rest.is_empty() {
            let (skip, first) = (bytes.len() - rest.len(), rest.trim_ascii_start().first().copied());
            match self.splitter.next(&mut rest) {
                Some(piece) => pieces.push(self.complete(piece)),
                None if self.splitter.held() > 0 => {
                    let may_be_message =
                        self.stream != Stream::Stderr && matches!(first, None | Some(b'{' | b'['));
                    let new = Unfinished {
                        record,
                        skip,
                        first_us: at.wall_us,
                        last_us: 0,
                        first_ns: Some(at.mono_ns),
                        may_be_message,
                    };
                    self.unfinished.get_or_insert(new).last_us = at.wall_us;
                }
                None => {}
            }
        }
        pieces
    }

    /// Says that the stream is joined at an unknown place.
    pub fn join_late(&mut self) {
        self.line = Line::Doubtful;
    }

    /// Ends the unfinished frame here. `next` is what the stream's next line will be.
    pub fn flush(&mut self, next: Line) -> Option<(Line, Piece)> {
        let piece = self.splitter.flush().map(|piece| self.complete(piece));
        (self.unfinished, self.line) = (None, next);
        piece
    }

    /// Whether to stop waiting for the unfinished text's newline. `paused`: the relay has sealed its journal.
    pub fn is_stale(&self, now_us: i64, latest: Moment, paused: bool) -> bool {
        self.unfinished.is_some_and(|text| {
            let silent = paused && now_us - text.last_us > SILENCE_US;
            let passed_us =
                text.first_ns.map_or(0, |first| (latest.mono_ns.saturating_sub(first) / 1000) as i64);
            !text.may_be_message
                && !matches!(self.line, Line::Fragment | Line::Doubtful)
                && (silent || passed_us.max(now_us - text.first_us) > PATIENCE_US)
        })
    }

    fn complete(&mut self, piece: Piece) -> (Line, Piece) {
        self.unfinished = None;
        // An oversize frame's head and tail are one line.
        let line = if matches!(piece, Piece::Head(_)) { self.line } else { std::mem::take(&mut self.line) };
        (line, piece)
    }
}
