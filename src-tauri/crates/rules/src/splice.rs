//! Changing a line by byte spans, so that whatever is not changed stays as it was written.

use std::{borrow::Cow, ops::Range};

use scry_journal::Quote;
use scry_wire::json::Json;

/// A line's bytes, with a text of the same length to parse them by.
pub(crate) struct Source<'a> {
    pub bytes: &'a [u8],
    pub text: Cow<'a, str>,
}

impl<'a> Source<'a> {
    /// Clients read past bytes that are not UTF-8, so rules must too. In the text each is a `?`.
    pub fn new(bytes: &'a [u8]) -> Self {
        let patched = |_| {
            let chunks = bytes.utf8_chunks();
            chunks.flat_map(|chunk| [chunk.valid(), &"???"[..chunk.invalid().len()]]).collect()
        };
        Self { bytes, text: std::str::from_utf8(bytes).map_or_else(patched, Cow::Borrowed) }
    }

    /// Where `part`, a slice of the text, lies.
    pub fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr() as usize - self.text.as_ptr() as usize;
        start..start + part.len()
    }

    pub fn bytes_of(&self, part: &str) -> &'a [u8] {
        &self.bytes[self.span(part)]
    }
}

/// Changes to one [`Source`], which do not overlap. Those at one place apply in the order given.
pub(crate) struct Splice<'a> {
    pub source: &'a Source<'a>,
    changes: Vec<(Range<usize>, Written)>,
}

/// A piece of JSON, and the places where it quotes a capped result.
#[derive(Default, Clone)]
pub(crate) struct Written {
    pub bytes: Vec<u8>,
    pub quotes: Vec<Quote>,
}

impl Written {
    pub fn push(&mut self, bytes: impl AsRef<[u8]>) {
        self.bytes.extend(bytes.as_ref());
    }

    pub fn append(&mut self, other: &Self) {
        let by = self.bytes.len();
        let moved = |quote: &Quote| Quote { at: quote.at.start + by..quote.at.end + by, ..quote.clone() };
        self.quotes.extend(other.quotes.iter().map(moved));
        self.push(&other.bytes);
    }

    /// For the record. It is as long as the bytes, so the quotes hold for it too.
    pub fn text(&self) -> String {
        Source::new(&self.bytes).text.into_owned()
    }
}

impl<T: AsRef<[u8]> + ?Sized> From<&T> for Written {
    fn from(bytes: &T) -> Self {
        Self { bytes: bytes.as_ref().into(), quotes: Vec::new() }
    }
}

impl<'a> Splice<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        Self { source, changes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn replace(&mut self, part: &str, with: impl Into<Vec<u8>>) {
        self.change(self.source.span(part), with.into());
    }

    pub fn replace_cut(&mut self, part: &str, with: Written) {
        self.changes.push((self.source.span(part), with));
    }

    /// Puts another member in the place of the one whose value is `old`.
    pub fn replace_member(&mut self, object: Json, old: Json, key: &str, value: Written) {
        let end = self.source.span(old.text()).end;
        let mut with = Written::from(&member(key, ""));
        with.append(&value);
        if let Some(span) = self.entries(object).into_iter().find(|entry| entry.end == end) {
            self.changes.push((span, with));
        }
    }

    /// Puts `bytes` before the last character of a string, an array or an object.
    pub fn insert_last(&mut self, value: Json, bytes: impl Into<Vec<u8>>) {
        let end = self.source.span(value.text()).end - 1;
        self.change(end..end, bytes.into());
    }

    /// Adds to the end of an array, after [`Self::rewrite`] has taken entries out of it.
    pub fn push_item(&mut self, array: Json, any_left: bool, item: &Written) {
        let end = self.source.span(array.text()).end - 1;
        let mut with = Written::from(if any_left { "," } else { "" });
        with.append(item);
        self.changes.push((end..end, with));
    }

    /// Adds to the end of a string.
    pub fn extend_string(&mut self, string: Json, text: &str) {
        self.insert_last(string, escape(text));
    }

    /// Takes entries out of an array or an object, and adds others at its end. Call it once for each.
    pub fn rewrite(&mut self, container: Json, removed: &[Json], added: &[String]) {
        let entries = self.entries(container);
        let mut gone: Vec<_> = removed.iter().map(|value| self.source.span(value.text()).end).collect();
        gone.sort_unstable();
        let mut any_left = false;
        for (at, entry) in entries.iter().enumerate() {
            if gone.binary_search(&entry.end).is_err() {
                any_left = true;
            } else if any_left {
                self.change(entries[at - 1].end..entry.end, Vec::new());
            } else {
                self.change(
                    entry.start..entries.get(at + 1).map_or(entry.end, |next| next.start),
                    Vec::new(),
                );
            }
        }
        if !added.is_empty() {
            self.insert_last(container, format!("{}{}", if any_left { "," } else { "" }, added.join(",")));
        }
    }

    /// Gives an object's member a value, in place if it has one.
    pub fn set(&mut self, object: Json, key: &str, value: &str) {
        match members(object, key).last() {
            Some(old) => self.replace(old.text(), value),
            None => self.rewrite(object, &[], &[member(key, value)]),
        }
    }

    /// The bytes of `part` with the changes inside it.
    pub fn apply(&self, part: &str) -> Written {
        let mut changes: Vec<_> = self.changes.iter().collect();
        changes.sort_by_key(|(span, _)| (span.start, span.end));
        let Range { start: mut from, end } = self.source.span(part);
        let mut written = Written::default();
        for (span, with) in changes {
            written.push(&self.source.bytes[from..span.start]);
            written.append(with);
            from = span.end;
        }
        written.push(&self.source.bytes[from..end]);
        written
    }

    fn change(&mut self, span: Range<usize>, bytes: Vec<u8>) {
        self.changes.push((span, Written { bytes, quotes: Vec::new() }));
    }

    /// The spans of an array's items, or of an object's members with their keys.
    fn entries(&self, container: Json) -> Vec<Range<usize>> {
        let values = match is_array(container) {
            true => container.items(),
            false => container.object().members().map(|(_, value)| value).collect(),
        };
        let mut from = self.source.span(container.text()).start + 1;
        let entry = |value: Json| {
            let gap = self.source.bytes[from..].iter().take_while(|byte| b", \t\r\n".contains(byte)).count();
            let span = from + gap..self.source.span(value.text()).end;
            from = span.end;
            span
        };
        values.into_iter().map(entry).collect()
    }
}

/// Every value under `key`, even a null or a repeated one.
pub(crate) fn members<'a>(object: Json<'a>, key: &str) -> Vec<Json<'a>> {
    object.object().members().filter(|(name, _)| *name == key).map(|(_, value)| value).collect()
}

pub(crate) fn member(key: &str, value: &str) -> String {
    format!("\"{key}\":{value}")
}

pub(crate) fn is_object(value: Json) -> bool {
    value.text().starts_with('{')
}

pub(crate) fn is_array(value: Json) -> bool {
    value.text().starts_with('[')
}

pub(crate) fn is_string(value: Json) -> bool {
    value.text().starts_with('"')
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string is JSON")
}

/// To go inside a JSON string.
pub(crate) fn escape(text: &str) -> String {
    let quoted = quote(text);
    quoted[1..quoted.len() - 1].into()
}

pub(crate) fn text_block(text: &str) -> String {
    format!(r#"{{"type":"text","text":{}}}"#, quote(text))
}
