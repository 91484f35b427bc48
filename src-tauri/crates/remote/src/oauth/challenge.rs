//! What a server's `WWW-Authenticate` asks for.

use http::{HeaderMap, header};
use scry_wire::json;
use serde::{Deserialize, Serialize};

/// Every such header of a response, as one list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Challenge(String);

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let values = headers.get_all(header::WWW_AUTHENTICATE).iter();
        let values: Vec<_> = values.map(|value| json::lossy(value.as_bytes())).collect();
        (!values.is_empty()).then(|| Self(values.join(", ")))
    }

    pub fn lacks_scope(&self) -> bool {
        self.parameter("error").as_deref() == Some("insufficient_scope")
    }

    pub(super) fn scopes(&self) -> Vec<String> {
        self.parameter("scope").unwrap_or_default().split_whitespace().map(String::from).collect()
    }

    pub(super) fn resource_metadata(&self) -> Option<String> {
        self.parameter("resource_metadata")
    }

    /// The first of that name. What a quoted value says is not searched.
    fn parameter(&self, wanted: &str) -> Option<String> {
        let is_separator = |c: char| c == ',' || c.is_whitespace();
        let mut rest = self.0.as_str();
        while let Some((before, after)) = rest.split_once('=') {
            let name = before.trim_end().rsplit(|c| is_separator(c) || c == ';').next().unwrap_or_default();
            let after = after.trim_start();
            let value;
            (value, rest) = match after.strip_prefix('"') {
                Some(quoted) => unquote(quoted),
                None => {
                    let (value, rest) = after.split_once(is_separator).unwrap_or((after, ""));
                    (value.to_owned(), rest)
                }
            };
            if name.eq_ignore_ascii_case(wanted) && !value.is_empty() {
                return Some(value);
            }
        }
        None
    }
}

/// The text up to the closing quote, and what follows that.
fn unquote(text: &str) -> (String, &str) {
    let (mut value, mut chars) = (String::new(), text.chars());
    while let Some(c) = chars.next().filter(|c| *c != '"') {
        value.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
    (value, chars.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_are_read_in_any_spelling_but_not_from_inside_a_value() {
        let challenge = Challenge(
            r#"Basic realm="a, scope=\"no\"", Bearer old_scope=no, Scope = "read write" error=insufficient_scope,resource_metadata=https://a.example/m?x=1"#
                .into(),
        );
        assert_eq!(challenge.scopes(), ["read", "write"]);
        assert_eq!(challenge.resource_metadata().as_deref(), Some("https://a.example/m?x=1"));
        assert!(challenge.lacks_scope());
        assert!(!Challenge(r#"Bearer error_description="insufficient_scope"#.into()).lacks_scope());
    }
}
