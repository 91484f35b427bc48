//! Recorded parameters in which redaction has hidden something. A mask stands for any value.

use std::collections::HashMap;

use scry_redact::MASK;
use scry_wire::json::Json;

use crate::{
    params::{self, Leaf, MAX_DEPTH},
    reply::object,
};

/// The masked requests of one tool, by the places of their masks and then by the key of all else.
#[derive(Default)]
pub struct Masked(HashMap<Vec<u64>, HashMap<u64, Vec<Candidate>>>);

struct Candidate {
    request: usize,
    /// What stands at each of the places.
    patterns: Vec<Pattern>,
    /// How much of them is not masked.
    known_bytes: usize,
}

enum Pattern {
    /// A string's text between its masks.
    Text(Vec<String>),
    /// An object with a mask in a key.
    Object(String),
}

impl Masked {
    pub fn add(&mut self, request: usize, recorded: &str) {
        if !recorded.contains(MASK) {
            return;
        }
        let leaves = params::leaves(recorded, &|_, value| has_masked_key(value));
        let (mut masked, plain): (Vec<_>, Vec<_>) =
            leaves.iter().partition(|leaf| leaf.value.text().contains(MASK));
        masked.sort_by_key(|leaf| leaf.place);
        let pattern = |leaf: &&Leaf| match leaf.value.string() {
            Some(text) => Pattern::Text(pieces(&text)),
            None => Pattern::Object(leaf.value.text().into()),
        };
        let candidate = Candidate {
            request,
            patterns: masked.iter().map(pattern).collect(),
            known_bytes: recorded.split(MASK).map(str::len).sum(),
        };
        let places = masked.iter().map(|leaf| leaf.place).collect();
        self.0.entry(places).or_default().entry(params::key(plain)).or_default().push(candidate);
    }

    /// Of the requests that `sent` fits, the one that says most.
    pub fn find(&self, sent: &str) -> Option<usize> {
        let mut fitting = Vec::new();
        for (places, by_key) in &self.0 {
            let is_masked = |place: u64| places.binary_search(&place).is_ok();
            let leaves = params::leaves(sent, &|place, _| is_masked(place));
            let (mut masked, plain): (Vec<_>, Vec<_>) = leaves.iter().partition(|leaf| is_masked(leaf.place));
            masked.sort_by_key(|leaf| leaf.place);
            let values: Vec<_> = masked.iter().map(|leaf| (leaf.value, leaf.value.string())).collect();
            let candidates = by_key.get(&params::key(plain)).filter(|_| values.len() == places.len());
            fitting.extend(candidates.into_iter().flatten().filter(|candidate| {
                candidate.patterns.iter().zip(&values).all(|(pattern, (value, text))| match pattern {
                    Pattern::Text(pieces) => text_fits(pieces, text.as_deref()),
                    Pattern::Object(recorded) => Json::parse(recorded).is_some_and(|it| fits(it, *value, 0)),
                })
            }));
        }
        fitting.iter().max_by_key(|it| (it.known_bytes, std::cmp::Reverse(it.request))).map(|it| it.request)
    }
}

/// Whether `sent` could have been recorded as `recorded`.
pub fn fits(recorded: Json, sent: Json, depth: usize) -> bool {
    if depth == MAX_DEPTH || !recorded.text().contains(MASK) {
        let key = |value: Json| params::key(&params::all_leaves(value.text()));
        return key(recorded) == key(sent);
    }
    match (recorded.string(), recorded.type_name()) {
        (Some(text), _) => text_fits(&pieces(&text), sent.string().as_deref()),
        (_, kind) if kind != sent.type_name() => false,
        (_, "array") => {
            let (recorded, sent) = (recorded.items(), sent.items());
            recorded.len() == sent.len()
                && recorded.into_iter().zip(sent).all(|(old, new)| fits(old, new, depth + 1))
        }
        _ => {
            let (recorded, sent) = (recorded.object(), sent.object());
            let (mut wanted, mut left) = (Vec::from_iter(recorded.members()), Vec::from_iter(sent.members()));
            // A masked key must not take the member that a plain one needs.
            wanted.sort_by_key(|(name, _)| name.contains(MASK));
            wanted.len() == left.len()
                && wanted.into_iter().all(|(name, old)| {
                    let name = pieces(name);
                    let at = left
                        .iter()
                        .position(|(key, new)| text_fits(&name, Some(key)) && fits(old, *new, depth + 1));
                    at.map(|at| left.swap_remove(at)).is_some()
                })
        }
    }
}

/// `sent` with the recording's masks wherever it fits them, so that those places show as no difference.
pub fn masked_alike(recorded: Json, sent: Json, depth: usize) -> String {
    let alike =
        |old: Option<Json>, new: Json| old.map_or(new.text().into(), |old| masked_alike(old, new, depth + 1));
    match sent.type_name() {
        _ if depth == MAX_DEPTH || !recorded.text().contains(MASK) => sent.text().into(),
        _ if fits(recorded, sent, depth) => recorded.text().into(),
        "object" => {
            let (old, new) = (recorded.object(), sent.object());
            object(new.members().map(|(name, value)| (name, alike(old.get(name), value))))
        }
        "array" => {
            let mut old = recorded.items().into_iter();
            format!(
                "[{}]",
                Vec::from_iter(sent.items().into_iter().map(|new| alike(old.next(), new))).join(",")
            )
        }
        _ => sent.text().into(),
    }
}

fn has_masked_key(value: Json) -> bool {
    value.text().contains(MASK) && value.object().members().any(|(name, _)| name.contains(MASK))
}

/// In JSON inside a string, a masked number has gained quotes. So those around a mask are not asked for.
fn pieces(text: &str) -> Vec<String> {
    text.replace(&format!("\"{MASK}\""), MASK).split(MASK).map(String::from).collect()
}

/// `text` is `None` for a value that is no string, which only a mask by itself stands for.
fn text_fits(pieces: &[String], text: Option<&str>) -> bool {
    match (pieces, text) {
        ([only], _) => Some(only.as_str()) == text,
        ([first, middle @ .., last], Some(text)) => {
            let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
            let rest = |inside| {
                middle.iter().try_fold(inside, |rest: &str, piece| Some(rest.split_once(piece.as_str())?.1))
            };
            inside.and_then(rest).is_some()
        }
        _ => pieces.iter().all(String::is_empty),
    }
}
