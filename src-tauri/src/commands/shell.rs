//! What the frame around every screen shows.

use std::path::{Path, PathBuf};

use scry_api::Error;
use scry_home::Settings;
use scry_traces::{Recording, Traces};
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

#[derive(Serialize, specta::Type)]
pub struct Project {
    path: String,
    name: String,
    /// Whether Scry has wrapped a config in this folder.
    wrapped: bool,
}

#[derive(Serialize, specta::Type)]
pub struct RecordingState {
    #[serde(flatten)]
    store: Recording,
    /// Whether Scry has wrapped any config.
    wrapped: bool,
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
    app.blocking(move |data| {
        // Broken settings or a broken store have their own notices, and should not empty this list.
        let settings = Settings::load(data).unwrap_or_default();
        let recorded = Traces::open(data).and_then(|traces| traces.projects()).unwrap_or_default();
        let opened = launched.into_iter().chain(settings.projects).filter(|folder| folder.is_dir());
        let mut projects: Vec<Project> = Vec::new();
        for folder in opened.chain(recorded.into_iter().map(PathBuf::from)) {
            if projects.iter().all(|known| known.path != text(&folder)) {
                projects.push(Project {
                    path: text(&folder),
                    name: text(folder.file_name().map_or(&folder, Path::new)),
                    wrapped: settings.wrapped_files.iter().any(|file| file.starts_with(&folder)),
                });
            }
        }
        Ok(projects)
    })
    .await
}

/// In order of first sight, so that a server keeps its colour.
#[tauri::command]
#[specta::specta]
pub async fn list_servers(app: State<'_, App>) -> Result<Vec<String>, Error> {
    app.query(Traces::servers).await
}

#[tauri::command]
#[specta::specta]
pub async fn recording_state(app: State<'_, App>) -> Result<RecordingState, Error> {
    app.blocking(|data| {
        let wrapped = Settings::load(data).is_ok_and(|settings| !settings.wrapped_files.is_empty());
        Ok(RecordingState { store: Traces::open(data)?.recording()?, wrapped })
    })
    .await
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
