use std::{path::PathBuf, sync::Mutex};

use scry_api::{Context, Error, launch::Servers, workbench::Workbench};
use scry_home::DataDir;
use scry_traces::ImportProgress;

use crate::{
    opening::Openings,
    running::{Running, Ticket},
};

/// What every command can reach.
pub struct App {
    pub data: DataDir,
    pub launch_project: Option<PathBuf>,
    pub openings: Openings,
    pub running: Running,
    /// Why the last attempt to index failed, if it did.
    pub index_failure: Mutex<Option<String>>,
    import_progress: Mutex<ImportProgress>,
    pub servers: Servers,
    pub workbench: Workbench,
    pub ask: scry_api::ask::Ask,
}

impl App {
    pub fn new(data: DataDir, launch_project: Option<PathBuf>) -> Self {
        let servers = Servers::default();
        Self {
            workbench: Workbench::new(&data, &servers),
            servers,
            data,
            launch_project,
            openings: Openings::default(),
            running: Running::default(),
            index_failure: Mutex::default(),
            import_progress: Mutex::default(),
            ask: Default::default(),
        }
    }

    /// `None` unless transcripts are being imported.
    pub fn import_progress(&self) -> Option<ImportProgress> {
        self.import_progress
            .lock()
            .ok()
            .map(|progress| *progress)
            .filter(|progress| progress.done < progress.total)
    }

    pub fn set_import_progress(&self, progress: ImportProgress) {
        if let Ok(mut known) = self.import_progress.lock() {
            *known = progress;
        }
    }

    /// Runs `work` off the async threads, where it may block on files and locks.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&DataDir) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let data = self.data.clone();
        tauri::async_runtime::spawn_blocking(move || work(&data).inspect_err(Error::log))
            .await
            .map_err(Error::internal)?
    }

    /// Calls the API off the async threads.
    pub async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Context) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        self.cancellable(None, work).await
    }

    /// As [`Self::call`], for a query that the page may stop by its `ticket`.
    pub async fn cancellable<T: Send + 'static>(
        &self,
        ticket: Option<Ticket>,
        work: impl FnOnce(&Context) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let running = self.running.clone();
        self.blocking(move |data| running.under(ticket, data, work)).await
    }
}
