//! Tells the window when a server in a client's config changes.

use scry_api::config_changes::{ConfigChanges, Updated};
use serde::Serialize;
use tauri::{AppHandle, Manager};
use tauri_specta::Event;

use crate::{indexer::StoreChanged, state::App};

/// An entry in some client's config has changed.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct ConfigsChanged;

pub fn start(handle: AppHandle) {
    let app = handle.state::<App>();
    handle.manage(ConfigChanges::new(&app.data, app.launch_project.clone()));
    std::thread::spawn(move || handle.state::<ConfigChanges>().follow(|updated| publish(&handle, updated)));
}

pub fn publish(handle: &AppHandle, updated: Updated) {
    // These fail only while the window is closing.
    if updated.entries {
        let _ = ConfigsChanged.emit(handle);
    }
    if updated.notices {
        let _ = StoreChanged.emit(handle);
    }
}
