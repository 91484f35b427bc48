//! The narrator's text inside the server's own. It stays on one line, so it cannot pass for a part of a reply.

use serde_json::Value;

/// At most `length` characters, and "..." if there were more.
fn cut(mut characters: impl Iterator<Item = char>, length: usize) -> String {
    let kept: String = characters.by_ref().take(length).collect();
    if characters.next().is_some() { kept + "..." } else { kept }
}

pub fn line(text: &str, length: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    cut(words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1), length)
}

pub fn quote(text: &str, length: usize) -> String {
    Value::from(cut(text.chars(), length)).to_string()
}

pub(crate) fn json(value: &Value, length: usize) -> String {
    match value {
        Value::String(text) => quote(text, length),
        _ => cut(value.to_string().chars(), length),
    }
}
