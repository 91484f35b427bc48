//! The HTML that browsers export bookmarks as. It leaves most elements unclosed, so it is read as tokens:
//! `H3` names the folder that the next `DL` holds, `A` is a bookmark, and `DD` describes it.

use std::collections::{HashMap, hash_map::Entry};

use chrono::DateTime;
use html5gum::{StartTag, Token, Tokenizer};

use super::{FileRemark, Found, Incoming, Origin, sources::Source};
use crate::{ContentType, ItemDraft, ItemHead, LibraryItem, item::now, text};

/// Folders that the browser made say nothing about a bookmark. Some are marked, in any language.
const BUILT_IN_MARKS: &[&str] = &["personal_toolbar_folder", "unfiled_bookmarks_folder"];
const BUILT_IN_FOLDERS: &[&str] = &[
    "bookmarks",
    "bookmarks-bar",
    "bookmarks-menu",
    "bookmarks-toolbar",
    "favorites",
    "favorites-bar",
    "mobile-bookmarks",
    "other-bookmarks",
    "other-favorites",
];
/// Each bookmark has a copy of its folders' names, so only so many of the nearest become tags.
const DEEPEST_FOLDERS: usize = 20;

pub fn is_export(text: &str) -> bool {
    let start = text[..text.floor_char_boundary(16 << 10)].to_ascii_lowercase();
    start.contains("netscape-bookmark")
        || (start.contains("<dl") && start.contains("<dt") && start.contains("add_date"))
}

/// What the text that comes next belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Nothing,
    Folder,
    Title,
    /// Between a bookmark and its description.
    Gap,
    Description,
}

pub fn read(source: &Source, found: &mut Found) {
    let (mut links, mut folders, mut folder) = (Vec::<LibraryItem>::new(), Vec::new(), String::new());
    let mut reading = Reading::Nothing;
    for Ok(token) in Tokenizer::new(source.text.as_str()) {
        match token {
            Token::StartTag(tag) => match tag.name.as_slice() {
                b"h3" => {
                    let is_built_in = BUILT_IN_MARKS.iter().any(|mark| attribute(&tag, mark).is_some());
                    folder.clear();
                    reading = if is_built_in { Reading::Nothing } else { Reading::Folder };
                }
                b"dl" => {
                    folders.push(text::tag(text::preview(&std::mem::take(&mut folder), text::TAG_LENGTH)));
                    reading = Reading::Nothing;
                }
                b"a" if reading != Reading::Description && attribute(&tag, "href").is_some() => {
                    links.push(link(&tag, &folders, source));
                    reading = Reading::Title;
                }
                b"dd" if matches!(reading, Reading::Title | Reading::Gap) => reading = Reading::Description,
                b"dt" | b"dd" | b"hr" => reading = Reading::Nothing,
                _ => {}
            },
            Token::EndTag(tag) => match tag.name.as_slice() {
                b"a" if reading == Reading::Title => reading = Reading::Gap,
                b"h3" => reading = Reading::Nothing,
                b"dl" => {
                    folders.pop();
                    reading = Reading::Nothing;
                }
                _ => {}
            },
            Token::String(bytes) => {
                let text = String::from_utf8_lossy(&bytes);
                match (reading, links.last_mut()) {
                    (Reading::Folder, _) => folder += &text,
                    (Reading::Title, Some(link)) => link.fields.title += &text,
                    (Reading::Description, Some(link)) => link.fields.description += &text,
                    _ => {}
                }
            }
            _ => {}
        }
    }
    if !folders.is_empty() {
        found
            .report
            .warnings
            .push(FileRemark::new(&source.file, "it ends inside a folder, so it may be cut short"));
    }
    keep(links, source, found);
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).trim().to_owned())
}

fn link(tag: &StartTag<()>, folders: &[String], source: &Source) -> LibraryItem {
    let time = |name| {
        let count = attribute(tag, name)?.parse::<i64>().ok().filter(|count| *count > 0)?;
        // Seconds, but some programs write milliseconds or microseconds.
        let readings = [count.saturating_mul(1000), count, count / 1000];
        readings.into_iter().filter_map(DateTime::from_timestamp_millis).find(|time| *time <= now())
    };
    let mut head = ItemHead::new(ContentType::Bookmark, time("add_date").unwrap_or(source.modified));
    head.updated_at = head.created_at.max(time("last_modified").unwrap_or_default());
    head.last_used_at = head.created_at.max(time("last_visit").unwrap_or_default());
    let folders = &folders[folders.len().saturating_sub(DEEPEST_FOLDERS)..];
    let mut tags: Vec<_> =
        folders.iter().filter(|name| !BUILT_IN_FOLDERS.contains(&name.as_str())).cloned().collect();
    tags.extend(attribute(tag, "tags").unwrap_or_default().split(',').map(str::to_owned));
    let url = attribute(tag, "href").unwrap_or_default();
    LibraryItem { head, fields: ItemDraft { url, tags, ..ItemDraft::default() } }
}

/// A URL that stands in several folders is one bookmark with all their tags.
fn keep(links: Vec<LibraryItem>, source: &Source, found: &mut Found) {
    let mut places = HashMap::new();
    // Firefox lists its own saved searches as `place:` links.
    for LibraryItem { head, fields } in
        links.into_iter().filter(|link| !link.fields.url.starts_with("place:"))
    {
        let label = text::one_line(fields.label());
        let fields = match fields.checked(head.kind) {
            Ok(fields) => fields,
            Err(error) => {
                let remark = FileRemark::new(&source.file, format!("left out \"{label:.80}\": {error}"));
                found.report.warnings.push(remark);
                continue;
            }
        };
        match places.entry(fields.handle(head.kind)) {
            Entry::Vacant(place) => {
                place.insert(found.items.len());
                let item = LibraryItem { head, fields };
                found.items.push(Incoming { item, origin: Origin::Browser, file: source.file.clone() });
            }
            Entry::Occupied(place) => complete(&mut found.items[*place.get()].item.fields, &fields),
        }
    }
}

/// Adds what `other` says about the same URL, and replaces nothing.
pub fn complete(fields: &mut ItemDraft, other: &ItemDraft) {
    for (own, offered) in [(&mut fields.title, &other.title), (&mut fields.description, &other.description)] {
        if own.is_empty() {
            own.clone_from(offered);
        }
    }
    if let Ok(tags) = text::tags(&[fields.tags.as_slice(), &other.tags].concat()) {
        fields.tags = tags;
    }
}
