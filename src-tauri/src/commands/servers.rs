//! The list of servers, and their recorded runs.

use std::path::PathBuf;

use scry_api::Error;
use scry_host::{NewServer, ServerKey, ServerListing};
use scry_traces::{Diagnosis, Handshake, Run, Traces};
use tauri::State;

use crate::state::App;

/// Reads the configs, and starts nothing.
#[tauri::command]
#[specta::specta]
pub async fn server_listing(app: State<'_, App>, project: Option<PathBuf>) -> Result<ServerListing, Error> {
    let added = app.added.all();
    app.blocking(move |data| Ok(scry_host::list_servers(data, project.as_deref(), &added)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn add_server(app: State<'_, App>, server: NewServer) -> Result<ServerKey, Error> {
    Ok(app.added.add(server.recipe()?))
}

#[tauri::command]
#[specta::specta]
pub async fn remove_server(app: State<'_, App>, key: ServerKey) -> Result<(), Error> {
    app.added.remove(&key);
    let bench = app.workbench.bench(&key);
    bench.watch(None)?;
    bench.stop().await;
    Ok(())
}

#[tauri::command]
#[specta::specta]
pub async fn list_runs(
    app: State<'_, App>,
    server: String,
    project: Option<String>,
    limit: u32,
) -> Result<Vec<Run>, Error> {
    app.query(move |traces| traces.runs(Some(&server), project.as_deref(), limit)).await
}

#[tauri::command]
#[specta::specta]
pub async fn latest_runs(app: State<'_, App>, project: Option<String>) -> Result<Vec<Run>, Error> {
    app.query(move |traces| traces.latest_runs(project.as_deref())).await
}

#[tauri::command]
#[specta::specta]
pub async fn diagnose_run(app: State<'_, App>, id: i64) -> Result<Option<Diagnosis>, Error> {
    app.query(move |traces| traces.diagnose(&traces.connection(id)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_handshakes(app: State<'_, App>) -> Result<Vec<Handshake>, Error> {
    app.query(Traces::handshakes).await
}
