//! Reading and parsing on a second thread, while the first stores what came before.

use std::{io, mem, sync::mpsc, thread::Scope};

use crate::{
    Cursor, Progress, Record, Sink,
    layout::{Kind, TranscriptFile},
};

/// What is read ahead is copied, and a larger file may have lines of which there is no room for copies.
const LARGEST_FILE: u64 = 8 << 20;
/// Pieces are handed over this much at a time, so that the threads seldom wait for each other.
const HANDED_BYTES: u64 = 1 << 20;
/// What a piece is reckoned to hold besides its lines.
const PIECE_BYTES: u64 = 4 << 10;

/// All that one [`TranscriptFile::read`] gave.
pub struct Piece {
    lines: Vec<(Vec<Record<'static>>, u64)>,
    cursor: Cursor,
    outcome: io::Result<Progress>,
}

impl TranscriptFile {
    pub fn can_be_read_ahead(&self) -> bool {
        let is_compressed = self.path.extension().is_some_and(|extension| extension == "zst");
        self.kind == Kind::Database || (self.size <= LARGEST_FILE && !is_compressed)
    }
}

impl Piece {
    fn read(file: &TranscriptFile, cursor: &mut Cursor) -> Self {
        let mut lines = Vec::new();
        let outcome = file.read(cursor, &mut |records, bytes| {
            lines.push((records.iter().map(Record::owned).collect(), bytes));
            // It may have grown since it was listed.
            bytes <= LARGEST_FILE
        });
        Self { lines, cursor: cursor.clone(), outcome }
    }

    /// As [`TranscriptFile::read`], but `sink` cannot stop it.
    pub fn give(self, cursor: &mut Cursor, sink: &mut Sink) -> io::Result<Progress> {
        for (records, bytes) in self.lines {
            sink(&records, bytes);
        }
        *cursor = self.cursor;
        self.outcome
    }
}

/// The pieces of each file in turn, from its cursor to its end or its first error. The thread ends once this is dropped.
pub fn read_ahead<'scope>(
    scope: &'scope Scope<'scope, '_>,
    files: Vec<(TranscriptFile, Cursor)>,
) -> impl Iterator<Item = Piece> + use<> {
    let (sender, receiver) = mpsc::sync_channel(0);
    scope.spawn(move || {
        let (mut pieces, mut held) = (Vec::new(), 0);
        for (file, mut cursor) in files {
            let mut has_more = true;
            while has_more {
                let piece = Piece::read(&file, &mut cursor);
                has_more = piece.outcome.as_ref().is_ok_and(|progress| !progress.ended);
                held += PIECE_BYTES + piece.lines.last().map_or(0, |(_, bytes)| *bytes);
                pieces.push(piece);
                if held >= HANDED_BYTES {
                    sender.send(mem::take(&mut pieces)).ok()?;
                    held = 0;
                }
            }
        }
        sender.send(pieces).ok()
    });
    receiver.into_iter().flatten()
}
