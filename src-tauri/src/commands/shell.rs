//! What the frame around every screen shows.

use std::path::Path;

use scry_api::{
    Error,
    projects::{self, Project, RecordingState},
    runs,
};
use serde::Serialize;
use tauri::{State, WebviewWindow, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

use crate::{opening::Opening, running::Ticket, state::App};

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct AppInfo {
    version: String,
    data_dir: String,
    log_file: String,
    home_dir: Option<String>,
}

#[tauri::command]
#[specta::specta]
pub fn app_info(app: State<App>) -> AppInfo {
    AppInfo {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        data_dir: text(app.data.root()),
        log_file: text(&app.data.log()),
        home_dir: scry_home::user_home().ok().as_deref().map(text),
    }
}

/// What this and later starts of the app have asked to see, each once.
#[tauri::command]
#[specta::specta]
pub fn take_openings(app: State<App>) -> Vec<Opening> {
    app.openings.take()
}

#[tauri::command]
#[specta::specta]
pub fn stop_query(app: State<App>, ticket: Ticket) {
    app.running.interrupt(ticket);
}

/// The folders that were opened, wrapped or recorded.
#[tauri::command]
#[specta::specta]
pub async fn list_projects(app: State<'_, App>) -> Result<Vec<Project>, Error> {
    let launched = app.launch_project.clone();
    app.call(move |context| Ok(projects::list(context, launched))).await
}

/// In order of first sight, so that a server keeps its colour.
#[tauri::command]
#[specta::specta]
pub async fn list_servers(app: State<'_, App>) -> Result<Vec<String>, Error> {
    app.call(runs::servers).await
}

#[tauri::command]
#[specta::specta]
pub async fn recording_state(app: State<'_, App>) -> Result<RecordingState, Error> {
    app.call(projects::recording).await
}

/// `None` if the user cancels.
#[tauri::command]
#[specta::specta]
pub async fn choose_folder(
    app: State<'_, App>,
    window: WebviewWindow,
    title: String,
) -> Result<Option<String>, Error> {
    app.blocking(move |_| Ok(picker(&window, title).blocking_pick_folder().map(|path| path.to_string())))
        .await
}

#[tauri::command]
#[specta::specta]
pub async fn choose_files(
    app: State<'_, App>,
    window: WebviewWindow,
    title: String,
) -> Result<Vec<String>, Error> {
    app.blocking(move |_| {
        Ok(picker(&window, title).blocking_pick_files().iter().flatten().map(ToString::to_string).collect())
    })
    .await
}

pub(super) fn picker(window: &WebviewWindow, title: String) -> FileDialogBuilder<Wry> {
    window.dialog().file().set_parent(window).set_title(title)
}

fn text(path: &Path) -> String {
    path.display().to_string()
}
