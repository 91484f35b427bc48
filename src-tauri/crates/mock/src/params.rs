//! A request's parameters by their meaning, whatever the order of their keys and the spelling of their values.

use std::{borrow::Cow, collections::BTreeMap};

use scry_wire::json::{Json, Object};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::reply::object;

/// These belong to one conversation: its tokens, its rounds of input and its wish for a task.
const IGNORED: [&str; 4] = ["_meta", "inputResponses", "requestState", "task"];
/// Anything deeper is compared as it is written.
pub const MAX_DEPTH: usize = 64;

/// A value that holds no other, or one that was not entered.
pub struct Leaf<'a> {
    /// A hash of the keys and indexes on the way to it.
    pub place: u64,
    pub value: Json<'a>,
}

/// The parameters that count, as a JSON object. No `arguments` are the same as empty ones.
pub fn relevant(params: &Object) -> String {
    let counts = |(name, value): &(&str, Json)| {
        let is_empty = || {
            *name == "arguments" && value.text().trim_matches(['{', '}', ' ', '\t', '\r', '\n']).is_empty()
        };
        !IGNORED.contains(name) && value.text() != "null" && !is_empty()
    };
    object(params.members().filter(counts).map(|(name, value)| (name, value.text())))
}

/// The tool or prompt that a request names.
pub fn subject<'a>(method: &str, params: &Object<'a>) -> Cow<'a, str> {
    params.string("name").filter(|_| matches!(method, "tools/call" | "prompts/get")).unwrap_or_default()
}

/// `stop` is asked about each object and array, and keeps it whole.
pub fn leaves<'a>(params: &'a str, stop: &dyn Fn(u64, Json) -> bool) -> Vec<Leaf<'a>> {
    let (mut leaves, mut open) = (Vec::new(), Vec::from_iter(Json::parse(params).map(|root| (0, root, 0))));
    while let Some((place, value, depth)) = open.pop() {
        let before = open.len();
        match value.text().as_bytes()[0] {
            b'{' | b'[' if depth == MAX_DEPTH || stop(place, value) => {}
            b'{' => {
                let object = value.object();
                // Of two members with one name, the last counts.
                let members: BTreeMap<_, _> = object.members().collect();
                let inside = |name: &str| xxh3_64_with_seed(name.as_bytes(), place);
                open.extend(members.into_iter().map(|(name, member)| (inside(name), member, depth + 1)));
            }
            b'[' => {
                let inside = |at: usize| xxh3_64_with_seed(&at.to_le_bytes(), !place);
                open.extend(
                    value.items().into_iter().enumerate().map(|(at, item)| (inside(at), item, depth + 1)),
                );
            }
            _ => {}
        }
        if open.len() == before {
            leaves.push(Leaf { place, value });
        }
    }
    leaves
}

pub fn all_leaves(params: &str) -> Vec<Leaf<'_>> {
    leaves(params, &|_, _| false)
}

/// Equal for the same leaves in any order. It is a sum, so that one leaf can be taken out of it.
pub fn key<'a>(leaves: impl IntoIterator<Item = &'a Leaf<'a>>) -> u64 {
    leaves.into_iter().map(Leaf::hash).fold(0, u64::wrapping_add)
}

impl<'a> Leaf<'a> {
    pub fn hash(&self) -> u64 {
        xxh3_64_with_seed(self.spelling().as_bytes(), self.place ^ xxh3_64(self.value.type_name().as_bytes()))
    }

    /// The same for equal values of one type. Numbers that are close begin alike.
    pub fn spelling(&self) -> Cow<'a, str> {
        let text = self.value.text();
        match (self.value.string(), scry_host::decimal(text)) {
            (Some(text), _) => text,
            (_, Some((is_negative, digits, power))) => {
                let size = power.saturating_add(digits.len() as i64);
                format!("{}{size}:{digits}", if is_negative { "-" } else { "" }).into()
            }
            _ if text.len() > 1
                && text.starts_with(['{', '['])
                && text[1..text.len() - 1].trim().is_empty() =>
            {
                "".into()
            }
            _ => text.into(),
        }
    }
}
