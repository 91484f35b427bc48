use std::path::PathBuf;

use scry_api::{
    Error,
    config_changes::{ConfigChange, ConfigChanges},
    configs::{self, ConfigListing, OpenedConfig},
    wrap::{self, Applied, Choice, FilePlan, Request, WrapAction},
};
use tauri::{AppHandle, Manager, State};

use crate::{config_watch, state::App};

/// Resolves a folder or file that the user picked or dropped, and remembers it if it is a project.
#[tauri::command]
#[specta::specta]
pub async fn open_config(app: State<'_, App>, path: PathBuf) -> Result<OpenedConfig, Error> {
    app.call(move |context| Ok(configs::open(context, &path))).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_configs(
    app: State<'_, App>,
    project: Option<PathBuf>,
    added: Vec<PathBuf>,
) -> Result<ConfigListing, Error> {
    app.call(move |context| configs::list(context, project.as_deref(), &added)).await
}

/// Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_config(app: State<'_, App>, request: Request) -> Result<FilePlan, Error> {
    app.call(move |context| wrap::plan(context, request)).await
}

/// What `scry unwrap --all` would do in `project`. Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_unwrapping_all(
    app: State<'_, App>,
    project: Option<PathBuf>,
) -> Result<Vec<FilePlan>, Error> {
    let all = Choice { folder: project, all: true, ..Choice::default() };
    app.call(move |context| wrap::plan_choice(context, WrapAction::Unwrap, &all)).await
}

/// The servers that are new or have lost their relay.
#[tauri::command]
#[specta::specta]
pub fn list_config_changes(changes: State<ConfigChanges>, project: Option<PathBuf>) -> Vec<ConfigChange> {
    changes.list(project.as_deref())
}

#[tauri::command]
#[specta::specta]
pub async fn dismiss_config_changes(
    handle: AppHandle,
    app: State<'_, App>,
    changes: Vec<ConfigChange>,
) -> Result<(), Error> {
    let review = move |_: &_| {
        handle.state::<ConfigChanges>().review(&changes).map(|it| config_watch::publish(&handle, it))
    };
    app.call(review).await
}

/// Writes the change that `fingerprint` stands for, or nothing.
#[tauri::command]
#[specta::specta]
pub async fn apply_config(
    app: State<'_, App>,
    request: Request,
    fingerprint: String,
) -> Result<Applied, Error> {
    app.call(move |context| wrap::apply(context, &request, &fingerprint)).await
}
