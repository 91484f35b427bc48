//! What an item is, and what may be saved as one.

use std::fmt;

use chrono::{DateTime, SecondsFormat, SubsecRound, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::{Error, template, text};

pub(crate) const CONTENT_BYTES: usize = 4 << 20;
/// For a title, a description or a URL.
const FIELD_BYTES: usize = 64 << 10;
pub(crate) const NAME_LENGTH: usize = 100;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, specta::Type,
)]
#[serde(rename_all = "snake_case")]
pub enum ContentType {
    Bookmark,
    Note,
    Prompt,
}

impl ContentType {
    pub const ALL: [Self; 3] = [Self::Bookmark, Self::Note, Self::Prompt];
}

impl fmt::Display for ContentType {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(to)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ItemState {
    #[default]
    Active,
    Archived,
    Trashed,
}

impl fmt::Display for ItemState {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(to)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, specta::Type)]
pub struct PromptArgument {
    /// The variable's name in the template.
    pub name: String,
    /// What to give for it.
    pub description: Option<String>,
    /// An optional argument that is not given is empty text.
    #[serde(default)]
    pub required: bool,
}

/// What a person writes. Fields that the item's type does not have are empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct ItemDraft {
    /// A prompt's.
    pub name: String,
    /// A bookmark's.
    pub url: String,
    pub title: String,
    pub description: String,
    pub content: String,
    pub tags: Vec<String>,
    /// A prompt's.
    pub arguments: Vec<PromptArgument>,
}

/// What the library keeps about an item.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct ItemHead {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: ContentType,
    pub state: ItemState,
    /// At first the time of creation.
    pub last_used_at: DateTime<Utc>,
    pub created_at: DateTime<Utc>,
    /// Also the item's version: it rises with each edit, and not when the item is used, archived or trashed.
    pub updated_at: DateTime<Utc>,
    pub archived_at: Option<DateTime<Utc>>,
    pub trashed_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct LibraryItem {
    #[serde(flatten)]
    pub head: ItemHead,
    #[serde(flatten)]
    pub fields: ItemDraft,
}

/// An item in a list.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct ItemSummary {
    #[serde(flatten)]
    pub head: ItemHead,
    /// The title, else the name or URL.
    pub label: String,
    pub name: String,
    pub url: String,
    pub title: String,
    pub description: String,
    /// The start of the content, cut at a word.
    pub preview: String,
    /// Whether the content goes on after the preview.
    pub truncated: bool,
    pub tags: Vec<String>,
    pub arguments: Vec<PromptArgument>,
}

/// The present, as exactly as the library stores it.
pub(crate) fn now() -> DateTime<Utc> {
    Utc::now().trunc_subsecs(3)
}

/// A time as JSON has it.
pub(crate) fn timestamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

/// The version that follows `last`, even if the clock has not moved on.
pub(crate) fn next_version(last: DateTime<Utc>) -> DateTime<Utc> {
    now().max(last + chrono::Duration::milliseconds(1))
}

impl ItemHead {
    pub(crate) fn new(kind: ContentType, at: DateTime<Utc>) -> Self {
        Self {
            id: uuid::Uuid::new_v4().to_string(),
            kind,
            state: ItemState::Active,
            last_used_at: at,
            created_at: at,
            updated_at: at,
            archived_at: None,
            trashed_at: None,
        }
    }

    /// Sets the state that the times imply.
    pub(crate) fn settle(&mut self) {
        self.state = match (self.trashed_at, self.archived_at) {
            (Some(_), _) => ItemState::Trashed,
            (None, Some(_)) => ItemState::Archived,
            (None, None) => ItemState::Active,
        };
    }
}

impl ItemDraft {
    /// A prompt's name or a bookmark's URL.
    pub fn address(&self) -> &str {
        if self.name.is_empty() { &self.url } else { &self.name }
    }

    /// The title, else the name or URL.
    pub fn label(&self) -> &str {
        if self.title.is_empty() { self.address() } else { &self.title }
    }

    /// Every field, for a person to read or compare.
    pub fn as_text(&self) -> String {
        let argument = |argument: &PromptArgument| {
            let (optional, about) =
                (if argument.required { "" } else { "?" }, argument.description.as_deref());
            ("Argument", format!("{}{optional} {}", argument.name, about.unwrap_or_default()))
        };
        let fields = [
            ("Name", self.name.clone()),
            ("URL", self.url.clone()),
            ("Title", self.title.clone()),
            ("Description", self.description.clone()),
            ("Tags", self.tags.join(", ")),
        ];
        let filled = fields
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .chain(self.arguments.iter().map(argument));
        let head: String = filled.map(|(label, value)| format!("{label}: {value}\n")).collect();
        format!("{head}\n{}\n", self.content)
    }

    /// What no two items of a type may share, outside the trash.
    pub(crate) fn handle(&self, kind: ContentType) -> Option<String> {
        match kind {
            ContentType::Note => None,
            ContentType::Prompt => Some(text::lowercase(&self.name)),
            ContentType::Bookmark => Url::parse(&self.url).ok().map(String::from),
        }
    }

    /// The draft as it is stored, or why it cannot be.
    pub(crate) fn checked(mut self, kind: ContentType) -> Result<Self, Error> {
        for (field, value, most) in [
            ("title", &self.title, FIELD_BYTES),
            ("description", &self.description, FIELD_BYTES),
            ("url", &self.url, FIELD_BYTES),
            ("content", &self.content, CONTENT_BYTES),
        ] {
            if value.len() > most {
                return Err(Error::invalid(field, format!("is longer than {} KiB", most >> 10)));
            }
        }
        for (field, given, owner) in [
            ("url", !self.url.is_empty(), ContentType::Bookmark),
            ("name", !self.name.is_empty(), ContentType::Prompt),
            ("arguments", !self.arguments.is_empty(), ContentType::Prompt),
        ] {
            if given && kind != owner {
                return Err(Error::invalid(field, format!("belongs to a {owner}, and this is a {kind}")));
            }
        }
        self.title = text::one_line(&self.title);
        self.description = self.description.trim().to_owned();
        self.tags = text::tags(&self.tags)?;
        match kind {
            ContentType::Bookmark => self.url = web_address(self.url.trim())?,
            ContentType::Note if self.title.is_empty() => {
                self.title = text::title_from(&self.content).ok_or(Error::invalid(
                    "title",
                    "is empty, and so is the content. Give the note either",
                ))?;
            }
            ContentType::Note => {}
            ContentType::Prompt => self.check_prompt()?,
        }
        Ok(self)
    }

    fn check_prompt(&mut self) -> Result<(), Error> {
        self.name = self.name.trim().to_owned();
        if !(1..=NAME_LENGTH).contains(&self.name.chars().count()) || !self.name.chars().all(text::fits_name)
        {
            let problem =
                format!("must be 1 to {NAME_LENGTH} letters, digits, `-`, `_` or `.`, such as code-review");
            return Err(Error::invalid("name", problem));
        }
        if self.content.trim().is_empty() {
            return Err(Error::invalid("content", "is empty. Write the prompt's template"));
        }
        for argument in &mut self.arguments {
            argument.name = argument.name.trim().to_owned();
            argument.description = argument.description.as_deref().and_then(text::unless_blank);
        }
        Ok(template::check(&self.content, &self.arguments)?)
    }
}

/// The URL as typed, with a scheme before a bare host. One that is a program is refused: links get opened.
fn web_address(typed: &str) -> Result<String, Error> {
    let refused = |problem| Err(Error::invalid("url", problem));
    match Url::parse(typed) {
        Ok(url) if matches!(url.scheme(), "javascript" | "data" | "vbscript") => {
            refused(format!("is a `{}:` program, not an address", url.scheme()))
        }
        Ok(url) if typed.contains(char::is_control) => Ok(url.into()),
        // `localhost:3000` parses as a scheme and a path.
        Ok(url) if !url.path().starts_with(|c: char| c.is_ascii_digit()) || url.scheme() == "tel" => {
            Ok(typed.to_owned())
        }
        _ => match scheme_for(typed) {
            Some(scheme) => Ok(format!("{scheme}://{typed}")),
            None => {
                refused(format!("must be an address such as https://example.com/page, not `{typed:.120}`"))
            }
        },
    }
}

/// `None` unless `typed` starts with a host. This machine and its network rarely have certificates.
fn scheme_for(typed: &str) -> Option<&'static str> {
    if typed.contains("://") || typed.contains(char::is_whitespace) {
        return None;
    }
    let url = Url::parse(&format!("http://{typed}")).ok()?;
    let is_local = match url.host()? {
        Host::Domain(name) => match name.rsplit_once('.') {
            Some((_, ending)) => ["localhost", "local", "test", "internal"].contains(&ending),
            None if name == "localhost" => true,
            None => return None,
        },
        Host::Ipv4(ip) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
        Host::Ipv6(ip) => ip.is_loopback() || ip.is_unique_local(),
    };
    Some(if is_local && url.port() != Some(443) { "http" } else { "https" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_kept_as_typed_completed_or_refused() {
        for (typed, expected) in [
            ("https://Example.com/ü?q=1#top", Some("https://Example.com/ü?q=1#top")),
            ("example.com/page", Some("https://example.com/page")),
            ("localhost:3000/a", Some("http://localhost:3000/a")),
            ("127.0.0.1:8080", Some("http://127.0.0.1:8080")),
            ("[::1]:8080", Some("http://[::1]:8080")),
            ("192.168.1.4/admin", Some("http://192.168.1.4/admin")),
            ("shop.localhost:5173", Some("http://shop.localhost:5173")),
            ("localhost:443", Some("https://localhost:443")),
            ("example.com:8443", Some("https://example.com:8443")),
            ("file:///home/a.pdf", Some("file:///home/a.pdf")),
            ("mailto:a@example.com", Some("mailto:a@example.com")),
            (" JavaScript:alert(1)", None),
            ("java\nscript:alert(1)", None),
            ("data:text/html,x", None),
            ("not an address", None),
            ("https://", None),
            ("", None),
        ] {
            assert_eq!(web_address(typed).ok().as_deref(), expected, "{typed}");
        }
    }
}
