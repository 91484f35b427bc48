//! The facts about a message that lists show. Give these functions redacted messages: their output is stored.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{
    Body, Message,
    json::{Json, Object},
};

const MAX_NAME: usize = 256;
const MAX_PREVIEW: usize = 160;
const MAX_MESSAGE: usize = 400;

/// What a request asks for.
pub struct Request<'a> {
    pub method: String,
    pub tool: Option<String>,
    /// A prompt's name or a resource's URI.
    pub target: Option<String>,
    /// A tool's or prompt's arguments; for other methods, the parameters less `_meta`.
    pub arguments: Vec<(String, Json<'a>)>,
    pub meta: Object<'a>,
}

impl<'a> Request<'a> {
    pub fn of(message: &Message<'a>) -> Option<Self> {
        let Body::Request { method, params } = &message.body else { return None };
        let named = matches!(method.as_ref(), "tools/call" | "prompts/get");
        let arguments = if named { Cow::Owned(params.object("arguments")) } else { Cow::Borrowed(params) };
        let members = arguments.members().filter(|(name, _)| named || *name != "_meta");
        let subject = name(params, if named { "name" } else { "uri" });
        let (tool, target) = if method == "tools/call" { (subject, None) } else { (None, subject) };
        Some(Self {
            method: shorten(method, MAX_NAME),
            tool,
            target,
            arguments: members.map(|(name, value)| (name.to_owned(), value)).collect(),
            meta: params.object("_meta"),
        })
    }

    /// Equal for requests with the same method, subject and arguments, in any order.
    pub fn fingerprint(&self) -> u64 {
        let subject = self.tool.as_deref().or(self.target.as_deref()).unwrap_or_default();
        let seed = xxh3_64_with_seed(subject.as_bytes(), xxh3_64(self.method.as_bytes()));
        self.arguments
            .iter()
            .filter(|(name, _)| name != "inputResponses" && name != "requestState")
            .map(|(name, value)| xxh3_64_with_seed(value.text().as_bytes(), xxh3_64(name.as_bytes())))
            .fold(seed, u64::wrapping_add)
    }

    /// The arguments on one short line: `q: "rounding", limit: 5`.
    pub fn preview(&self) -> String {
        let mut preview = String::new();
        for (name, value) in &self.arguments {
            if preview.len() > MAX_PREVIEW {
                break;
            }
            let value = value.string().map_or(value.text().into(), |text| {
                Cow::Owned(format!("\"{}\"", shorten(&text, MAX_PREVIEW)))
            });
            let comma = if preview.is_empty() { "" } else { ", " };
            preview += &format!("{comma}{}: {}", shorten(name, MAX_PREVIEW), shorten(&value, MAX_PREVIEW));
        }
        shorten(&preview, MAX_PREVIEW)
    }

    /// The arguments as a JSON object.
    pub fn arguments_json(&self) -> String {
        object_text(self.arguments.iter().map(|(name, value)| (name.as_str(), value.text().to_owned())))
    }

    /// A JSON object from each argument's name to the type that it had in `sent`, before redaction.
    pub fn argument_types(&self, sent: &Request) -> String {
        let both = self.arguments.iter().zip(&sent.arguments);
        object_text(both.map(|((name, _), (_, value))| (name.as_str(), format!("\"{}\"", value.type_name()))))
    }

    pub fn tool_use_id(&self) -> Option<String> {
        name(&self.meta, "claudecode/toolUseId")
    }

    /// In revision 2026-07-28 each request says who sends it.
    pub fn client(&self) -> Option<Program> {
        let handshake =
            self.arguments.iter().find(|(name, _)| self.method == "initialize" && name == "clientInfo");
        let client = Program::of(
            handshake.map(|(_, info)| *info).or(self.meta.get("io.modelcontextprotocol/clientInfo"))?,
        )?;
        Some(Program { name: crate::clients::one_name(client.name), ..client })
    }

    pub fn protocol_version(&self) -> Option<String> {
        name(&self.meta, "io.modelcontextprotocol/protocolVersion")
    }
}

/// A call's result or error.
pub struct Answer<'a> {
    pub value: Json<'a>,
    pub is_rpc_error: bool,
    members: Object<'a>,
}

impl<'a> Answer<'a> {
    /// The answer in a frame whose role is [`crate::Role::Response`]. A task's state is unwrapped.
    pub fn of(text: &'a str) -> Option<Self> {
        let envelope = Object::parse(text)?;
        let of = |value: Json<'a>, is_rpc_error| Self { value, is_rpc_error, members: value.object() };
        let within = |holder: &Object<'a>| {
            holder
                .get("error")
                .map(|error| of(error, true))
                .or_else(|| Some(of(holder.get("result")?, false)))
        };
        // A notification's parameters can be a task's state too.
        let answer = within(&envelope).or_else(|| Some(of(envelope.get("params")?, false)))?;
        let is_task = answer.members.has("taskId") && answer.members.has("status");
        Some(if is_task { within(&answer.members).unwrap_or(answer) } else { answer })
    }

    /// What the result holds: a content type, `mixed`, `structured`, `empty`, or its JSON type.
    pub fn result_type(&self) -> Option<String> {
        if self.is_rpc_error {
            return None;
        }
        let mut types: Vec<_> = self.content().iter().filter_map(|block| name(block, "type")).collect();
        types.dedup();
        let is_empty = self.members.has("content") || self.value.text() == "{}";
        Some(match types.pop() {
            Some(only) if types.is_empty() => only,
            Some(_) => "mixed".to_owned(),
            None if self.members.has("structuredContent") => "structured".to_owned(),
            None if is_empty => "empty".to_owned(),
            None => self.value.type_name().to_owned(),
        })
    }

    /// The failure's own words, on one line.
    pub fn error_message(&self) -> Option<String> {
        let text = if self.is_rpc_error {
            self.members.string("message").or_else(|| self.value.string())
        } else if self.members.is_true("isError") {
            self.content().iter().find_map(|block| block.string("text"))
        } else if self.members.string("status").as_deref() == Some("failed") {
            self.members.string("statusMessage")
        } else {
            None
        };
        text.map(|text| shorten(&text, MAX_MESSAGE))
    }

    /// What a model is given to read. `structuredContent` repeats the text, so it counts only where there is none.
    pub fn texts(&self) -> Vec<Cow<'a, str>> {
        if self.is_rpc_error {
            return Vec::from_iter(self.members.string("message").or_else(|| self.value.string()));
        }
        let list = |key| self.members.get(key).map(Json::objects).unwrap_or_default();
        let text = |block: &Object<'a>| {
            let link = || block.string("uri").filter(|_| !block.has("blob"));
            block.string("text").or_else(|| block.object("resource").string("text")).or_else(link)
        };
        let messages = list("messages").into_iter().map(|message| message.object("content"));
        let blocks = self.content().into_iter().chain(list("contents")).chain(messages);
        let texts: Vec<_> = blocks.filter_map(|block| text(&block)).collect();
        match self.members.get("structuredContent") {
            Some(structured) if texts.iter().all(|text| text.is_empty()) => vec![structured.text().into()],
            _ => texts,
        }
    }

    /// What a handshake's or a discovery's result says about the server.
    pub fn greeting(&self) -> Greeting {
        let modern = || self.members.object("_meta").get("io.modelcontextprotocol/serverInfo");
        Greeting {
            server: self.members.get("serverInfo").or_else(modern).and_then(Program::of),
            protocol_version: name(&self.members, "protocolVersion"),
            capabilities: self.members.get("capabilities").map(|capabilities| capabilities.text().to_owned()),
        }
    }

    fn content(&self) -> Vec<Object<'a>> {
        self.members.get("content").map(Json::objects).unwrap_or_default()
    }
}

pub struct Greeting {
    pub server: Option<Program>,
    pub protocol_version: Option<String>,
    /// As JSON text.
    pub capabilities: Option<String>,
}

/// A client or a server, as it names itself.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub name: String,
    pub version: Option<String>,
}

impl Program {
    fn of(info: Json) -> Option<Self> {
        let info = info.object();
        Some(Self { name: name(&info, "name")?, version: name(&info, "version") })
    }
}

/// What one progress notification says.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, specta::Type)]
pub struct Progress {
    pub progress: Option<f64>,
    pub total: Option<f64>,
    pub message: Option<String>,
}

impl Progress {
    pub fn of(message: &Message) -> Self {
        let Body::Request { params, .. } = &message.body else { return Self::default() };
        Self {
            progress: params.get("progress").and_then(Json::number),
            total: params.get("total").and_then(Json::number),
            message: params.string("message").map(|message| shorten(&message, MAX_MESSAGE)),
        }
    }
}

/// `text` on one line of at most `limit` characters, with an ellipsis if it was longer.
pub fn shorten(text: &str, limit: usize) -> String {
    // No early exit, so that it is vectorised.
    if text.len() <= limit && !text.bytes().fold(false, |found, byte| found | (byte < b' ')) {
        return text.to_owned();
    }
    let mut chars = text.chars().map(|c| if matches!(c, '\n' | '\r' | '\t' | '\0') { ' ' } else { c });
    let mut short: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        short.pop();
        short.push('…');
    }
    short
}

pub(crate) fn name(object: &Object, key: &str) -> Option<String> {
    object.string(key).map(|name| shorten(&name, MAX_NAME))
}

fn object_text<'a>(members: impl Iterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> =
        members.map(|(name, value)| format!("{}:{value}", serde_json::Value::from(name))).collect();
    format!("{{{}}}", members.join(","))
}
