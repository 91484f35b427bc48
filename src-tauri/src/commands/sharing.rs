//! Exporting, importing a capture, and the collector's settings.

use std::path::PathBuf;

use chrono::Local;
use scry_api::{
    Error, Scope,
    export::{self, Collector, CollectorChange, CollectorState, Destination, Export, Exported},
    filter::select,
};
use scry_traces::Imported;
use serde::Serialize;
use tauri::{State, WebviewWindow};

use crate::state::App;

#[derive(Serialize, specta::Type)]
pub struct SavedExport {
    path: String,
    exported: Exported,
}

/// Asks where to save, so that the page never names a file to write. `None` if the user cancels.
#[tauri::command]
#[specta::specta]
pub async fn export_calls(
    app: State<'_, App>,
    window: WebviewWindow,
    query: String,
    scope: Scope,
    options: Export,
) -> Result<Option<SavedExport>, Error> {
    app.call(move |context| {
        let selection = select(&query, scope)?;
        let name = format!("scry-{}.{}", Local::now().format("%Y-%m-%d-%H%M"), options.format.extension());
        let chosen =
            super::shell::picker(&window, "Export calls".into()).set_file_name(name).blocking_save_file();
        let Some(path) = chosen.map(|path| path.to_string()) else { return Ok(None) };
        let exported = export::export(context, &selection, options, Destination::File(path.as_ref()))?;
        Ok(Some(SavedExport { path, exported }))
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn import_capture(app: State<'_, App>, path: PathBuf) -> Result<Imported, Error> {
    app.call(move |context| scry_api::imports::capture(context, &path, false, "")).await
}

#[tauri::command]
#[specta::specta]
pub async fn collector_state(app: State<'_, App>) -> Result<CollectorState, Error> {
    app.call(export::collector_state).await
}

/// `None` turns sending off.
#[tauri::command]
#[specta::specta]
pub async fn set_collector(
    app: State<'_, App>,
    shown: Option<Collector>,
    change: Option<CollectorChange>,
) -> Result<(), Error> {
    app.call(move |context| match change {
        Some(change) => export::edit_collector(context, shown.as_ref(), change),
        None => export::stop_collector(context),
    })
    .await
}

/// A collector's refusal is no error here: it shows in the state.
#[tauri::command]
#[specta::specta]
pub async fn send_to_collector(app: State<'_, App>) -> Result<(), Error> {
    app.call(export::send_everything).await
}
