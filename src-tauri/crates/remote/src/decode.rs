//! Undoing a body's compression, chunk by chunk and in bounded memory.

use std::{
    io::{self, Write},
    mem,
    sync::{Arc, Mutex},
};

use flate2::write::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, header};

use crate::lock;

const MAX_LAYERS: usize = 4;

type Sink = Box<dyn Write + Send>;

pub(crate) struct Decoder {
    /// `None` once it has failed.
    input: Option<Sink>,
    output: Output,
}

#[derive(Clone)]
struct Output {
    held: Arc<Mutex<Vec<u8>>>,
    limit: usize,
}

impl Output {
    fn new(limit: usize) -> Self {
        Self { held: Arc::default(), limit }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut held = lock(&self.held);
        let length = bytes.len().min(self.limit - held.len());
        held.extend_from_slice(&bytes[..length]);
        if length < bytes.len() { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(length) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// HTTP's `deflate` should have zlib's header. Some servers leave it out, which `fetch` accepts.
struct Inflater {
    /// Until the first byte has shown which it is.
    inner: Option<Sink>,
    decoder: Sink,
}

impl Write for Inflater {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(inner) = self.inner.take_if(|_| !bytes.is_empty()) {
            self.decoder = match bytes[0] & 0x0f {
                8 => Box::new(ZlibDecoder::new(inner)),
                _ => Box::new(DeflateDecoder::new(inner)),
            };
        }
        self.decoder.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.decoder.flush()
    }
}

/// The encodings that a body is labelled with, in the order in which they were applied.
pub(crate) fn encodings(headers: &HeaderMap) -> Vec<String> {
    let listed =
        headers.get_all(header::CONTENT_ENCODING).into_iter().filter_map(|value| value.to_str().ok());
    let names = listed.flat_map(|names| names.split(',')).map(|name| name.trim().to_ascii_lowercase());
    names.filter(|name| !matches!(name.as_str(), "" | "identity")).take(MAX_LAYERS).collect()
}

impl Decoder {
    /// For the body that has these headers. It fails when it holds `limit` bytes, and at once for an unknown encoding.
    pub fn of(headers: &HeaderMap, limit: usize) -> Self {
        let output = Output::new(limit);
        let layer = |inner: Sink, name: &String| -> Option<Sink> {
            Some(match name.as_str() {
                "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(inner)),
                "deflate" => Box::new(Inflater { inner: Some(inner), decoder: Box::new(io::sink()) }),
                "br" => Box::new(brotli_decompressor::DecompressorWriter::new(inner, 1 << 16)),
                "zstd" => Box::new(zstd::stream::write::Decoder::new(inner).ok()?),
                _ => return None,
            })
        };
        let input = encodings(headers).iter().try_fold(Box::new(output.clone()) as Sink, layer);
        Self { input, output }
    }

    /// For the messages of a WebSocket with `permessage-deflate`.
    pub fn raw_deflate(limit: usize) -> Self {
        let output = Output::new(limit);
        Self { input: Some(Box::new(DeflateDecoder::new(output.clone()))), output }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.input.take_if(|input| input.write_all(chunk).and_then(|()| input.flush()).is_err());
    }

    /// What has been decoded since this was last asked.
    pub fn take(&mut self) -> Vec<u8> {
        mem::take(&mut lock(&self.output.held))
    }

    pub fn held(&self) -> usize {
        lock(&self.output.held).len()
    }

    pub fn has_failed(&self) -> bool {
        self.input.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_that_expands_without_end_is_cut() {
        const LIMIT: usize = 1 << 20;
        let packed = zstd::encode_all(&vec![b' '; LIMIT + 1][..], 1).unwrap();
        let headers = HeaderMap::from_iter([(header::CONTENT_ENCODING, "ZSTD".parse().unwrap())]);
        let mut decoder = Decoder::of(&headers, LIMIT);
        packed.chunks(100).for_each(|chunk| decoder.push(chunk));
        assert_eq!((decoder.take().len(), decoder.has_failed()), (LIMIT, true));
    }
}
