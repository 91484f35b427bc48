//! Indexes whenever a journal changes, and tells the window.

use scry_api::indexing;
use tauri::AppHandle;

use crate::{
    events::{RulesChanged, StoreChanged, emit},
    state::{App, lock},
};

pub fn start(handle: AppHandle) {
    std::thread::spawn(move || {
        let app = App::of(&handle);
        indexing::follow(&app.data, |event| match event {
            indexing::Event::RulesChanged => emit(&handle, RulesChanged),
            indexing::Event::Batch(progress) => {
                *lock(&app.import_progress) = progress;
                announce(&handle);
            }
            indexing::Event::Idle(failure) => {
                let imported = std::mem::take(&mut *lock(&app.import_progress));
                if imported.total > 0 {
                    crate::memory::give_back();
                }
                report(&handle, failure);
            }
        })
    });
}

fn report(handle: &AppHandle, failure: Option<String>) {
    if std::mem::replace(&mut *lock(&App::of(handle).index_failure), failure.clone()) != failure {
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
