//! Notes, bookmarks, prompts and saved filters.

use std::{collections::BTreeMap, path::Path};

use chrono::{DateTime, Utc};
use scry_diff::Diff;
use scry_home::watch::Subscription;
pub use scry_library::{
    ContentType, EditBase, Error as LibraryError, FileRemark, FilterDraft, ItemChange, ItemCount, ItemDraft,
    ItemHead, ItemList, ItemQuery, ItemState, ItemSummary, ItemVersion, LibraryExport, LibraryImport,
    LibraryItem, PromptArgument, SavedFilter, SortBy, SortOrder, TagCount, TagMatch, UnsavedEdit, template,
    text,
};
use scry_library::{Library, db::Topic};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Result};

const SIDEBAR_TAGS: u32 = 200;
const MOST_TAGS: u32 = 1000;

#[derive(Serialize, specta::Type)]
pub struct LibraryOutline {
    counts: Vec<ItemCount>,
    filters: Vec<SavedFilter>,
    tags: Vec<TagCount>,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum ItemSave {
    Saved {
        item: LibraryItem,
    },
    /// `diff` leads from the current version to the refused one.
    Stale {
        current: LibraryItem,
        diff: Diff,
    },
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum FilterSave {
    Saved { filter: SavedFilter },
    Stale { current: SavedFilter },
}

#[derive(Clone, Copy, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ItemAction {
    Use,
    Archive,
    Unarchive,
    Trash,
    Restore,
    Delete,
}

pub(crate) fn open(context: &Context) -> Result<Library> {
    Ok(Library::open(context.data())?)
}

/// What the last repair of `library.db` lost, until the user dismisses it.
pub fn last_repair(context: &Context) -> Result<Option<String>> {
    open(context).map(|_| scry_store::report::read(&context.data().library_db()).map(|(report, _)| report))
}

/// Calls `on_change` after any process has changed or used an item or a filter.
pub fn watch(context: &Context, on_change: impl FnMut() + Send + 'static) -> Subscription {
    Topic::Items.watch(context.data(), on_change)
}

/// Reports which items any process changes, or `None` if it cannot tell.
pub fn follow(
    context: &Context,
    on_change: impl FnMut(Option<Vec<ItemChange>>) + Send + 'static,
) -> Result<Subscription> {
    Ok(Library::follow(context.data(), on_change)?)
}

pub fn outline(context: &Context) -> Result<LibraryOutline> {
    let library = open(context)?;
    let tags = library.tags(&[], ItemState::Active, SIDEBAR_TAGS)?;
    Ok(LibraryOutline { counts: library.counts()?, filters: library.filters()?, tags })
}

pub fn search(context: &Context, query: &ItemQuery) -> Result<ItemList> {
    Ok(open(context)?.list(query)?)
}

/// Of the active items of these types, or of all.
pub fn tags(context: &Context, types: &[ContentType]) -> Result<Vec<TagCount>> {
    Ok(open(context)?.tags(types, ItemState::Active, MOST_TAGS)?)
}

/// The names or ids that `typed` may stand for.
pub fn complete(context: &Context, kind: ContentType, typed: &str) -> Result<Vec<String>> {
    Ok(open(context)?.complete(kind, typed)?)
}

pub fn item(context: &Context, id: &str) -> Result<LibraryItem> {
    Ok(open(context)?.get(id)?)
}

/// By its id, title, name or URL.
pub fn item_named(context: &Context, name: &str) -> Result<LibraryItem> {
    Ok(open(context)?.named(name)?)
}

pub fn prompt(context: &Context, name: &str) -> Result<LibraryItem> {
    Ok(open(context)?.prompt(name)?)
}

pub fn use_prompt(context: &Context, prompt: &LibraryItem, values: &template::Values) -> Result<String> {
    Ok(open(context)?.use_prompt(prompt, values)?)
}

pub fn create(context: &Context, kind: ContentType, draft: ItemDraft) -> Result<LibraryItem> {
    Ok(open(context)?.create(kind, draft)?)
}

/// Saves what `revise` makes of the current version.
pub fn edit(
    context: &Context,
    id: &str,
    revise: impl FnOnce(&LibraryItem) -> Result<ItemDraft, LibraryError>,
) -> Result<LibraryItem> {
    Ok(open(context)?.edit(id, revise)?)
}

/// Changes the item, unless it has been changed since the version `based_on`.
pub fn update(
    context: &Context,
    id: &str,
    based_on: Option<DateTime<Utc>>,
    change: impl Fn(&mut ItemDraft),
) -> Result<ItemSave> {
    match open(context)?.update(id, based_on, &change) {
        Err(LibraryError::Stale(current)) => {
            let mut refused = current.fields.clone();
            change(&mut refused);
            Ok(ItemSave::Stale { diff: diff(&current.fields, &refused), current: *current })
        }
        saved => Ok(ItemSave::Saved { item: saved? }),
    }
}

pub fn act(context: &Context, id: &str, action: ItemAction) -> Result<()> {
    let library = open(context)?;
    Ok(match action {
        ItemAction::Use => library.mark_used(id),
        ItemAction::Archive => library.set_archived(id, true).map(drop),
        ItemAction::Unarchive => library.set_archived(id, false).map(drop),
        ItemAction::Trash => library.set_trashed(id, true).map(drop),
        ItemAction::Restore => library.set_trashed(id, false).map(drop),
        ItemAction::Delete => library.delete(id),
    }?)
}

/// A bookmark's address, for the user's browser. Other schemes could start programs.
pub fn use_bookmark(context: &Context, id: &str) -> Result<String> {
    act(context, id, ItemAction::Use)?;
    let web = url::Url::parse(&item(context, id)?.fields.url)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    web.map(Into::into).ok_or_else(|| Error::refused("only http and https links are opened"))
}

/// If it holds as many items as the user was told. Gives the ids of what was deleted.
pub fn empty_trash(context: &Context, expected: u32) -> Result<Vec<String>> {
    Ok(open(context)?.empty_trash(expected)?)
}

pub fn unsaved_edits(context: &Context) -> Result<Vec<(String, UnsavedEdit)>> {
    Ok(open(context)?.unsaved_edits()?)
}

pub fn set_unsaved_edits(context: &Context, edits: &BTreeMap<String, Option<UnsavedEdit>>) -> Result<()> {
    Ok(open(context)?.set_unsaved_edits(edits)?)
}

pub fn versions(context: &Context, id: &str) -> Result<Vec<ItemVersion>> {
    Ok(open(context)?.versions(id)?)
}

pub fn version(context: &Context, id: &str, number: u32) -> Result<ItemDraft> {
    Ok(open(context)?.version(id, number)?)
}

/// From the current version to this one.
pub fn diff_version(context: &Context, id: &str, number: u32) -> Result<Diff> {
    Ok(diff(&item(context, id)?.fields, &version(context, id, number)?))
}

fn diff(from: &ItemDraft, to: &ItemDraft) -> Diff {
    Diff::between("item.md", &from.as_text(), &to.as_text())
}

pub fn restore_version(context: &Context, id: &str, number: u32) -> Result<LibraryItem> {
    Ok(open(context)?.restore_version(id, number)?)
}

/// Without a base, creates the filter.
pub fn save_filter(context: &Context, base: Option<EditBase>, draft: FilterDraft) -> Result<FilterSave> {
    let library = open(context)?;
    let saved = match base {
        Some(base) => library.update_filter(&base.id, base.updated_at, draft),
        None => library.create_filter(draft),
    };
    match saved {
        Err(LibraryError::StaleFilter(current)) => Ok(FilterSave::Stale { current: *current }),
        saved => Ok(FilterSave::Saved { filter: saved? }),
    }
}

pub fn delete_filter(context: &Context, id: &str) -> Result<()> {
    Ok(open(context)?.delete_filter(id)?)
}

pub fn reorder_filters(context: &Context, ids: &[String]) -> Result<()> {
    Ok(open(context)?.reorder_filters(ids).map(drop)?)
}

pub fn import(context: &Context, path: &Path) -> Result<LibraryImport> {
    Ok(open(context)?.import(path)?)
}

pub fn export(context: &Context, dir: &Path) -> Result<LibraryExport> {
    Ok(open(context)?.export(dir)?)
}

/// Without a base, creates the item.
pub fn save(
    context: &Context,
    kind: ContentType,
    base: Option<EditBase>,
    draft: ItemDraft,
) -> Result<ItemSave> {
    match base {
        Some(base) => update(context, &base.id, Some(base.updated_at), |it| it.clone_from(&draft)),
        None => Ok(ItemSave::Saved { item: create(context, kind, draft)? }),
    }
}
