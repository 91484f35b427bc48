//! Quoting a response's body in an error.

use scry_wire::{describe::shorten, json::Object};

const MAX_QUOTE: usize = 200;

/// The words of a body that a person would pick out.
pub(crate) fn excerpt(body: &str) -> String {
    let quote = |text: &str| shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), MAX_QUOTE);
    if body.is_empty() {
        return " with no body".into();
    }
    if body.starts_with('<') {
        let lower = body.to_ascii_lowercase();
        let within = |tag: &str| body[lower.find(tag)? + tag.len()..].split('<').next().map(quote);
        let title = ["<pre>", "<title>", "<h1>"].into_iter().find_map(within);
        return format!(" with an HTML page{}", title.map_or(String::new(), |title| format!(" ({title})")));
    }
    let object = Object::parse(body).unwrap_or_default();
    let said =
        ["error_description", "message", "detail", "error"].into_iter().find_map(|key| object.string(key));
    format!(
        " ({})",
        quote(said.or_else(|| object.object("error").string("message")).as_deref().unwrap_or(body))
    )
}
