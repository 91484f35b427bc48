use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use scry_api::{
    Cancel, Context, Error, Result, Selection,
    config_changes::ConfigChanges,
    game::Player,
    imports::ImportProgress,
    launch::Servers,
    notices::{self, Notice},
    workbench::Workbench,
};
use scry_home::DataDir;
use tauri::{AppHandle, Manager};

use crate::{
    events::{GamesChanged, emit},
    launcher::Shell,
    memory,
    opening::Openings,
};

/// Quicker work than this has used too little memory to give back.
const LARGE_WORK: Duration = Duration::from_millis(100);

/// The page's own number for a query, by which it can stop it.
pub type Ticket = u64;

/// What every command can reach.
pub struct App {
    pub data: DataDir,
    pub launch_project: Option<PathBuf>,
    pub openings: Openings,
    running: Mutex<HashMap<Ticket, Cancel>>,
    pub config_changes: ConfigChanges,
    player: OnceLock<Player>,
    /// Why the last attempt to index failed, if it did.
    pub index_failure: Mutex<Option<String>>,
    pub import_progress: Mutex<ImportProgress>,
    pub servers: Servers,
    pub workbench: Workbench,
    pub tests: scry_api::replay::TestRunner,
    pub ask: scry_api::ask::Ask,
}

impl App {
    pub fn new(data: DataDir, launch_project: Option<PathBuf>) -> Self {
        let servers = Servers::default();
        Self {
            workbench: Workbench::new(&data, &servers),
            servers,
            config_changes: ConfigChanges::new(&data, launch_project.clone()),
            data,
            launch_project,
            openings: Openings::default(),
            running: Mutex::default(),
            player: OnceLock::new(),
            index_failure: Mutex::default(),
            import_progress: Mutex::default(),
            tests: Default::default(),
            ask: Default::default(),
        }
    }

    pub fn of(handle: &AppHandle) -> &Self {
        handle.state::<Self>().inner()
    }

    /// `None` unless transcripts are being imported.
    pub fn import_progress(&self) -> Option<ImportProgress> {
        Some(*lock(&self.import_progress)).filter(|progress| progress.done < progress.total)
    }

    pub fn notices(&self, context: &Context, selection: &Selection) -> Vec<Notice> {
        let in_configs = self.config_changes.notices(selection.scope.project.as_ref().map(AsRef::as_ref));
        let failure = lock(&self.index_failure).clone();
        [notices::list(context, selection, failure), in_configs].concat()
    }

    /// The watch of the games begins with the first use.
    pub fn player(&self, handle: &AppHandle) -> &Player {
        let (shell, window) = (Box::new(Shell(handle.clone())), handle.clone());
        self.player.get_or_init(|| Player::new(&self.data, shell, move || emit(&window, GamesChanged)))
    }

    /// Calls the API off the async threads, where it may wait for files and locks.
    pub async fn blocking<T: Send + 'static>(
        handle: &AppHandle,
        ticket: Option<Ticket>,
        work: impl FnOnce(&Self, &AppHandle, &Context) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let handle = handle.clone();
        let work = move || {
            let (app, cancel) = (Self::of(&handle), Cancel::default());
            lock(&app.running).extend(ticket.zip(Some(cancel.clone())));
            let started = Instant::now();
            let answer = work(app, &handle, &Context::cancellable(&app.data, cancel));
            lock(&app.running).retain(|running, _| Some(*running) != ticket);
            if started.elapsed() > LARGE_WORK {
                memory::give_back();
            }
            answer.inspect_err(Error::log)
        };
        tauri::async_runtime::spawn_blocking(work).await.map_err(Error::internal)?
    }

    pub fn cancel(&self, ticket: Ticket) {
        lock(&self.running).get(&ticket).map(Cancel::cancel).unwrap_or_default()
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
