use scry_api::{
    Error,
    settings::{self, Preferences, RedactionRules, Theme},
};
use tauri::State;

use crate::state::App;

#[tauri::command]
#[specta::specta]
pub async fn get_settings(app: State<'_, App>) -> Result<Preferences, Error> {
    app.call(settings::get).await
}

#[tauri::command]
#[specta::specta]
pub async fn set_theme(app: State<'_, App>, theme: Theme) -> Result<Preferences, Error> {
    app.call(move |context| settings::set_theme(context, theme)).await
}

/// Adds and removes the rules in which `rules` differs from `shown`. An invalid pattern is refused.
#[tauri::command]
#[specta::specta]
pub async fn set_redaction(
    app: State<'_, App>,
    shown: RedactionRules,
    rules: RedactionRules,
) -> Result<Preferences, Error> {
    app.call(move |context| settings::set_redaction(context, &shown, rules)).await
}

/// `sample` as it would be stored under `rules`.
#[tauri::command]
#[specta::specta]
pub async fn preview_redaction(rules: RedactionRules, sample: String) -> Result<String, Error> {
    settings::preview_redaction(&rules, &sample)
}
