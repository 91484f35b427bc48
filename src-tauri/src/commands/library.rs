//! Notes, bookmarks, prompts and saved filters.

use std::{collections::BTreeMap, path::PathBuf};

use scry_api::{
    Context, Diff, Error,
    library::{
        self, ContentType, EditBase, FilterDraft, FilterSave, ItemAction, ItemDraft, ItemList, ItemQuery,
        ItemSave, ItemVersion, LibraryExport, LibraryImport, LibraryItem, LibraryOutline, PromptArgument,
        UnsavedEdit,
        template::{self, PromptPreview, Values},
    },
};
use serde::Serialize;
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::state::App;

/// An item or a filter has changed, in this process or another.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct LibraryChanged;

pub fn announce_changes(handle: AppHandle) {
    let context = Context::new(&handle.state::<App>().data);
    // It lasts as long as the app. Emitting fails only while the window is closing.
    std::mem::forget(library::watch(&context, move || _ = LibraryChanged.emit(&handle)));
}

#[tauri::command]
#[specta::specta]
pub async fn library_outline(app: State<'_, App>) -> Result<LibraryOutline, Error> {
    app.call(library::outline).await
}

#[tauri::command]
#[specta::specta]
pub async fn search_library(app: State<'_, App>, query: ItemQuery) -> Result<ItemList, Error> {
    app.call(move |context| library::search(context, &query)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_item(app: State<'_, App>, id: String) -> Result<LibraryItem, Error> {
    app.call(move |context| library::item(context, &id)).await
}

/// Without a base, creates the item.
#[tauri::command]
#[specta::specta]
pub async fn save_item(
    app: State<'_, App>,
    kind: ContentType,
    base: Option<EditBase>,
    draft: ItemDraft,
) -> Result<ItemSave, Error> {
    app.call(move |context| match base {
        Some(base) => library::update(context, &base.id, Some(base.updated_at), |it| it.clone_from(&draft)),
        None => Ok(ItemSave::Saved { item: library::create(context, kind, draft)? }),
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn unsaved_edits(app: State<'_, App>) -> Result<Vec<(String, UnsavedEdit)>, Error> {
    app.call(library::unsaved_edits).await
}

/// By key. `None` forgets an edit.
#[tauri::command]
#[specta::specta]
pub async fn set_unsaved_edits(
    app: State<'_, App>,
    edits: BTreeMap<String, Option<UnsavedEdit>>,
) -> Result<(), Error> {
    app.call(move |context| library::set_unsaved_edits(context, &edits)).await
}

#[tauri::command]
#[specta::specta]
pub async fn item_versions(app: State<'_, App>, id: String) -> Result<Vec<ItemVersion>, Error> {
    app.call(move |context| library::versions(context, &id)).await
}

/// From the current version to this one.
#[tauri::command]
#[specta::specta]
pub async fn diff_version(app: State<'_, App>, id: String, number: u32) -> Result<Diff, Error> {
    app.call(move |context| library::diff_version(context, &id, number)).await
}

#[tauri::command]
#[specta::specta]
pub async fn restore_version(app: State<'_, App>, id: String, number: u32) -> Result<LibraryItem, Error> {
    app.call(move |context| library::restore_version(context, &id, number)).await
}

#[tauri::command]
#[specta::specta]
pub async fn act_on_item(app: State<'_, App>, id: String, action: ItemAction) -> Result<(), Error> {
    app.call(move |context| library::act(context, &id, action)).await
}

/// Gives the ids of what was deleted.
#[tauri::command]
#[specta::specta]
pub async fn empty_trash(app: State<'_, App>, expected: u32) -> Result<Vec<String>, Error> {
    app.call(move |context| library::empty_trash(context, expected)).await
}

/// Opens a stored web address in the user's browser. Other schemes could start programs.
#[tauri::command]
#[specta::specta]
pub async fn open_bookmark(app: State<'_, App>, id: String) -> Result<(), Error> {
    open::that_detached(app.call(move |context| library::use_bookmark(context, &id)).await?)
        .map_err(Error::refused)
}

#[tauri::command]
#[specta::specta]
pub async fn preview_prompt(
    app: State<'_, App>,
    source: String,
    declared: Vec<PromptArgument>,
    values: Values,
) -> Result<PromptPreview, Error> {
    app.call(move |_| Ok(template::preview(&source, &declared, &values))).await
}

/// Without a base, creates the filter.
#[tauri::command]
#[specta::specta]
pub async fn save_filter(
    app: State<'_, App>,
    base: Option<EditBase>,
    draft: FilterDraft,
) -> Result<FilterSave, Error> {
    app.call(move |context| library::save_filter(context, base, draft)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_filter(app: State<'_, App>, id: String) -> Result<(), Error> {
    app.call(move |context| library::delete_filter(context, &id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn reorder_filters(app: State<'_, App>, ids: Vec<String>) -> Result<(), Error> {
    app.call(move |context| library::reorder_filters(context, &ids)).await
}

#[tauri::command]
#[specta::specta]
pub async fn import_library(app: State<'_, App>, path: PathBuf) -> Result<LibraryImport, Error> {
    app.call(move |context| library::import(context, &path)).await
}

#[tauri::command]
#[specta::specta]
pub async fn export_library(app: State<'_, App>, dir: PathBuf) -> Result<LibraryExport, Error> {
    app.call(move |context| library::export(context, &dir)).await
}
