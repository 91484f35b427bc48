//! A result's text, joined, with what it takes to write any stretch of it as the blocks that it came in.

use std::ops::Range;

use scry_journal::Quote;
use scry_wire::{
    json::{self, Json},
    tokens,
};

use crate::splice::{Source, Written, escape, is_string};

#[derive(Default)]
pub struct Text {
    pub joined: String,
    pub pieces: Vec<Piece>,
    pub tokens: u64,
    /// JSON can hold half a surrogate pair and a Rust string cannot, so there `joined` has U+FFFD.
    halves: Vec<(usize, u16)>,
}

/// One block that has text.
pub struct Piece {
    pub span: Range<usize>,
    pub tokens: u64,
    /// Half a link is no link.
    pub is_link: bool,
    /// Where its text is in the result.
    pointer: String,
    /// The block's JSON before and after its string.
    around: [Vec<u8>; 2],
}

impl Text {
    /// Also gives each piece's block and string. Images, audio and blobs have no text, and are no pieces.
    pub fn of_blocks<'a>(source: &Source, blocks: &[Json<'a>]) -> (Self, Vec<(Json<'a>, Json<'a>)>) {
        let (mut text, mut places) = (Self::default(), Vec::new());
        for (number, block) in blocks.iter().enumerate() {
            let fields = block.object();
            let found = [
                ("text", fields.get("text")),
                ("resource/text", fields.object("resource").get("text")),
                ("uri", fields.get("uri").filter(|_| !fields.has("blob"))),
            ];
            let found = found.into_iter().find_map(|(key, string)| Some((key, string?)));
            let Some((key, string)) = found.filter(|(_, it)| is_string(*it) && it.text().len() > 2) else {
                continue;
            };
            let (outer, inner) = (source.span(block.text()), source.span(string.text()));
            let start = text.joined.len();
            text.decode(&json::lossy(&source.bytes[inner.start + 1..inner.end - 1]));
            let around =
                [outer.start..inner.start, inner.end..outer.end].map(|span| source.bytes[span].to_vec());
            text.end_piece(start, format!("/content/{number}/{key}"), around);
            places.push((*block, string));
        }
        (text, places)
    }

    pub fn of_data(source: &Source, data: Json) -> Self {
        let (mut text, written) = (Self::default(), json::lossy(source.bytes_of(data.text())));
        match is_string(data) {
            true => text.decode(&written[1..written.len() - 1]),
            false => text.joined = written.into(),
        }
        text.end_piece(0, "/structuredContent".into(), [br#"{"type":"text","text":"#.into(), b"}".into()]);
        text
    }

    /// In memory.
    pub fn size(&self) -> usize {
        let piece = |piece: &Piece| {
            size_of::<Piece>() + piece.pointer.len() + piece.around[0].len() + piece.around[1].len()
        };
        self.joined.len() + self.pieces.iter().map(piece).sum::<usize>() + size_of_val(&self.halves[..])
    }

    /// The pieces that `range` touches, each with its share of it.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = (&Piece, Range<usize>)> {
        let Range { start, end } = range;
        let first = self.pieces.partition_point(|piece| piece.span.end <= start);
        let touched = self.pieces[first..].iter().take_while(move |piece| piece.span.start < end);
        touched.map(move |piece| (piece, piece.span.start.max(start)..piece.span.end.min(end)))
    }

    /// Blocks with commas between them.
    pub fn blocks(&self, range: Range<usize>) -> Written {
        let mut blocks = Written::default();
        for (piece, share) in self.within(range) {
            if !blocks.bytes.is_empty() {
                blocks.push(",");
            }
            blocks.push(&piece.around[0]);
            blocks.append(&self.string(share));
            blocks.push(&piece.around[1]);
        }
        blocks
    }

    /// A JSON string.
    pub fn string(&self, range: Range<usize>) -> Written {
        let mut string = Written::from("\"");
        string.append(&self.excerpt(range));
        string.push("\"");
        string
    }

    /// To go inside a JSON string.
    pub fn excerpt(&self, range: Range<usize>) -> Written {
        let mut written = Written::default();
        for (piece, share) in self.within(range) {
            let (start, mut from) = (written.bytes.len(), share.start);
            let first = self.halves.partition_point(|(at, _)| *at < share.start);
            for (at, half) in self.halves[first..].iter().take_while(|(at, _)| *at < share.end) {
                written.push(format!("{}\\u{half:04x}", escape(&self.joined[from..*at])));
                from = at + char::REPLACEMENT_CHARACTER.len_utf8();
            }
            written.push(escape(&self.joined[from..share.end]));
            written.quotes.push(Quote {
                at: start..written.bytes.len(),
                pointer: piece.pointer.clone(),
                bytes: share.start - piece.span.start..share.end - piece.span.start,
                of: piece.span.len(),
            });
        }
        written
    }

    /// By its share of the bytes, so that reading a part costs no more than the part.
    pub fn tokens_after(&self, offset: usize) -> u64 {
        let (left, all) = (self.joined.len() - offset, self.joined.len().max(1));
        (self.tokens * left as u64).div_ceil(all as u64)
    }

    fn end_piece(&mut self, start: usize, pointer: String, around: [Vec<u8>; 2]) {
        let tokens = tokens::estimate(&self.joined[start..]);
        self.tokens += tokens;
        self.pieces.push(Piece {
            span: start..self.joined.len(),
            tokens,
            is_link: pointer.ends_with("/uri"),
            pointer,
            around,
        });
    }

    fn decode(&mut self, content: &str) {
        let unit = |at: usize| u16::from_str_radix(content.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
        let (mut from, mut at) = (0, 0);
        while let Some(found) = content.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
            at += found;
            match unit(at) {
                Some(0xd800..=0xdbff) if matches!(unit(at + 6), Some(0xdc00..=0xdfff)) => at += 12,
                Some(half @ 0xd800..=0xdfff) => {
                    self.joined += &json::unescape(&content[from..at]);
                    self.halves.push((self.joined.len(), half));
                    self.joined.push(char::REPLACEMENT_CHARACTER);
                    at += 6;
                    from = at;
                }
                _ => at += 2,
            }
        }
        self.joined += &json::unescape(&content[from..]);
    }
}
