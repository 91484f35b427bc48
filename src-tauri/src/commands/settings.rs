use scry_api::Error;
use scry_home::{RedactionRules, Settings, Theme, merge};
use serde::Serialize;
use tauri::State;

use crate::state::App;

/// The part of the settings that the user edits.
#[derive(Serialize, specta::Type)]
pub struct Preferences {
    theme: Theme,
    redaction: RedactionRules,
}

impl From<Settings> for Preferences {
    fn from(Settings { theme, redaction, .. }: Settings) -> Self {
        Self { theme, redaction }
    }
}

#[tauri::command]
#[specta::specta]
pub async fn get_settings(app: State<'_, App>) -> Result<Preferences, Error> {
    app.blocking(|data| Ok(Settings::load(data)?.into())).await
}

#[tauri::command]
#[specta::specta]
pub async fn set_theme(app: State<'_, App>, theme: Theme) -> Result<Preferences, Error> {
    app.blocking(move |data| Ok(Settings::update(data, |settings| settings.theme = theme)?.into())).await
}

/// Adds and removes the rules in which `rules` differs from `shown`. An invalid pattern is refused.
#[tauri::command]
#[specta::specta]
pub async fn set_redaction(
    app: State<'_, App>,
    shown: RedactionRules,
    rules: RedactionRules,
) -> Result<Preferences, Error> {
    app.blocking(move |data| {
        rules.compile()?;
        let save = |settings: &mut Settings| settings.redaction = merge(&shown, rules, &settings.redaction);
        Ok(Settings::update(data, save)?.into())
    })
    .await
}

/// `sample` as it would be stored under `rules`.
#[tauri::command]
#[specta::specta]
pub async fn preview_redaction(rules: RedactionRules, sample: String) -> Result<String, Error> {
    Ok(rules.compile()?.text(&sample).into_owned())
}
