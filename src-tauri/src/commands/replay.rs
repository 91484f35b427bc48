//! Sending a recorded call again, and comparing two.

use std::path::PathBuf;

use scry_api::{
    Result,
    replay::{self, CallDiff, ReplayOrder, ReplayPlan, ReplayResult},
};
use tauri::{AppHandle, State};

use crate::{launcher::Shell, state::App};

/// Reads the configs, and starts nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_replay(app: State<'_, App>, id: i64, here: Option<PathBuf>) -> Result<ReplayPlan> {
    let servers = app.servers.clone();
    app.call(move |context| replay::plan(context, &servers, id, here.as_deref())).await
}

/// Sends a call again, to a process that is started for it alone.
#[tauri::command]
#[specta::specta]
pub async fn replay_call(handle: AppHandle, app: State<'_, App>, order: ReplayOrder) -> Result<ReplayResult> {
    replay::send(&app.workbench, &Shell(handle), order).await
}

#[tauri::command]
#[specta::specta]
pub async fn diff_calls(app: State<'_, App>, before: i64, after: i64) -> Result<CallDiff> {
    app.call(move |context| replay::diff(context, before, after)).await
}
