//! The tools for notes and bookmarks.

use schemars::JsonSchema;
use scry_api::{
    Error,
    contexts::{ContentContext, ContextSubject},
    library::{self, ContentType, ItemDraft, ItemState, LibraryError, LibraryItem, text},
};
use scry_serve::{Answer, Failure, Spec, Toolbox};
use serde::Deserialize;
use serde_json::json;

use super::{
    LibraryServer,
    editing::{Labels, Replacement, Update, set},
    lookup::{Lines, Search},
};

pub const INSTRUCTIONS: &str = "The user's notes and bookmarks. Call get_context first. In one answer it gives \
    the counts, the top tags and those used together (the user's vocabulary), the saved filters in the user's \
    order of priority, and the items recently used, created and modified. Then find items with search_items and \
    read one with get_item. Reuse the user's tags in create_note and create_bookmark. Use edit_content for a small \
    change, and update_item with expected_updated_at for a larger one.";
const MOST_MATCHES: usize = 50;
const LINE_LENGTH: usize = 500;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Bookmark,
    Note,
}

impl Kind {
    fn types(kind: Option<Self>) -> &'static [ContentType] {
        match kind {
            Some(Self::Bookmark) => &[ContentType::Bookmark],
            Some(Self::Note) => &[ContentType::Note],
            None => ContextSubject::Content.types(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    /// From get_context or search_items.
    id: String,
    /// The item's type; the id alone is enough.
    r#type: Option<Kind>,
}

#[derive(Deserialize, JsonSchema)]
struct SearchItems {
    #[serde(flatten)]
    search: Search,
    /// Only notes, or only bookmarks.
    r#type: Option<Kind>,
}

#[derive(Deserialize, JsonSchema)]
struct GetItem {
    #[serde(flatten)]
    which: Which,
    /// False leaves the content out.
    include_content: Option<bool>,
    #[serde(flatten)]
    lines: Lines,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Field {
    Content,
    Title,
    Description,
}

#[derive(Deserialize, JsonSchema)]
struct SearchInContent {
    #[serde(flatten)]
    which: Which,
    /// Literal text, within one line.
    #[schemars(length(min = 1))]
    query: String,
    /// Where to look; the content by default.
    fields: Option<Vec<Field>>,
    /// False by default.
    case_sensitive: Option<bool>,
    /// Lines to show before and after each match; 2 by default.
    #[schemars(range(min = 0, max = 10))]
    context_lines: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct CreateNote {
    #[serde(flatten)]
    labels: Labels,
    /// Markdown. Its first line stands in for a missing title.
    content: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct CreateBookmark {
    /// The address. It is not fetched.
    url: String,
    #[serde(flatten)]
    labels: Labels,
    /// Notes on the page, as Markdown.
    content: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct EditContent {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    replacement: Replacement,
}

#[derive(Deserialize, JsonSchema)]
struct UpdateItem {
    #[serde(flatten)]
    which: Which,
    /// A bookmark's new address.
    url: Option<String>,
    #[serde(flatten)]
    update: Update,
}

pub(super) fn tools() -> Toolbox<LibraryServer> {
    let get_context = Spec::reads(
        "get_context",
        "Call this first. Summarises the user's notes and bookmarks: counts, top tags, tags used together, saved \
         filters in the user's order, and the items recently used, created and modified, with previews.",
    );
    Toolbox::default()
        .tool(get_context.output::<ContentContext>(), LibraryServer::get_context)
        .tool(Spec::reads("search_items", "Finds notes and bookmarks by words, tags or a saved filter. Gives previews; get_item gives the content."), search_items)
        .tool(Spec::reads("get_item", "Reads a note or bookmark, or some lines of it."), get_item)
        .tool(Spec::reads("search_in_content", "Finds the lines of one item that hold a text."), search_in_content)
        .tool(Spec::reads("list_tags", "Lists the tags of notes and bookmarks, the most used first."), LibraryServer::list_tags)
        .tool(Spec::reads("list_filters", "Lists the saved filters in the user's order, with ids for search_items."), LibraryServer::list_filters)
        .tool(Spec::adds("create_note", "Saves a new note."), create_note)
        .tool(Spec::adds("create_bookmark", "Saves a new bookmark. A URL that is already saved is refused, with its id."), create_bookmark)
        .tool(Spec::changes("edit_content", "Replaces one passage of an item's content."), edit_content)
        .tool(Spec::changes("update_item", "Replaces the given fields of a note or bookmark, and keeps the others."), update_item)
}

impl LibraryServer {
    /// Agents do not see into the trash.
    pub(super) fn item_among(&self, types: &[ContentType], id: &str) -> Result<LibraryItem, Error> {
        let item = library::item(&self.context(), id.trim())?;
        match item.head {
            ref head if !types.contains(&head.kind) => {
                Err(LibraryError::invalid("id", format!("is that of a {}", head.kind)).into())
            }
            ref head if head.state == ItemState::Trashed => Err(LibraryError::Trashed(head.kind).into()),
            _ => Ok(item),
        }
    }

    fn item(&self, which: &Which) -> Result<LibraryItem, Error> {
        self.item_among(Kind::types(which.r#type), &which.id)
    }
}

fn search_items(server: &LibraryServer, given: SearchItems) -> Result<Answer, Failure> {
    server.search(Kind::types(given.r#type), given.search)
}

fn get_item(server: &LibraryServer, given: GetItem) -> Result<Answer, Failure> {
    let item = server.item(&given.which)?;
    Answer::json(&server.hand_out(&item, given.include_content.unwrap_or(true).then_some(given.lines))?)
}

fn search_in_content(server: &LibraryServer, given: SearchInContent) -> Result<Answer, Failure> {
    let ItemDraft { content, title, description, .. } = server.item(&given.which)?.fields;
    let compared =
        |text: &str| if given.case_sensitive == Some(true) { text.to_owned() } else { text.to_lowercase() };
    let (query, around) = (compared(&given.query), given.context_lines.unwrap_or(2));
    let (mut matches, mut total) = (Vec::new(), 0);
    for field in
        given.fields.iter().flatten().chain(given.fields.is_none().then_some(&Field::Content)).take(3)
    {
        let lines: Vec<_> = match field {
            Field::Content => content.lines().collect(),
            Field::Title => title.lines().collect(),
            Field::Description => description.lines().collect(),
        };
        for place in (0..lines.len()).filter(|place| compared(lines[*place]).contains(&query)) {
            total += 1;
            if matches.len() < MOST_MATCHES {
                let near = &lines[place.saturating_sub(around)..lines.len().min(place + around + 1)];
                let context: Vec<_> =
                    near.iter().map(|line| shortened(line, &compared(line), &query)).collect();
                matches.push(json!({"field": field, "line": place + 1, "context": context.join("\n")}));
            }
        }
    }
    Answer::json(&json!({"matches": matches, "total_matches": total}))
}

/// Of a long line, the part around the match, or else its start.
fn shortened(line: &str, compared: &str, query: &str) -> String {
    if line.chars().nth(LINE_LENGTH).is_none() {
        return line.to_owned();
    }
    let before = compared.find(query).map_or(0, |at| compared[..at].chars().count());
    let start = line.char_indices().nth(before.saturating_sub(LINE_LENGTH / 2)).map_or(0, |(at, _)| at);
    let part = text::preview(&line[start..], LINE_LENGTH);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{part}{}", dots(start > 0), dots(part.len() < line[start..].trim().len()))
}

fn create_note(server: &LibraryServer, given: CreateNote) -> Result<Answer, Failure> {
    let draft = ItemDraft { content: given.content.unwrap_or_default(), ..ItemDraft::default() };
    server.create(ContentType::Note, given.labels, draft)
}

fn create_bookmark(server: &LibraryServer, given: CreateBookmark) -> Result<Answer, Failure> {
    let draft =
        ItemDraft { url: given.url, content: given.content.unwrap_or_default(), ..ItemDraft::default() };
    server.create(ContentType::Bookmark, given.labels, draft)
}

fn edit_content(server: &LibraryServer, given: EditContent) -> Result<Answer, Failure> {
    let id = server.item(&given.which)?.head.id;
    server.replace(&id, &given.replacement, None)
}

fn update_item(server: &LibraryServer, given: UpdateItem) -> Result<Answer, Failure> {
    let id = server.item(&given.which)?.head.id;
    server.update(&id, given.update, |draft| set(&mut draft.url, &given.url))
}
