//! The reading tools that both servers have.

use schemars::JsonSchema;
use scry_api::{
    contexts,
    library::{self, ContentType, ItemQuery, ItemState, LibraryItem, SortBy, SortOrder, TagMatch},
};
use scry_serve::{Answer, Failure, NoArguments};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{LibraryServer, lock, shown};

const PAGE: u32 = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// Words that must all occur, or their beginnings. Quotes make a phrase.
    query: Option<String>,
    /// Only items with these tags.
    tags: Option<Vec<String>>,
    /// Whether an item needs all of the tags (the default) or any.
    tag_match: Option<TagMatch>,
    /// Only items of this saved filter.
    filter_id: Option<String>,
    /// Search the archive instead.
    archived: Option<bool>,
    /// By default the best match comes first, or without a query the last used.
    sort_by: Option<SortBy>,
    /// By default titles ascend and times descend.
    sort_order: Option<SortOrder>,
    /// How many to return; 20 by default.
    #[schemars(range(min = 1, max = 100))]
    limit: Option<u32>,
    /// How many to skip.
    offset: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Lines {
    /// The first line of the content to return, counted from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The last line to return.
    #[schemars(range(min = 1))]
    end_line: Option<usize>,
}

impl LibraryServer {
    pub(super) fn search(&self, types: &[ContentType], search: Search) -> Result<Answer, Failure> {
        let query = ItemQuery {
            types: types.to_vec(),
            state: if search.archived == Some(true) { ItemState::Archived } else { ItemState::Active },
            text: search.query.unwrap_or_default(),
            tags: search.tags.unwrap_or_default(),
            tag_match: search.tag_match.unwrap_or_default(),
            filter_id: search.filter_id,
            sort_by: search.sort_by,
            sort_order: search.sort_order,
            offset: search.offset.unwrap_or(0),
            limit: search.limit.unwrap_or(PAGE),
        };
        let found = library::search(&self.context(), &query)?;
        Answer::json(&json!({
            "items": found.items.iter().map(shown).collect::<Vec<_>>(),
            "total": found.total,
            "offset": query.offset,
            "limit": query.limit,
            "has_more": query.offset.saturating_add(query.limit) < found.total,
        }))
    }

    pub(super) fn list_tags(&self, _: NoArguments) -> Result<Answer, Failure> {
        Answer::json(&json!({"tags": library::tags(&self.context(), self.subject.types())?}))
    }

    pub(super) fn list_filters(&self, _: NoArguments) -> Result<Answer, Failure> {
        Answer::json(&json!({"filters": contexts::filters(&self.context(), self.subject)?}))
    }

    /// The item for a client, with these lines of its content or else none. A later update that names no
    /// version is taken to be based on this one.
    pub fn hand_out(&self, item: &LibraryItem, lines: Option<Lines>) -> Result<Value, Failure> {
        let shown = with_lines(item, lines)?;
        lock(&self.versions).insert(item.head.id.clone(), item.head.updated_at);
        Ok(shown)
    }
}

pub fn with_lines(item: &LibraryItem, lines: Option<Lines>) -> Result<Value, Failure> {
    let all: Vec<_> = item.fields.content.split_inclusive('\n').collect();
    let mut shown = shown(item);
    shown["total_lines"] = all.len().into();
    let Some(Lines { start_line, end_line }) = lines else {
        shown.as_object_mut().map(|fields| fields.shift_remove("content"));
        return Ok(shown);
    };
    let (start, end) = (start_line.unwrap_or(1), end_line.unwrap_or(usize::MAX).min(all.len()));
    if start > end.max(1) {
        let problem =
            format!("`start_line` must be from 1 to {}: the content has {} lines.", end.max(1), all.len());
        return Err(Failure::new(problem));
    }
    shown["content"] = all[start - 1..end].concat().into();
    if end - (start - 1) < all.len() {
        shown["start_line"] = start.into();
        shown["end_line"] = end.into();
    }
    Ok(shown)
}
