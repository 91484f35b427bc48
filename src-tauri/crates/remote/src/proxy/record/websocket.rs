//! The messages in one direction of a WebSocket. A WebSocket library would answer pings and refuse compression.

use super::MAX_MESSAGE;
use crate::decode::Decoder;

/// What a sender removes from the end of each compressed message.
const DEFLATE_TAIL: [u8; 4] = [0, 0, 0xff, 0xff];

#[derive(Default)]
pub(super) struct Messages {
    head: Vec<u8>,
    frame: Option<Frame>,
    message: Vec<u8>,
    is_compressed: bool,
    inflater: Option<Decoder>,
    /// A close frame has begun.
    pub is_closing: bool,
}

struct Frame {
    is_last: bool,
    is_control: bool,
    mask: [u8; 4],
    left: u64,
}

impl Messages {
    /// The messages that this chunk completes.
    pub fn push(&mut self, mut chunk: &[u8]) -> Vec<Vec<u8>> {
        let mut messages = Vec::new();
        loop {
            let Some(frame) = &mut self.frame else {
                let Some((&byte, rest)) = chunk.split_first() else { return messages };
                chunk = rest;
                self.read_head(byte);
                continue;
            };
            let (payload, rest) = chunk.split_at(frame.left.min(chunk.len() as u64) as usize);
            (chunk, frame.left) = (rest, frame.left - payload.len() as u64);
            if !frame.is_control {
                let unmasked = payload.iter().zip(frame.mask.iter().cycle()).map(|(byte, mask)| byte ^ mask);
                self.message.extend(unmasked.take(MAX_MESSAGE - self.message.len()));
                frame.mask.rotate_left(payload.len() % 4);
            }
            let Some(frame) = self.frame.take_if(|frame| frame.left == 0) else { return messages };
            if frame.is_last && !frame.is_control {
                messages.push(self.take_message());
            }
        }
    }

    pub fn held(&self) -> usize {
        self.message.len()
    }

    fn read_head(&mut self, byte: u8) {
        self.head.push(byte);
        let [first, second, ref rest @ ..] = self.head[..] else { return };
        let (opcode, short_length, is_masked) = (first & 0x0f, second & 0x7f, second & 0x80 != 0);
        let length_bytes = match short_length {
            126 => 2,
            127 => 8,
            _ => 0,
        };
        if rest.len() < length_bytes + if is_masked { 4 } else { 0 } {
            return;
        }
        let (length, mask) = rest.split_at(length_bytes);
        let long_length = length.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
        if matches!(opcode, 1 | 2) {
            self.is_compressed = first & 0x40 != 0;
        }
        self.is_closing |= opcode == 8;
        self.frame = Some(Frame {
            is_last: first & 0x80 != 0,
            is_control: opcode >= 8,
            mask: mask.try_into().unwrap_or_default(),
            left: if length.is_empty() { short_length.into() } else { long_length },
        });
        self.head.clear();
    }

    fn take_message(&mut self) -> Vec<u8> {
        let message = std::mem::take(&mut self.message);
        if !self.is_compressed {
            return message;
        }
        // A message may refer to earlier ones, so one inflater reads them all.
        let inflater = self.inflater.get_or_insert_with(|| Decoder::raw_deflate(MAX_MESSAGE));
        inflater.push(&message);
        inflater.push(&DEFLATE_TAIL);
        let message = inflater.take();
        self.inflater.take_if(|inflater| inflater.has_failed());
        message
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masked_fragmented_long_and_compressed_messages_are_read_in_any_chunking() {
        let masked = b"\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58";
        let around_a_ping = b"\x01\x03Hel\x89\x01!\x80\x02lo";
        let long = b"\x81\x7e\x00\x05Hello";
        let compressed_twice = b"\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00\xc1\x05\xf2\x00\x11\x00\x00";
        let stream = [&masked[..], around_a_ping, long, compressed_twice].concat();
        for size in 1..=stream.len() {
            let mut reader = Messages::default();
            let messages: Vec<_> = stream.chunks(size).flat_map(|chunk| reader.push(chunk)).collect();
            assert_eq!(messages, [b"Hello"; 5], "in chunks of {size}");
        }
    }
}
