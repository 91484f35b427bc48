use serde::{Deserialize, Serialize};

use crate::outline::Outline;

/// A longer frame is stored cut.
pub const MAX_FRAME: usize = 16 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// A whole frame, without its newline.
    Frame(Vec<u8>),
    /// The start of a frame that is over the limit. Its [`Piece::Tail`] follows.
    Head(Vec<u8>),
    /// The end of that frame: its full size, and its messages reduced to what pairing needs.
    Tail { size: u64, messages: Vec<String> },
}

/// Progress through a frame over the limit. It is small and holds no payload, so it can be saved.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Oversize {
    size: u64,
    outline: Outline,
}

/// Cuts one stream into newline-ended frames, in bounded memory, the same way for any chunking.
#[derive(Debug)]
pub struct Splitter {
    limit: usize,
    held: Vec<u8>,
    oversize: Option<Oversize>,
}

impl Splitter {
    /// `oversize` resumes inside a frame whose head has been handed out.
    pub fn new(limit: usize, oversize: Option<Oversize>) -> Self {
        Self { limit, held: Vec::new(), oversize }
    }

    /// Takes bytes from the front of `input`, up to the end of the next piece.
    pub fn next(&mut self, input: &mut &[u8]) -> Option<Piece> {
        let newline = memchr::memchr(b'\n', input);
        let line = &input[..newline.unwrap_or(input.len())];
        if let Some(oversize) = &mut self.oversize {
            oversize.size += line.len() as u64;
            oversize.outline.push(line);
        } else if let Some(fits) =
            line.get(..self.limit - self.held.len()).filter(|fits| fits.len() < line.len())
        {
            *input = &input[fits.len()..];
            self.held.extend_from_slice(fits);
            let mut oversize = Oversize { size: self.limit as u64, ..Oversize::default() };
            oversize.outline.push(&self.held);
            self.oversize = Some(oversize);
            return Some(Piece::Head(std::mem::take(&mut self.held)));
        } else {
            self.held.extend_from_slice(line);
        }
        *input = &input[newline.map_or(input.len(), |at| at + 1)..];
        newline.map(|_| self.end_frame())
    }

    /// Ends the frame under way, if there is one, as a newline would.
    pub fn flush(&mut self) -> Option<Piece> {
        (self.held() > 0 || self.oversize.is_some()).then(|| self.end_frame())
    }

    /// How many bytes of an unfinished frame are held, which a new splitter would have to be given again.
    pub fn held(&self) -> usize {
        self.held.len()
    }

    pub fn oversize(&self) -> Option<&Oversize> {
        self.oversize.as_ref()
    }

    fn end_frame(&mut self) -> Piece {
        match self.oversize.take() {
            Some(Oversize { size, outline }) => Piece::Tail { size, messages: outline.finish() },
            None => Piece::Frame(std::mem::take(&mut self.held)),
        }
    }
}
