//! Exporting, importing a capture, and the collector's settings.

use std::path::PathBuf;

use chrono::Local;
use scry_api::Error;
use scry_share::{
    Export, Exported,
    collector::{self, CollectorChange, Urgency},
};
use scry_traces::{Imported, Scope, Selection, Traces};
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
    app.blocking(move |data| {
        let selection = Selection::new(&query, scope, Local::now())?;
        let name = format!("scry-{}.{}", Local::now().format("%Y-%m-%d-%H%M"), options.format.extension());
        let chosen =
            super::shell::picker(&window, "Export calls".into()).set_file_name(name).blocking_save_file();
        let Some(path) = chosen.map(|path| path.to_string()) else { return Ok(None) };
        let exported = options.save(&Traces::open(data)?, &selection, path.as_ref())?;
        Ok(Some(SavedExport { path, exported }))
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn import_capture(app: State<'_, App>, path: PathBuf) -> Result<Imported, Error> {
    app.blocking(move |data| Ok(Traces::open(data)?.import_capture(&path, false)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn collector_state(app: State<'_, App>) -> Result<collector::CollectorState, Error> {
    app.blocking(|data| Ok(collector::state(data)?)).await
}

/// `None` turns sending off.
#[tauri::command]
#[specta::specta]
pub async fn set_collector(
    app: State<'_, App>,
    shown: Option<collector::Collector>,
    change: Option<CollectorChange>,
) -> Result<(), Error> {
    app.blocking(move |data| {
        Ok(change
            .map_or_else(|| collector::turn_off(data), |it| collector::save_form(data, shown.as_ref(), it))?)
    })
    .await
}

/// A collector's refusal is no error here: it shows in the state.
#[tauri::command]
#[specta::specta]
pub async fn send_to_collector(app: State<'_, App>) -> Result<(), Error> {
    app.blocking(|data| match collector::send(data, Urgency::Everything) {
        Ok(_) | Err(scry_share::Error::Send { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    })
    .await
}
