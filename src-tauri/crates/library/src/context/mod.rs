//! The summary of the library that an agent gets in one call.
//!
//! No query here reads a body or visits every item's tags: triggers keep the tag counts, and the recent lists
//! are the ends of indexes.

mod markdown;
mod objects;

use std::ops::RangeInclusive;

pub use objects::*;
use schemars::JsonSchema;
use scry_store::columns::all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{ContentType, Error, ItemQuery, ItemState, ItemSummary, Library, SortBy, item::now};

const TAG_PAIRS: u32 = 10;
const COMMON_ARGUMENTS: u32 = 15;

/// Which half of the library a context, or a server, is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ContextSubject {
    Content,
    Prompts,
}

impl ContextSubject {
    /// Its server's, as in `scry serve content`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Content => "content",
            Self::Prompts => "prompts",
        }
    }

    pub fn types(self) -> &'static [ContentType] {
        match self {
            Self::Content => &[ContentType::Bookmark, ContentType::Note],
            Self::Prompts => &[ContentType::Prompt],
        }
    }
}

/// The fields are signed so that a negative value, too, is refused with its range.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, specta::Type)]
#[serde(default)]
pub struct ContextLimits {
    /// How many of the top tags to include.
    #[schemars(range(min = *Self::TAGS.start(), max = *Self::TAGS.end()))]
    pub tag_limit: i64,
    /// How many items each of the three recent lists holds.
    #[schemars(range(min = *Self::RECENT.start(), max = *Self::RECENT.end()))]
    pub recent_limit: i64,
    /// The most characters in a preview.
    #[schemars(range(min = *Self::PREVIEW.start(), max = *Self::PREVIEW.end()))]
    pub preview_length: i64,
}

impl Default for ContextLimits {
    fn default() -> Self {
        Self { tag_limit: 20, recent_limit: 10, preview_length: 200 }
    }
}

impl ContextLimits {
    pub const TAGS: RangeInclusive<i64> = 1..=100;
    pub const RECENT: RangeInclusive<i64> = 1..=50;
    pub const PREVIEW: RangeInclusive<i64> = 50..=500;

    fn check(self) -> Result<(), Error> {
        for (field, value, range) in [
            ("tag_limit", self.tag_limit, Self::TAGS),
            ("recent_limit", self.recent_limit, Self::RECENT),
            ("preview_length", self.preview_length, Self::PREVIEW),
        ] {
            if !range.contains(&value) {
                let problem = format!("must be from {} to {}, not {value}", range.start(), range.end());
                return Err(Error::invalid(field, problem));
            }
        }
        Ok(())
    }
}

/// Exactly what `get_context` returns.
#[derive(Debug, Clone, PartialEq)]
pub struct AgentContext {
    /// The text. It holds no time of its own making, so it changes only when the library does.
    pub markdown: String,
    /// The `structuredContent`: a [`ContentContext`] or a [`PromptContext`].
    pub object: serde_json::Value,
}

impl Library {
    pub fn context(&self, subject: ContextSubject, limits: ContextLimits) -> Result<AgentContext, Error> {
        limits.check()?;
        self.summarise(subject, limits)
    }

    /// The text for a file such as AGENTS.md. Such a file is committed and the library is private, so it has the
    /// counts, tags and filters, and no item.
    pub fn context_for_file(&self, subject: ContextSubject, limits: ContextLimits) -> Result<String, Error> {
        limits.check()?;
        let summary = self.summarise(subject, ContextLimits { recent_limit: 0, ..limits })?.markdown;
        Ok(format!(
            "{summary}\nFor the items, call `get_context` of the MCP server `scry serve {}`.\n",
            subject.name()
        ))
    }

    fn summarise(&self, subject: ContextSubject, limits: ContextLimits) -> Result<AgentContext, Error> {
        self.read(|| match subject {
            ContextSubject::Content => self
                .content_context(limits)
                .map(|it| AgentContext { markdown: markdown::content(&it), object: json!(it) }),
            ContextSubject::Prompts => self
                .prompt_context(limits)
                .map(|it| AgentContext { markdown: markdown::prompts(&it), object: json!(it) }),
        })
    }

    fn content_context(&self, limits: ContextLimits) -> Result<ContentContext, Error> {
        let subject = ContextSubject::Content;
        let sql = "SELECT first, second, items FROM tag_pairs ORDER BY items DESC, first, second LIMIT ?";
        Ok(ContentContext {
            generated_at: now(),
            counts: ContentCounts {
                bookmarks: self.count(ContentType::Bookmark)?.into(),
                notes: self.count(ContentType::Note)?.into(),
            },
            top_tags: self.tags(subject.types(), ItemState::Active, limits.tag_limit as u32)?,
            tag_pairs: all(&self.db, sql, [TAG_PAIRS], |row| {
                Ok(TagPair { tags: vec![row.get(0)?, row.get(1)?], count: row.get(2)? })
            })?,
            filters: self.context_filters(subject)?,
            recent_items: self.recent(subject, SortBy::LastUsedAt, limits)?,
            recently_created: self.recent(subject, SortBy::CreatedAt, limits)?,
            recently_modified: self.recent(subject, SortBy::UpdatedAt, limits)?,
        })
    }

    fn prompt_context(&self, limits: ContextLimits) -> Result<PromptContext, Error> {
        let subject = ContextSubject::Prompts;
        let sql = "SELECT name, count(*), 2 * sum(required) > count(*) FROM item_arguments
            GROUP BY name HAVING count(*) > 1 ORDER BY 2 DESC, name LIMIT ?";
        Ok(PromptContext {
            generated_at: now(),
            counts: self.count(ContentType::Prompt)?.into(),
            top_tags: self.tags(subject.types(), ItemState::Active, limits.tag_limit as u32)?,
            filters: self.context_filters(subject)?,
            common_arguments: all(&self.db, sql, [COMMON_ARGUMENTS], |row| {
                Ok(CommonArgument {
                    name: row.get(0)?,
                    appears_in: row.get(1)?,
                    usually_required: row.get(2)?,
                })
            })?,
            recently_used: self.recent(subject, SortBy::LastUsedAt, limits)?,
            recently_created: self.recent(subject, SortBy::CreatedAt, limits)?,
            recently_modified: self.recent(subject, SortBy::UpdatedAt, limits)?,
        })
    }

    /// The filters that cover some type of the subject, in sidebar order.
    pub fn context_filters(&self, subject: ContextSubject) -> Result<Vec<ContextFilter>, Error> {
        let filters = self.filters()?.into_iter().map(ContextFilter::from);
        Ok(filters
            .filter(|filter| subject.types().iter().any(|kind| filter.content_types.contains(kind)))
            .collect())
    }

    fn recent<T: From<ItemSummary>>(
        &self,
        subject: ContextSubject,
        by: SortBy,
        limits: ContextLimits,
    ) -> Result<Vec<T>, Error> {
        let query = ItemQuery {
            types: subject.types().to_vec(),
            sort_by: Some(by),
            limit: limits.recent_limit as u32,
            ..ItemQuery::default()
        };
        Ok(self.page(&query, limits.preview_length as usize)?.into_iter().map(T::from).collect())
    }
}
