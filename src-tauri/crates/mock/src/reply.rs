//! An answer as its client's era needs it. Only the members that the eras disagree on are touched.

use std::{borrow::Cow, fmt::Display};

use scry_wire::{
    handshake::{self, DISCOVER},
    json::{Json, Object},
};
use serde_json::{Value, json};

pub const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;
pub const HEADER_MISMATCH: i64 = -32020;
pub const UNSUPPORTED_VERSION: i64 = -32022;
/// Only the legacy era has these two.
pub const RESOURCE_NOT_FOUND: i64 = -32002;
const VISIT_NEEDED: i64 = -32042;

/// What a modern result must have, the last two only if it may be cached. These values allow no caching.
const MODERN: [(&str, &str); 3] =
    [("resultType", "\"complete\""), ("ttlMs", "0"), ("cacheScope", "\"private\"")];

/// As JSON text on one line.
#[derive(Clone, PartialEq)]
pub enum Outcome {
    Result(Box<str>),
    Error(Box<str>),
}

impl Outcome {
    pub fn result(value: Value) -> Self {
        Self::Result(value.to_string().into())
    }

    /// `data` shows as JSON.
    pub fn error(code: i64, message: &str, data: impl Display) -> Self {
        Self::Error(format!(r#"{{"code":{code},"message":{},"data":{data}}}"#, json!(message)).into())
    }

    pub fn refusal(code: i64, message: &str) -> Self {
        Self::Error(json!({ "code": code, "message": message }).to_string().into())
    }

    pub fn code(&self) -> Option<i64> {
        let Self::Error(error) = self else { return None };
        Some(Object::parse(error)?.get("code")?.number()? as i64)
    }

    /// The response to the request with that id.
    pub fn message(&self, id: Option<Json>) -> String {
        let id = id.map_or(String::new(), |id| format!(r#""id":{},"#, id.text()));
        match self {
            Self::Result(result) => format!(r#"{{"jsonrpc":"2.0",{id}"result":{result}}}"#),
            Self::Error(error) => format!(r#"{{"jsonrpc":"2.0",{id}"error":{error}}}"#),
        }
    }

    pub fn in_era(&self, method: &str, is_modern: bool) -> Cow<'_, Self> {
        let changed = match self {
            Self::Result(result) if is_modern => modern(method, result).map(|text| Self::Result(text.into())),
            Self::Result(result) => legacy(method, result).map(|text| Self::Result(text.into())),
            Self::Error(error) => match self.code().filter(|_| is_modern) {
                Some(RESOURCE_NOT_FOUND) => with_code(error, INVALID_PARAMS),
                Some(VISIT_NEEDED) => with_code(error, INTERNAL_ERROR),
                _ => None,
            },
        };
        changed.map_or(Cow::Borrowed(self), Cow::Owned)
    }
}

/// An object from names, and values as JSON text.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, impl Display)>) -> String {
    let members = members.into_iter().map(|(name, value)| format!("{}:{value}", json!(name)));
    format!("{{{}}}", Vec::from_iter(members).join(","))
}

fn modern(method: &str, result: &str) -> Option<String> {
    let is_cacheable = handshake::is_list(method) || matches!(method, "resources/read" | DISCOVER);
    let result = Object::parse(result)?;
    let needed = &MODERN[..if is_cacheable { 3 } else { 1 }];
    let missing: Vec<_> = needed.iter().copied().filter(|(name, _)| !result.has(name)).collect();
    (!missing.is_empty())
        .then(|| object(result.members().map(|(name, value)| (name, value.text())).chain(missing)))
}

/// Legacy clients refuse structured content that is no object, and a list with a schema for such.
fn legacy(method: &str, result: &str) -> Option<String> {
    let result = Some(result).filter(|text| text.contains("\"resultType\"")).and_then(Object::parse)?;
    result.get("resultType")?;
    let unfit =
        result.members().find(|(name, value)| *name == "structuredContent" && value.type_name() != "object");
    let members = result.members().filter_map(|(name, value)| {
        let text = match (method, name, unfit) {
            _ if MODERN.iter().any(|(modern, _)| *modern == name) => return None,
            ("tools/call", "structuredContent", Some(_)) => return None,
            ("tools/call", "content", Some((_, structured))) if value.items().is_empty() => {
                json!([{ "type": "text", "text": structured.text() }]).to_string()
            }
            ("tools/list", "tools", _) => {
                format!("[{}]", Vec::from_iter(value.items().into_iter().map(legacy_tool)).join(","))
            }
            _ => value.text().to_owned(),
        };
        Some((name, text))
    });
    Some(object(members))
}

fn legacy_tool(tool: Json) -> String {
    let members = tool.object();
    match members.get("outputSchema").map(|schema| schema.object().string("type")) {
        Some(kind) if kind.as_deref() != Some("object") => object(
            members
                .members()
                .filter(|(name, _)| *name != "outputSchema")
                .map(|(name, value)| (name, value.text())),
        ),
        _ => tool.text().into(),
    }
}

fn with_code(error: &str, code: i64) -> Option<Outcome> {
    let (error, code) = (Object::parse(error)?, code.to_string());
    let members =
        error.members().map(|(name, value)| (name, if name == "code" { &code } else { value.text() }));
    Some(Outcome::Error(object(members).into()))
}
