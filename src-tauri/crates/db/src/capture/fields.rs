//! One value on its way from a column to a line, or from a line to a column. Both ways redact it and bound it.

use chrono::{DateTime, SecondsFormat};
use rusqlite::types::{FromSql, FromSqlResult, Value, ValueRef};
use scry_home::Os;
use scry_redact::Redactor;
use scry_wire::{
    MAX_FRAME,
    describe::Progress,
    json::{Json, Object},
};
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde_json::json;

use crate::{
    body::Body,
    columns::{self},
};

const MAX_NAME: usize = 4096;
const MAX_WORDS: usize = 32 << 10;
const MAX_TEXT: usize = 64 << 10;
const MAX_JSON: usize = 1 << 20;
/// The start of the year 2500. OTLP's nanoseconds end a little later.
const LAST_MICROS: i64 = 16_725_225_600_000_000;

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    /// A column, or for a link the expression that gives its value.
    pub sql: &'static str,
    pub kind: Kind,
    pub is_column: bool,
    pub is_needed: bool,
}

#[derive(Clone, Copy)]
pub enum Kind {
    /// An identifier that rows are matched by, so it is kept exactly.
    Key,
    /// A key that spells out its client and session.
    TurnKey,
    Name,
    Path,
    Text,
    /// What people and models wrote, which a capture may leave out.
    Conversation,
    Frame,
    Time,
    Number(i64, i64),
    /// 64 bits as hex, since most JSON readers would round the number.
    Hash,
    Flag,
    Word(fn(&str) -> bool),
    Command,
    Object,
    /// Arguments' names and types, which would pass for secrets under their names.
    Types,
    Progress,
}

impl Field {
    pub const fn new(name: &'static str, column: &'static str, kind: Kind) -> Self {
        Self { name, sql: column, kind, is_column: true, is_needed: false }
    }

    /// A field that is not stored as it stands.
    pub const fn link(name: &'static str, sql: &'static str, kind: Kind) -> Self {
        Self { is_column: false, ..Self::new(name, sql, kind) }
    }

    pub const fn needed(self) -> Self {
        Self { is_needed: true, ..self }
    }
}

pub fn is_word<T: DeserializeOwned>(text: &str) -> bool {
    word::<T>(text).is_some()
}

pub fn word<T: DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(IntoDeserializer::<serde::de::value::Error>::into_deserializer(text)).ok()
}

impl Kind {
    /// A stored value as JSON text.
    pub fn write(self, value: ValueRef, redactor: &Redactor) -> FromSqlResult<String> {
        let json = match self {
            Self::Time => {
                let time = columns::time(value.as_i64()?.clamp(0, LAST_MICROS));
                json!(time.to_rfc3339_opts(SecondsFormat::Micros, true))
            }
            Self::Number(least, most) => json!(value.as_i64()?.clamp(least, most)),
            Self::Hash => json!(format!("{:016x}", value.as_i64()?)),
            // Masks would make two turns one.
            Self::TurnKey if redactor.text(value.as_str()?) != value.as_str()? => {
                json!(format!("{:032x}", xxhash_rust::xxh3::xxh3_128(value.as_bytes()?)))
            }
            Self::Flag => json!(value.as_i64()? != 0),
            Self::Command | Self::Object | Self::Types | Self::Progress => {
                let text = value.as_str()?;
                let empty = if matches!(self, Self::Command) { "[]" } else { "{}" };
                let is_fit = Json::parse(text).is_some_and(|json| self.read(json).is_ok());
                return Ok(if is_fit { self.redact(text.to_owned(), redactor) } else { empty.to_owned() });
            }
            _ => json!(self.redact(Body::<String>::column_result(value)?.0, redactor)),
        };
        Ok(json.to_string())
    }

    /// A line's value as it would be stored but for redaction, or else what it should have been.
    pub fn read(self, json: Json) -> Result<Value, String> {
        let text = |limit: usize| json.string().filter(|text| text.len() <= limit);
        let raw = |is_fit: &dyn Fn(&str) -> bool| {
            (json.text().len() <= MAX_JSON && is_fit(json.text())).then(|| json.text().to_owned().into())
        };
        let value = match self {
            Self::Key | Self::TurnKey => text(MAX_TEXT).map(|text| text.into_owned().into()),
            Self::Word(is_known) => {
                text(MAX_WORDS).filter(|text| is_known(text)).map(|text| text.into_owned().into())
            }
            Self::Time => text(64)
                .and_then(|text| DateTime::parse_from_rfc3339(&text).ok())
                .map(|time| time.timestamp_micros())
                .filter(|micros| (0..=LAST_MICROS).contains(micros))
                .map(Value::from),
            Self::Number(least, most) => json
                .number()
                .filter(|number| number.fract() == 0.0 && (least as f64..=most as f64).contains(number))
                .map(|number| (number as i64).into()),
            Self::Hash => {
                text(16).and_then(|text| u64::from_str_radix(&text, 16).ok()).map(|hash| (hash as i64).into())
            }
            Self::Flag => json.text().parse::<bool>().ok().map(Value::from),
            Self::Command => raw(&|text| serde_json::from_str::<Vec<String>>(text).is_ok()),
            Self::Object | Self::Types => raw(&|text| Object::parse(text).is_some()),
            Self::Progress => raw(&|text| serde_json::from_str::<Progress>(text).is_ok()),
            _ => text(usize::MAX).map(|text| text.into_owned().into()),
        };
        value.ok_or_else(|| match self {
            Self::Key | Self::TurnKey => "text of at most 64 KiB".to_owned(),
            Self::Word(_) => "a word that this Scry knows".to_owned(),
            Self::Time => "a time such as \"2026-01-31T09:30:00Z\"".to_owned(),
            Self::Number(least, most) => format!("a whole number from {least} to {most}"),
            Self::Hash => "16 hex digits".to_owned(),
            Self::Flag => "true or false".to_owned(),
            Self::Command => "a list of words of at most 1 MiB".to_owned(),
            Self::Object | Self::Types | Self::Progress => "an object of at most 1 MiB".to_owned(),
            _ => "text".to_owned(),
        })
    }

    /// Text of this kind under today's rules, and cut to its limit.
    pub fn redact(self, text: String, redactor: &Redactor) -> String {
        match self {
            Self::Path => redactor.excerpt(local_path(Os::CURRENT, &text), MAX_NAME),
            Self::Name => redactor.excerpt(&text, MAX_NAME),
            Self::Text | Self::Conversation => redactor.excerpt(&text, MAX_TEXT),
            Self::Frame => frame(&text, redactor),
            Self::Command => {
                json!(redactor.words(&serde_json::from_str::<Vec<_>>(&text).unwrap_or_default())).to_string()
            }
            Self::Object => redactor.text(&text).replace(['\r', '\n'], " "),
            Self::Progress => {
                let progress: Progress = serde_json::from_str(&text).unwrap_or_default();
                let message = progress.message.map(|message| redactor.excerpt(&message, MAX_NAME));
                json!(Progress { message, ..progress }).to_string()
            }
            _ => text,
        }
    }
}

/// A stored frame of any role under today's rules.
pub fn frame(text: &str, redactor: &Redactor) -> String {
    let is_message = text.starts_with('{') && scry_wire::Message::parse(text).is_some();
    let mut text = if is_message { redactor.frame(text) } else { redactor.damaged(text) }.into_owned();
    // A control character takes six bytes in a line. Only binary noise has enough of them to matter.
    let escaped = |byte: u8| if byte < 0x20 { 6 } else { 1 + usize::from(b"\"\\".contains(&byte)) };
    if text.len() > MAX_FRAME / 3 && text.bytes().map(escaped).sum::<usize>() > 2 * MAX_FRAME {
        text.truncate(text.floor_char_boundary(MAX_FRAME / 3));
    }
    text
}

/// Windows signs in to the host of a network path as soon as anything looks at it.
fn local_path(os: Os, path: &str) -> &str {
    let rest = path.trim_start_matches(['/', '\\']);
    if os == Os::Windows && path.len() - rest.len() >= 2 { rest } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_a_capture_cannot_name_a_network_path() {
        let paths = [r"\\host\a", r"/\host", "/home/a"];
        assert_eq!(paths.map(|path| local_path(Os::Windows, path)), [r"host\a", "host", "/home/a"]);
        for os in [Os::Linux, Os::Mac] {
            assert_eq!(paths.map(|path| local_path(os, path)), paths);
        }
    }
}
