//! The block of `key: value` lines that may open a Markdown file.
//!
//! People write much there that is not YAML, such as `title: Fix: a crash` or `tags: #a #b`. So each entry is
//! parsed by itself, and one that fails is taken as the text that it is. Values stay text: `007` is no number.

use serde_json::Value;
use yaml_rust2::{
    parser::{Event, Parser},
    scanner::TScalarStyle,
};

const DEEPEST: usize = 8;

#[derive(Default)]
pub struct FrontMatter(Vec<Entry>);

struct Entry {
    key: String,
    raw: String,
}

impl FrontMatter {
    /// The front matter, if there is any, and the text after it.
    pub fn split(text: &str) -> (Self, &str) {
        Self::parse(text).unwrap_or((Self::default(), text))
    }

    fn parse(text: &str) -> Option<(Self, &str)> {
        let mut rest = text.trim_start();
        let mut lines = rest.split_inclusive('\n').map(|line| {
            rest = &rest[line.len()..];
            (line.trim_end(), rest)
        });
        // The flat TOML that Hugo writes differs only in these.
        let (closings, separator): (&[_], _) = match lines.next()?.0 {
            "---" => (&["---", "..."], ':'),
            "+++" => (&["+++"], '='),
            _ => return None,
        };
        let mut entries = Vec::<Entry>::new();
        for (line, body) in lines {
            if closings.contains(&line) {
                return Some((Self(entries), body));
            }
            let keyed = line.split_once(separator).filter(|(key, _)| is_key(key));
            match (keyed, entries.last_mut()) {
                (Some((key, raw)), _) => {
                    let key = key.trim().trim_matches(['"', '\'']).to_lowercase().replace(['-', ' '], "_");
                    entries.push(Entry { key, raw: raw.to_owned() });
                }
                _ if line.starts_with('#') => {}
                (None, Some(entry)) if !line.starts_with(char::is_alphanumeric) => {
                    let indented = line.trim_start_matches('\t');
                    entry.raw += &format!("\n{}{indented}", "  ".repeat(line.len() - indented.len()));
                }
                (None, None) if line.is_empty() => {}
                // Prose between two rules.
                _ => return None,
            }
        }
        None
    }

    /// The entry of the first of these keys that has one, as it was typed.
    pub fn raw(&self, keys: &[&str]) -> Option<&str> {
        let entry = keys.iter().find_map(|key| self.0.iter().find(|entry| entry.key == *key))?;
        Some(&entry.raw)
    }

    /// Text, or lists and maps of it. Null if the entry is missing, empty or not YAML.
    pub fn value(&self, keys: &[&str]) -> Value {
        self.raw(keys).and_then(yaml).unwrap_or_default()
    }

    pub fn text(&self, keys: &[&str]) -> Option<String> {
        let raw = self.raw(keys)?;
        match yaml(raw) {
            Some(Value::String(text)) => Some(text),
            Some(Value::Null) if !raw.trim().starts_with('#') => None,
            _ => Some(raw.trim().trim_matches(['"', '“', '”']).to_owned()),
        }
    }

    /// A list, or else words with commas or spaces between them.
    pub fn list(&self, key: &str) -> Vec<String> {
        if let Value::Array(items) = self.value(&[key])
            && let Some(items) = items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        {
            return items;
        }
        let raw = self.raw(&[key]).unwrap_or_default().trim();
        let text = if raw.starts_with('#') { raw.to_owned() } else { self.text(&[key]).unwrap_or_default() };
        let is_comma = |c| matches!(c, ',' | ';' | '，' | '、' | '\n');
        let (text, has_commas) =
            (text.trim().trim_matches(['[', ']']), text.contains(is_comma) || text.starts_with("- "));
        let words = text.split(|c: char| is_comma(c) || (!has_commas && c.is_whitespace()));
        let bare = |word: &str| {
            word.trim().trim_start_matches('-').trim().trim_matches(['"', '\'', '“', '”']).to_owned()
        };
        words.map(bare).collect()
    }
}

fn is_key(key: &str) -> bool {
    let key = key.trim_end().trim_matches(['"', '\'']);
    key.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && key.split(' ').count() <= 3
        && key.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c))
}

fn yaml(raw: &str) -> Option<Value> {
    let document = format!("key: {raw}\n");
    let mut parser = Parser::new_from_str(&document);
    let mut events = Vec::new();
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => break,
            Event::StreamStart | Event::DocumentStart => {}
            event => events.push(event),
        }
    }
    let mut events = events.into_iter();
    Some(node(events.next()?, &mut events, 0)?.get_mut("key")?.take())
}

/// Aliases are not followed, so a small file cannot grow into a large value.
fn node(first: Event, rest: &mut impl Iterator<Item = Event>, depth: usize) -> Option<Value> {
    let is_map = match first {
        Event::Scalar(text, TScalarStyle::Plain, ..) if matches!(text.as_str(), "" | "~" | "null") => {
            return Some(Value::Null);
        }
        Event::Scalar(text, ..) => return Some(text.into()),
        Event::SequenceStart(..) if depth < DEEPEST => false,
        Event::MappingStart(..) if depth < DEEPEST => true,
        _ => return None,
    };
    let mut members = Vec::new();
    loop {
        match rest.next()? {
            Event::SequenceEnd | Event::MappingEnd => break,
            event => members.push(node(event, rest, depth + 1)?),
        }
    }
    if !is_map {
        return Some(members.into());
    }
    members.chunks(2).map(|pair| Some((pair[0].as_str()?.to_owned(), pair.get(1)?.clone()))).collect()
}
