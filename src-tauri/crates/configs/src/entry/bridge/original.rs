//! A remote entry's text from before it was wrapped, with a hole for each value that went into `env`.
//!
//! The holes are filled from the wrapped entry, so no secret is saved here, and a token that was
//! changed in the meantime stays changed.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use scry_home::{DataDir, Digest, files};
use serde::{Deserialize, Serialize};

use super::editor;
use crate::{
    Error,
    entry::{Entry, Relay},
    format::{Notation, json},
};

#[derive(Serialize, Deserialize)]
pub struct Original {
    /// A hash of what the wrapped entry means, whatever fills the holes.
    meaning: String,
    /// For TOML these are only the lines that differ.
    before: String,
    after: String,
}

impl Original {
    pub fn new(plain: &Entry, wrapped: &Entry) -> Option<Self> {
        let (before, after) = match plain.notation {
            Notation::Json => (&*plain.text, &*wrapped.text),
            Notation::Toml(_) => differing_lines(&plain.text, &wrapped.text),
        };
        let holes = holes(wrapped);
        // Two variables may have one value. Both texts have them in one order, so each takes the next.
        let punch = |text: &str| {
            let first =
                holes.iter().fold(text.to_owned(), |text, (hole, value)| text.replacen(value, hole, 1));
            holes.iter().fold(first, |text, (hole, value)| text.replace(value, hole))
        };
        let original = Self { meaning: meaning(wrapped)?, before: punch(before), after: punch(after) };
        (original.restore(wrapped).as_ref() == Some(&plain.text)).then_some(original)
    }

    /// `None` if the entry has been edited in a way that the original would lose.
    pub fn restore(&self, wrapped: &Entry) -> Option<String> {
        let holes = holes(wrapped);
        let fill =
            |text: &str| holes.iter().fold(text.to_owned(), |text, (hole, value)| text.replace(hole, value));
        let (before, after, text) = (fill(&self.before), fill(&self.after), &wrapped.text);
        let restored = match wrapped.notation {
            Notation::Toml(_) => {
                (text.matches(&after).count() == 1).then(|| text.replacen(&after, &before, 1))
            }
            // A client that saves the file lays the entry out anew.
            Notation::Json => {
                (*text == after || json::comments(text, 0..text.len()).is_empty()).then_some(before)
            }
        };
        let restored =
            wrapped.with_text(restored.filter(|_| meaning(wrapped).as_ref() == Some(&self.meaning))?)?;
        let crate::entry::Kind::Remote(remote) = &restored.kind else { return None };
        (super::server(wrapped).as_ref() == Some(&remote.server)).then_some(restored.text)
    }

    pub fn load(data: &DataDir, file: &Path, id: &str) -> Option<Self> {
        serde_json::from_slice(&fs::read(path(data, file, id)).ok()?).ok()
    }

    pub fn save(&self, data: &DataDir, file: &Path, id: &str) -> Result<(), Error> {
        let path = path(data, file, id);
        let text = serde_json::json!(self).to_string();
        Ok(files::write_private(&path, text.as_bytes())
            .map_err(scry_home::Error::io("save an entry as", &path))?)
    }

    pub fn forget(data: &DataDir, file: &Path, id: &str) {
        match fs::remove_file(path(data, file, id)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                tracing::warn!("cannot delete a saved entry: {cause}")
            }
            _ => {}
        }
    }
}

fn path(data: &DataDir, file: &Path, id: &str) -> PathBuf {
    let mut digest = Digest::default();
    digest.add(file.as_os_str().as_encoded_bytes());
    digest.add(id);
    data.backups().join("entries").join(digest.finish() + ".json")
}

/// Each string variable's hole, with its value as it is written.
fn holes(wrapped: &Entry) -> Vec<(String, String)> {
    let (editor, env) = (editor(wrapped), wrapped.dialect.env);
    let hole = |(variable, _)| Some((format!("\0{variable}\0"), editor.literal(&[env, variable])?));
    crate::entry::remote::pairs(&wrapped.body()[env]).filter_map(hole).collect()
}

fn meaning(wrapped: &Entry) -> Option<String> {
    let anyones = Relay::new("scry", "");
    let mut value = wrapped.repointed(&anyones)?.value;
    let base = crate::entry::nesting(&value).0;
    let env = base.iter().chain([&wrapped.dialect.env]).try_fold(&mut value, |outer, key| outer.get_mut(key));
    for variable in env.and_then(|env| env.as_object_mut()).into_iter().flat_map(|env| env.values_mut()) {
        if variable.is_string() {
            variable.take();
        }
    }
    // Claude Code spells this default out when it saves an entry.
    value.as_object_mut()?.retain(|key, value| key != "env" || *value != serde_json::json!({}));
    value.sort_all_objects();
    Some(Digest::of(value.to_string().as_bytes()))
}

/// What is left of two texts without the lines that they start and end with alike.
fn differing_lines<'a>(one: &'a str, other: &'a str) -> (&'a str, &'a str) {
    fn alike<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(one, other)| one == other).map(|(line, _)| line.len()).sum()
    }
    let start = alike(one.split_inclusive('\n').zip(other.split_inclusive('\n')));
    let (one, other) = (&one[start..], &other[start..]);
    let end = alike(one.split_inclusive('\n').rev().zip(other.split_inclusive('\n').rev()));
    (&one[..one.len() - end], &other[..other.len() - end])
}
