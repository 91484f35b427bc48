//! Items as resources: `scry://notes/{id}`, `scry://bookmarks/{id}` and `scry://prompts/{name}`.

use rmcp::model::{Resource, ResourceContents, ResourceTemplate};
use scry_api::{
    Context, ErrorCode, Result,
    contexts::ContextSubject,
    library::{self, ContentType, ItemSummary, LibraryItem, text},
};
use scry_serve::{Change, Changes};
use url::form_urlencoded;

use super::LibraryServer;

const MARKDOWN: &str = "text/markdown";

fn prefix(kind: ContentType) -> String {
    format!("scry://{kind}s/")
}

fn uri(kind: ContentType, id: &str, name: &str) -> String {
    let key = if name.is_empty() { id } else { name };
    prefix(kind) + &form_urlencoded::byte_serialize(key.as_bytes()).collect::<String>()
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
pub(super) fn read(server: &LibraryServer, uri: &str) -> Result<Option<ResourceContents>> {
    let Some((kind, key)) = split(server.subject, uri) else { return Ok(None) };
    let key = form_urlencoded::parse(key.as_bytes()).next().unwrap_or_default().0;
    match if kind == ContentType::Prompt {
        library::prompt(&server.context(), &key)
    } else {
        server.item_among(&[kind], &key)
    } {
        Ok(item) => Ok(Some(ResourceContents::text(document(&item), uri).with_mime_type(MARKDOWN))),
        Err(error) if error.code == ErrorCode::Storage => Err(error),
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
pub fn announce_changes(
    context: &Context,
    subject: ContextSubject,
    changes: Changes,
) -> Result<impl Sized + use<>> {
    library::follow(context, move |items| {
        let Some(mut items) = items else { return changes.announce(Change::Everything) };
        items.retain(|item| subject.types().contains(&item.kind));
        if !items.is_empty() {
            let resources = items.iter().map(|item| Change::Resource(uri(item.kind, &item.id, &item.name)));
            resources
                .chain([Change::ResourceList, Change::PromptList])
                .for_each(|change| changes.announce(change));
        }
    })
}
