//! Describing the secrets in a server's environment without recording them.

use std::{
    env,
    hash::{BuildHasher, RandomState},
};

use scry_wire::Fingerprints;

/// For a server that gets this process's variables and the `added` ones.
pub fn environment_secrets(added: impl IntoIterator<Item = (String, String)>) -> Fingerprints {
    let inherited = env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()));
    Fingerprints::of(inherited.chain(added), RandomState::new().hash_one(0))
}
