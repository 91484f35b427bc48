//! What one server's entry in a config says.

pub mod bridge;
mod cautions;
mod launch;
pub mod remote;
#[cfg(test)]
mod round_trip;
mod stdio;

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use scry_home::Digest;
use serde_json::Value as Json;

pub use self::{
    bridge::Original,
    launch::{Launch, Owner, Relay},
    remote::{URL_KEYS, pairs},
};
use self::{launch::MAX_RELAYS, remote::Remote};
use crate::{
    clients::{Dialect, PROJECT_FILE, STANDARD},
    config_path,
    format::{Notation, Object, ObjectProp, Value, json},
};

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// Unlike the name, it is unique in the file.
    pub id: String,
    /// The keys that lead to its table.
    pub table: Vec<String>,
    /// The project, for an entry in Claude Code's local scope.
    pub project: Option<String>,
    /// Where `text` is in the file.
    pub range: Range<usize>,
    pub text: String,
    pub notation: Notation,
    pub dialect: &'static Dialect,
    pub value: Json,
    pub kind: Kind,
    pub disabled: bool,
}

#[derive(Clone)]
pub enum Kind {
    /// Also a remote server behind the bridge.
    Stdio(Launch),
    Remote(Box<Remote>),
    Invalid(EntryError),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum EntryError {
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
    #[error("It stacks more than {MAX_RELAYS} relays")]
    TooManyRelays,
}

impl Entry {
    /// The entries of `servers`, an object within the JSON `text`.
    pub fn all(text: &str, servers: &Object, dialect: &'static Dialect) -> Vec<Self> {
        json::members(servers)
            .into_iter()
            .map(|member| Self::read(text, member, Notation::Json, dialect))
            .collect()
    }

    pub fn read(text: &str, member: &ObjectProp, notation: Notation, dialect: &'static Dialect) -> Self {
        let range = match notation {
            Notation::Json => json::span(&member.value),
            Notation::Toml(_) => 0..text.len(),
        };
        let (name, value) = (member.name.as_str(), Json::from(member.value.clone()));
        // `servers` holds entries with a `transport`, but people also put VS Code's there.
        let dialect =
            if dialect.type_key != "type" && value["type"].is_string() { &STANDARD } else { dialect };
        Self {
            name: name.into(),
            id: name.into(),
            table: Vec::new(),
            project: None,
            text: text[range.clone()].into(),
            range,
            notation,
            dialect,
            kind: kind(name, &value, dialect).unwrap_or_else(Kind::Invalid),
            disabled: value["disabled"] == true || value["enabled"] == false,
            value,
        }
    }

    /// The same entry after an edit, unless that has broken it.
    pub fn with_text(&self, text: String) -> Option<Self> {
        let value = Json::from(Value::Object(self.notation.entry(&text)?));
        let kind = kind(&self.name, &value, self.dialect).unwrap_or_else(Kind::Invalid);
        Some(Self { text, value, kind, ..self.clone() })
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let Kind::Stdio(launch) = &self.kind { Some(launch) } else { None }
    }

    pub fn is_wrapped(&self) -> bool {
        self.launch().is_some_and(Launch::is_wrapped)
    }

    /// `None` unless it is wrapped.
    pub fn owner(&self) -> Option<Owner> {
        self.launch().filter(|launch| launch.is_wrapped()).map(Launch::owner)
    }

    /// If, in the local scope of `project`, it may be a private copy, the file that it would be made from.
    pub fn copy_origin(&self, project: &str) -> Option<PathBuf> {
        match self.owner()? {
            Owner::User => None,
            Owner::CopyOf(file) => Some(file),
            Owner::Unstated => Some(config_path(&Path::new(project).join(PROJECT_FILE))),
        }
    }

    /// Whether its server is reached by a URL, through the bridge or not.
    pub fn is_remote(&self) -> bool {
        matches!(self.kind, Kind::Remote(_)) || self.launch().is_some_and(Launch::is_bridge)
    }

    /// Whether it starts one of Scry's own servers with the per-user copy of `scry`.
    pub fn is_built_in(&self) -> bool {
        self.launch().is_some_and(Launch::is_built_in)
    }

    /// The object that says how to reach the server.
    pub fn body(&self) -> &Json {
        body(&self.value)
    }

    /// The entry with this user's relay in place of any other, or `None` if Scry cannot write that.
    pub fn wrapped(&self, relay: &Relay) -> Option<Self> {
        self.wrapped_for(relay, &if self.project.is_some() { Owner::User } else { Owner::Unstated })
    }

    pub fn wrapped_for(&self, relay: &Relay, owner: &Owner) -> Option<Self> {
        let (plain, options) = (self.unwrapped(), relay.options(&self.name, owner));
        let text = match &plain.kind {
            Kind::Stdio(launch) if !launch.is_wrapped() => stdio::wrap(&plain, &relay.program, &options)?,
            Kind::Remote(remote) => bridge::wrap(&plain, remote, &relay.program, &options)?,
            _ => return None,
        };
        let wrapped = self.with_text(text).filter(Self::is_wrapped)?;
        // Reading the result back is the last guard against a layout that nobody foresaw.
        let is_same_server = match &plain.kind {
            Kind::Remote(remote) => bridge::server(&wrapped).as_ref() == Some(&remote.server),
            _ => wrapped.launch().map(Launch::server_words) == plain.launch().map(Launch::server_words),
        };
        is_same_server.then_some(wrapped)
    }

    /// An entry for one of Scry's own servers, with this user's `scry` as that server and as any relay.
    pub fn served_by(&self, relay: &Relay) -> Option<Self> {
        let entry = self.with_text(stdio::repoint_server(self, relay)?)?;
        if entry.is_wrapped() && !relay.accepts(entry.launch()?) {
            entry.repointed(relay)
        } else {
            Some(entry)
        }
    }

    pub fn repointed(&self, relay: &Relay) -> Option<Self> {
        self.with_text(stdio::repoint(self, relay)?)
    }

    /// Takes out every relay, however many a person has stacked. Any other entry comes back as it is.
    pub fn unwrapped(&self) -> Self {
        let inner = match self.launch() {
            Some(launch) if launch.relayed_at().is_some() => stdio::unwrap(self),
            Some(launch) if launch.is_bridge() => bridge::unwrap(self),
            _ => None,
        };
        let inner = inner.filter(|text| *text != self.text).and_then(|text| self.with_text(text));
        inner.map_or_else(|| self.clone(), |inner| inner.unwrapped())
    }

    /// A hash of what the entry means, wrapped or not, however it is laid out.
    pub fn fingerprint(&self) -> Option<String> {
        let plain = match self.kind {
            Kind::Stdio(_) => self.unwrapped(),
            // There and back, so that it is spelled as its private copy unwraps.
            Kind::Remote(_) => self.wrapped(&Relay::new("scry", "data"))?.unwrapped(),
            Kind::Invalid(_) => return None,
        };
        let mut value = plain.value;
        // Claude Code spells these defaults out when it saves an entry.
        let defaults = serde_json::json!({ "type": "stdio", "args": [], "env": {} });
        value.as_object_mut()?.retain(|key, value| !value.is_null() && defaults.get(key) != Some(value));
        value.sort_all_objects();
        Some(Digest::of(value.to_string().as_bytes()))
    }
}

/// The keys that lead to an entry's body, and its key for the program. Cline may nest the body
/// under `transport`, and Zed once did under `command`.
pub fn nesting(entry: &Json) -> (&'static [&'static str], &'static str) {
    if entry["command"]["path"].is_string() {
        (&["command"], "path")
    } else if entry["transport"].is_object() && entry.get("command").is_none() && entry.get("url").is_none() {
        (&["transport"], "command")
    } else {
        (&[], "command")
    }
}

fn body(entry: &Json) -> &Json {
    nesting(entry).0.iter().fold(entry, |outer, key| &outer[key])
}

fn kind(name: &str, entry: &Json, dialect: &Dialect) -> Result<Kind, EntryError> {
    entry.as_object().ok_or(EntryError::NotAnObject)?;
    if name.contains('\0') {
        return Err(EntryError::BadName);
    }
    let body = body(entry);
    if let Some(remote) = Remote::read(body, dialect) {
        return Ok(Kind::Remote(remote.into()));
    }
    let strings = |list: &Json| -> Option<Vec<String>> {
        list.as_array()?.iter().map(|word| word.as_str().map(String::from)).collect()
    };
    let (command, args) = match body.get(nesting(entry).1).ok_or(EntryError::NoCommand)? {
        Json::String(command) if body["args"].is_null() => (command.clone(), Vec::new()),
        Json::String(command) => (command.clone(), strings(&body["args"]).ok_or(EntryError::BadArgs)?),
        list => {
            let words = strings(list).filter(|_| dialect.command_list).unwrap_or_default();
            let (command, args) = words.split_first().ok_or(EntryError::BadCommand)?;
            (command.clone(), args.into())
        }
    };
    let launch = Launch { command, args };
    if launch.command.trim().is_empty() {
        return Err(EntryError::BadCommand);
    }
    if launch.layers().nth(MAX_RELAYS + 1).is_some() {
        return Err(EntryError::TooManyRelays);
    }
    if !launch.is_wrapped() && is_command_line(&launch.command) {
        return Err(EntryError::CommandLine);
    }
    Ok(Kind::Stdio(launch))
}

/// Some clients split `"npx -y server"` into words. Behind the relay nobody would.
fn is_command_line(command: &str) -> bool {
    command.split_once(' ').is_some_and(|(first, rest)| {
        let starts_a_path = first.contains(['/', '\\', '$']);
        !starts_a_path || rest.starts_with('/') || rest.starts_with("--") || rest.starts_with("-y ")
    })
}
