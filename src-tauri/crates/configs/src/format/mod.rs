//! The file formats, and how an entry is found in each.

pub mod front_matter;
pub mod json;
pub mod limits;
pub mod toml;
pub mod yaml;

use std::path::Path;

use scry_home::{FileError, TextFile};
use serde_json::Value as Json;

pub use self::json::{Array, Object, ObjectProp, Value, quote, span};
use crate::{Error, Syntax};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// With comments and trailing commas.
    Json,
    Toml,
    Yaml,
    /// Markdown with YAML at its top.
    FrontMatter,
}

impl Format {
    pub fn of(file: &Path) -> Self {
        match file.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            Some("md") => Self::FrontMatter,
            _ => Self::Json,
        }
    }

    pub fn is_yaml(self) -> bool {
        matches!(self, Self::Yaml | Self::FrontMatter)
    }

    /// YAML has to be turned into JSON first.
    pub fn parse(self, text: &str) -> Result<Object<'_>, Syntax> {
        limits::check_text(self, text)?;
        if self == Self::Toml { toml::parse(text) } else { json::parse(text) }
    }
}

pub fn parse(file: &TextFile) -> Result<Object<'_>, Error> {
    Format::of(&file.path).parse(&file.text).map_err(Error::broken(&file.path))
}

/// A config that may have to be created, in which case it starts as `blank`.
pub fn read_or_blank(path: &Path, blank: &str) -> Result<TextFile, Error> {
    match TextFile::read(path) {
        Err(FileError::NotFound { .. }) => Ok(TextFile::blank(path, blank)),
        file => Ok(file?),
    }
}

/// A file that Scry never writes. It is read as its client reads it, so that a stray byte hides no rule.
pub fn read_settings(path: &Path) -> Result<Json, Error> {
    let text = TextFile::read_lossy(path)?;
    Ok(Value::Object(Format::of(path).parse(&text).map_err(Error::broken(path))?).into())
}

/// What an entry's text is.
#[derive(Debug, Clone)]
pub enum Notation {
    /// The entry's own object.
    Json,
    /// The whole file, since an entry's keys may be anywhere in it. These keys lead to the entry.
    Toml(Vec<String>),
}

impl Notation {
    pub fn entry<'t>(&self, text: &'t str) -> Option<Object<'t>> {
        let Self::Toml(keys) = self else { return json::parse(text).ok() };
        keys.iter().try_fold(toml::parse(text).ok()?, |object, key| {
            match object.properties.into_iter().find(|member| member.name.as_str() == key)?.value {
                Value::Object(inner) => Some(inner),
                _ => None,
            }
        })
    }

    pub fn key(&self, name: &str) -> String {
        match self {
            Self::Json => quote(name),
            Self::Toml(_) => toml::key(name),
        }
    }

    /// `value` is written out already, and `space` is what follows a colon in this file.
    pub fn member(&self, key: &str, space: &str, value: &str) -> String {
        match self {
            Self::Json => format!("{}:{space}{value}", self.key(key)),
            Self::Toml(_) => format!("{}{space}={space}{value}", self.key(key)),
        }
    }

    pub fn object<K: AsRef<str>>(&self, members: &[(K, String)]) -> String {
        let members: Vec<_> =
            members.iter().map(|(key, value)| self.member(key.as_ref(), " ", value)).collect();
        format!("{{ {} }}", members.join(", "))
    }

    /// A value on one line.
    pub fn render(&self, value: &Json) -> String {
        match value {
            Json::Array(items) => list(items.iter().map(|item| self.render(item))),
            Json::Object(members) => {
                self.object(&Vec::from_iter(members.iter().map(|(key, it)| (key, self.render(it)))))
            }
            other => other.to_string(),
        }
    }
}

/// Items that are written out already, as a list in either notation.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}
