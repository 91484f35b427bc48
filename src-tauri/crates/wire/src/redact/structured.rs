//! Redacts JSON token by token, so that it works on a cut frame and at any depth, and keeps the rest as sent.

use std::{borrow::Cow, ops::Range};

use super::{MASK, Redactor, is_placeholder, names::is_harmless};
use crate::json::{closing_quote, is_binary, unescape};

/// Under these keys stand the *definitions* of fields, which may well be called `password`.
const DEFINITIONS: &[&str] = &["properties", "patternProperties", "$defs", "definitions"];

/// What a definition says about a secret field. Its `default`, `const` and `examples` are values, and go.
#[rustfmt::skip]
const SCHEMA_KEYWORDS: &[&str] = &[
    "type", "title", "description", "format", "pattern", "minLength", "maxLength", "minimum", "maximum", "minItems",
    "maxItems", "required", "enum", "$ref", "$comment", "contentEncoding", "x-mcp-header",
];

/// Parent and key of the members that make a frame a call, which the user's names never hide.
const PROTOCOL: &[(&str, &str)] = &[("params", "name"), ("error", "code"), ("error", "message")];

/// In `{"name": "API_KEY", "value": …}` or a browser tool's `{"selector": "#password", "text": …}`, one member
/// says what another holds.
const NAMING_KEYS: &[&str] = &["name", "key", "header", "selector", "element", "label"];
const NAMED_KEYS: &[&str] = &["value", "text"];

/// Levels below this share its state, which bounds memory.
const MAX_DEPTH: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    Frame,
    Value,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Ordinary,
    /// The value of a secret name: every string and number in it is secret.
    Secret,
    /// The schema of a secret field.
    SecretSchema,
}

#[derive(Default)]
struct Level<'a> {
    within: Within,
    is_array: bool,
    /// The member being read. In an array, the array's own.
    key: Cow<'a, str>,
    key_is_secret: bool,
    /// The last item was `--token`, or a sibling said `"name": "Authorization"`.
    announced: bool,
    /// A member that a later sibling may yet announce.
    unannounced: Option<Range<usize>>,
}

struct Walk<'r, 'a> {
    redactor: &'r Redactor,
    root: Root,
    nesting: u8,
    level: Level<'a>,
    parents: Vec<Level<'a>>,
    too_deep: usize,
    /// Each stretch of the text to replace, and the string to put there.
    edits: Vec<(Range<usize>, String)>,
}

pub(super) fn redact<'a>(redactor: &Redactor, text: &'a str, root: Root, nesting: u8) -> Cow<'a, str> {
    let mut walk = Walk {
        redactor,
        root,
        nesting,
        level: Level::default(),
        parents: Vec::new(),
        too_deep: 0,
        edits: Vec::new(),
    };
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        let replacement = match byte {
            b'"' => {
                let end = closing_quote(bytes, at).unwrap_or(bytes.len());
                let content = unescape(&text[at..end]);
                at = bytes.len().min(end + 1);
                if bytes[at..].trim_ascii_start().starts_with(b":") {
                    walk.key(content)
                } else {
                    walk.value(&content, start..at)
                }
            }
            b'-' | b'0'..=b'9' => {
                at += bytes[at..].iter().take_while(|byte| b"0123456789+-.eE".contains(byte)).count();
                walk.value(&text[start..at], start..at)
            }
            b'{' | b'[' => {
                walk.open(byte == b'[');
                None
            }
            b'}' | b']' => {
                walk.close();
                None
            }
            _ => None,
        };
        walk.edits.extend(replacement.map(|replacement| (start..at, replacement)));
    }
    walk.edits.sort_by_key(|(range, _)| range.start);
    let (mut redacted, mut copied) = (String::new(), 0);
    for (range, replacement) in walk.edits {
        redacted.push_str(&text[copied..range.start]);
        redacted.push_str(&serde_json::Value::String(replacement).to_string());
        copied = range.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(redacted + &text[copied..]) }
}

fn is_among(keys: &[&str], key: &str) -> bool {
    keys.iter().any(|known| key.eq_ignore_ascii_case(known))
}

impl<'a> Walk<'_, 'a> {
    fn key(&mut self, key: Cow<'a, str>) -> Option<String> {
        let replacement = self.by_content(&key);
        let protocol = self.root == Root::Frame
            && match self.parents.as_slice() {
                [_] => true,
                [_, parent] => PROTOCOL.contains(&(&parent.key, &key)),
                _ => false,
            };
        let announced = self.level.announced && is_among(NAMED_KEYS, &key);
        self.level.key_is_secret = announced || (!protocol && self.redactor.names.is_secret(&key));
        self.level.key = key;
        replacement
    }

    fn value(&mut self, value: &str, place: Range<usize>) -> Option<String> {
        let (level, names) = (&mut self.level, &self.redactor.names);
        let secret = match level.within {
            Within::Secret => true,
            Within::SecretSchema => !SCHEMA_KEYWORDS.contains(&level.key.as_ref()),
            Within::Ordinary => {
                (level.key_is_secret && !is_harmless(&level.key, value))
                    || (level.is_array && level.announced && !value.starts_with("--"))
            }
        };
        if level.is_array {
            level.announced = names.is_secret_flag(value);
        } else if is_among(NAMING_KEYS, &level.key) && names.labels_secret(value) {
            level.announced = true;
            self.edits.extend(level.unannounced.take().map(|earlier| (earlier, MASK.to_owned())));
        }
        if secret && !is_placeholder(value) {
            return Some(MASK.to_owned());
        }
        // A pattern that happened to match inside an image would ruin it.
        let media = matches!(level.key.as_ref(), "data" | "blob") && is_binary(value);
        let may_be_named =
            level.key.eq_ignore_ascii_case("value") && !level.is_array && !is_placeholder(value);
        let replacement = if media { None } else { self.by_content(value) };
        if may_be_named && replacement.is_none() {
            self.level.unannounced = Some(place);
        }
        replacement
    }

    fn by_content(&self, text: &str) -> Option<String> {
        match self.redactor.nested(text, self.nesting) {
            Cow::Owned(redacted) => Some(redacted),
            Cow::Borrowed(_) => None,
        }
    }

    fn open(&mut self, is_array: bool) {
        if self.parents.len() == MAX_DEPTH {
            self.too_deep += 1;
            if self.level.key_is_secret {
                self.level.within = Within::Secret;
            }
            return;
        }
        let defines =
            || !is_array && self.parents.last().is_some_and(|parent| DEFINITIONS.contains(&&*parent.key));
        let within = match self.level.within {
            Within::Ordinary if !self.level.key_is_secret => Within::Ordinary,
            Within::Ordinary if defines() => Within::SecretSchema,
            Within::Ordinary => Within::Secret,
            inherited => inherited,
        };
        let key = if is_array { self.level.key.clone() } else { Cow::default() };
        let level = Level { within, is_array, key, ..Level::default() };
        self.parents.push(std::mem::replace(&mut self.level, level));
    }

    fn close(&mut self) {
        if self.too_deep > 0 {
            self.too_deep -= 1;
        } else if let Some(parent) = self.parents.pop() {
            self.level = parent;
        }
    }
}
