//! What the window is told without asking.

use std::path::Path;

use scry_api::{Context, config_changes::Updated, game::NarratorProgress, library};
use serde::Serialize;
use tauri::{AppHandle, async_runtime};
use tauri_specta::{Event, Events, collect_events};

use crate::state::App;

macro_rules! events {
    ($($(#[$($doc:tt)*])* $name:ident),*) => {
        $($(#[$($doc)*])* #[derive(Debug, Clone, Serialize, specta::Type, Event)] pub struct $name;)*

        pub fn all() -> Events {
            collect_events![$($name,)* NarratorWorking, TestProgressed]
        }
    };
}

events! {
    /// Something that the window shows may have changed.
    StoreChanged,
    /// The redaction rules have changed, so nothing that the window has read may stay on screen.
    RulesChanged,
    /// An entry in some client's config has changed.
    ConfigsChanged,
    /// An item or a filter has changed, in this process or another.
    LibraryChanged,
    /// Some process has changed a saved game.
    GamesChanged,
    /// What `ask_view` returns has changed.
    AskChanged,
    /// What `bench_views` returns has changed.
    BenchChanged,
    /// `take_openings` has something new.
    OpeningWaits,
    CollectorChanged
}

#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct NarratorWorking {
    pub id: String,
    pub news: NarratorProgress,
}

#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct TestProgressed(pub scry_api::replay::TestProgress);

pub fn emit(handle: &AppHandle, event: impl Event + Serialize + Clone) {
    event.emit(handle).unwrap_or_else(|cause| tracing::debug!("the window is closing: {cause}"));
}

pub fn of_configs(handle: &AppHandle, updated: Updated) {
    if updated.entries {
        emit(handle, ConfigsChanged);
    }
    if updated.notices {
        emit(handle, StoreChanged);
    }
}

/// For a command that lists the configs of `project`, which are then on screen.
pub fn of_shown_configs(handle: &AppHandle, project: Option<&Path>) {
    let window = handle.clone();
    App::of(handle).config_changes.watch_shown(project, move || emit(&window, ConfigsChanged));
}

/// Watches the configs, the library, Ask and the workbench for as long as the app runs.
pub fn start(handle: &AppHandle) {
    let [configs, items, ask, benches] = [(); 4].map(|()| handle.clone());
    std::thread::spawn(move || {
        App::of(&configs).config_changes.follow(|updated| of_configs(&configs, updated))
    });
    std::mem::forget(library::watch(&Context::new(&App::of(handle).data), move || {
        emit(&items, LibraryChanged)
    }));
    async_runtime::spawn(async move {
        loop {
            App::of(&ask).ask.changed().await;
            emit(&ask, AskChanged);
        }
    });
    async_runtime::spawn(async move {
        loop {
            App::of(&benches).workbench.changed().await;
            emit(&benches, BenchChanged);
        }
    });
}
