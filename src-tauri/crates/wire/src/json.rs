//! Reading JSON without changing it: big integers, key order, deep nesting and broken escapes all survive.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{de::StrRead, value::RawValue};

/// The text of one valid JSON value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Json<'a>(&'a str);

/// An object's members, in order. Anything that is not an object has none.
#[derive(Debug, Clone, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Json<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str::<IgnoredAny>(text).ok().map(|_| Self(text.trim()))
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn object(self) -> Object<'a> {
        Object::parse(self.0).unwrap_or_default()
    }

    /// An array's items. Anything else has none.
    pub fn items(self) -> Vec<Self> {
        let items = serde_json::from_str::<Vec<&RawValue>>(self.0).unwrap_or_default();
        items.into_iter().map(|item| Self(item.get())).collect()
    }

    /// The items of `text`, if it is a valid array of at most so many. It reads no further than that.
    pub(crate) fn short_array(text: &'a str, most: usize) -> Option<Vec<Self>> {
        read_whole(text, |json| json.deserialize_seq(Items { most }))
    }

    /// The objects among an array's items.
    pub fn objects(self) -> Vec<Object<'a>> {
        serde_json::from_str(self.0)
            .unwrap_or_else(|_| self.items().into_iter().filter_map(|item| Object::parse(item.0)).collect())
    }

    pub fn string(self) -> Option<Cow<'a, str>> {
        self.0.strip_prefix('"')?.strip_suffix('"').map(unescape)
    }

    pub fn number(self) -> Option<f64> {
        self.0.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// The name that JSON Schema gives this value's type.
    pub fn type_name(self) -> &'static str {
        match self.0.as_bytes().first() {
            Some(b'"') => "string",
            Some(b'{') => "object",
            Some(b'[') => "array",
            Some(b't' | b'f') => "boolean",
            Some(b'n') => "null",
            _ => "number",
        }
    }
}

impl<'a> Object<'a> {
    /// `None` unless `text` is one valid JSON object.
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    /// As [`Self::parse`], but members past the `most` are left out.
    pub(crate) fn parse_first(text: &'a str, most: usize) -> Option<Self> {
        read_whole(text, |json| json.deserialize_map(Members { most }))
    }

    /// The last member of that name, as JavaScript reads duplicates. `null` counts as absent.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.member(key).filter(|value| value.0 != "null")
    }

    pub fn has(&self, key: &str) -> bool {
        self.member(key).is_some()
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).map(Json::object).unwrap_or_default()
    }

    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.string()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.0 == "true")
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    fn member(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| *value)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members { most: usize::MAX })
    }
}

struct Members {
    most: usize,
}

impl<'de> Visitor<'de> for Members {
    type Value = Object<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if members.len() < self.most {
                members.push((Json(key.get()).string().unwrap_or_default(), Json(value.get())));
            }
        }
        Ok(Object(members))
    }
}

struct Items {
    most: usize,
}

impl<'de> Visitor<'de> for Items {
    type Value = Vec<Json<'de>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "an array of at most {} items", self.most)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element::<&RawValue>()? {
            if items.len() == self.most {
                return Err(serde::de::Error::invalid_length(self.most + 1, &self));
            }
            items.push(Json(item.get()));
        }
        Ok(items)
    }
}

fn read_whole<'a, T>(
    text: &'a str,
    read: impl FnOnce(&mut serde_json::Deserializer<StrRead<'a>>) -> serde_json::Result<T>,
) -> Option<T> {
    let mut json = serde_json::Deserializer::from_str(text);
    read(&mut json).ok().filter(|_| json.end().is_ok())
}

/// Bytes as text. Unlike [`String::from_utf8_lossy`] alone, it is quick when they are valid.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// A message as stdio frames it. JSON has line breaks only between tokens, so spaces in their place change no value.
pub fn one_line(bytes: &[u8]) -> Cow<'_, [u8]> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    if memchr::memchr2(b'\n', b'\r', bytes).is_none() {
        return Cow::Borrowed(bytes);
    }
    bytes.iter().map(|byte| if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte }).collect()
}

/// Where the string whose content starts at `from` ends: the index of its closing quote, if it has one.
pub fn closing_quote(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let at = from + memchr::memchr2(b'"', b'\\', bytes.get(from..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        from = at + 2;
    }
}

/// Decodes a string's content. Unlike serde it takes lone surrogates and cut-off escapes.
pub fn unescape(content: &str) -> Cow<'_, str> {
    if !content.contains('\\') {
        return Cow::Borrowed(content);
    }
    let mut text = String::with_capacity(content.len());
    let mut rest = content;
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let mut units = Vec::new();
        while let Some(unit) =
            rest.strip_prefix("\\u").and_then(|hex| u16::from_str_radix(hex.get(..4)?, 16).ok())
        {
            units.push(unit);
            rest = &rest[6..];
        }
        if !units.is_empty() {
            text.extend(char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
            continue;
        }
        let mut chars = rest[1..].chars();
        text.extend(chars.next().map(|escape| match escape {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'b' => '\u{8}',
            'f' => '\u{c}',
            other => other,
        }));
        rest = chars.as_str();
    }
    text.push_str(rest);
    Cow::Owned(text)
}

/// The words of a JSON text, which may be cut short: its decoded strings and its numbers, in order.
pub fn words(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        at += bytes.get(at..)?.iter().position(|byte| *byte == b'"' || byte.is_ascii_digit())?;
        let start = at;
        if bytes[at] == b'"' {
            let end = closing_quote(bytes, at + 1).unwrap_or(bytes.len());
            at = end + 1;
            return Some(unescape(&text[start + 1..end]));
        }
        at += bytes[at..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
        Some(Cow::Borrowed(&text[start..at]))
    })
}

/// Whether a string is encoded binary data, such as an image, rather than text.
pub fn is_binary(text: &str) -> bool {
    text.len() > 256 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// A JSON text, which may be cut short, with a member or item on each line. No value is reinterpreted.
pub fn pretty(text: &str) -> String {
    const DEEPEST_INDENT: usize = 40;
    let mut pretty = String::with_capacity(text.len());
    let mut depth = 0_usize;
    let break_line = |pretty: &mut String, depth: usize| {
        pretty.push('\n');
        pretty.push_str(&"  ".repeat(depth.min(DEEPEST_INDENT)));
    };
    let mut rest = text.trim_start();
    while let Some(c) = rest.chars().next() {
        let len = if c == '"' {
            closing_quote(rest.as_bytes(), 1).map_or(rest.len(), |at| at + 1)
        } else {
            c.len_utf8()
        };
        let (token, after) = rest.split_at(len);
        rest = after.trim_start();
        if matches!(c, '}' | ']') {
            depth = depth.saturating_sub(1);
            if !pretty.ends_with(['{', '[']) {
                break_line(&mut pretty, depth);
            }
        }
        pretty.push_str(token);
        depth += usize::from(matches!(c, '{' | '['));
        match c {
            '{' | '[' | ',' if !rest.starts_with(['}', ']']) => break_line(&mut pretty, depth),
            ':' => pretty.push(' '),
            _ => {}
        }
    }
    pretty
}
