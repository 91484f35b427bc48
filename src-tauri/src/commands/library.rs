//! Notes, bookmarks, prompts and saved filters.

use std::{collections::BTreeMap, path::PathBuf};

use scry_api::Error as Problem;
use scry_configs::Diff;
use scry_playbook::{
    ContentType, EditBase, Error, FilterDraft, ItemCount, ItemDraft, ItemList, ItemQuery, ItemState,
    ItemVersion, Library, LibraryExport, LibraryImport, LibraryItem, PromptArgument, SavedFilter, TagCount,
    UnsavedEdit,
    template::{self, PromptPreview, Values},
};
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::state::App;

const SIDEBAR_TAGS: u32 = 200;

/// An item or a filter has changed, in this process or another.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct LibraryChanged;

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

pub fn announce_changes(handle: AppHandle) {
    let (data, window) = (handle.state::<App>().data.clone(), handle.clone());
    // Without a watch the screen still follows its own edits, and others' when the window regains focus.
    if let Ok(watch) = Library::watch(&data, move || _ = LibraryChanged.emit(&window)) {
        handle.manage(Watching(watch));
    }
}

/// Kept for as long as the app runs.
struct Watching<W>(W);

async fn with_library<T: Send + 'static>(
    app: &App,
    work: impl FnOnce(&Library) -> Result<T, Error> + Send + 'static,
) -> Result<T, Problem> {
    app.blocking(|data| Ok(work(&Library::open(data)?)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn library_outline(app: State<'_, App>) -> Result<LibraryOutline, Problem> {
    with_library(&app, |library| {
        let tags = library.tags(&[], ItemState::Active, SIDEBAR_TAGS)?;
        Ok(LibraryOutline { counts: library.counts()?, filters: library.filters()?, tags })
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn search_library(app: State<'_, App>, query: ItemQuery) -> Result<ItemList, Problem> {
    with_library(&app, move |library| library.list(&query)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_item(app: State<'_, App>, id: String) -> Result<LibraryItem, Problem> {
    with_library(&app, move |library| library.get(&id)).await
}

/// Without a base, creates the item.
#[tauri::command]
#[specta::specta]
pub async fn save_item(
    app: State<'_, App>,
    kind: ContentType,
    base: Option<EditBase>,
    draft: ItemDraft,
) -> Result<ItemSave, Problem> {
    with_library(&app, move |library| {
        let saved = match base {
            Some(base) => library.update(&base.id, base.updated_at, draft.clone()),
            None => library.create(kind, draft.clone()),
        };
        match saved {
            Err(Error::Stale(current)) => {
                let diff = diff(&current.fields, &draft);
                Ok(ItemSave::Stale { current: *current, diff })
            }
            saved => Ok(ItemSave::Saved { item: saved? }),
        }
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn unsaved_edits(app: State<'_, App>) -> Result<Vec<(String, UnsavedEdit)>, Problem> {
    with_library(&app, Library::unsaved_edits).await
}

/// By key. `None` forgets an edit.
#[tauri::command]
#[specta::specta]
pub async fn set_unsaved_edits(
    app: State<'_, App>,
    edits: BTreeMap<String, Option<UnsavedEdit>>,
) -> Result<(), Problem> {
    with_library(&app, move |library| library.set_unsaved_edits(&edits)).await
}

#[tauri::command]
#[specta::specta]
pub async fn item_versions(app: State<'_, App>, id: String) -> Result<Vec<ItemVersion>, Problem> {
    with_library(&app, move |library| library.versions(&id)).await
}

/// From the current version to this one.
#[tauri::command]
#[specta::specta]
pub async fn diff_version(app: State<'_, App>, id: String, number: u32) -> Result<Diff, Problem> {
    with_library(&app, move |library| Ok(diff(&library.get(&id)?.fields, &library.version(&id, number)?)))
        .await
}

#[tauri::command]
#[specta::specta]
pub async fn restore_version(app: State<'_, App>, id: String, number: u32) -> Result<LibraryItem, Problem> {
    with_library(&app, move |library| library.restore_version(&id, number)).await
}

fn diff(from: &ItemDraft, to: &ItemDraft) -> Diff {
    Diff::between("item.md", &from.as_text(), &to.as_text())
}

#[tauri::command]
#[specta::specta]
pub async fn act_on_item(app: State<'_, App>, id: String, action: ItemAction) -> Result<(), Problem> {
    with_library(&app, move |library| match action {
        ItemAction::Use => library.mark_used(&id),
        ItemAction::Archive => library.set_archived(&id, true).map(drop),
        ItemAction::Unarchive => library.set_archived(&id, false).map(drop),
        ItemAction::Trash => library.set_trashed(&id, true).map(drop),
        ItemAction::Restore => library.set_trashed(&id, false).map(drop),
        ItemAction::Delete => library.delete(&id),
    })
    .await
}

/// Gives the ids of what was deleted.
#[tauri::command]
#[specta::specta]
pub async fn empty_trash(app: State<'_, App>, expected: u32) -> Result<Vec<String>, Problem> {
    with_library(&app, move |library| library.empty_trash(expected)).await
}

/// Opens a stored web address in the user's browser. Other schemes could start programs.
#[tauri::command]
#[specta::specta]
pub async fn open_bookmark(app: State<'_, App>, id: String) -> Result<(), Problem> {
    let url =
        with_library(&app, move |library| library.mark_used(&id).and(library.get(&id))).await?.fields.url;
    let web = tauri::Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let web = web.ok_or_else(|| Problem::refused("only http and https links are opened"))?;
    open::that_detached(web.as_str()).map_err(Problem::refused)
}

#[tauri::command]
#[specta::specta]
pub async fn preview_prompt(
    app: State<'_, App>,
    source: String,
    declared: Vec<PromptArgument>,
    values: Values,
) -> Result<PromptPreview, Problem> {
    app.blocking(move |_| Ok(template::preview(&source, &declared, &values))).await
}

/// Without a base, creates the filter.
#[tauri::command]
#[specta::specta]
pub async fn save_filter(
    app: State<'_, App>,
    base: Option<EditBase>,
    draft: FilterDraft,
) -> Result<FilterSave, Problem> {
    with_library(&app, move |library| {
        let saved = match base {
            Some(base) => library.update_filter(&base.id, base.updated_at, draft),
            None => library.create_filter(draft),
        };
        match saved {
            Err(Error::StaleFilter(current)) => Ok(FilterSave::Stale { current: *current }),
            saved => Ok(FilterSave::Saved { filter: saved? }),
        }
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_filter(app: State<'_, App>, id: String) -> Result<(), Problem> {
    with_library(&app, move |library| library.delete_filter(&id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn reorder_filters(app: State<'_, App>, ids: Vec<String>) -> Result<(), Problem> {
    with_library(&app, move |library| library.reorder_filters(&ids).map(drop)).await
}

#[tauri::command]
#[specta::specta]
pub async fn import_library(app: State<'_, App>, path: PathBuf) -> Result<LibraryImport, Problem> {
    with_library(&app, move |library| library.import(&path)).await
}

#[tauri::command]
#[specta::specta]
pub async fn export_library(app: State<'_, App>, dir: PathBuf) -> Result<LibraryExport, Problem> {
    with_library(&app, move |library| library.export(&dir)).await
}
