//! The values that take the place of a request's masks, and that nothing may show.

use std::collections::HashMap;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE},
};
use scry_redact::MASK;
use serde_json::Value;

use super::shown_path;
use crate::{
    CallResult,
    compare::member_path,
    fresh::{Substitutions, align},
};

/// A shorter secret is hidden only where it is a word of its own.
pub(super) const LONG: usize = 6;

#[derive(Default)]
pub(super) struct Secrets {
    /// By name or path, [`folded`].
    values: HashMap<String, String>,
    long: Vec<String>,
    words: Substitutions,
}

impl Secrets {
    pub fn add(&mut self, name: &str, value: &str) {
        self.values.insert(folded(name), value.into());
        self.words.add(value, MASK);
        // A log is read line by line, and may hold the value with its escapes.
        let quoted = Value::from(value).to_string();
        let encoded = if value.len() >= LONG { encodings(value) } else { Vec::new() };
        let plain = value.lines().chain([value, &quoted[1..quoted.len() - 1]]);
        for form in plain.chain(encoded.iter().map(String::as_str)) {
            if form.len() >= LONG && !self.long.iter().any(|known| known == form) {
                self.long.push(form.into());
            }
        }
        self.long.sort_by_key(|form| std::cmp::Reverse(form.len()));
    }

    /// `schema` is that of `value`. It tells which masks stand for numbers.
    pub fn fill(&self, tool: &str, (path, name): (&str, &str), value: &mut Value, schema: &Value) {
        match value {
            Value::String(text) if text.contains(MASK) => {
                let path = shown_path(path);
                let names = [&format!("{tool}.{path}"), path, name];
                let Some(secret) = names.iter().find_map(|name| self.values.get(&folded(name))) else {
                    return;
                };
                // `Bearer [REDACTED]` may be given whole, or as the part that is masked.
                let (start, end) = text.split_once(MASK).unwrap_or_default();
                let is_whole = end.contains(MASK) || (secret.starts_with(start) && secret.ends_with(end));
                let filled = if is_whole { secret.clone() } else { format!("{start}{secret}{end}") };
                let is_number = schema["type"] == "integer" || schema["type"] == "number";
                let number = filled.parse::<serde_json::Number>().ok().filter(|_| is_number);
                *value = number.map_or(filled.into(), Value::Number);
            }
            Value::Array(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    self.fill(tool, (&format!("{path}[{at}]"), name), item, &schema["items"]);
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    self.fill(tool, (&member_path(path, key), key), member, &schema["properties"][key]);
                }
            }
            _ => {}
        }
    }

    pub fn hide_in_text(&self, text: &str) -> String {
        self.words.apply(&self.without_long(text)).into_owned()
    }

    pub fn hide(&self, outcome: CallResult) -> CallResult {
        CallResult {
            result: outcome.result.map(|json| self.hide_in_json(&json)),
            error: outcome.error.map(|json| self.hide_in_json(&json)),
            message: outcome.message.map(|message| self.hide_in_text(&message)),
            ..outcome
        }
    }

    fn hide_in_json(&self, json: &str) -> String {
        if self.values.is_empty() {
            return json.into();
        }
        // A secret that is itself JSON would be taken apart below.
        let whole = self.long.iter().filter(|form| form.starts_with(['{', '[']) && form.contains("\\\""));
        let json = whole.fold(json.to_owned(), |json, form| json.replace(form, MASK));
        align::map_leaves(&json, &mut |name, text| {
            Some(if name.is_empty() { self.without_long(text) } else { self.hide_in_text(text) })
        })
    }

    fn without_long(&self, text: &str) -> String {
        self.long.iter().fold(text.to_owned(), |text, form| text.replace(form, MASK))
    }
}

/// As a server passes it on: in a form, in a URL, in Python's JSON, and anywhere in base64, as in a `Basic` header.
fn encodings(value: &str) -> Vec<String> {
    let form = String::from_iter(url::form_urlencoded::byte_serialize(value.as_bytes()));
    let unescaped = [("+", "%20"), ("%21", "!"), ("%27", "'"), ("%28", "("), ("%29", ")"), ("%7E", "~")];
    let component = unescaped.iter().fold(form.clone(), |text, (from, to)| text.replace(from, to));
    let quoted = Value::from(value).to_string();
    let ascii = quoted[1..quoted.len() - 1].encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    let mut forms = vec![form, component, ascii.collect()];
    for before in 0..3_usize {
        let bytes = [&vec![0; before], value.as_bytes()].concat();
        // The characters at its ends also depend on what stands beside it.
        let own = (before * 4).div_ceil(3)..bytes.len() * 4 / 3;
        forms.extend([STANDARD, URL_SAFE].map(|kind| kind.encode(&bytes)[own.clone()].to_owned()));
    }
    forms
}

/// `sessionToken` is `session_token`.
fn folded(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}
