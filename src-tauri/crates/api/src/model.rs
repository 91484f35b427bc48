//! The model's settings and its key. The key goes in, and never comes back.

use scry_home::DataDir;
use scry_host::Environment;
use scry_model::Model;
pub use scry_model::{Api, KeySource, ModelSettings, Overrides};
use serde::Serialize;

use crate::{Context, Error, Result};

#[derive(Serialize, specta::Type)]
pub struct ModelState {
    pub settings: Option<ModelSettings>,
    pub key: Option<KeySource>,
    /// Why the settings or the key cannot be read. Saving again may cure it.
    pub problem: Option<String>,
}

pub fn state(context: &Context) -> Result<ModelState> {
    let mut state = ModelState { settings: None, key: None, problem: None };
    let read = ModelSettings::load(context.data()).and_then(|settings| {
        let Some(settings) = settings else { return Ok(()) };
        let settings = state.settings.insert(settings);
        state.key = scry_model::key_source(context.data(), settings, &Environment::of_login_shell())?;
        Ok(())
    });
    Ok(ModelState { problem: read.err().map(|error| error.to_string()), ..state })
}

/// Saves what differs from `shown`, which the form started from.
pub fn save(context: &Context, shown: Option<&ModelSettings>, settings: &ModelSettings) -> Result<()> {
    Ok(settings.save(context.data(), shown)?)
}

pub fn remove(context: &Context) -> Result<()> {
    Ok(ModelSettings::remove(context.data())?)
}

/// For the origin of these settings' endpoint. `None` removes it.
pub fn set_key(context: &Context, settings: &ModelSettings, key: Option<&str>) -> Result<()> {
    Ok(scry_model::set_key(context.data(), settings, key)?)
}

/// Whether the model called the tool that it was offered.
pub async fn test(data: &DataDir) -> Result<bool> {
    Ok(load(data).await?.test().await?)
}

/// The endpoint's models. The settings need not be saved, nor have a name yet. A typed `key` is used, and not saved.
pub async fn list(data: &DataDir, settings: ModelSettings, key: Option<String>) -> Result<Vec<String>> {
    let settings = ModelSettings { name: "any".into(), ..settings };
    let model = blocking(data, move |data| match key {
        Some(key) => Ok(Model::with_key(data, settings, &key)?),
        None => Ok(Model::new(data, settings, &Environment::of_login_shell())?),
    });
    Ok(model.await?.offered().await?)
}

/// Read for each turn, so that a corrected setting applies at once. The key may be in the login shell.
pub(crate) async fn load(data: &DataDir) -> Result<Model> {
    blocking(data, |data| Ok(Model::load(data, &Environment::of_login_shell())?)).await
}

/// Runs `work` off the async threads, where it may wait for a file, the keyring or a shell.
pub(crate) async fn blocking<T: Send + 'static>(
    data: &DataDir,
    work: impl FnOnce(&DataDir) -> Result<T> + Send + 'static,
) -> Result<T> {
    let data = data.clone();
    tokio::task::spawn_blocking(move || work(&data).inspect_err(Error::log)).await.map_err(Error::internal)?
}
