//! What the user declares to be fresh, or forbids to be.

use std::ops::Range;

use regex::Regex;

use crate::Error;

#[derive(Clone, Default)]
pub struct FreshRules {
    fresh: Places,
    stable: Places,
}

#[derive(Clone, Default)]
struct Places {
    names: Vec<String>,
    patterns: Vec<Regex>,
}

impl FreshRules {
    /// Each is a member's name, or a `/pattern/` whose first group, if it has one, is the value.
    pub fn new(fresh: &[String], stable: &[String]) -> Result<Self, Error> {
        Ok(Self { fresh: Places::new(fresh)?, stable: Places::new(stable)? })
    }

    pub(super) fn declares_any(&self) -> bool {
        !self.fresh.names.is_empty() || !self.fresh.patterns.is_empty()
    }

    pub(super) fn declared_in(&self, name: &str, text: &str) -> Vec<Range<usize>> {
        self.fresh.find(name, text)
    }

    pub(super) fn forbidden_in(&self, name: &str, text: &str) -> Vec<Range<usize>> {
        self.stable.find(name, text)
    }
}

/// `places` are in order.
pub(super) fn overlaps(places: &[Range<usize>], place: &Range<usize>) -> bool {
    places.get(places.partition_point(|it| it.end <= place.start)).is_some_and(|it| it.start < place.end)
}

impl Places {
    fn new(words: &[String]) -> Result<Self, Error> {
        let mut places = Self::default();
        for word in words {
            match word.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
                Some(pattern) => places.patterns.push(
                    Regex::new(pattern)
                        .map_err(|cause| Error::BadPattern { pattern: word.clone(), cause })?,
                ),
                None => places.names.push(word.clone()),
            }
        }
        Ok(places)
    }

    /// In order. Those that overlap are joined.
    fn find(&self, name: &str, text: &str) -> Vec<Range<usize>> {
        let whole = self.names.iter().any(|known| known == name).then_some(0..text.len());
        let matches = self.patterns.iter().flat_map(|pattern| pattern.captures_iter(text));
        let values = matches.filter_map(|groups| Some(groups.get(1).or(groups.get(0))?.range()));
        let mut places: Vec<_> = whole.into_iter().chain(values).filter(|place| !place.is_empty()).collect();
        places.sort_by_key(|place| place.start);
        places.dedup_by(|next, kept| {
            let is_within = next.start < kept.end;
            if is_within {
                kept.end = kept.end.max(next.end);
            }
            is_within
        });
        places
    }
}
