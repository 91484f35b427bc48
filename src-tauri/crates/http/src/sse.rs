//! Reading server-sent events. Data stays bytes, so a message with broken UTF-8 passes as it was sent.

use std::{mem, time::Duration};

const BOM: &[u8] = b"\xef\xbb\xbf";
/// For a field's name, and so that a line that is too long shows as such.
const SLACK: usize = 64;
/// A longer `event`, `id` or `retry` is ignored. An id has to fit into a header.
const MAX_FIELD: usize = 8 << 10;

pub const MEDIA_TYPE: &str = "text/event-stream";

pub fn is_event_stream(headers: &http::HeaderMap) -> bool {
    let kind = headers.get(http::header::CONTENT_TYPE).map(|kind| kind.as_bytes().to_ascii_lowercase());
    kind.is_some_and(|kind| kind.starts_with(MEDIA_TYPE.as_bytes()))
}

/// One block of an event stream. One that only sets `id` or `retry` has no data.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Event {
    pub name: Option<String>,
    /// Its `data` lines, joined by newlines.
    pub data: Vec<u8>,
    pub id: Option<String>,
    pub retry: Option<Duration>,
    /// It was over the reader's limit, and `data` is only the start.
    pub cut: bool,
}

impl Event {
    /// Whether it carries a message for the client.
    pub fn is_message(&self) -> bool {
        matches!(self.name.as_deref(), None | Some("" | "message")) && !self.data.trim_ascii().is_empty()
    }
}

/// Cuts a stream into events, in bounded memory, the same way for any chunking.
#[derive(Debug, Default)]
pub struct Reader {
    limit: usize,
    line: Vec<u8>,
    event: Event,
    has_data: bool,
    after_return: bool,
    begun: bool,
}

impl Reader {
    /// Keeps up to `limit` bytes of each event's data.
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    /// The events that this chunk completes.
    pub fn push(&mut self, mut chunk: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some(first) = chunk.first() {
            if mem::take(&mut self.after_return) && *first == b'\n' {
                chunk = &chunk[1..];
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            let part = &chunk[..end.unwrap_or(chunk.len())];
            let room = self.most().saturating_sub(self.held());
            self.line.extend_from_slice(&part[..part.len().min(room)]);
            let Some(end) = end else { break };
            self.after_return = chunk[end] == b'\r';
            chunk = &chunk[end + 1..];
            events.extend(self.end_line());
        }
        events
    }

    /// Whether the event under way is over the limit already. It may never end.
    pub fn is_overflowing(&self) -> bool {
        self.event.cut || self.held() >= self.most()
    }

    /// The bytes of the event under way.
    pub fn held(&self) -> usize {
        self.event.data.len() + self.line.len()
    }

    fn most(&self) -> usize {
        self.limit.saturating_add(SLACK)
    }

    fn end_line(&mut self) -> Option<Event> {
        let whole = mem::take(&mut self.line);
        let is_first = !mem::replace(&mut self.begun, true);
        let line = whole.strip_prefix(BOM).filter(|_| is_first).unwrap_or(&whole);
        if line.is_empty() {
            self.has_data = false;
            return Some(mem::take(&mut self.event)).filter(|event| *event != Event::default());
        }
        let (field, value) =
            memchr::memchr(b':', line).map_or((line, &[][..]), |at| (&line[..at], &line[at + 1..]));
        let value = value.strip_prefix(b" ").unwrap_or(value);
        let text = || String::from_utf8_lossy(value).into_owned();
        match field {
            b"data" => {
                let start = whole.len() - value.len();
                self.add_data(whole, start);
            }
            _ if value.len() > MAX_FIELD => {}
            b"event" => self.event.name = Some(text()),
            b"id" if !value.contains(&0) => self.event.id = Some(text()),
            b"retry" => {
                self.event.retry = text().parse().ok().map(Duration::from_millis).or(self.event.retry)
            }
            _ => {}
        }
        None
    }

    /// The value is the line from `start` on. Most events have one, which is then not copied.
    fn add_data(&mut self, mut line: Vec<u8>, start: usize) {
        if mem::replace(&mut self.has_data, true) {
            self.event.data.push(b'\n');
            self.event.data.extend_from_slice(&line[start..]);
        } else {
            line.drain(..start);
            self.event.data = line;
        }
        self.event.cut |= self.event.data.len() > self.limit;
        self.event.data.truncate(self.limit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_ending_and_every_chunking_gives_the_same_events() {
        let stream = b"\xef\xbb\xbfid: 1\r\nretry: 50\r\ndata:\r\n\r\n: alive\n\nevent: message\rdata: {\rdata:\xc3(}\r\r\
            data: 0123456789abc\n\ndata: unfinished\n";
        let expected = [
            Event { id: Some("1".into()), retry: Some(Duration::from_millis(50)), ..Event::default() },
            Event { name: Some("message".into()), data: b"{\n\xc3(}".into(), ..Event::default() },
            Event { data: b"0123456789".into(), cut: true, ..Event::default() },
        ];
        for size in 1..=stream.len() {
            let mut reader = Reader::new(10);
            let events: Vec<_> = stream.chunks(size).flat_map(|chunk| reader.push(chunk)).collect();
            assert_eq!(events, expected, "in chunks of {size}");
        }
        assert_eq!(expected.map(|event| event.is_message()), [false, true, true]);
    }

    #[test]
    fn an_event_holds_one_limit_whatever_its_fields() {
        let (mut reader, long) = (Reader::new(100_000), "x".repeat(90_000));
        for field in ["id", "event", "data", "data"] {
            assert!(reader.push(format!("{field}: {long}").as_bytes()).is_empty());
            assert!(reader.held() <= 100_000 + SLACK && reader.push(b"\n").is_empty());
        }
        let [event] = &reader.push(b"\n")[..] else { panic!() };
        assert_eq!((&event.id, &event.name, event.data.len(), event.cut), (&None, &None, 100_000, true));
    }

    #[test]
    fn an_event_without_end_shows_as_overflowing() {
        for piece in ["data: x", "data: x\n"] {
            let mut reader = Reader::new(10);
            assert!(reader.push(piece.as_bytes()).is_empty() && !reader.is_overflowing());
            assert!(reader.push(piece.repeat(20).as_bytes()).is_empty() && reader.is_overflowing());
        }
    }
}
