//! Cutting a stream into lines for as long as rules need them, and no longer.

use scry_rules::MAX_LINE;
use scry_wire::Splitter;

#[derive(Debug, PartialEq)]
pub enum Piece {
    /// Without its newline.
    Line(Vec<u8>),
    /// Bytes that pass as they are: the rest of a line that began before there was a rule, or one over the limit.
    Raw(Vec<u8>),
    /// The messages of a line over the limit, reduced to their ids and methods. It comes before that line's end.
    Outlines(Vec<String>),
}

pub struct Lines {
    splitter: Splitter,
    /// A line has begun to pass uncut.
    is_streaming: bool,
}

impl Lines {
    pub fn new() -> Self {
        Self::with_limit(MAX_LINE)
    }

    fn with_limit(limit: usize) -> Self {
        Self { splitter: Splitter::new(limit, None), is_streaming: false }
    }

    /// Lets `chunk` pass uncut, and gives what was held back before it.
    pub fn bypass(&mut self, chunk: &[u8]) -> Option<Vec<u8>> {
        let held = self.rest();
        self.is_streaming = chunk.last() != Some(&b'\n');
        held
    }

    pub fn cut(&mut self, mut chunk: &[u8]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        if self.is_streaming {
            let end = memchr::memchr(b'\n', chunk).map(|at| at + 1);
            let (raw, rest) = chunk.split_at(end.unwrap_or(chunk.len()));
            pieces.push(Piece::Raw(raw.into()));
            (self.is_streaming, chunk) = (end.is_none(), rest);
        }
        while !chunk.is_empty() {
            let (before, was_over) = (chunk, self.splitter.oversize().is_some());
            match self.splitter.next(&mut chunk) {
                Some(scry_wire::Piece::Frame(line)) => pieces.push(Piece::Line(line)),
                Some(scry_wire::Piece::Head(head)) => pieces.push(Piece::Raw(head)),
                Some(scry_wire::Piece::Tail { messages, .. }) => pieces.push(Piece::Outlines(messages)),
                None => {}
            }
            if was_over {
                pieces.push(Piece::Raw(before[..before.len() - chunk.len()].into()));
            }
        }
        pieces
    }

    /// The start of a line that has not ended, if it has been held back.
    pub fn rest(&mut self) -> Option<Vec<u8>> {
        self.is_streaming = false;
        match self.splitter.flush() {
            Some(scry_wire::Piece::Frame(rest)) => Some(rest),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_byte_is_lost_or_moved_wherever_rules_come_and_go() {
        let stream = b"ab\n\nlonger than the limit\r\n\xff\xfe\nlast";
        for size in 1..8 {
            for has_rules in 0..256_u32 {
                let (mut lines, mut passed) = (Lines::with_limit(6), Vec::new());
                for (number, chunk) in stream.chunks(size).enumerate() {
                    if has_rules >> (number % 8) & 1 == 0 {
                        passed.extend([lines.bypass(chunk).unwrap_or_default(), chunk.into()]);
                        continue;
                    }
                    for piece in lines.cut(chunk) {
                        match piece {
                            Piece::Line(line) => {
                                assert!(passed.concat().last().is_none_or(|byte| *byte == b'\n'));
                                passed.extend([line, b"\n".into()]);
                            }
                            Piece::Raw(bytes) => passed.push(bytes),
                            Piece::Outlines(_) => {}
                        }
                    }
                }
                passed.extend(lines.rest());
                assert_eq!(passed.concat(), stream);
            }
        }
    }
}
