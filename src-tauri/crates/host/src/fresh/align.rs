//! Walking JSON texts by their leaves: strings, keys and numbers, also those of JSON inside a string. Only the leaves
//! that are replaced change, so the rest keeps its bytes.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet, VecDeque},
    ops::Range,
};

use scry_redact::MASK;
use scry_wire::json::{self, Json};

use super::tokens::{self, Kind};
use crate::compare::{MAX_DEPTH, container};

pub(crate) type Edits = Vec<(Range<usize>, String)>;

/// Two leaves in the same place.
pub(crate) struct Leaves<'a> {
    /// Of the nearest member. Keys have none.
    pub name: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

/// `edits` do not overlap.
pub(crate) fn edited(text: &str, mut edits: Edits) -> String {
    edits.sort_by_key(|(place, _)| place.start);
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for (place, new) in edits {
        edited.extend([&text[done..place.start], &new]);
        done = place.end;
    }
    edited + &text[done..]
}

/// `part` is a slice of `text`.
pub(crate) fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// `map` gets each leaf after the name of the latest member, and may give what takes its place.
pub(crate) fn map_leaves(text: &str, map: &mut dyn FnMut(&str, &str) -> Option<String>) -> String {
    let (bytes, mut edits, mut at, mut name) = (text.as_bytes(), Edits::new(), 0, Cow::Borrowed(""));
    while let Some(gap) = bytes[at..].iter().position(|byte| b"\"-0123456789".contains(byte)) {
        let start = at + gap;
        let is_string = bytes[start] == b'"';
        let leaf = if is_string {
            let Some(end) = json::closing_quote(bytes, start + 1) else { break };
            at = end + 1;
            json::unescape(&text[start + 1..end])
        } else {
            at = start + bytes[start..].iter().take_while(|byte| b"+-.eE0123456789".contains(byte)).count();
            text[start..at].into()
        };
        let is_key = text[at..].trim_start().starts_with(':');
        let new = match container(&leaf) {
            Some(_) => Some(map_leaves(&leaf, map)),
            None => map(if is_key { "" } else { &name }, &leaf),
        };
        edits.extend(new.filter(|new| *new != leaf).map(|new| (start..at, spelled(new, is_string))));
        if is_key {
            name = leaf;
        }
    }
    edited(text, edits)
}

/// A number stays one, if it can.
fn spelled(leaf: String, is_string: bool) -> String {
    let is_number = !is_string && Json::parse(&leaf).is_some_and(|json| json.type_name() == "number");
    if is_number { leaf } else { serde_json::Value::from(leaf).to_string() }
}

pub(crate) struct Alignment<'a> {
    /// It may give what takes the place of `after`.
    pub visit: &'a mut dyn FnMut(Leaves) -> Option<String>,
    pub visits_equals: bool,
}

impl Alignment<'_> {
    /// `after`, with the leaves that the visits replaced.
    pub fn rewrite(&mut self, before: &str, after: &str) -> String {
        self.texts(before, after, 0)
    }

    fn texts(&mut self, before: &str, after: &str, depth: usize) -> String {
        let mut edits = Vec::new();
        if let Some((old, new)) = Json::parse(before).zip(Json::parse(after)) {
            self.values("", old, new, depth, &mut edits);
        }
        edited(after, edits.into_iter().map(|(old, new)| (place_in(after, old), new)).collect())
    }

    fn values<'t>(
        &mut self,
        name: &str,
        old: Json,
        new: Json<'t>,
        depth: usize,
        edits: &mut Vec<(&'t str, String)>,
    ) {
        if depth > MAX_DEPTH || (old.text() == new.text() && !self.visits_equals) {
            return;
        }
        let (before, after) = match (old.type_name(), new.type_name()) {
            ("object", "object") => {
                let (old, new) = (old.object(), new.object());
                let (olds, news): (HashMap<_, _>, HashMap<_, _>) =
                    (old.members().collect(), new.members().collect());
                for (key, value) in new.members() {
                    olds.get(key).into_iter().for_each(|old| self.values(key, *old, value, depth + 1, edits));
                }
                // Keys may be fresh too. They are replaced later, with every other mention.
                let gone: (Vec<_>, Vec<_>) = old.members().filter(|(key, _)| !news.contains_key(key)).unzip();
                let come: (Vec<_>, Vec<_>) = new.members().filter(|(key, _)| !olds.contains_key(key)).unzip();
                for (old, new) in partners(&gone.1, &come.1) {
                    (self.visit)(Leaves { name: "", before: gone.0[old], after: come.0[new] });
                    self.values(gone.0[old], gone.1[old], come.1[new], depth + 1, edits);
                }
                return;
            }
            ("array", "array") => {
                let (olds, news) = (old.items(), new.items());
                for (old, new) in partners(&olds, &news) {
                    self.values(name, olds[old], news[new], depth + 1, edits);
                }
                return;
            }
            ("string", "string") => (old.string().unwrap_or_default(), new.string().unwrap_or_default()),
            ("number", "number") => (old.text().into(), new.text().into()),
            ("string", "number") if old.string().is_some_and(|text| text == MASK) => {
                (MASK.into(), new.text().into())
            }
            _ => return,
        };
        let replaced = match container(&before).and(container(&after)) {
            Some(_) => Some(self.texts(&before, &after, depth + 1)),
            None => (self.visit)(Leaves { name, before: &before, after: &after }),
        };
        let replaced = replaced.filter(|replaced| *replaced != after);
        edits.extend(replaced.map(|replaced| (new.text(), spelled(replaced, new.type_name() == "string"))));
    }
}

/// Items are partners if they are alike but for the words that only one list has, and otherwise by their order.
/// So an item keeps its partner when the list around it changes, which is still for the diff to report.
fn partners(olds: &[Json], news: &[Json]) -> Vec<(usize, usize)> {
    if olds.is_empty() || news.is_empty() || olds.len() + news.len() == 2 {
        return (0..olds.len()).zip(0..news.len()).collect();
    }
    let words = [olds, news].map(|items| Vec::from_iter(items.iter().map(|item| words_of(item.text()))));
    let [in_olds, in_news] = words.each_ref().map(|items| HashSet::<_>::from_iter(items.iter().flatten()));
    let outline = |words: &Vec<u64>| {
        let shared = words.iter().filter(|word| in_olds.contains(word) && in_news.contains(word));
        shared.fold(0_u64, |sum, word| sum.wrapping_add(*word))
    };
    let mut waiting = HashMap::<_, VecDeque<_>>::new();
    words[1]
        .iter()
        .enumerate()
        .for_each(|(at, words)| waiting.entry(outline(words)).or_default().push_back(at));
    let found: Vec<_> = words[0].iter().map(|words| waiting.get_mut(&outline(words))?.pop_front()).collect();
    let mut left: Vec<_> = waiting.into_values().flatten().collect();
    left.sort_unstable();
    let mut left = left.into_iter();
    found.into_iter().enumerate().filter_map(|(old, new)| Some((old, new.or_else(|| left.next())?))).collect()
}

/// Without its times, and without the numbers that are so short that two items share them by chance.
fn words_of(json: &str) -> Vec<u64> {
    let mut words = Vec::new();
    map_leaves(json, &mut |_, text| {
        let lasting = tokens::of(text, &[]).into_iter().filter(|token| !matches!(token.kind, Kind::Time(_)));
        let lasting = lasting
            .map(|token| &text[token.place])
            .filter(|word| word.len() > 4 || word.parse::<i32>().is_err());
        words.extend(lasting.map(tokens::hash));
        None
    });
    words
}
