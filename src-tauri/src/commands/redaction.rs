//! Stored text that a later redaction rule hides.

use scry_api::Error;
use scry_traces::{Hidden, Traces};
use tauri::State;

use crate::state::App;

/// From 0 to 1, while every other read waits for the rules to be applied.
#[tauri::command]
#[specta::specta]
pub async fn masking_progress(app: State<'_, App>) -> Result<Option<f64>, Error> {
    app.blocking(|data| Ok(scry_traces::Writer::masking_progress(data)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn count_hidden(app: State<'_, App>) -> Result<Hidden, Error> {
    app.query(Traces::hidden).await
}

#[tauri::command]
#[specta::specta]
pub async fn erase_hidden(app: State<'_, App>, shown: Hidden) -> Result<(), Error> {
    app.blocking(move |data| Ok(Traces::open(data)?.erase_hidden(shown)?)).await
}
