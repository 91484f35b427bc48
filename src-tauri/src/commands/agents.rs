use std::path::PathBuf;

use scry_api::{
    Error, Scope,
    filter::select,
    turns::{self, TurnDetail, TurnSummary},
};
use scry_traces::{ImportProgress, ImportStatus, Traces};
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
    let default_dir = scry_traces::default_transcript_dir().ok().map(|dir| dir.display().to_string());
    app.query(|traces| Ok(ImportState { status: traces.import_status()?, default_dir })).await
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
    app.blocking(|data| {
        let dir = dir.map(PathBuf::from).map_or_else(scry_traces::default_transcript_dir, Ok)?;
        Ok(scry_traces::follow_transcripts(data, &dir)?)
    })
    .await
}

/// With `forget`, also erases all that was imported.
#[tauri::command]
#[specta::specta]
pub async fn stop_import(app: State<'_, App>, handle: AppHandle, forget: bool) -> Result<(), Error> {
    app.blocking(move |data| {
        let mut traces = Traces::open(data)?;
        Ok(if forget { traces.forget_transcripts() } else { traces.stop_following_transcripts() }?)
    })
    .await?;
    StoreChanged.emit(&handle).map_err(Error::internal)
}
