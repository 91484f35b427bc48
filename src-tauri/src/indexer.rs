//! Indexes whenever a journal changes, and tells the window.

use scry_api::indexing;
use serde::Serialize;
use tauri::{AppHandle, Manager};
use tauri_specta::Event;

use crate::state::App;

/// Something that the window shows may have changed.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct StoreChanged;

/// The redaction rules have changed, so nothing that the window has read may stay on screen.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct RulesChanged;

pub fn start(handle: AppHandle) {
    std::thread::spawn(move || {
        let app = handle.state::<App>();
        indexing::follow(&app.data, |event| match event {
            indexing::Event::RulesChanged => emit(&handle, RulesChanged),
            indexing::Event::Batch(progress) => {
                app.set_import_progress(progress);
                announce(&handle);
            }
            indexing::Event::Idle(failure) => {
                app.set_import_progress(Default::default());
                report(&handle, failure);
            }
        })
    });
}

fn report(handle: &AppHandle, failure: Option<String>) {
    let app = handle.state::<App>();
    let before = app.index_failure.lock().map(|mut known| std::mem::replace(&mut *known, failure.clone()));
    if before.is_ok_and(|before| before != failure) {
        match failure {
            Some(cause) => tracing::error!("cannot index: {cause}"),
            None => tracing::info!(target: scry_home::log::ALWAYS, "indexing works again"),
        }
        announce(handle);
    }
}

fn announce(handle: &AppHandle) {
    crate::sender::wake(handle);
    emit(handle, StoreChanged);
}

fn emit(handle: &AppHandle, event: impl Event + Serialize + Clone) {
    event.emit(handle).unwrap_or_else(|cause| tracing::debug!("the window is closing: {cause}"));
}
