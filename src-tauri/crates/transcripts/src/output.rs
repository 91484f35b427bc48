//! What a client gave the model for a tool's result.

use scry_wire::{
    describe::shorten,
    json::{Json, Object},
};

use crate::Text;

/// A result that has not been taken apart. Most are those of built-in tools, which nobody asks for.
pub struct RawOutput<'a> {
    json: Option<Raw<'a>>,
    read: fn(Json<'_>) -> Output<'_>,
}

enum Raw<'a> {
    InLine(Json<'a>),
    Copied(String),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Output<'a> {
    pub parts: Vec<Part<'a>>,
    /// The bytes that it takes in the transcript.
    pub size: usize,
    pub mark: Option<Mark>,
    /// It is the client's copy of the server's result. The transcript does not say what the model got of it.
    pub is_copy: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// Without the client's own wrapping.
    Text(Text<'a>),
    /// Something that has no text, by its kind, such as `image`.
    Media(String),
}

/// The client says that the model did not get all of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Cut,
    /// The whole is in a file.
    File,
}

impl<'a> RawOutput<'a> {
    pub(crate) fn new(json: Option<Json<'a>>, read: fn(Json<'_>) -> Output<'_>) -> Self {
        Self { json: json.map(Raw::InLine), read }
    }

    pub fn read(&self) -> Output<'_> {
        let json = self.json.as_ref().and_then(|raw| match raw {
            Raw::InLine(json) => Some(*json),
            Raw::Copied(text) => Json::parse(text),
        });
        json.map(self.read).unwrap_or_default()
    }

    pub(crate) fn owned(&self) -> RawOutput<'static> {
        let text = self.json.as_ref().map(|raw| match raw {
            Raw::InLine(json) => json.text(),
            Raw::Copied(text) => text,
        });
        RawOutput { json: text.map(|text| Raw::Copied(text.to_owned())), read: self.read }
    }
}

impl<'a> Output<'a> {
    /// A string, or a list of content blocks.
    pub(crate) fn of_content(content: Json<'a>) -> Self {
        let block = |block: &Object<'a>| match block
            .string("text")
            .or_else(|| block.object("resource").string("text"))
        {
            Some(text) => Part::Text(text),
            None => Part::media(block.string("type").unwrap_or_default().trim_start_matches("input_")),
        };
        let parts = match content.string() {
            Some(text) => vec![Part::Text(text)],
            None => content.objects().iter().map(block).collect(),
        };
        Self { parts, size: content.text().len(), ..Self::default() }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Text(text) = part { Some(text.as_ref()) } else { None })
    }

    /// Gives it the mark if one of its texts is `such`.
    pub(crate) fn marked(self, mark: Mark, such: impl Fn(&str) -> bool) -> Self {
        Self { mark: self.mark.or_else(|| self.texts().any(such).then_some(mark)), ..self }
    }

    /// Replaces each text for which `unwrap` gives another.
    pub(crate) fn unwrapped(mut self, unwrap: impl Fn(&str) -> Option<String>) -> Self {
        for part in &mut self.parts {
            if let Part::Text(text) = part
                && let Some(inner) = unwrap(text)
            {
                *text = inner.into();
            }
        }
        self
    }
}

impl Part<'_> {
    /// From a kind, or a MIME type.
    pub(crate) fn media(kind: &str) -> Self {
        Self::Media(shorten(kind.split('/').next().unwrap_or(kind), 40))
    }
}
