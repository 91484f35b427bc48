//! When two ids, or two progress tokens, are the same.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Direction, json::Json};

/// An id by its type and value, however it is spelt: `1` is not `"1"`, but it is `1.0`. Integers keep every digit.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Id {
    Text(String),
    Other(String),
}

impl Id {
    pub fn of(value: Json) -> Self {
        match (value.string(), value.number()) {
            (Some(text), _) => Self::Text(text.into()),
            (_, Some(number)) if value.text().contains(['.', 'e', 'E']) => Self::Other(number.to_string()),
            _ => Self::Other(value.text().into()),
        }
    }

    /// Some servers quote a number when they send it back, and the SDK's client takes that as the answer.
    pub fn as_number(&self) -> Option<Self> {
        let Self::Text(text) = self else { return None };
        Json::parse(text).filter(|value| value.number().is_some()).map(Self::of)
    }

    /// For state that is saved, and so may hold no text from the wire. Checkpoints rely on its never changing.
    pub fn digest(&self, owner: Direction) -> u64 {
        let (Self::Text(text) | Self::Other(text)) = self;
        xxh3_64_with_seed(text.as_bytes(), (owner as u64) << 1 | u64::from(matches!(self, Self::Text(_))))
    }
}
