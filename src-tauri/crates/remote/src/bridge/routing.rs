//! The headers that repeat a modern request's body, for whatever routes it.

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue};
use scry_wire::json::{Json, Object};

use super::outgoing::Outgoing;

pub(super) const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// The parameter that `Mcp-Name` repeats, by method.
const SUBJECTS: &[(&str, &str)] = &[
    ("tools/call", "name"),
    ("prompts/get", "name"),
    ("resources/read", "uri"),
    ("tasks/get", "taskId"),
    ("tasks/update", "taskId"),
    ("tasks/cancel", "taskId"),
];
const MAX_DEPTH: usize = 32;

/// An argument that its tool's schema marks with `x-mcp-header`.
#[derive(Clone)]
pub(super) struct HeaderParam {
    path: Vec<String>,
    header: HeaderName,
}

pub(super) fn header_params(schema: &Object) -> Vec<HeaderParam> {
    let (mut found, mut schemas) = (Vec::new(), vec![(Vec::new(), schema.clone())]);
    while let Some((parents, schema)) = schemas.pop() {
        for (name, property) in schema.object("properties").members() {
            let (path, property) = ([parents.clone(), vec![name.to_owned()]].concat(), property.object());
            let header =
                property.string("x-mcp-header").and_then(|it| format!("mcp-param-{it}").parse().ok());
            found.extend(header.map(|header| HeaderParam { path: path.clone(), header }));
            if path.len() < MAX_DEPTH {
                schemas.push((path, property));
            }
        }
    }
    found
}

pub(super) fn headers(
    sent: &Outgoing,
    version: &str,
    params_of: impl Fn(&str) -> Vec<HeaderParam>,
) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let mut add = |name: HeaderName, text: &str| {
        if let Ok(value) = HeaderValue::from_str(&encoded(text)) {
            let _ = headers.try_insert(name, value);
        }
    };
    add(VERSION, version);
    if let Some(method) = &sent.method {
        add(HeaderName::from_static("mcp-method"), method);
    }
    if let Some((_, key)) = SUBJECTS.iter().find(|(method, _)| sent.is(method)) {
        sent.with_params(|params| {
            let params = params?.object();
            let subject = params.string(key)?;
            add(HeaderName::from_static("mcp-name"), &subject);
            for HeaderParam { path, header } in
                if sent.is("tools/call") { params_of(&subject) } else { Vec::new() }
            {
                let value = path.iter().try_fold(params.get("arguments")?, |it, name| it.object().get(name));
                if let Some(text) = value.and_then(primitive) {
                    add(header, &text);
                }
            }
            Some(())
        });
    }
    headers
}

fn primitive(value: Json) -> Option<String> {
    match value.type_name() {
        "string" => value.string().map(String::from),
        "number" if value.text().contains(['.', 'e', 'E']) => value.number().map(|number| number.to_string()),
        "number" | "boolean" => Some(value.text().into()),
        _ => None,
    }
}

fn encoded(text: &str) -> String {
    let is_safe = text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && text.trim() == text
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    if is_safe { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_arguments_become_headers_and_unsafe_values_are_encoded() {
        let schema = r#"{"properties": {"a": {"x-mcp-header": "A"}, "absent": {"x-mcp-header": "B"},
            "deep": {"properties": {"n": {"x-mcp-header": "N"}}}, "bad": {"x-mcp-header": "a b"}}}"#;
        let sent = Outgoing::own(
            "tools/call",
            r#"{"name": "é", "arguments": {"a": " x", "deep": {"n": 4.0}, "bad": 1}}"#,
        );
        let headers = headers(&sent, "2026-07-28", |_| header_params(&Object::parse(schema).unwrap()));
        let written: Vec<_> =
            headers.iter().map(|(name, it)| format!("{name}: {}", it.to_str().unwrap())).collect();
        let expected = [
            "mcp-protocol-version: 2026-07-28",
            "mcp-method: tools/call",
            "mcp-name: =?base64?w6k=?=",
            "mcp-param-a: =?base64?IHg=?=",
            "mcp-param-n: 4",
        ];
        assert_eq!(written, expected);
    }
}
