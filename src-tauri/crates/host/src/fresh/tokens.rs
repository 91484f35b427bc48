//! The words of a text, with those that are known by their form.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    sync::LazyLock,
};

use regex::Regex;
use scry_wire::json;

use super::{align, times, times::Time};

/// No shorter word is taken for a fresh value unasked.
pub(super) const SHORTEST: usize = 6;

const UUID: &str = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
/// Of 16 or 32 random bytes. Its signs would part it into words, at other places in each run.
const BASE_64: &str = "[0-9A-Za-z+/]{22}==|[0-9A-Za-z+/]{43}=";
const TEMP: &str = r"(?:/private)?(?:/var/folders/[0-9A-Za-z_+-]+/[0-9A-Za-z_+-]+/T|/var/tmp|/tmp)/|[A-Z]:\\Users\\[^\\\n]+\\AppData\\Local\\Temp\\";

static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("({UUID})|({TEMP})|({BASE_64})|{}", times::FORMS.join("|")))
        .expect("the pattern is valid")
});

pub(super) struct Token {
    pub place: Range<usize>,
    pub kind: Kind,
}

pub(super) enum Kind {
    /// Letters and digits, with `-` and `_`.
    Word,
    Uuid,
    Time(Time),
    /// The system's folder for temporary files, with the separator after it.
    TempFolder,
    Declared,
}

/// `declared` is in order.
pub(super) fn of(text: &str, declared: &[Range<usize>]) -> Vec<Token> {
    let (mut tokens, mut done) = (Vec::new(), 0);
    for place in declared {
        add_forms(text, done..place.start, &mut tokens);
        tokens.push(Token { place: place.clone(), kind: Kind::Declared });
        done = place.end;
    }
    add_forms(text, done..text.len(), &mut tokens);
    tokens
}

fn add_forms(text: &str, within: Range<usize>, tokens: &mut Vec<Token>) {
    let mut done = within.start;
    for groups in FORMS.captures_iter(&text[within.clone()]) {
        let whole = groups.get_match();
        let place = within.start + whole.start()..within.start + whole.end();
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let is_fraction =
            before.strip_suffix('.').is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit()));
        let kind = match () {
            () if before.ends_with(|c: char| c.is_ascii_alphanumeric()) => None,
            () if groups.get(2).is_some() => Some(Kind::TempFolder),
            () if after.starts_with(|c: char| c.is_ascii_alphanumeric()) => None,
            () if groups.get(1).is_some() => Some(Kind::Uuid),
            () if groups.get(3).is_some() => Some(Kind::Word),
            () => Time::parse(whole.as_str()).filter(|_| !is_fraction).map(Kind::Time),
        };
        if let Some(kind) = kind {
            add_words(text, done..place.start, tokens);
            done = place.end;
            tokens.push(Token { place, kind });
        }
    }
    add_words(text, done..within.end, tokens);
}

fn add_words(text: &str, within: Range<usize>, tokens: &mut Vec<Token>) {
    let words = text[within].split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    let words = words.filter(|word| !word.is_empty());
    tokens.extend(words.map(|word| Token { place: align::place_in(text, word), kind: Kind::Word }));
}

/// The longer tokens of some texts, and their parts.
#[derive(Default)]
pub(super) struct Words(HashSet<u64>);

impl Words {
    pub fn add_json(&mut self, json: &str) {
        align::map_leaves(json, &mut |_, text| {
            if text.len() >= SHORTEST && !json::is_binary(text) {
                for token in of(text, &[]) {
                    let word = &text[token.place];
                    let is_word = matches!(token.kind, Kind::Word);
                    let parts = word.split(['-', '_']).filter(|_| is_word).chain([word]);
                    self.0.extend(parts.filter(|part| part.len() >= SHORTEST).map(hash));
                }
            }
            None
        });
    }

    pub fn add(&mut self, word: &str) {
        self.0.insert(hash(word));
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&hash(word))
    }
}

pub(super) fn hash(word: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    hasher.finish()
}
