//! Sorting a scan's labels into the groups that a chart shows.

use std::{collections::HashMap, hash::Hash};

pub struct Groups<K> {
    pub keys: Vec<K>,
    /// For each label, its place in `keys`.
    pub of: Vec<usize>,
}

impl<K: Hash + Eq + Clone> Groups<K> {
    pub fn new<'a, L>(labels: &'a [L], key: impl Fn(&'a L) -> K) -> Self {
        let (mut keys, mut places) = (Vec::new(), HashMap::new());
        let place = |label| {
            *places.entry(key(label)).or_insert_with_key(|key: &K| {
                keys.push(key.clone());
                keys.len() - 1
            })
        };
        let of = labels.iter().map(place).collect();
        Self { keys, of }
    }
}
