//! Items as resources: `scry://notes/{id}`, `scry://bookmarks/{id}` and `scry://prompts/{name}`.

use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use scry_home::DataDir;
use scry_serve::{Change, Changes};
use scry_store::{
    Watch,
    columns::{Word, all},
};
use url::form_urlencoded;

use super::Desk;
use crate::{ContentType, ContextSubject, Error, ItemSummary, Library, LibraryItem, text};

const MARKDOWN: &str = "text/markdown";

fn prefix(kind: ContentType) -> String {
    format!("scry://{kind}s/")
}

/// What stands for the item in its URI.
pub fn key<'a>(id: &'a str, name: &'a str) -> &'a str {
    if name.is_empty() { id } else { name }
}

fn uri(kind: ContentType, id: &str, name: &str) -> String {
    prefix(kind) + &form_urlencoded::byte_serialize(key(id, name).as_bytes()).collect::<String>()
}

/// The type that a URI or a URI template is for, and the rest of it.
pub fn split(subject: ContextSubject, uri: &str) -> Option<(ContentType, &str)> {
    subject.types().iter().find_map(|kind| Some((*kind, uri.strip_prefix(&prefix(*kind))?)))
}

pub fn template(kind: ContentType) -> ResourceTemplate {
    let variable = if kind == ContentType::Prompt { "name" } else { "id" };
    ResourceTemplate::new(format!("{}{{{variable}}}", prefix(kind)), kind.to_string())
        .with_description(format!("A {kind} of the library, by its {variable}"))
        .with_mime_type(MARKDOWN)
}

pub fn listed(item: ItemSummary) -> Resource {
    let name = if item.name.is_empty() { &item.label } else { &item.name };
    let mut resource = Resource::new(uri(item.head.kind, &item.head.id, &item.name), text::opening(name));
    resource.title = text::unless_blank(text::opening(&item.title));
    resource.description = text::unless_blank(text::opening(&item.description));
    resource.with_mime_type(MARKDOWN)
}

/// `None` if there is no such item outside the trash.
pub fn read(desk: &Desk, subject: ContextSubject, uri: &str) -> Result<Option<ResourceContents>, Error> {
    let Some((kind, key)) = split(subject, uri) else { return Ok(None) };
    let key = form_urlencoded::parse(key.as_bytes()).next().unwrap_or_default().0;
    match if kind == ContentType::Prompt { desk.library.prompt(&key) } else { desk.item_among(&[kind], &key) }
    {
        Ok(item) => Ok(Some(ResourceContents::text(document(&item), uri).with_mime_type(MARKDOWN))),
        Err(error) if error.is_storage() => Err(error),
        Err(_) => Ok(None),
    }
}

fn document(LibraryItem { fields, .. }: &LibraryItem) -> String {
    let heading = format!("# {}", fields.label());
    let content =
        fields.content.strip_prefix(&format!("{heading}\n")).map_or(fields.content.as_str(), str::trim_start);
    let tags =
        if fields.tags.is_empty() { String::new() } else { format!("Tags: {}", fields.tags.join(", ")) };
    let parts = [heading.as_str(), &fields.url, &fields.description, &tags, content];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Announces each item of the subject that any process saves, moves or deletes from now on.
pub fn announce_changes(subject: ContextSubject, data: &DataDir, changes: Changes) -> Result<Watch, Error> {
    let mut library = Library::open(data)?;
    let mut seen: i64 =
        library.db.query_row("SELECT coalesce(max(revision), 0) FROM item_changes", [], |row| row.get(0))?;
    Library::watch(data, move || {
        library.keep_current().unwrap_or_else(scry_home::log::record);
        let sql = "SELECT revision, kind, id, name FROM item_changes WHERE revision > ? ORDER BY revision";
        let changed = all(&library.db, sql, [seen], |row| {
            let (Word(kind), id, name): (_, String, String) = (row.get(1)?, row.get(2)?, row.get(3)?);
            Ok((row.get(0)?, subject.types().contains(&kind).then(|| uri(kind, &id, &name))))
        });
        let Ok(changed) = changed else { return changes.announce(Change::Everything) };
        seen = changed.last().map_or(seen, |(revision, _)| *revision);
        let uris: Vec<_> = changed.into_iter().filter_map(|(_, uri)| uri).collect();
        if !uris.is_empty() {
            let lists = [Change::ResourceList, Change::PromptList];
            uris.into_iter().map(Change::Resource).chain(lists).for_each(|change| changes.announce(change));
        }
    })
}
