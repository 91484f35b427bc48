//! The results that a connection can read on in. They live in its memory and nowhere else.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
};

use super::{Cap, text::Text};

const MAX_BYTES: usize = 64 << 20;
const MAX_RESULTS: usize = 256;

pub struct KeptResult {
    pub handle: String,
    /// What the record knows it by: the handle of its text, also if this is its structured data.
    pub name: String,
    pub rule: u32,
    /// The cap.
    pub tokens: u64,
    pub text: Text,
    size: usize,
}

/// The one that was read longest ago comes first, and goes first.
pub struct Kept {
    results: VecDeque<KeptResult>,
    /// Tells this connection's handles from another's.
    prefix: String,
    made: u64,
}

impl Kept {
    pub fn new() -> Self {
        // Digits cost the same whichever they are, so a result is cut at the same places on every connection.
        Self::with_prefix(RandomState::new().hash_one(0) % 900_000_000 + 100_000_000)
    }

    pub fn with_prefix(prefix: u64) -> Self {
        Self { results: VecDeque::new(), prefix: format!("r{prefix}-"), made: 0 }
    }

    /// Half of all, so that one result never pushes out every other.
    pub fn can_hold(size: usize) -> bool {
        size <= MAX_BYTES / 2
    }

    pub fn is_unused(&self) -> bool {
        self.made == 0
    }

    /// Gives a result's text and its structured data a handle each.
    pub(super) fn keep(
        &mut self,
        text: Text,
        data: Option<Text>,
        cap: &Cap,
    ) -> (&KeptResult, Option<&KeptResult>) {
        let (name, count) = (format!("{}{}", self.prefix, self.made + 1), 1 + usize::from(data.is_some()));
        for mut text in [text].into_iter().chain(data) {
            text.joined.shrink_to_fit();
            self.made += 1;
            let (handle, name) = (format!("{}{}", self.prefix, self.made), name.clone());
            let (rule, tokens, size) = (cap.rule, cap.tokens, text.size());
            self.results.push_back(KeptResult { handle, name, rule, tokens, text, size });
        }
        let mut bytes: usize = self.results.iter().map(|kept| kept.size).sum();
        while (bytes > MAX_BYTES || self.results.len() > MAX_RESULTS)
            && self.results.len() > count
            && let Some(oldest) = self.results.pop_front()
        {
            bytes -= oldest.size;
        }
        let first = self.results.len() - count;
        (&self.results[first], self.results.get(first + 1))
    }

    /// An error is for the model.
    pub fn get(&mut self, handle: &str) -> Result<&KeptResult, &'static str> {
        let found = self.results.iter().position(|result| result.handle == handle);
        if let Some(result) = found.and_then(|at| self.results.remove(at)) {
            self.results.push_back(result);
            return Ok(&self.results[self.results.len() - 1]);
        }
        let number = handle.strip_prefix(&self.prefix).and_then(|number| number.parse().ok());
        Err(match number.is_some_and(|number| (1..=self.made).contains(&number)) {
            true => "That result is no longer kept: newer ones took its place. Call the original tool again.",
            false => {
                "No result has that handle here. A handle works only with the server and on the connection that \
                 gave it. Check it, or call the original tool again."
            }
        })
    }
}
