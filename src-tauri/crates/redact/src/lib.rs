//! The one definition of a secret, and its removal.
//!
//! | A secret is known by | In |
//! |---|---|
//! | The name that it stands under ([`names`]), if it can be one ([`values`]) | [`structured`] for JSON, [`named`] for text |
//! | Its look | [`shapes`], [`private_keys`] |
//! | Its place | [`addresses`], [`commands`] |
//! | Having been given to the server | [`known`], [`credentials`], [`launch`] |
//!
//! Every rule reads the text as it came and only reports [`hits`], which are replaced together at the end. So no
//! rule can keep another from matching, and all but the secrets keeps its exact bytes.

mod addresses;
mod commands;
pub mod credentials;
mod hits;
mod known;
mod launch;
mod lines;
mod named;
mod names;
mod private_keys;
mod protocol;
mod shapes;
mod structured;
mod values;

use std::{borrow::Cow, ops::Range, sync::Arc};

use commands::Command;
pub use credentials::Credentials;
use hits::{Decoded, Hit};
pub use known::Fingerprints;
pub use launch::SECRET_MAPS;
use names::Names;
pub use private_keys::Lines;
use regex::Regex;
use scry_wire::json::Json;
use structured::Root;

pub const MASK: &str = "[REDACTED]";

/// Raised whenever the built-in rules find more, so that stored text is looked at again.
pub const RULES_VERSION: u32 = 1;

/// How deep JSON may be nested in strings before it is treated as plain text.
const MAX_NESTING: u8 = 8;

#[derive(Debug, thiserror::Error)]
#[error("the redaction pattern `{pattern}` is not a valid regular expression: {cause}")]
pub struct BadPattern {
    pattern: String,
    cause: regex::Error,
}

/// The default has the built-in rules alone. Clones share their compiled rules.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    names: Arc<Names>,
    patterns: Arc<[Regex]>,
    known: Vec<Arc<Fingerprints>>,
}

impl Redactor {
    /// Adds the user's secret names and patterns, and exempts the names in `keep` from the built-in ones.
    pub fn new(keys: &[String], patterns: &[String], keep: &[String]) -> Result<Self, BadPattern> {
        let (redactor, bad) = Self::of_valid(keys, patterns, keep);
        bad.into_iter().next().map_or(Ok(redactor), Err)
    }

    /// As [`Self::new`] without the patterns that are not valid, which it returns. What those were meant to hide
    /// gets through, so this is only for hiding more of what is stored already.
    pub fn of_valid(keys: &[String], patterns: &[String], keep: &[String]) -> (Self, Vec<BadPattern>) {
        let mut bad = Vec::new();
        let patterns =
            patterns.iter().filter_map(|it| compile(it).map_err(|error| bad.push(error)).ok()).collect();
        (Self { names: Names::new(keys, keep).into(), patterns, known: Vec::new() }, bad)
    }

    /// For work that must go on while the user's rules cannot be read, when any text may be what they hide.
    pub fn hiding_everything() -> Self {
        Self { patterns: [built_in("(?s).+")].into(), ..Self::default() }
    }

    /// The same rules, and also the secrets of a server's environment.
    pub fn knowing(&self, secrets: &Fingerprints) -> Self {
        let (mut informed, secrets) = (self.clone(), secrets.without(&self.names.keep));
        informed.known.extend((!secrets.is_empty()).then(|| secrets.into()));
        informed
    }

    /// A JSON-RPC frame, which may be cut short. Valid JSON stays valid, and a message stays that kind of message.
    pub fn frame<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hits::mask(text, structured::find(self, text, Root::Frame, 0).0)
    }

    /// Any text. If it is JSON, it stays JSON.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hits::mask(text, self.find(text, 0))
    }

    /// Whether `value` is a secret for standing under `name`, such as a member of a config.
    pub fn hides(&self, name: &str, value: &str) -> bool {
        self.names.hides(name, value)
    }

    /// Whether there is a secret anywhere in `text`.
    pub fn finds_secret(&self, text: &str) -> bool {
        self.text(text) != text
    }

    /// At most `limit` bytes of the start of `text`. It is cut after redaction, so no secret is cut out of shape.
    pub fn excerpt(&self, text: &str, limit: usize) -> String {
        let start = &text[..text.floor_char_boundary(limit.saturating_add(1024))];
        let redacted = if start.len() < text.len() {
            // What was read past the limit may end in half a secret, and must not move up as masks shorten the rest.
            let kept = &start[..start.floor_char_boundary(limit)];
            let hits = self.find_in_damaged(start).into_iter().filter_map(|hit| hit.before(kept.len()));
            hits::mask(kept, hits.collect())
        } else {
            self.text(start)
        };
        redacted[..redacted.floor_char_boundary(limit)].to_owned()
    }

    /// Text that may be broken or cut JSON. Walking it as JSON too finds the secrets inside objects and escapes.
    pub fn damaged<'a>(&self, text: &'a str) -> Cow<'a, str> {
        hits::mask(text, self.find_in_damaged(text))
    }

    /// One line of a log. A private key spans many, and only the first says what it is.
    pub fn line<'a>(&self, lines: &mut Lines, text: &'a str) -> Cow<'a, str> {
        if lines.is_in_private_key(text) { Cow::Borrowed(MASK) } else { self.damaged(text) }
    }

    /// A command line, where a secret may be the word after its flag.
    pub fn words(&self, words: &[String]) -> Vec<String> {
        let mut command = Command::default();
        let redact = |word: &String| {
            let mut hits = self.find(word, 0);
            hits.extend(command.read(&self.names, word).map(Hit::from));
            if ["http", "ws://", "wss://"].iter().any(|start| word.starts_with(start)) {
                hits.extend(addresses::keys_in_path(word).map(Hit::from));
            }
            hits::mask(word, hits).into_owned()
        };
        words.iter().map(redact).collect()
    }

    /// A server's address, or a message that quotes it. Hosted servers often take their key as a path segment,
    /// where it has no name to go by.
    pub fn url(&self, url: &str) -> String {
        let mut hits = self.find(url, 0);
        for word in url.split(' ').filter(|word| word.contains("://") || word.len() == url.len()) {
            let start = lines::range_in(url, word).start;
            hits.extend(addresses::keys_in_path(word).map(|key| Hit::from(key).moved(start)));
        }
        hits::mask(url, hits).into_owned()
    }

    fn find_in_damaged(&self, text: &str) -> Vec<Hit> {
        let mut hits = self.find(text, 0);
        if text.trim_start().starts_with(['{', '[']) && Json::parse(text).is_none() {
            hits.extend(structured::find(self, text, Root::Value, 0).0);
        }
        hits
    }

    fn find(&self, text: &str, nesting: u8) -> Vec<Hit> {
        let container = text.trim_start().starts_with(['{', '[', '"']);
        if container && nesting < MAX_NESTING && Json::parse(text).is_some() {
            // A secret that is itself JSON would be taken apart, and none of its parts is known.
            if self.known.iter().any(|known| known.is_one(text.trim())) {
                return vec![Hit::token(0..text.len())];
            }
            return structured::find(self, text, Root::Value, nesting + 1).0;
        }
        // Colour codes can stand between a name and its value.
        match Decoded::without_colours(text) {
            Some(plain) => plain.place(self.find_in_plain(&plain.text, nesting)),
            None => self.find_in_plain(text, nesting),
        }
    }

    fn find_in_plain(&self, text: &str, nesting: u8) -> Vec<Hit> {
        let mut secrets: Vec<Range<usize>> = Vec::new();
        if text.len() > 7 {
            shapes::find(text, &mut secrets);
            addresses::find(text, &mut secrets);
            commands::find(text, &mut secrets);
            secrets.retain(|secret| !values::is_placeholder(&text[secret.clone()]));
            private_keys::find(text, &mut secrets);
            self.known.iter().for_each(|known| known.find(text, &mut secrets));
        }
        self.patterns.iter().for_each(|pattern| secrets.extend(shapes::matches(pattern, text)));
        if text.len() > 2 {
            named::find(&self.names, text, &mut secrets);
        }
        let mut hits: Vec<_> = secrets.into_iter().map(|range| Hit::from(range).over_masks(text)).collect();
        if nesting < MAX_NESTING && text.contains('"') {
            structured::find_embedded(self, text, nesting + 1, &mut hits);
        }
        hits
    }
}

fn compile(pattern: &str) -> Result<Regex, BadPattern> {
    Regex::new(pattern).map_err(|cause| BadPattern { pattern: pattern.to_owned(), cause })
}

fn built_in(pattern: &str) -> Regex {
    compile(pattern).expect("the built-in patterns are valid")
}
