//! Saved filters, in the order that the user gives them.

use chrono::{DateTime, Utc};
use rusqlite::Connection;
use scry_store::columns::{AsJson, Word, all};
use serde::{Deserialize, Serialize};

use super::{EditBase, Library, SortBy, rows};
use crate::{
    ContentType, Error,
    item::{NAME_LENGTH, next_version, now},
    text,
};

const MOST_GROUPS: usize = 50;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct FilterDraft {
    pub name: String,
    /// None given means all.
    pub content_types: Vec<ContentType>,
    /// An item matches if it has every tag of some group. Without groups every item does.
    pub groups: Vec<Vec<String>>,
    pub default_sort_by: SortBy,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct SavedFilter {
    pub id: String,
    #[serde(flatten)]
    pub fields: FilterDraft,
    /// Such as `(python AND tutorial) OR reference`.
    pub description: String,
    /// Also the filter's version.
    pub updated_at: DateTime<Utc>,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum FilterSave {
    Saved { filter: SavedFilter },
    Stale { current: SavedFilter },
}

impl FilterDraft {
    pub(crate) fn checked(mut self) -> Result<Self, Error> {
        self.name = text::one_line(&self.name);
        if !(1..=NAME_LENGTH).contains(&self.name.chars().count()) {
            return Err(Error::invalid("name", format!("must be 1 to {NAME_LENGTH} characters")));
        }
        let given = std::mem::take(&mut self.content_types);
        self.content_types
            .extend(ContentType::ALL.iter().filter(|kind| given.is_empty() || given.contains(kind)));
        if self.groups.len() > MOST_GROUPS {
            return Err(Error::invalid("groups", format!("has more than {MOST_GROUPS}")));
        }
        for group in std::mem::take(&mut self.groups) {
            let tags = text::tags(&group)?;
            if !tags.is_empty() && !self.groups.contains(&tags) {
                self.groups.push(tags);
            }
        }
        Ok(self)
    }

    fn describe(&self) -> String {
        let groups = self.groups.iter().map(|tags| match tags.as_slice() {
            [only] => only.clone(),
            tags => format!("({})", tags.join(" AND ")),
        });
        groups.reduce(|left, right| format!("{left} OR {right}")).unwrap_or("All items".to_owned())
    }
}

impl SavedFilter {
    pub(crate) fn new(id: String, fields: FilterDraft, updated_at: DateTime<Utc>) -> Self {
        Self { id, description: fields.describe(), fields, updated_at }
    }

    /// A new filter goes last, and one that is there keeps its place.
    pub(crate) fn save(&self, db: &Connection) -> rusqlite::Result<()> {
        let FilterDraft { name, content_types, groups, default_sort_by } = &self.fields;
        let updated_at = self.updated_at.timestamp_millis();
        rows::run(
            db,
            "INSERT INTO saved_filters
             VALUES (?1, (SELECT coalesce(max(position) + 1, 0) FROM saved_filters), ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET (name, kinds, tag_groups, sort, updated_at) = (?2, ?3, ?4, ?5, ?6)",
            (&self.id, name, AsJson(content_types), AsJson(groups), Word(default_sort_by), updated_at),
        )
    }
}

impl Library {
    /// In sidebar order.
    pub fn filters(&self) -> Result<Vec<SavedFilter>, Error> {
        let sql = "SELECT id, name, kinds, tag_groups, sort, updated_at FROM saved_filters ORDER BY position";
        Ok(all(&self.db, sql, [], |row| {
            let fields = FilterDraft {
                name: row.get(1)?,
                content_types: row.get::<_, AsJson<_>>(2)?.0,
                groups: row.get::<_, AsJson<_>>(3)?.0,
                default_sort_by: row.get::<_, Word<_>>(4)?.0,
            };
            Ok(SavedFilter::new(row.get(0)?, fields, rows::time(row.get(5)?)))
        })?)
    }

    pub fn filter(&self, id: &str) -> Result<SavedFilter, Error> {
        let found = self.filters()?.into_iter().find(|filter| filter.id == id);
        found.ok_or_else(|| Error::NotFound { what: "filter", key: id.to_owned() })
    }

    /// Saves `draft` over the version `base`, or else as a new filter.
    pub fn save_filter(&self, base: Option<EditBase>, draft: FilterDraft) -> Result<FilterSave, Error> {
        self.write(|db| {
            let (id, version) = match base {
                Some(base) => match self.filter(&base.id)? {
                    current if current.updated_at != base.updated_at => {
                        return Ok(FilterSave::Stale { current });
                    }
                    _ => (base.id, next_version(base.updated_at)),
                },
                None => (uuid::Uuid::new_v4().to_string(), now()),
            };
            let filter = SavedFilter::new(id, draft.checked()?, version);
            filter.save(db)?;
            Ok(FilterSave::Saved { filter })
        })
    }

    pub fn delete_filter(&self, id: &str) -> Result<(), Error> {
        self.write(|db| Ok(rows::run(db, "DELETE FROM saved_filters WHERE id = ?", [self.filter(id)?.id])?))
    }

    /// Puts these filters in this order, in the places that they hold. The others stay where they are, so a
    /// sidebar that shows only some can pass just those.
    pub fn reorder_filters(&self, ids: &[String]) -> Result<(), Error> {
        self.write(|db| {
            let mut order: Vec<_> = self.filters()?.into_iter().map(|filter| filter.id).collect();
            let mut moved: Vec<_> = order.iter().filter(|id| ids.contains(id)).cloned().collect();
            moved.sort_by_key(|id| ids.iter().position(|wanted| wanted == id));
            order.iter_mut().filter(|id| ids.contains(id)).zip(moved).for_each(|(place, id)| *place = id);
            for (position, id) in (0u32..).zip(&order) {
                rows::run(db, "UPDATE saved_filters SET position = ? WHERE id = ?", (position, id))?;
            }
            Ok(())
        })
    }
}
