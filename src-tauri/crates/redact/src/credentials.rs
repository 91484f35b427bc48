//! Secrets that Scry itself sends or holds, and so can look for as they are, wherever a server repeats them.

use std::{
    borrow::Cow,
    sync::{Arc, PoisonError, RwLock},
};

use memchr::memmem;

pub use super::values::is_variable;
use crate::{
    MASK,
    names::{Kind, Names, fold},
    values,
};

/// A shorter value would be found in ordinary text.
const MIN_BYTES: usize = 8;

/// Switches and stock passwords. Hiding one would hide that word in every tool's name and description.
const COMMON_WORDS: &[&str] = &["password", "postgres", "changeme", "database", "localhost"];

/// Headers that say who or what is meant. Their values are data of the calls too, however random they look.
#[rustfmt::skip]
const NAMING_HEADERS: &[&str] = &[
    "id", "version", "tenant", "project", "org", "organization", "workspace", "account", "region", "beta", "agent",
    "type", "accept", "traceparent",
];

/// A bridge lives for days, and its oldest tokens have long expired.
const MAX_TOKENS: usize = 16;

/// What Scry sends to one server to be let in, in every spelling. Clones share their tokens.
#[derive(Clone, Default)]
pub struct Credentials {
    given: Arc<[String]>,
    short: Arc<[String]>,
    tokens: Arc<RwLock<Vec<String>>>,
}

impl Credentials {
    /// Those in `headers`, and the OAuth client's secret.
    pub fn new<'a>(
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        client_secret: Option<&'a str>,
    ) -> Self {
        let values =
            headers.into_iter().flat_map(|(name, value)| in_header(name, value)).chain(client_secret);
        let (given, short): (Vec<_>, _) = values.partition(|value| value.len() >= MIN_BYTES);
        let spelled = |values: Vec<&str>| values.into_iter().flat_map(spellings).collect();
        Self { given: spelled(given), short: spelled(short), tokens: Arc::default() }
    }

    pub fn add_token(&self, token: &str) {
        let mut tokens = self.tokens.write().unwrap_or_else(PoisonError::into_inner);
        for form in spellings(token).into_iter().filter(|_| token.len() >= MIN_BYTES) {
            tokens.retain(|known| *known != form);
            tokens.insert(0, form);
        }
        tokens.truncate(MAX_TOKENS);
    }

    pub fn mask<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.mask_with(&[], bytes)
    }

    pub fn mask_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask(text.as_bytes())).into_owned()
    }

    /// A refusal may repeat the key that it refuses, so there even one that is too short to seek in traffic is masked.
    pub fn mask_refusal(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask_with(&self.short, text.as_bytes())).into_owned()
    }

    fn mask_with<'a>(&self, more: &[String], bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let tokens = self.tokens.read().unwrap_or_else(PoisonError::into_inner);
        mask(bytes, tokens.iter().chain(self.given.iter()).chain(more))
    }
}

/// What is secret in a header, if anything: its value, and the credentials in that.
pub fn in_header<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let (value, folded) = (value.trim(), fold(name));
    let credential = value.split_once(' ').map_or(value, |(_, rest)| rest);
    let is_secret = match Names::default().kind(name) {
        // A header that is called a key of any kind is there to let the client in.
        Some(Kind::Possible) => true,
        Some(kind) => kind.hides(name, value),
        None if NAMING_HEADERS.iter().any(|word| folded.ends_with(word)) && !folded.contains("session") => {
            false
        }
        None => {
            values::names_secret(name)
                || values::without_scheme(value) != value
                || values::is_generated(credential)
                || (credential.len() >= MIN_BYTES && !is_name(credential))
        }
    };
    let cookies = value.split(';').filter_map(|cookie| Some(cookie.split_once('=')?.1));
    let cookies = cookies.filter(|cookie| folded.ends_with("cookie") && values::is_password_like(cookie));
    let mut parts: Vec<_> = [value, credential].into_iter().chain(cookies).collect();
    parts.dedup();
    parts.retain(|part| is_secret && !part.is_empty() && !is_common(part));
    parts
}

/// Words and numbers, as in `acme-prod`, `eu1` and `2022-06-28`.
fn is_name(value: &str) -> bool {
    value.split(['-', '_', '.', ',', '/', ':', '@', ' ']).all(|part| {
        let word = part.trim_end_matches(|c: char| c.is_ascii_digit());
        word.is_empty() || values::is_words(word)
    })
}

pub(crate) fn is_common(value: &str) -> bool {
    values::is_stock(value) || COMMON_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value))
}

/// A value as it is, and as JSON writers escape it.
pub(crate) fn spellings(value: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    let mut spellings = vec![value.to_owned(), escaped.to_owned(), escaped.replace('/', r"\/")];
    spellings.dedup();
    spellings
}

/// `bytes` with each of `secrets` masked. Those that overlap become one mask.
fn mask<'a>(bytes: &'a [u8], secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Cow<'a, [u8]> {
    let mut found = Vec::new();
    for secret in secrets.into_iter().filter(|secret| !secret.as_ref().is_empty()) {
        found.extend(memmem::find_iter(bytes, secret.as_ref()).map(|at| (at, at + secret.as_ref().len())));
    }
    if found.is_empty() {
        return Cow::Borrowed(bytes);
    }
    found.sort_unstable();
    let (mut masked, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for (start, end) in found {
        if start >= done {
            masked.extend_from_slice(&bytes[done..start]);
            masked.extend_from_slice(MASK.as_bytes());
        }
        done = done.max(end);
    }
    masked.extend_from_slice(&bytes[done..]);
    Cow::Owned(masked)
}
