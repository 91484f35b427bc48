//! Indexes whenever a journal changes, and tells the window.

use std::{convert::Infallible, time::Duration};

use scry_home::{Settings, log};
use scry_traces::{Changed, Changes, IngestError as Error, Writer};
use serde::Serialize;
use tauri::{AppHandle, Manager};
use tauri_specta::Event;

use crate::state::App;

/// A full disk or a locked database clears up without any change to a journal.
const RETRY: Duration = Duration::from_secs(3);

/// Something that the window shows may have changed.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct StoreChanged;

/// The redaction rules have changed, so nothing that the window has read may stay on screen.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct RulesChanged;

pub fn start(handle: AppHandle) {
    std::thread::spawn(move || {
        // Wrapped servers should run this version's relay. If the copy fails, the next wrap says why.
        if let Err(error) = scry_home::stable_copy::refresh() {
            log::record(error);
        }
        loop {
            let Err(error) = follow(&handle);
            report(&handle, Some(error.to_string()));
            std::thread::sleep(RETRY);
        }
    });
}

fn follow(handle: &AppHandle) -> Result<Infallible, Error> {
    let app = handle.state::<App>().inner();
    let data = &app.data;
    let read_rules = || Settings::load(data).ok().map(|settings| settings.redaction);
    let mut rules = read_rules();
    let mut traces = Writer::open(data)?;
    // Without a watch, as when the system has none left, each retry still indexes.
    let mut changes = Changes::watch(data).or_else(|error| traces.index().and(Err(error)))?;
    let mut changed = Changed::Everything;
    loop {
        if changed == Changed::Everything && std::mem::replace(&mut rules, read_rules()) != rules {
            // This fails only while the window is closing.
            let _ = RulesChanged.emit(handle);
        }
        // Another process may have indexed first, so the window is told even if nothing was added here.
        let on_batch = |progress| {
            app.set_import_progress(progress);
            announce(handle);
        };
        let failure = traces.index_changes(&changed, on_batch).err();
        app.set_import_progress(Default::default());
        report(handle, failure.as_ref().map(Error::to_string));
        changed = changes.wait(failure.as_ref().map(|_| RETRY))?;
        if failure.is_some() {
            changed = Changed::Everything;
        }
    }
}

fn report(handle: &AppHandle, failure: Option<String>) {
    let app = handle.state::<App>();
    let before = app.index_failure.lock().map(|mut known| std::mem::replace(&mut *known, failure.clone()));
    if before.is_ok_and(|before| before != failure) {
        log::record(failure.map_or("indexing works again".into(), |cause| format!("cannot index: {cause}")));
        announce(handle);
    }
}

fn announce(handle: &AppHandle) {
    crate::sender::wake(handle);
    // This fails only while the window is closing.
    let _ = StoreChanged.emit(handle);
}
