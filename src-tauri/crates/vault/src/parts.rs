//! A secret that is too long for one entry of the keyring, as most OAuth grants are on Windows.
//!
//! Its parts are written first, under names that no other secret has, and then its own entry, which lists them. So a
//! reader gets the old secret or the new, and a failure leaves the old.

use keyring::{Error, Result};
use scry_home::{Digest, Os};

/// No key or token starts with a control character.
const IN_PARTS: char = '\u{1}';

/// The entries of one secret: its own, whose `part` is empty, and those of its parts.
pub trait Entries {
    fn get(&self, part: &str) -> Result<String>;
    fn set(&self, part: &str, text: &str) -> Result<()>;
    fn delete(&self, part: &str) -> Result<()>;
}

/// In UTF-16 units. A credential on Windows holds 2,560 bytes.
fn room(os: Os) -> usize {
    match os {
        Os::Windows => 1280,
        Os::Linux | Os::Mac => usize::MAX,
    }
}

pub fn get(entries: &impl Entries) -> Result<String> {
    loop {
        let own = entries.get("")?;
        if !own.starts_with(IN_PARTS) {
            return Ok(own);
        }
        match listed(&own).map(|part| entries.get(part)).collect() {
            Err(Error::NoEntry) if entries.get("")? != own => {}
            secret => return secret,
        }
    }
}

pub fn set(os: Os, entries: &impl Entries, secret: &str) -> Result<()> {
    // Elsewhere there are no parts, and reading an entry may ask the user.
    let old = if os == Os::Windows { entries.get("").unwrap_or_default() } else { String::new() };
    let (pieces, id) = (split(secret, room(os)), Digest::of(secret.as_bytes()));
    let own = match pieces.len() {
        1 => secret.to_owned(),
        count => (1..=count).map(|number| format!("{IN_PARTS}{}-{number}", &id[..8])).collect(),
    };
    let written = listed(&own).zip(pieces).try_for_each(|(part, piece)| entries.set(part, piece));
    let written = written.and_then(|()| entries.set("", &own));
    if own != old {
        listed(if written.is_ok() { &old } else { &own }).for_each(|part| drop(entries.delete(part)));
    }
    written
}

pub fn delete(os: Os, entries: &impl Entries) -> Result<()> {
    let own = if os == Os::Windows { entries.get("")? } else { String::new() };
    for part in listed(&own) {
        match entries.delete(part) {
            Ok(()) | Err(Error::NoEntry) => {}
            failed => return failed,
        }
    }
    entries.delete("")
}

fn listed(own: &str) -> impl Iterator<Item = &str> {
    own.strip_prefix(IN_PARTS).into_iter().flat_map(|list| list.split(IN_PARTS))
}

fn split(secret: &str, room: usize) -> Vec<&str> {
    let (mut pieces, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, character) in secret.char_indices() {
        if used + character.len_utf16() > room {
            pieces.push(&secret[start..at]);
            (start, used) = (at, 0);
        }
        used += character.len_utf16();
    }
    pieces.push(&secret[start..]);
    pieces
}

#[cfg(test)]
mod tests {
    use std::{cell::RefCell, collections::BTreeMap};

    use super::*;

    /// Holds five entries.
    struct Keyring(Os, RefCell<BTreeMap<String, String>>);

    impl Entries for Keyring {
        fn get(&self, part: &str) -> Result<String> {
            self.1.borrow().get(part).cloned().ok_or(Error::NoEntry)
        }

        fn set(&self, part: &str, text: &str) -> Result<()> {
            let is_too_long = self.0 == Os::Windows && text.encode_utf16().count() * 2 > 2560;
            if is_too_long || (self.get(part).is_err() && self.1.borrow().len() == 5) {
                return Err(Error::TooLong("password".into(), 2560));
            }
            self.1.borrow_mut().insert(part.into(), text.into());
            Ok(())
        }

        fn delete(&self, part: &str) -> Result<()> {
            self.1.borrow_mut().remove(part).map(drop).ok_or(Error::NoEntry)
        }
    }

    #[test]
    fn a_long_secret_stays_in_the_keyring_and_leaves_no_part_behind() {
        let (long, wide) = ("a".repeat(1281), format!("a{}", "🔑".repeat(640)));
        for os in [Os::Linux, Os::Mac, Os::Windows] {
            let keyring = Keyring(os, RefCell::default());
            for (secret, on_windows) in
                [(&long[1..], 1), (&long, 3), (&long, 3), (&wide, 3), ("", 1), (&long, 3)]
            {
                set(os, &keyring, secret).unwrap();
                assert_eq!(get(&keyring).unwrap(), secret);
                assert_eq!(keyring.1.borrow().len(), if os == Os::Windows { on_windows } else { 1 });
            }
            delete(os, &keyring).unwrap();
            assert!(keyring.1.borrow().is_empty());
        }
    }

    #[test]
    fn a_write_that_fails_half_way_leaves_the_old_secret() {
        let (keyring, old) = (Keyring(Os::Windows, RefCell::default()), "a".repeat(2000));
        set(Os::Windows, &keyring, &old).unwrap();
        assert!(set(Os::Windows, &keyring, &"b".repeat(5000)).is_err());
        assert_eq!((get(&keyring).unwrap(), keyring.1.borrow().len()), (old, 3));
    }
}
