//! Listing, searching and counting.

use rusqlite::params_from_iter;
use schemars::JsonSchema;
use scry_store::columns::{AsJson, Word, all};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Library, rows};
use crate::{ContentType, Error, ItemState, ItemSummary, text};

const PREVIEW_LENGTH: usize = 200;

/// Items that have every tag of some group. The parameter is the groups, as JSON.
const IN_A_GROUP: &str = "key IN (
    SELECT item FROM json_each(?) AS tag_group CROSS JOIN json_each(tag_group.value) AS wanted
    CROSS JOIN item_tags ON tag = wanted.value
    GROUP BY tag_group.key, item HAVING count(*) = json_array_length(tag_group.value))";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum SortBy {
    #[default]
    LastUsedAt,
    CreatedAt,
    UpdatedAt,
    Title,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum SortOrder {
    Asc,
    Desc,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum TagMatch {
    #[default]
    All,
    Any,
}

/// Which items to list. Its conditions must all hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct ItemQuery {
    /// Empty for all.
    pub types: Vec<ContentType>,
    pub state: ItemState,
    /// Words or their beginnings, and "quoted phrases".
    pub text: String,
    pub tags: Vec<String>,
    pub tag_match: TagMatch,
    pub filter_id: Option<String>,
    /// Without one: the best match of `text` first, else the filter's order, else the last used first.
    pub sort_by: Option<SortBy>,
    /// Without one: titles from A, and times from the latest.
    pub sort_order: Option<SortOrder>,
    pub offset: u32,
    /// With 0, only the total is given.
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct ItemList {
    pub items: Vec<ItemSummary>,
    /// On all pages.
    pub total: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema, specta::Type)]
pub struct TagCount {
    pub name: String,
    /// Items with the tag.
    pub count: u32,
    /// The types of those items.
    pub content_types: Vec<ContentType>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
pub struct ItemCount {
    #[serde(rename = "type")]
    pub kind: ContentType,
    pub active: u32,
    pub archived: u32,
    pub trashed: u32,
}

/// A query as SQL.
struct Selection {
    from: String,
    order: String,
    values: Vec<String>,
}

/// The words are the enum's own, and as literals they let SQLite stop early in each type's index.
fn one_of(kinds: &[ContentType]) -> String {
    let kinds: Vec<_> = kinds.iter().map(|kind| format!("'{kind}'")).collect();
    format!("kind IN ({})", kinds.join(", "))
}

impl Library {
    pub fn list(&self, query: &ItemQuery) -> Result<ItemList, Error> {
        self.read(|| {
            let Selection { from, values, .. } = self.select(query)?;
            let mut count = self.db.prepare_cached(&format!("SELECT count(*) FROM {from}"))?;
            let total = count.query_row(params_from_iter(values), |row| row.get(0))?;
            Ok(ItemList { items: self.page(query, PREVIEW_LENGTH)?, total })
        })
    }

    pub(crate) fn page(&self, query: &ItemQuery, preview_length: usize) -> Result<Vec<ItemSummary>, Error> {
        self.read(|| {
            let Selection { from, order, values } = self.select(query)?;
            let ItemQuery { limit, offset, .. } = query;
            let sql = format!("SELECT key FROM {from} ORDER BY {order} LIMIT {limit} OFFSET {offset}");
            let keys = all(&self.db, &sql, params_from_iter(values), |row| row.get(0))?;
            keys.into_iter().map(|key| Ok(rows::summary(&self.db, key, preview_length)?)).collect()
        })
    }

    fn select(&self, query: &ItemQuery) -> Result<Selection, Error> {
        let filter =
            query.filter_id.as_deref().map(|id| self.filter(id)).transpose()?.map(|saved| saved.fields);
        let mut kinds = if query.types.is_empty() { ContentType::ALL.to_vec() } else { query.types.clone() };
        kinds.retain(|kind| filter.as_ref().is_none_or(|filter| filter.content_types.contains(kind)));
        let (mut tables, mut values) = ("items", Vec::new());
        let mut conditions = vec![format!("state = '{}'", query.state), one_of(&kinds)];

        let searches = !query.text.trim().is_empty();
        if searches {
            tables = "item_words CROSS JOIN items ON key = item_words.rowid";
            conditions.push("item_words MATCH ?".to_owned());
            values.push(text::words::matching(&query.text));
        }
        let tags = text::tags(&query.tags)?;
        let group_size = if query.tag_match == TagMatch::All { tags.len().max(1) } else { 1 };
        let of_tags = tags.chunks(group_size).map(<[_]>::to_vec).collect();
        let of_filter = filter.as_ref().map(|filter| filter.groups.clone()).unwrap_or_default();
        for groups in [of_tags, of_filter].into_iter().filter(|groups: &Vec<Vec<String>>| !groups.is_empty())
        {
            conditions.push(IN_A_GROUP.to_owned());
            values.push(json!(groups).to_string());
        }

        let usual = filter.map(|filter| filter.default_sort_by).unwrap_or_default();
        let (column, usual_order) = match query.sort_by.or((!searches).then_some(usual)) {
            None => ("-bm25(item_words, 10, 4, 1)", SortOrder::Desc),
            Some(SortBy::LastUsedAt) => ("last_used_at", SortOrder::Desc),
            Some(SortBy::CreatedAt) => ("created_at", SortOrder::Desc),
            Some(SortBy::UpdatedAt) => ("updated_at", SortOrder::Desc),
            Some(SortBy::Title) => ("label", SortOrder::Asc),
        };
        let way = if query.sort_order.unwrap_or(usual_order) == SortOrder::Asc { "ASC" } else { "DESC" };
        let from = format!("{tables} WHERE {}", conditions.join(" AND "));
        Ok(Selection { from, order: format!("{column} {way}, key {way}"), values })
    }

    /// The tags of these types' items (of all, if none is given), the most used first.
    pub fn tags(&self, kinds: &[ContentType], state: ItemState, limit: u32) -> Result<Vec<TagCount>, Error> {
        let sql = format!(
            "SELECT tag, sum(items), json_group_array(kind) FROM tag_counts WHERE state = ? AND {}
             GROUP BY tag ORDER BY 2 DESC, tag LIMIT ?",
            one_of(if kinds.is_empty() { &ContentType::ALL } else { kinds })
        );
        Ok(all(&self.db, &sql, (Word(state), limit), |row| {
            let AsJson::<Vec<ContentType>>(mut content_types) = row.get(2)?;
            content_types.sort();
            Ok(TagCount { name: row.get(0)?, count: row.get(1)?, content_types })
        })?)
    }

    /// The name, or else the id, of each active item where that starts with `typed`, or whose title holds it.
    pub fn complete(&self, kind: ContentType, typed: &str) -> Result<Vec<String>, Error> {
        let sql = "SELECT iif(name = '', id, name) FROM items WHERE state = 'active' AND kind = ?1
            AND (instr(iif(name = '', id, lower(name)), ?2) = 1 OR instr(label, ?2)) ORDER BY last_used_at DESC";
        Ok(all(&self.db, sql, (Word(kind), text::words::folded(typed)), |row| row.get(0))?)
    }

    /// One count for each type.
    pub fn counts(&self) -> Result<Vec<ItemCount>, Error> {
        self.read(|| ContentType::ALL.into_iter().map(|kind| self.count(kind)).collect())
    }

    pub(crate) fn count(&self, kind: ContentType) -> Result<ItemCount, Error> {
        let mut query = self.db.prepare_cached("SELECT count(*) FROM items WHERE state = ? AND kind = ?")?;
        let mut count = |state| query.query_row((Word(state), Word(kind)), |row| row.get(0));
        Ok(ItemCount {
            kind,
            active: count(ItemState::Active)?,
            archived: count(ItemState::Archived)?,
            trashed: count(ItemState::Trashed)?,
        })
    }
}
