//! Replacing whole values wherever they stand in a text, also in a URI. All are replaced in one pass.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use super::align;

#[derive(Default)]
pub(crate) struct Substitutions {
    values: HashMap<String, String>,
    /// The lengths of the values that start with each byte.
    lengths: HashMap<u8, BTreeSet<usize>>,
}

impl Substitutions {
    pub fn add(&mut self, from: &str, to: &str) {
        // Where two are alike the later one holds: the plain one, or else the one that is safe in any part of a URI.
        let spellings = [Some(&b"/:"[..]), Some(&b""[..]), None].map(|kept| {
            [from, to].map(|text| kept.map_or_else(|| text.to_owned(), |kept| percent_encoded(text, kept)))
        });
        for [from, to] in spellings {
            if let Some(first) = from.bytes().next() {
                self.lengths.entry(first).or_default().insert(from.len());
                self.values.insert(from, to);
            }
        }
    }

    pub fn has(&self, value: &str) -> bool {
        self.values.contains_key(value)
    }

    pub fn apply_to_json(&self, json: &str) -> String {
        if self.values.is_empty() {
            return json.into();
        }
        align::map_leaves(json, &mut |_, text| Some(self.apply(text).into_owned()))
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let (bytes, mut edits, mut at) = (text.as_bytes(), Vec::new(), 0);
        while at < bytes.len() && !self.values.is_empty() {
            let lengths = may_start(bytes, at).then(|| self.lengths.get(&bytes[at])).flatten();
            let longest = lengths.into_iter().flatten().rev().find_map(|length| {
                let (from, to) = self.values.get_key_value(text.get(at..at + length)?)?;
                is_whole(from, &bytes[..at], &bytes[at + length..]).then_some((*length, to))
            });
            edits.extend(longest.map(|(length, to)| (at..at + length, to.clone())));
            at += longest.map_or(1, |(length, _)| length);
        }
        if edits.is_empty() { text.into() } else { align::edited(text, edits).into() }
    }
}

fn may_start(bytes: &[u8], at: usize) -> bool {
    let is_after_escape = at >= 3 && bytes[at - 3] == b'%';
    at == 0 || !bytes[at].is_ascii_alphanumeric() || !bytes[at - 1].is_ascii_alphanumeric() || is_after_escape
}

/// `/srv/a` is no part of `/srv/a-b`, `/srv/a.old` or `/mnt/srv/a`.
fn is_whole(value: &str, before: &[u8], after: &[u8]) -> bool {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte) || !byte.is_ascii();
    if !value.starts_with('/') && !value.contains('\\') {
        return !value.ends_with(|c: char| c.is_ascii_alphanumeric())
            || !after.first().is_some_and(u8::is_ascii_alphanumeric);
    }
    let goes_on = after.strip_prefix(b".").unwrap_or(after).first().is_some_and(is_name);
    !goes_on && !before.last().is_some_and(|byte| is_name(byte) || b".~".contains(byte))
}

fn percent_encoded(text: &str, kept: &[u8]) -> String {
    let spell =
        |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || kept.contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
    text.bytes().map(spell).collect()
}
