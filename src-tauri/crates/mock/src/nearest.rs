//! The recorded request that is most like one that was not recorded.
//!
//! A few are compared one by one. Among many, two sorted tables give the candidates: those that differ in one value
//! only, or else those that have a value which is the same or begins alike.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
};

use scry_redact::MASK;

use crate::{
    masks,
    params::{self, Leaf},
    recording::{Group, Recording},
};

/// Up to this many requests are all compared.
const FEW: usize = 32;
/// How many of a request's values are looked up, by how many of their bytes, and how far to either side.
const LEAVES: usize = 16;
const BYTES: usize = 96;
const REACH: usize = 2;

#[derive(Default)]
pub struct Index {
    /// By the key of the request's other values.
    by_rest: Vec<Row>,
    by_place: Vec<Row>,
}

/// What the table is sorted by, the start of a value, and the request that has it.
type Row = (u64, Box<str>, usize);

/// The nearest request of that method. For a tool or prompt that was never called, it is of the one with the closest name.
pub fn find(recording: &Recording, method: &str, subject: &str, sent: &str) -> Option<usize> {
    let groups = recording.groups.get(method)?;
    let closest =
        || groups.iter().min_by_key(|(name, _)| Reverse(likeness(name, subject))).map(|(_, group)| group);
    let group = groups.get(subject).or_else(closest)?;
    let sent = params::all_leaves(sent);
    let candidates: BTreeSet<_> = match group.by_key.len() {
        ..=FEW => group.by_key.values().copied().collect(),
        _ => group.index.get_or_init(|| Index::of(recording, group)).candidates(group, &sent),
    };
    let sent: HashMap<_, _> = sent.iter().map(|leaf| (leaf.place, (leaf, leaf.hash()))).collect();
    candidates.into_iter().min_by_key(|request| distance(&recording.requests[*request].params, &sent))
}

impl Index {
    fn of(recording: &Recording, group: &Group) -> Self {
        let mut index = Self::default();
        for (&key, &request) in &group.by_key {
            for leaf in params::all_leaves(&recording.requests[request].params).iter().take(LEAVES) {
                index.by_rest.push((key.wrapping_sub(leaf.hash()), start(leaf), request));
                index.by_place.push((leaf.place, start(leaf), request));
            }
        }
        index.by_rest.sort_unstable();
        index.by_place.sort_unstable();
        index
    }

    fn candidates(&self, group: &Group, sent: &[Leaf]) -> BTreeSet<usize> {
        let key = params::key(sent);
        // These have one value more.
        let mut found: BTreeSet<_> = around(&self.by_rest, key, "").collect();
        let starts: Vec<_> = sent.iter().take(LEAVES).map(|leaf| (leaf, start(leaf))).collect();
        for (leaf, start) in &starts {
            let rest = key.wrapping_sub(leaf.hash());
            found.extend(group.by_key.get(&rest));
            found.extend(around(&self.by_rest, rest, start));
        }
        // No other can be nearer than one that differs in one value.
        if found.is_empty() {
            found.extend(starts.iter().flat_map(|(leaf, start)| around(&self.by_place, leaf.place, start)));
            found.extend(self.by_place.first().map(|row| row.2));
        }
        found
    }
}

fn around<'a>(rows: &'a [Row], key: u64, start: &str) -> impl Iterator<Item = usize> + use<'a> {
    let at = rows.partition_point(|row| (row.0, &*row.1) < (key, start));
    rows[at.saturating_sub(REACH)..].iter().take(2 * REACH).filter(move |row| row.0 == key).map(|row| row.2)
}

fn start(leaf: &Leaf) -> Box<str> {
    let spelling = leaf.spelling();
    spelling[..spelling.floor_char_boundary(BYTES)].into()
}

/// How many values differ, and then how unlike they are.
fn distance(recorded: &str, sent: &HashMap<u64, (&Leaf, u64)>) -> (usize, Reverse<usize>) {
    let (mut differing, mut alike) = (sent.len(), 0);
    for old in params::all_leaves(recorded) {
        let fits = |new: &Leaf| old.value.text().contains(MASK) && masks::fits(old.value, new.value, 0);
        match sent.get(&old.place) {
            Some((new, hash)) if old.hash() == *hash || fits(new) => differing -= 1,
            Some((new, _)) => alike += 1 + likeness(&old.spelling(), &new.spelling()),
            None => differing += 1,
        }
    }
    (differing, Reverse(alike))
}

/// How much of two texts is the same at their starts and ends, in thousandths.
fn likeness(one: &str, other: &str) -> usize {
    let start = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let end = one
        .bytes()
        .skip(start)
        .rev()
        .zip(other.bytes().skip(start).rev())
        .take_while(|(a, b)| a == b)
        .count();
    1000 * (start + end) / one.len().max(other.len()).max(1)
}
