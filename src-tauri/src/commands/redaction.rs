//! Stored text that a later redaction rule hides.

use scry_api::{
    Error,
    masking::{self, Hidden},
};
use tauri::State;

use crate::state::App;

/// From 0 to 1, while every other read waits for the rules to be applied.
#[tauri::command]
#[specta::specta]
pub async fn masking_progress(app: State<'_, App>) -> Result<Option<f64>, Error> {
    app.call(masking::progress).await
}

#[tauri::command]
#[specta::specta]
pub async fn count_hidden(app: State<'_, App>) -> Result<Hidden, Error> {
    app.call(masking::hidden).await
}

#[tauri::command]
#[specta::specta]
pub async fn erase_hidden(app: State<'_, App>, shown: Hidden) -> Result<(), Error> {
    app.call(move |context| masking::erase(context, shown)).await
}
