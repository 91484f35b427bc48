//! Retention, pins and deletion.

use scry_api::{
    Error,
    retention::{self, Deleted, Deleter, Deletion, Retention, RetentionStatus},
};
use tauri::State;

use crate::state::App;

#[tauri::command]
#[specta::specta]
pub async fn get_keeping(app: State<'_, App>) -> Result<RetentionStatus, Error> {
    app.call(retention::status).await
}

/// How many calls an age limit would delete now.
#[tauri::command]
#[specta::specta]
pub async fn count_older(app: State<'_, App>, days: u16) -> Result<u64, Error> {
    app.call(move |context| retention::count_older(context, days)).await
}

/// Saves those of the limits that differ from `shown`, and applies all at once.
#[tauri::command]
#[specta::specta]
pub async fn set_retention(
    app: State<'_, App>,
    shown: Retention,
    limits: Retention,
) -> Result<Deleted, Error> {
    app.call(move |context| retention::set_limits(context, shown, limits)).await
}

#[tauri::command]
#[specta::specta]
pub async fn pin_call(app: State<'_, App>, id: i64, pinned: bool) -> Result<(), Error> {
    app.call(move |context| retention::set_pinned(context, &[id], pinned)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_traces(app: State<'_, App>, deletion: Deletion) -> Result<Deleted, Error> {
    // A notice tells of traffic that cannot be indexed.
    app.call(move |context| Deleter::open(context, |error| error.log())?.delete(&deletion)).await
}
