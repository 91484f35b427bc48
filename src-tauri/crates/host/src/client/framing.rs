//! From a stream to its lines, and from a line to its messages. It is as lenient as the recorder.

use scry_wire::{Frame, Message, Piece, Splitter, json::lossy};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

/// Reads in bounded memory. A read that is dropped half-way loses nothing.
pub(crate) struct LineReader<R> {
    stream: BufReader<R>,
    splitter: Splitter,
    /// The bytes so far of the line that has not ended.
    pub unfinished: usize,
}

pub(crate) struct Line {
    /// Its text, or if it was too long an outline of each of its messages.
    texts: Vec<String>,
    pub framing: Framing,
}

/// How a message was on the wire.
#[derive(Clone, Copy, Default)]
pub(crate) struct Framing {
    pub size: u64,
    pub cut: bool,
    pub batched: bool,
    pub misencoded: bool,
    pub bom: bool,
}

pub(crate) enum Part<'a> {
    Message(Message<'a>, Framing),
    /// Text that is not JSON-RPC.
    Noise(&'a str),
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    pub(super) fn new(stream: R, limit: usize) -> Self {
        let stream = BufReader::with_capacity(64 << 10, stream);
        Self { stream, splitter: Splitter::new(limit, None), unfinished: 0 }
    }

    /// Reads once, which may end no line. `None` when the stream has ended.
    pub async fn line(&mut self) -> Option<Option<Line>> {
        Some(self.piece().await?.and_then(Line::of))
    }

    pub(super) async fn piece(&mut self) -> Option<Option<Piece>> {
        let read = self.stream.fill_buf().await;
        let mut rest =
            read.inspect_err(|error| tracing::warn!(%error, "cannot read from a server")).unwrap_or(&[]);
        let available = rest.len();
        if available == 0 {
            return self.splitter.flush().map(Some);
        }
        let piece = self.splitter.next(&mut rest);
        let used = available - rest.len();
        self.stream.consume(used);
        self.unfinished =
            if matches!(piece, None | Some(Piece::Head(_))) { self.unfinished + used } else { 0 };
        Some(piece)
    }
}

impl Line {
    fn of(piece: Piece) -> Option<Self> {
        match piece {
            Piece::Head(_) => None,
            Piece::Frame(bytes) => {
                let text = lossy(&bytes).into_owned();
                let (misencoded, bom) = (text.as_bytes() != bytes, text.starts_with('\u{feff}'));
                let framing = Framing { size: bytes.len() as u64, misencoded, bom, ..Framing::default() };
                Some(Self { texts: vec![text], framing })
            }
            Piece::Tail { size, messages } => {
                Some(Self { texts: messages, framing: Framing { size, cut: true, ..Framing::default() } })
            }
        }
    }

    pub fn sent(text: &str) -> Self {
        Self { texts: vec![text.into()], framing: Framing { size: text.len() as u64, ..Framing::default() } }
    }

    pub fn parts(&self) -> Vec<Part<'_>> {
        let mut parts = Vec::new();
        for text in self.texts.iter().filter(|text| !text.trim().is_empty()) {
            match Frame::parse(text) {
                Frame::Single(message) => parts.push(Part::Message(message, self.framing)),
                Frame::Batch(items) => parts.extend(items.iter().map(|item| item.text()).map(|text| {
                    let framing = Framing { size: text.len() as u64, batched: true, ..self.framing };
                    Message::parse(text).map_or(Part::Noise(text), |message| Part::Message(message, framing))
                })),
                Frame::Noise => parts.push(Part::Noise(text)),
            }
        }
        parts
    }
}
