//! The contexts as JSON. The field names are a public contract, and the comments are the output schema's.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{ContentType, ItemCount, ItemSummary, PromptArgument, SavedFilter, SortBy, TagCount, text};

/// Of a title or a description, so that one wordy item cannot fill the context.
const FIELD_LENGTH: usize = 500;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContentContext {
    #[schemars(with = "String")]
    pub generated_at: DateTime<Utc>,
    pub counts: ContentCounts,
    /// Of active items, the most used first.
    pub top_tags: Vec<TagCount>,
    /// Tags that active items most often have together.
    pub tag_pairs: Vec<TagPair>,
    /// In sidebar order, which is the user's priority.
    pub filters: Vec<ContextFilter>,
    /// By `last_used_at`, the latest first.
    pub recent_items: Vec<ContextItem>,
    /// By `created_at`.
    pub recently_created: Vec<ContextItem>,
    /// By `updated_at`.
    pub recently_modified: Vec<ContextItem>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PromptContext {
    #[schemars(with = "String")]
    pub generated_at: DateTime<Utc>,
    pub counts: StateCounts,
    /// Of active prompts, the most used first.
    pub top_tags: Vec<TagCount>,
    /// In sidebar order, which is the user's priority.
    pub filters: Vec<ContextFilter>,
    /// Argument names that several active prompts share.
    pub common_arguments: Vec<CommonArgument>,
    /// By `last_used_at`, the latest first.
    pub recently_used: Vec<ContextPrompt>,
    /// By `created_at`.
    pub recently_created: Vec<ContextPrompt>,
    /// By `updated_at`.
    pub recently_modified: Vec<ContextPrompt>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContentCounts {
    pub bookmarks: StateCounts,
    pub notes: StateCounts,
}

/// The trash is not counted.
#[derive(Debug, Serialize, JsonSchema)]
pub struct StateCounts {
    pub active: u32,
    pub archived: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TagPair {
    /// Two tags.
    pub tags: Vec<String>,
    /// Items with both.
    pub count: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextFilter {
    pub id: String,
    pub name: String,
    pub content_types: Vec<ContentType>,
    /// The tags that it asks for, such as `(python AND tutorial) OR reference`.
    pub description: String,
    pub default_sort_by: SortBy,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CommonArgument {
    pub name: String,
    /// Prompts that have it.
    pub appears_in: u32,
    /// Whether more than half of them require it.
    pub usually_required: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextItem {
    #[serde(rename = "type")]
    pub kind: ContentType,
    #[serde(flatten)]
    pub entry: ContextEntry,
    #[serde(skip)]
    pub(super) url: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextPrompt {
    pub name: String,
    #[serde(flatten)]
    pub entry: ContextEntry,
    pub arguments: Vec<PromptArgument>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextEntry {
    pub id: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// The start of the content, cut at a word.
    pub preview: Option<String>,
    pub tags: Vec<String>,
    #[schemars(with = "String")]
    pub last_used_at: DateTime<Utc>,
    #[schemars(with = "String")]
    pub created_at: DateTime<Utc>,
    #[schemars(with = "String")]
    pub updated_at: DateTime<Utc>,
    #[serde(skip)]
    pub(super) truncated: bool,
}

impl From<ItemCount> for StateCounts {
    fn from(ItemCount { active, archived, .. }: ItemCount) -> Self {
        Self { active, archived }
    }
}

impl From<SavedFilter> for ContextFilter {
    fn from(SavedFilter { id, fields, description, .. }: SavedFilter) -> Self {
        let (name, content_types, default_sort_by) =
            (fields.name, fields.content_types, fields.default_sort_by);
        Self { id, name, content_types, description, default_sort_by }
    }
}

impl From<ItemSummary> for ContextEntry {
    fn from(item: ItemSummary) -> Self {
        let start = |field| text::unless_blank(text::preview(field, FIELD_LENGTH));
        Self {
            id: item.head.id,
            title: start(&item.title),
            description: start(&item.description),
            preview: text::unless_blank(&item.preview),
            tags: item.tags,
            last_used_at: item.head.last_used_at,
            created_at: item.head.created_at,
            updated_at: item.head.updated_at,
            truncated: item.truncated,
        }
    }
}

impl From<ItemSummary> for ContextItem {
    fn from(item: ItemSummary) -> Self {
        Self { kind: item.head.kind, url: item.url.clone(), entry: item.into() }
    }
}

impl From<ItemSummary> for ContextPrompt {
    fn from(item: ItemSummary) -> Self {
        Self { name: item.name.clone(), arguments: item.arguments.clone(), entry: item.into() }
    }
}
