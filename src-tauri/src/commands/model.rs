//! The model's settings and its key. The key goes in, and never comes back to the page.

use scry_api::{
    Error,
    model::{self, ModelSettings, ModelState},
};
use tauri::State;

use crate::state::App;

#[tauri::command]
#[specta::specta]
pub async fn model_state(app: State<'_, App>) -> Result<ModelState, Error> {
    app.call(model::state).await
}

#[tauri::command]
#[specta::specta]
pub async fn save_model(
    app: State<'_, App>,
    shown: Option<ModelSettings>,
    settings: ModelSettings,
) -> Result<(), Error> {
    app.call(move |context| model::save(context, shown.as_ref(), &settings)).await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_model(app: State<'_, App>) -> Result<(), Error> {
    app.call(model::remove).await
}

/// For the origin of these settings' endpoint. `None` removes it.
#[tauri::command]
#[specta::specta]
pub async fn set_model_key(
    app: State<'_, App>,
    settings: ModelSettings,
    key: Option<String>,
) -> Result<(), Error> {
    app.call(move |context| model::set_key(context, &settings, key.as_deref())).await
}

/// Whether the model called the tool that it was offered.
#[tauri::command]
#[specta::specta]
pub async fn test_model(app: State<'_, App>) -> Result<bool, Error> {
    model::test(&app.data).await
}

/// The settings need not be saved, nor have a name yet. A typed `key` is used, and not saved.
#[tauri::command]
#[specta::specta]
pub async fn list_models(
    app: State<'_, App>,
    settings: ModelSettings,
    key: Option<String>,
) -> Result<Vec<String>, Error> {
    model::list(&app.data, settings, key).await
}
