//! A result's text, joined, with what it takes to write any stretch of it as the blocks that it came in.

use std::ops::Range;

use scry_wire::{
    json::{self, Json},
    tokens,
};

use crate::splice::{Source, Written, is_string, quote};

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
    /// The block's JSON before and after its string.
    around: [Vec<u8>; 2],
}

impl Text {
    /// Also gives each piece's block and string. Images, audio and blobs have no text, and are no pieces.
    pub fn of_blocks<'a>(source: &Source, blocks: &[Json<'a>]) -> (Self, Vec<(Json<'a>, Json<'a>)>) {
        let (mut text, mut places) = (Self::default(), Vec::new());
        for block in blocks {
            let fields = block.object();
            let own = fields.get("text").or_else(|| fields.object("resource").get("text"));
            let link = || fields.get("uri").filter(|_| !fields.has("blob"));
            let Some(string) = own.or_else(link).filter(|it| is_string(*it) && it.text().len() > 2) else {
                continue;
            };
            let (outer, inner) = (source.span(block.text()), source.span(string.text()));
            let start = text.joined.len();
            text.decode(&json::lossy(&source.bytes[inner.start + 1..inner.end - 1]));
            let around =
                [outer.start..inner.start, inner.end..outer.end].map(|span| source.bytes[span].to_vec());
            text.end_piece(start, own.is_none(), around);
            places.push((*block, string));
        }
        (text, places)
    }

    pub fn of_json(source: &Source, value: Json) -> Self {
        let mut text = Self { joined: json::lossy(source.bytes_of(value.text())).into(), ..Self::default() };
        text.end_piece(0, false, [br#"{"type":"text","text":"#.into(), b"}".into()]);
        text
    }

    /// `data` is from [`Self::of_json`].
    pub fn append(&mut self, data: Self) {
        let start = self.joined.len();
        self.joined += &data.joined;
        for piece in data.pieces {
            self.end_piece(start, false, piece.around);
        }
    }

    /// In memory.
    pub fn size(&self) -> usize {
        let piece = |piece: &Piece| size_of::<Piece>() + piece.around[0].len() + piece.around[1].len();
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
            if !blocks.sent.is_empty() {
                blocks.push(",");
            }
            blocks.push(&piece.around[0]);
            blocks.append(self.string(share));
            blocks.push(&piece.around[1]);
        }
        blocks
    }

    /// A JSON string.
    pub fn string(&self, range: Range<usize>) -> Written {
        let content = |range: Range<usize>| {
            let quoted = quote(&self.joined[range]);
            quoted[1..quoted.len() - 1].to_owned()
        };
        let (mut sent, mut from) = (String::from('"'), range.start);
        let first = self.halves.partition_point(|(at, _)| *at < range.start);
        for (at, half) in self.halves[first..].iter().take_while(|(at, _)| *at < range.end) {
            sent += &format!("{}\\u{half:04x}", content(from..*at));
            from = at + char::REPLACEMENT_CHARACTER.len_utf8();
        }
        sent += &content(from..range.end);
        sent.push('"');
        Written { sent: sent.into(), recorded: quote(&self.offsets(range)).into() }
    }

    /// What the record has in place of that text.
    pub fn offsets(&self, range: Range<usize>) -> String {
        format!("[bytes {}-{} of {}]", range.start, range.end, self.joined.len())
    }

    /// By its share of the bytes, so that reading a part costs no more than the part.
    pub fn tokens_after(&self, offset: usize) -> u64 {
        let (left, all) = (self.joined.len() - offset, self.joined.len().max(1));
        (self.tokens * left as u64).div_ceil(all as u64)
    }

    fn end_piece(&mut self, start: usize, is_link: bool, around: [Vec<u8>; 2]) {
        let tokens = tokens::estimate(&self.joined[start..]);
        self.tokens += tokens;
        self.pieces.push(Piece { span: start..self.joined.len(), tokens, is_link, around });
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
