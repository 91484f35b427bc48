//! A file's bytes as text, and text that is safe to print.

use std::{borrow::Cow, io::Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not UTF-8 text; save the file as UTF-8")]
pub struct NotText {
    pub line: usize,
}

/// Reads UTF-8, or the UTF-16 that a byte order mark announces. The mark is no part of the text.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, is_malformed) = UTF_8.decode(bytes);
    // UTF-32, and UTF-16 without a mark, come out with zeroes.
    let malformed = is_malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
    match malformed.or_else(|| text.find('\0')) {
        Some(at) => Err(NotText { line: text[..at].matches('\n').count() + 1 }),
        None => Ok(text),
    }
}

/// As a client reads its own settings: what is malformed becomes U+FFFD. Such text must not be written back.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// [`decode`] for a file that is too large to hold. It gives UTF-8, and passes malformed UTF-8 on as it is.
pub fn reader(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Undoes [`decode`]: `text` in the encoding of `original`, and with its byte order mark.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let mut bytes = original[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.as_bytes());
    }
    bytes
}

/// `text` with control characters spelled out, except line ends and tabs.
pub fn inert(text: &str) -> String {
    let reorders_text = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if (c.is_control() && c != '\n' && c != '\t') || reorders_text(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe
}
