use std::path::PathBuf;

use scry_api::{
    Error, Scope,
    filter::select,
    imports::{self, ImportProgress, ImportStatus},
    turns::{self, TurnDetail, TurnSummary},
};
use serde::Serialize;
use tauri::{AppHandle, State};
use tauri_specta::Event;

use crate::{indexer::StoreChanged, running::Ticket, state::App};

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ImportState {
    #[serde(flatten)]
    status: ImportStatus,
    /// Where Claude Code keeps its files by this environment. Nothing in it has been looked at.
    default_dir: Option<String>,
}

/// Newest first. `text` is looked for in prompts, sessions and clients.
#[tauri::command]
#[specta::specta]
pub async fn list_turns(
    app: State<'_, App>,
    scope: Scope,
    text: String,
    limit: u32,
    ticket: Option<Ticket>,
) -> Result<Vec<TurnSummary>, Error> {
    app.cancellable(ticket, move |context| turns::list(context, &select("", scope)?, &text, limit)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_turn(app: State<'_, App>, id: i64) -> Result<TurnDetail, Error> {
    app.call(move |context| turns::get(context, id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn import_state(app: State<'_, App>) -> Result<ImportState, Error> {
    let default_dir = imports::default_dir().ok().map(|dir| dir.display().to_string());
    app.call(|context| Ok(ImportState { status: imports::status(context)?, default_dir })).await
}

/// `None` unless an import is under way. It moves on with each `storeChanged`.
#[tauri::command]
#[specta::specta]
pub fn import_progress(app: State<App>) -> Option<ImportProgress> {
    app.import_progress()
}

/// Returns at once. The indexer notices the new setting and imports in the background.
#[tauri::command]
#[specta::specta]
pub async fn start_import(app: State<'_, App>, dir: Option<String>) -> Result<(), Error> {
    app.call(|context| imports::follow(context, dir.map(PathBuf::from))).await
}

/// With `forget`, also erases all that was imported.
#[tauri::command]
#[specta::specta]
pub async fn stop_import(app: State<'_, App>, handle: AppHandle, forget: bool) -> Result<(), Error> {
    app.call(move |context| imports::stop(context, forget)).await?;
    StoreChanged.emit(&handle).map_err(Error::internal)
}
