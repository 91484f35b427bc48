use std::{
    cell::OnceCell,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use scry_configs::{Machine, configured_servers};
use scry_db::{Db, InterruptHandle};
use scry_home::DataDir;
use scry_ingest::{Hooks, Writer, masking};

use crate::Result;

/// What one command or request works with. It opens `traces.db` when that is first needed.
///
/// Each has a connection of its own, so that a slow query holds up no other.
pub struct Context {
    data: DataDir,
    cancel: Cancel,
    writer: OnceCell<Writer>,
}

impl Context {
    pub fn new(data: &DataDir) -> Self {
        Self::cancellable(data, Cancel::default())
    }

    pub fn cancellable(data: &DataDir, cancel: Cancel) -> Self {
        Self { data: data.clone(), cancel, writer: OnceCell::new() }
    }

    pub fn data(&self) -> &DataDir {
        &self.data
    }

    /// Opens the store now. While it is masked under changed rules, `report` hears how much is done, from 0 to 1.
    pub fn open(&self, report: impl FnMut(f64)) -> Result<()> {
        if self.writer.get().is_none() {
            let mut writer = connect(&self.data)?;
            masking::apply(&mut writer, report)?;
            *self.cancel.0.lock().unwrap_or_else(PoisonError::into_inner) =
                Some(writer.get_interrupt_handle());
            self.writer.get_or_init(|| writer);
        }
        Ok(())
    }

    /// Indexes all that has been recorded. If that fails, what was there before can still be read.
    pub fn catch_up(&mut self) -> Result<()> {
        Ok(self.writer_mut()?.index().map(drop)?)
    }

    /// The store, with all that it holds under today's redaction rules.
    pub(crate) fn db(&self) -> Result<&Db> {
        Ok(self.writer()?)
    }

    pub(crate) fn writer(&self) -> Result<&Writer> {
        self.open(|_| {})?;
        Ok(self.writer.get().expect("it was just opened"))
    }

    pub(crate) fn writer_mut(&mut self) -> Result<&mut Writer> {
        self.open(|_| {})?;
        Ok(self.writer.get_mut().expect("it was just opened"))
    }
}

/// A connection of its own, for work that replaces it between batches or outlives a [`Context`].
pub(crate) fn open_writer(data: &DataDir) -> Result<Writer, scry_ingest::Error> {
    let mut writer = connect(data)?;
    masking::apply(&mut writer, |_| {}).map(|()| writer)
}

/// The same before the redaction rules are applied, so show no text from it.
pub(crate) fn connect(data: &DataDir) -> Result<Writer, scry_ingest::Error> {
    // Wrapped servers index through the per-user copy of `scry`, which must know a new schema first.
    Writer::connect(
        data,
        Hooks { before_upgrade: scry_home::stable_copy::refresh, server_names, project_of_run },
    )
}

fn project_of_run(data: &DataDir, server: &str, folder: &Path) -> Option<std::path::PathBuf> {
    let ask = |machine| scry_configs::project_of_run(&machine, server, folder);
    Machine::current(data).map_or_else(|_| Some(folder.into()), ask)
}

fn server_names(data: &DataDir, project: Option<&Path>) -> Vec<String> {
    let machine =
        Machine::current(data).inspect_err(|error| tracing::warn!("cannot find the configs: {error}"));
    let servers = machine.into_iter().flat_map(|machine| configured_servers(&machine, project).servers);
    servers.map(|server| server.name).collect()
}

/// Lets another thread stop a [`Context`]'s query, which then fails with [`crate::ErrorCode::Cancelled`].
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<Option<InterruptHandle>>>);

impl Cancel {
    /// SQLite forgets an interrupt that finds no statement running, so repeat this until the query has ended.
    pub fn cancel(&self) {
        if let Some(query) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            query.interrupt();
        }
    }
}
