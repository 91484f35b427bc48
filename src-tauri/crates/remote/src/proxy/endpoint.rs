//! The one change that the proxy makes to a body. An HTTP+SSE server may name its POST endpoint by an absolute URL,
//! and clients refuse one whose origin is not the stream's.

use bytes::Bytes;
use http::{HeaderMap, header};
use scry_http::sse::is_event_stream;

/// The event comes first in its stream, so the search ends after this many bytes.
const SEARCHED_BYTES: usize = 4096;

pub(super) struct Endpoint {
    /// How a data line that names the target begins, and what replaces that.
    from: Vec<u8>,
    to: Vec<u8>,
    /// The current line so far, without its spaces, and those of its bytes that have not been passed on.
    line: Vec<u8>,
    held: Vec<u8>,
    is_named: bool,
    left: usize,
}

impl Endpoint {
    pub fn may_come(headers: &HeaderMap) -> bool {
        is_event_stream(headers)
            && !headers.contains_key(header::CONTENT_ENCODING)
            && !headers.contains_key(header::CONTENT_LENGTH)
    }

    pub fn new(target_origin: &str, own_origin: &str) -> Self {
        Self {
            from: format!("data:{target_origin}/").into(),
            to: format!("data: {own_origin}/").into(),
            line: Vec::new(),
            held: Vec::new(),
            is_named: false,
            left: SEARCHED_BYTES,
        }
    }

    /// Holds bytes back only while they may be the start of the target's URL in an `endpoint` event.
    pub fn rewrite(&mut self, chunk: Bytes) -> Bytes {
        if self.left == 0 {
            return chunk;
        }
        let mut passed = Vec::with_capacity(chunk.len());
        for &byte in &chunk {
            self.held.push(byte);
            if self.left == 0 || !self.step(byte) {
                passed.append(&mut self.held);
            }
        }
        passed.into()
    }

    pub fn into_held(self) -> Bytes {
        self.held.into()
    }

    /// Whether to go on holding.
    fn step(&mut self, byte: u8) -> bool {
        self.left -= 1;
        match byte {
            b'\n' | b'\r' if self.line.starts_with(b"data:") => self.left = 0,
            b'\n' | b'\r' => self.is_named |= std::mem::take(&mut self.line) == b"event:endpoint",
            b' ' => {}
            _ => self.line.push(byte),
        }
        if self.is_named && self.line == self.from {
            (self.held, self.left) = (std::mem::take(&mut self.to), 0);
        }
        self.left > 0 && self.is_named && !self.line.is_empty() && self.from.starts_with(&self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_targets_origin_in_a_first_endpoint_event_changes_in_any_chunking() {
        let named = ": hi\r\n\r\nevent: endpoint\r\ndata: http://t:1/m?s=1\r\n\r\ndata: http://t:1/m\n\n";
        for (sent, passed) in [
            (named, &*named.replacen("http://t:1", "http://own:2", 1)),
            ("event: endpoint\ndata:/m\n\n", "event: endpoint\ndata:/m\n\n"),
            ("event: endpoint\ndata: http://t:10/m\n\n", "event: endpoint\ndata: http://t:10/m\n\n"),
            ("data: http://t:1/m\n\ndata: ht", "data: http://t:1/m\n\ndata: ht"),
        ] {
            for size in 1..=sent.len() {
                let mut endpoint = Endpoint::new("http://t:1", "http://own:2");
                let chunks =
                    sent.as_bytes().chunks(size).map(|chunk| endpoint.rewrite(chunk.to_vec().into()));
                assert_eq!(chunks.collect::<Vec<_>>().concat(), passed.as_bytes(), "in chunks of {size}");
            }
        }
    }
}
