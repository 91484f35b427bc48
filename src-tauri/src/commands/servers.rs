//! The list of servers, and their recorded runs.

use std::path::PathBuf;

use scry_api::{
    Result,
    launch::{NewServer, ServerKey, ServerListing},
    runs::{self, Diagnosis, Handshake, Run},
};
use tauri::State;

use crate::state::App;

/// Reads the configs, and starts nothing.
#[tauri::command]
#[specta::specta]
pub async fn server_listing(app: State<'_, App>, project: Option<PathBuf>) -> Result<ServerListing> {
    let servers = app.servers.clone();
    app.blocking(move |data| servers.list(data, project.as_deref())).await
}

#[tauri::command]
#[specta::specta]
pub async fn add_server(app: State<'_, App>, server: NewServer) -> Result<ServerKey> {
    Ok(app.servers.add(server.spec()?))
}

#[tauri::command]
#[specta::specta]
pub async fn remove_server(app: State<'_, App>, key: ServerKey) -> Result<()> {
    app.workbench.remove(key).await;
    Ok(())
}

#[tauri::command]
#[specta::specta]
pub async fn list_runs(
    app: State<'_, App>,
    server: String,
    project: Option<String>,
    limit: u32,
) -> Result<Vec<Run>> {
    app.call(move |context| runs::list(context, Some(&server), project.as_deref(), limit)).await
}

#[tauri::command]
#[specta::specta]
pub async fn latest_runs(app: State<'_, App>, project: Option<String>) -> Result<Vec<Run>> {
    app.call(move |context| runs::latest(context, project.as_deref())).await
}

#[tauri::command]
#[specta::specta]
pub async fn diagnose_run(app: State<'_, App>, id: i64) -> Result<Option<Diagnosis>> {
    app.call(move |context| runs::diagnose(context, id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_handshakes(app: State<'_, App>) -> Result<Vec<Handshake>> {
    app.call(runs::handshakes).await
}
