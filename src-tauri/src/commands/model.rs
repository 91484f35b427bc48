//! The model's settings and its key. The key goes in, and never comes back to the page.

use scry_api::Error;
use scry_host::Environment;
use scry_model::{KeySource, Model, ModelSettings, key_source};
use serde::Serialize;
use tauri::State;

use crate::state::App;

#[derive(Serialize, specta::Type)]
pub struct ModelState {
    settings: Option<ModelSettings>,
    key: Option<KeySource>,
    /// Why the settings or the key cannot be read. Saving again may cure it.
    problem: Option<String>,
}

#[tauri::command]
#[specta::specta]
pub async fn model_state(app: State<'_, App>) -> Result<ModelState, Error> {
    app.blocking(|data| {
        let mut state = ModelState { settings: None, key: None, problem: None };
        let key = ModelSettings::load(data).and_then(|settings| {
            state.settings = settings;
            state
                .settings
                .as_ref()
                .map_or(Ok(None), |it| key_source(data, it, &Environment::of_login_shell()))
        });
        match key {
            Ok(key) => state.key = key,
            Err(error) => state.problem = Some(error.to_string()),
        }
        Ok(state)
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn save_model(
    app: State<'_, App>,
    shown: Option<ModelSettings>,
    settings: ModelSettings,
) -> Result<(), Error> {
    app.blocking(move |data| Ok(settings.save(data, shown.as_ref())?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn remove_model(app: State<'_, App>) -> Result<(), Error> {
    app.blocking(|data| Ok(ModelSettings::remove(data)?)).await
}

/// For the origin of these settings' endpoint. `None` removes it.
#[tauri::command]
#[specta::specta]
pub async fn set_model_key(
    app: State<'_, App>,
    settings: ModelSettings,
    key: Option<String>,
) -> Result<(), Error> {
    app.blocking(move |data| match key {
        Some(key) => Ok(scry_model::save_key(data, &settings, &key)?),
        None => Ok(scry_model::remove_key(data, &settings)?),
    })
    .await
}

/// Whether the model called the tool that it was offered.
#[tauri::command]
#[specta::specta]
pub async fn test_model(app: State<'_, App>) -> Result<bool, Error> {
    Ok(app.model().await?.test().await?)
}

/// The settings need not be saved, nor have a name yet. A typed `key` is used, and not saved.
#[tauri::command]
#[specta::specta]
pub async fn list_models(
    app: State<'_, App>,
    settings: ModelSettings,
    key: Option<String>,
) -> Result<Vec<String>, Error> {
    let settings = ModelSettings { name: "any".into(), ..settings };
    let model = app.blocking(move |data| match key {
        Some(key) => Ok(Model::with_key(data, settings, &key)?),
        None => Ok(Model::new(data, settings, &Environment::of_login_shell())?),
    });
    Ok(model.await?.offered().await?)
}

impl App {
    /// The model of today's settings, whose key may be in the login shell.
    pub async fn model(&self) -> Result<Model, Error> {
        self.blocking(|data| Ok(Model::load(data, &Environment::of_login_shell())?)).await
    }
}
