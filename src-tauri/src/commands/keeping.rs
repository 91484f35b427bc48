//! Retention, pins and deletion.

use chrono::{TimeDelta, Utc};
use scry_api::Error;
use scry_home::{Retention, Settings, merge};
use scry_traces::{Deleted, Deletion, Keeping, Traces, Writer};
use tauri::State;

use crate::state::App;

#[tauri::command]
#[specta::specta]
pub async fn get_keeping(app: State<'_, App>) -> Result<Keeping, Error> {
    app.query(Traces::keeping).await
}

/// How many calls an age limit would delete now.
#[tauri::command]
#[specta::specta]
pub async fn count_older(app: State<'_, App>, days: u16) -> Result<u64, Error> {
    app.query(move |traces| {
        Ok(traces.count_doomed(&Deletion::Before(Utc::now() - TimeDelta::days(days.into())))?)
    })
    .await
}

/// Saves those of the limits that differ from `shown`, and applies all at once.
#[tauri::command]
#[specta::specta]
pub async fn set_retention(
    app: State<'_, App>,
    shown: Retention,
    limits: Retention,
) -> Result<Deleted, Error> {
    app.blocking(move |data| {
        Settings::update(data, |settings| {
            settings.retention = Some(merge(&shown, limits, &settings.retention.unwrap_or(shown)));
        })?;
        Ok(Writer::open_to_delete(data)?.apply_retention()?)
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn pin_call(app: State<'_, App>, id: i64, pinned: bool) -> Result<(), Error> {
    app.query(move |traces| Ok(traces.set_pinned(&[id], pinned)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn delete_traces(app: State<'_, App>, deletion: Deletion) -> Result<Deleted, Error> {
    app.blocking(move |data| {
        let mut traces = Writer::open_to_delete(data)?;
        // What still waits is meant too. If it cannot be indexed, a notice says so, and the rest can still go.
        let _ = traces.index_to_delete();
        Ok(traces.delete(&deletion)?)
    })
    .await
}
