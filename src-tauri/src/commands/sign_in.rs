//! Trying a remote server's sign-in before it is wrapped, and unwrapping one that Scry cannot sign in to.

use std::path::PathBuf;

use scry_api::{Error, wrap::FilePlan};
use tauri::{AppHandle, State};

use crate::{launcher::Shell, state::App};

/// Connects through the bridge as the wrapped entry would, which keeps the sign-in. It writes no config.
#[tauri::command]
#[specta::specta]
pub async fn try_sign_in(
    handle: AppHandle,
    app: State<'_, App>,
    file: PathBuf,
    name: String,
    project: Option<PathBuf>,
) -> Result<(), Error> {
    app.blocking(move |data| scry_api::sign_in::try_entry(data, &Shell(handle), &file, &name, project)).await
}

/// What would take the bridge out of the entries of that name which `project` uses. Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_unwrapping_server(
    app: State<'_, App>,
    name: String,
    project: Option<PathBuf>,
) -> Result<Vec<FilePlan>, Error> {
    app.call(move |context| scry_api::wrap::plan_unwrapping_remote(context, &name, project)).await
}
