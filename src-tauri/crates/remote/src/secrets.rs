//! Keeping header values and tokens out of the record, even when a server repeats one.

use std::{
    borrow::Cow,
    sync::{Arc, PoisonError, RwLock},
};

use scry_wire::credentials;

use crate::Remote;

/// A bridge lives for days, and its oldest tokens have long expired.
const MAX_TOKENS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Secrets {
    given: Arc<Vec<String>>,
    tokens: Arc<RwLock<Vec<String>>>,
}

impl Secrets {
    pub fn of(remote: &Remote) -> Self {
        let values = remote.headers.iter().flat_map(|(name, value)| credentials::in_header(name, value));
        let given: Vec<_> = values.chain(remote.oauth.client_secret.as_deref()).flat_map(forms).collect();
        Self { given: given.into(), ..Self::default() }
    }

    pub fn add_token(&self, token: &str) {
        let mut tokens = self.tokens.write().unwrap_or_else(PoisonError::into_inner);
        for form in forms(token) {
            tokens.retain(|known| *known != form);
            tokens.insert(0, form);
        }
        tokens.truncate(MAX_TOKENS);
    }

    pub fn mask<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let tokens = self.tokens.read().unwrap_or_else(PoisonError::into_inner);
        credentials::mask(bytes, tokens.iter().chain(self.given.iter()))
    }

    pub fn mask_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.mask(text.as_bytes())).into_owned()
    }
}

fn forms(value: &str) -> Vec<String> {
    if value.len() < credentials::MIN_BYTES { Vec::new() } else { credentials::spellings(value) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_in_every_spelling_and_ordinary_words_are_not() {
        let headers =
            [("Authorization", "Bearer ab/cd\"ef1"), ("X-Sets", "resources"), ("X-Org", "acme-prod")];
        let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
        let secrets = Secrets::of(&Remote { headers, ..Remote::default() });
        secrets.add_token("later-token");
        assert_eq!(
            secrets.mask_text(r#"resources/list ab\/cd\"ef1 Bearer ab/cd"ef1 acme-prod later-token."#),
            "resources/list [REDACTED] [REDACTED] acme-prod [REDACTED]."
        );
    }
}
