//! Recognising the secrets of a server's environment in any text, without holding them.
//!
//! The relay makes the fingerprints as it starts, so making them compiles no pattern.

use std::{
    env,
    hash::{BuildHasher, RandomState},
    ops::Range,
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    addresses, credentials,
    names::{Names, fold},
    values,
};

/// The width of the window that a key covers, and so the length of the shortest value.
const WINDOW: usize = size_of::<u64>();
/// Every journal segment repeats the fingerprints.
const MAX_PRINTS: usize = 256;

/// Part of the journal's format: a reader must find what an older relay described.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprints {
    salt: u64,
    /// Sorted by key.
    prints: Vec<Print>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
struct Print {
    /// Picks the few places worth hashing, and is too short to give the value's start away.
    key: u16,
    length: usize,
    hash: u64,
    /// The hash of the variable's name, for the user's `keep`.
    name: u64,
}

impl Fingerprints {
    /// Of those `variables` whose name is a secret's by the built-in rules, and of the passwords in the addresses
    /// that the others hold. `salt` is random.
    pub fn of(variables: impl IntoIterator<Item = (String, String)>, salt: u64) -> Self {
        Self::default().and(variables, salt)
    }

    /// These and the same of more `variables`. `salt` is used only if there are none yet.
    pub fn and(self, variables: impl IntoIterator<Item = (String, String)>, salt: u64) -> Self {
        let mut known = if self.is_empty() { Self { salt, ..self } } else { self };
        let (names, mut secrets) = (Names::default(), Vec::new());
        for (name, value) in variables {
            let mut passwords = Vec::new();
            addresses::find(&value, &mut passwords);
            // A word such as the project's name is often a local database's password too.
            let passwords =
                passwords.into_iter().map(|place| &value[place]).filter(|it| !values::is_words(it));
            let whole = names.hides(&name, &value).then_some(value.trim());
            let name = known.hash(fold(&name).as_bytes());
            secrets.extend(passwords.chain(whole).map(|secret| (name, secret.to_owned())));
        }
        // A certificate's many lines must not crowd out a password.
        secrets.sort_by_key(|(_, value)| value.len());
        for (name, value) in &secrets {
            // A log is redacted line by line, and may hold the value with its escapes.
            credentials::spellings(value).iter().for_each(|form| known.add(*name, form));
            let parts = value.lines().map(str::trim).chain([values::without_scheme(value)]);
            parts.for_each(|part| known.add(*name, part));
        }
        known.prints.sort();
        known
    }

    /// For a server that gets this process's variables and the `added` ones.
    pub fn of_environment(added: impl IntoIterator<Item = (String, String)>) -> Self {
        let inherited = env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
        Self::of(inherited.chain(added), RandomState::new().hash_one(0))
    }

    pub fn is_empty(&self) -> bool {
        self.prints.is_empty()
    }

    pub(crate) fn without(&self, kept_names: &[String]) -> Self {
        let kept: Vec<_> = kept_names.iter().map(|name| self.hash(name.as_bytes())).collect();
        let prints = self.prints.iter().filter(|print| !kept.contains(&print.name)).cloned().collect();
        Self { salt: self.salt, prints }
    }

    pub(crate) fn is_one(&self, text: &str) -> bool {
        self.prints.iter().any(|print| print.length == text.len() && print.hash == self.hash(text.as_bytes()))
    }

    /// One pass, however many secrets there are.
    pub(crate) fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        if self.is_empty() {
            return;
        }
        // Most windows are turned away by one bit.
        let mut sieve = [0u64; 64];
        let place = |key: u16| (usize::from(key >> 10), 1 << (key & 63));
        for (word, bit) in self.prints.iter().map(|print| place(print.key)) {
            sieve[word] |= bit;
        }
        let mut window = 0;
        for (last, byte) in text.bytes().enumerate() {
            window = window << 8 | u64::from(byte);
            let key = self.key(window);
            let (word, bit) = place(key);
            if sieve[word] & bit == 0 || last + 1 < WINDOW {
                continue;
            }
            let (start, first) = (last + 1 - WINDOW, self.prints.partition_point(|print| print.key < key));
            for print in self.prints[first..].iter().take_while(|print| print.key == key) {
                let range = start..start.saturating_add(print.length);
                if text.get(range.clone()).is_some_and(|text| self.hash(text.as_bytes()) == print.hash) {
                    found.push(range);
                }
            }
        }
    }

    fn add(&mut self, name: u64, value: &str) {
        let Some(start) = value.as_bytes().first_chunk() else { return };
        if values::is_placeholder(value) || credentials::is_common(value) {
            return;
        }
        let key = self.key(u64::from_be_bytes(*start));
        let print = Print { key, length: value.len(), hash: self.hash(value.as_bytes()), name };
        if self.prints.len() < MAX_PRINTS && !self.prints.contains(&print) {
            self.prints.push(print);
        }
    }

    fn key(&self, window: u64) -> u16 {
        ((window ^ self.salt).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
    }

    fn hash(&self, bytes: &[u8]) -> u64 {
        let digest = Sha256::new().chain_update(self.salt.to_le_bytes()).chain_update(bytes).finalize();
        digest[..8].iter().fold(0, |hash, byte| hash << 8 | u64::from(*byte))
    }
}
