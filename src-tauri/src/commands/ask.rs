//! Ask: a prompt against the servers that the user picks.

use std::path::PathBuf;

use scry_api::{
    Error,
    ask::{AskView, PickedServer},
};
use serde::Serialize;
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::{launcher::Shell, state::App};

/// What `ask_view` returns has changed.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct AskChanged;

pub fn announce_changes(handle: AppHandle) {
    tauri::async_runtime::spawn(async move {
        loop {
            handle.state::<App>().ask.changed().await;
            // This fails only while the window is closing.
            let _ = AskChanged.emit(&handle);
        }
    });
}

#[tauri::command]
#[specta::specta]
pub fn ask_view(app: State<App>) -> AskView {
    app.ask.view()
}

/// Returns when the turn has ended. It fails only if the turn could not begin.
/// Without a prompt, the turn that failed goes on.
#[tauri::command]
#[specta::specta]
pub async fn ask_model(
    handle: AppHandle,
    app: State<'_, App>,
    prompt: Option<String>,
    picked: Vec<PickedServer>,
    project: Option<PathBuf>,
) -> Result<(), Error> {
    app.ask.send(&app.data, (&Shell(handle), &app.servers), picked, project, prompt).await
}

#[tauri::command]
#[specta::specta]
pub fn decide_ask(app: State<App>, question: u32, allow: bool) {
    app.ask.decide(question, allow);
}

#[tauri::command]
#[specta::specta]
pub fn cancel_ask(app: State<App>) {
    app.ask.cancel();
}

#[tauri::command]
#[specta::specta]
pub async fn clear_ask(app: State<'_, App>) -> Result<(), Error> {
    app.ask.clear().await;
    Ok(())
}
