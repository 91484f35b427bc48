//! A file's bytes as text, and back to the very same bytes.
//!
//! Clients accept two things that the parser does not: bytes that are not UTF-8, and the escape
//! of half a surrogate pair. Such a byte becomes a private-use character while it is text.

use std::borrow::Cow;

use crate::format::json::Syntax;

/// Byte `b` stands as the character `STAND_IN + b`.
const STAND_IN: u32 = 0x10_FF00;
/// The first byte of every stand-in in UTF-8.
const STAND_IN_LEAD: u8 = 0xF4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Units {
    Utf8,
    Utf16Le,
    Utf16Be,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    units: Units,
    bom: &'static [u8],
}

impl Encoding {
    pub fn decode(bytes: &[u8]) -> Result<(Self, String), Syntax> {
        let (units, bom): (_, &[u8]) = match bytes {
            [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => {
                return Err(Syntax::at("", 0, "this is UTF-32 or not text; save it as UTF-8"));
            }
            [0xEF, 0xBB, 0xBF, ..] => (Units::Utf8, b"\xEF\xBB\xBF"),
            [0xFF, 0xFE, ..] => (Units::Utf16Le, b"\xFF\xFE"),
            [0xFE, 0xFF, ..] => (Units::Utf16Be, b"\xFE\xFF"),
            [_, 0, ..] => (Units::Utf16Le, b""),
            [0, _, ..] => (Units::Utf16Be, b""),
            _ => (Units::Utf8, b""),
        };
        let body = &bytes[bom.len()..];
        let text = match units {
            Units::Utf8 => with_stand_ins(body),
            Units::Utf16Le => with_stand_ins(from_utf16(body, u16::from_le_bytes)?.as_bytes()),
            Units::Utf16Be => with_stand_ins(from_utf16(body, u16::from_be_bytes)?.as_bytes()),
        };
        Ok((Self { units, bom }, hide_lone_surrogates(text)))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let utf8 = without_stand_ins(text);
        let unit: fn(u16) -> [u8; 2] = match self.units {
            Units::Utf8 => return [self.bom, &utf8].concat(),
            Units::Utf16Le => u16::to_le_bytes,
            Units::Utf16Be => u16::to_be_bytes,
        };
        self.bom.iter().copied().chain(String::from_utf8_lossy(&utf8).encode_utf16().flat_map(unit)).collect()
    }
}

/// Decoded text as a client reads it and a person sees it.
pub fn readable(text: &str) -> String {
    String::from_utf8_lossy(&without_stand_ins(text)).into_owned()
}

/// Text from one file, fit to be written into another: stray bytes do not travel.
pub fn portable(text: &str) -> String {
    hide_lone_surrogates(with_stand_ins(readable(text).as_bytes()))
}

fn stand_in(byte: u8) -> char {
    char::from_u32(STAND_IN + u32::from(byte)).expect("the last 256 code points are characters")
}

fn stands_for(c: char) -> Option<u8> {
    u32::from(c).checked_sub(STAND_IN).and_then(|byte| u8::try_from(byte).ok())
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Syntax> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::new();
    let invalid = |text: &str| Syntax::at(text, text.len(), "this is not valid UTF-16; save it as UTF-8");
    for c in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(c.map_err(|_| invalid(&text))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(invalid(&text)) }
}

fn with_stand_ins(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().as_bytes().contains(&STAND_IN_LEAD) {
            for c in chunk.valid().chars() {
                // A real character from the stand-ins' range is spelled out, to stay distinct.
                match stands_for(c) {
                    Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(stand_in)),
                    None => text.push(c),
                }
            }
        } else {
            text.push_str(chunk.valid());
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text
}

fn without_stand_ins(text: &str) -> Cow<'_, [u8]> {
    if !text.as_bytes().contains(&STAND_IN_LEAD) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stands_for(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.into()
}

/// JavaScript writes `\ud83d` alone when it cuts a string inside an emoji, as in a prompt history.
fn hide_lone_surrogates(text: String) -> String {
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut hidden, mut copied, mut next) = (String::new(), 0, 0);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit_at(at) {
            Some(0xD800..0xDC00) if matches!(unit_at(at + 6), Some(0xDC00..0xE000)) => next = at + 12,
            Some(0xD800..0xE000) => {
                hidden.push_str(&text[copied..at]);
                hidden.push(stand_in(b'\\'));
                copied = at + 1;
            }
            _ => {}
        }
    }
    if copied == 0 { text } else { hidden + &text[copied..] }
}
