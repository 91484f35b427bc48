//! What one server's entry in a config says.

use std::ops::Range;

use crate::{
    digest::Digest,
    encoding,
    json::{self, Object, Value},
    launch::Launch,
    rewrite,
};

#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    /// The entry's value in the text that it was read from.
    pub range: Range<usize>,
    pub text: String,
    pub kind: Kind,
    pub disabled: bool,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Stdio(Launch),
    Remote { url: String },
    Invalid(Flaw),
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Flaw {
    #[error("Its value is not an object")]
    NotAnObject,
    #[error("It has neither \"command\" nor \"url\"")]
    NoCommand,
    #[error("Its \"command\" is not the name of a program")]
    BadCommand,
    #[error("Its \"command\" holds several words; move all but the program to \"args\"")]
    CommandLine,
    #[error("Its \"args\" is not a list of strings")]
    BadArgs,
    #[error("Its name holds a NUL character, which no command line can")]
    BadName,
}

const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

impl Entry {
    /// The entries of `servers`, an object within `text`.
    pub fn all(text: &str, servers: &Object) -> Vec<Self> {
        let read = |member: &json::ObjectProp| {
            let (name, object) = (member.name.as_str(), member.value.as_object());
            let range = json::span(&member.value);
            let kind = object.ok_or(Flaw::NotAnObject).and_then(|object| kind(name, object));
            Self {
                name: name.into(),
                text: text[range.clone()].into(),
                range,
                kind: kind.unwrap_or_else(Kind::Invalid),
                disabled: object.is_some_and(|object| json::boolean(object, "disabled") == Some(true)),
            }
        };
        json::members(servers).into_iter().map(read).collect()
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let Kind::Stdio(launch) = &self.kind { Some(launch) } else { None }
    }

    pub fn is_wrapped(&self) -> bool {
        self.launch().is_some_and(Launch::is_wrapped)
    }

    /// A hash of what a stdio entry means, wrapped or not, however it is laid out.
    pub fn fingerprint(&self) -> Option<String> {
        self.launch()?;
        let mut value = strict(&rewrite::unwrap(&self.text));
        // Claude Code spells these defaults out when it saves an entry.
        let defaults = serde_json::json!({ "type": "stdio", "args": [], "env": {} });
        value.as_object_mut()?.retain(|key, value| !value.is_null() && defaults.get(key) != Some(value));
        value.sort_all_objects();
        Some(Digest::of(value.to_string().as_bytes()))
    }
}

/// An entry as plain JSON, without comments or duplicate keys.
pub fn strict(entry: &str) -> serde_json::Value {
    Value::Object(json::reparse(&encoding::portable(entry))).into()
}

fn kind(name: &str, entry: &Object) -> Result<Kind, Flaw> {
    let url = URL_KEYS.iter().find_map(|key| json::string(entry, key));
    let says_remote = json::string(entry, "type").is_some_and(|kind| !matches!(kind, "stdio" | "local"));
    match url {
        Some(url) if says_remote || json::get(entry, "command").is_none() => {
            return Ok(Kind::Remote { url: url.into() });
        }
        _ if name.contains('\0') => return Err(Flaw::BadName),
        _ => {}
    }
    let launch = launch(entry)?;
    if !launch.is_wrapped() && is_command_line(&launch.command) {
        return Err(Flaw::CommandLine);
    }
    Ok(Kind::Stdio(launch))
}

pub fn launch(entry: &Object) -> Result<Launch, Flaw> {
    json::get(entry, "command").ok_or(Flaw::NoCommand)?;
    let command = json::string(entry, "command").filter(|command| !command.trim().is_empty());
    let args = match json::get(entry, "args") {
        None | Some(Value::NullKeyword(_)) => Some(Vec::new()),
        Some(args) => args.as_array().and_then(json::strings),
    };
    Ok(Launch { command: command.ok_or(Flaw::BadCommand)?.into(), args: args.ok_or(Flaw::BadArgs)? })
}

/// Some clients split `"npx -y server"` into words. Behind the relay nobody would.
fn is_command_line(command: &str) -> bool {
    command.split_once(' ').is_some_and(|(first, rest)| {
        let starts_a_path = first.contains(['/', '\\', '$']);
        !starts_a_path || rest.starts_with('/') || rest.starts_with("--") || rest.starts_with("-y ")
    })
}
