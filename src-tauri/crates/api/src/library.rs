//! Notes, bookmarks, prompts and saved filters.

use std::{collections::BTreeMap, path::Path};

use chrono::{DateTime, Utc};
use scry_diff::Diff;
use scry_home::watch::Subscription;
pub use scry_library::{
    ContentType, EditBase, Error as LibraryError, FileRemark, FilterDraft, FilterSave, ItemChange, ItemCount,
    ItemDraft, ItemHead, ItemList, ItemQuery, ItemState, ItemSummary, ItemVersion, LibraryExport,
    LibraryImport, LibraryItem, PromptArgument, SavedFilter, SortBy, SortOrder, TagCount, TagMatch,
    UnsavedEdit, template, text,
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

/// Each row is a function that opens the library and calls one of its methods.
macro_rules! on_library {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $kind:ty),*) -> $answer:ty = $method:ident $given:tt;)*) => {
        $($(#[$doc])* pub fn $name(context: &Context, $($parameter: $kind),*) -> Result<$answer> {
            Ok(open(context)?.$method $given?)
        })*
    };
}

on_library! {
    search(query: &ItemQuery) -> ItemList = list(query);
    /// Of the active items of these types, or of all.
    tags(types: &[ContentType]) -> Vec<TagCount> = tags(types, ItemState::Active, MOST_TAGS);
    /// The names or ids that `typed` may stand for.
    complete(kind: ContentType, typed: &str) -> Vec<String> = complete(kind, typed);
    item(id: &str) -> LibraryItem = get(id);
    /// By its id, title, name or URL.
    item_named(name: &str) -> LibraryItem = named(name);
    prompt(name: &str) -> LibraryItem = prompt(name);
    use_prompt(prompt: &LibraryItem, values: &template::Values) -> String = use_prompt(prompt, values);
    create(kind: ContentType, draft: ItemDraft) -> LibraryItem = create(kind, draft);
    /// Saves what `revise` makes of the current version.
    edit(id: &str, revise: impl FnOnce(&LibraryItem) -> Result<ItemDraft, LibraryError>) -> LibraryItem =
        edit(id, revise);
    /// If it holds as many items as the user was told. Gives the ids of what was deleted.
    empty_trash(expected: u32) -> Vec<String> = empty_trash(expected);
    unsaved_edits() -> Vec<(String, UnsavedEdit)> = unsaved_edits();
    set_unsaved_edits(edits: &BTreeMap<String, Option<UnsavedEdit>>) -> () = set_unsaved_edits(edits);
    versions(id: &str) -> Vec<ItemVersion> = versions(id);
    version(id: &str, number: u32) -> ItemDraft = version(id, number);
    restore_version(id: &str, number: u32) -> LibraryItem = restore_version(id, number);
    /// Without a base, creates the filter.
    save_filter(base: Option<EditBase>, draft: FilterDraft) -> FilterSave = save_filter(base, draft);
    delete_filter(id: &str) -> () = delete_filter(id);
    reorder_filters(ids: &[String]) -> () = reorder_filters(ids);
    import(path: &Path) -> LibraryImport = import(path);
    export(dir: &Path) -> LibraryExport = export(dir);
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

/// From the current version to this one.
pub fn diff_version(context: &Context, id: &str, number: u32) -> Result<Diff> {
    Ok(diff(&item(context, id)?.fields, &version(context, id, number)?))
}

fn diff(from: &ItemDraft, to: &ItemDraft) -> Diff {
    Diff::between("item.md", &from.as_text(), &to.as_text())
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
