//! A tool's arguments by name: for each thing that can be true of one, the calls that it is true of.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use regex::Regex;
use scry_wire::json::{Json, Object};

use super::condition::{FORMATS, MARKS};
use crate::playbook::untrusted;

const MAX_DEPTH: usize = 3;
/// An object with more names than this is a map, whose keys are data.
const MAX_NAMES: usize = 64;
const MAX_ITEMS: usize = 32;
const MAX_VALUE_BYTES: usize = 64;
const MAX_PATH_BYTES: usize = 512;
const MAX_FOLDERS: usize = 3;

/// Positions among the calls that are compared, rising.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Calls(pub Vec<u32>);

impl Calls {
    pub fn add(&mut self, call: u32) {
        if self.0.last() != Some(&call) {
            self.0.push(call);
        }
    }

    pub fn has(&self, call: u32) -> bool {
        self.0.binary_search(&call).is_ok()
    }

    pub fn that(&self, keep: impl Fn(u32) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|call| keep(*call)).collect())
    }

    pub fn and(&self, other: &Self) -> Self {
        self.that(|call| other.has(call))
    }

    pub fn less(&self, other: &Self) -> Self {
        self.that(|call| !other.has(call))
    }
}

pub type ByText = HashMap<String, Calls>;

/// One argument, with those inside it.
#[derive(Default)]
pub struct Column {
    pub present: Calls,
    pub empty: Calls,
    /// Empty, zero or false.
    pub unset: Calls,
    pub types: BTreeMap<&'static str, Calls>,
    pub formats: [Calls; FORMATS.len()],
    pub marks: [Calls; MARKS.len()],
    pub values: ByText,
    pub first_words: ByText,
    /// The first folders of a path or a URL.
    pub starts: ByText,
    pub extensions: ByText,
    pub numbers: Vec<(f64, u32)>,
    pub characters: Vec<(f64, u32)>,
    pub items: Vec<(f64, u32)>,
    pub inner: BTreeMap<String, Column>,
}

impl Column {
    /// Adds an object's members to the columns inside this one.
    pub fn add_members(&mut self, call: u32, object: &Object, depth: usize) {
        for (name, value) in object.members() {
            if let Some(column) = self.inner.get_mut(name) {
                column.add(call, value, depth + 1);
            } else if self.inner.len() < MAX_NAMES && untrusted::recurring_argument(name).is_some() {
                self.inner.entry(name.to_owned()).or_default().add(call, value, depth + 1);
            }
        }
    }

    fn add(&mut self, call: u32, value: Json, depth: usize) {
        self.types.entry(value.type_name()).or_default().add(call);
        let length = match value.type_name() {
            "null" => return,
            "array" => {
                let items = value.items();
                self.items.push((items.len() as f64, call));
                for item in items.iter().take(MAX_ITEMS) {
                    self.add_item(call, *item, depth);
                }
                Some(items.len())
            }
            kind => {
                let length = self.add_item(call, value, depth);
                self.characters.extend(length.filter(|_| kind == "string").map(|it| (it as f64, call)));
                length
            }
        };
        self.present.add(call);
        if length == Some(0) {
            self.empty.add(call);
            self.unset.add(call);
        }
    }

    /// Returns its length.
    fn add_item(&mut self, call: u32, value: Json, depth: usize) -> Option<usize> {
        let text = match value.type_name() {
            "array" | "null" => return None,
            "object" => {
                let object = value.object();
                if depth < MAX_DEPTH {
                    self.add_members(call, &object, depth);
                }
                return Some(object.members().count());
            }
            _ => value.string().unwrap_or(Cow::Borrowed(value.text())),
        };
        if text == "0" || text.eq_ignore_ascii_case("false") {
            self.unset.add(call);
        }
        if (1..=MAX_VALUE_BYTES).contains(&text.len()) {
            note(&mut self.values, &text, call);
        }
        if value.type_name() != "string" {
            self.numbers.extend(value.number().map(|number| (number, call)));
            return None;
        }
        self.add_forms(call, &text);
        Some(text.chars().count())
    }

    pub fn add_formats(&mut self, call: u32, text: &str) {
        static PATTERNS: LazyLock<[Regex; FORMATS.len()]> =
            LazyLock::new(|| FORMATS.map(|(_, pattern, _)| Regex::new(pattern).expect("a constant pattern")));
        for (calls, _) in self.formats.iter_mut().zip(&*PATTERNS).filter(|(_, it)| it.is_match(text)) {
            calls.add(call);
        }
    }

    fn add_forms(&mut self, call: u32, text: &str) {
        self.add_formats(call, text);
        for (calls, _) in self.marks.iter_mut().zip(MARKS).filter(|(_, (mark, _))| text.contains(*mark)) {
            calls.add(call);
        }
        let is_name = |word: &str| word.starts_with(char::is_alphabetic) && !word.contains(['/', ':']);
        if let Some(end) = text.find(' ').filter(|end| *end <= MAX_VALUE_BYTES && is_name(&text[..*end])) {
            note(&mut self.first_words, &text[..end], call);
        }
        if text.len() > MAX_PATH_BYTES || text.contains('\n') {
            return;
        }
        let root = text.find("://").map_or(0, |at| at + 2);
        let slashes = text.match_indices('/').map(|(at, _)| at).filter(|at| *at > root);
        for end in slashes.take(MAX_FOLDERS).filter(|end| !text[..*end].contains(' ')) {
            note(&mut self.starts, &text[..=end], call);
        }
        let is_extension = |it: &str| {
            (1..=5).contains(&it.len()) && it.starts_with(char::is_alphabetic) && !it.contains([' ', '/'])
        };
        if let Some(dot) = text.rfind('.').filter(|dot| is_extension(&text[dot + 1..])) {
            note(&mut self.extensions, &text[dot..], call);
        }
    }
}

fn note(by_text: &mut ByText, text: &str, call: u32) {
    match by_text.get_mut(text) {
        Some(calls) => calls.add(call),
        None => drop(by_text.insert(text.to_owned(), Calls(vec![call]))),
    }
}
