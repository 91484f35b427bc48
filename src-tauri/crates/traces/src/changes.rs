use std::{
    sync::mpsc::{Receiver, sync_channel},
    time::{Duration, Instant},
};

use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode},
};
use scry_home::DataDir;

use crate::Error;

/// The least time between two wake-ups, so that a flood is indexed in batches rather than call by call.
const SPACING: Duration = Duration::from_millis(25);

/// Waits for something to index, without polling.
pub struct Changes {
    watcher: RecommendedWatcher,
    signals: Receiver<()>,
    data: DataDir,
    woke: Instant,
}

impl Changes {
    pub fn watch(data: &DataDir) -> Result<Self, Error> {
        let (signal, signals) = sync_channel(1);
        let on_event = move |event: notify::Result<Event>| {
            if event.as_ref().map_or(true, matters) {
                let _ = signal.try_send(());
            }
        };
        let watcher = notify::recommended_watcher(on_event).map_err(Error::Watch)?;
        let mut changes = Self { watcher, signals, data: data.clone(), woke: Instant::now() };
        changes.attach()?;
        Ok(changes)
    }

    /// Returns once anything has changed since it last returned, or after `limit`.
    pub fn wait(&mut self, limit: Option<Duration>) -> Result<(), Error> {
        let _ = self.signals.recv_timeout(limit.unwrap_or(Duration::MAX));
        std::thread::sleep(SPACING.saturating_sub(self.woke.elapsed()));
        self.woke = Instant::now();
        // A watch ends with its directory, and the user may clear that at any time.
        if self.watcher.watched_paths().map_err(Error::Watch)?.len() < 2 { self.attach() } else { Ok(()) }
    }

    fn attach(&mut self) -> Result<(), Error> {
        self.data.create()?;
        for dir in [self.data.root(), &self.data.journal()] {
            self.watcher.watch(dir, RecursiveMode::NonRecursive).map_err(Error::Watch)?;
        }
        Ok(())
    }
}

/// Indexing itself reads journals and writes the database, which must not wake it again.
fn matters(event: &Event) -> bool {
    // A killed relay writes nothing more, but its files are closed.
    let reads = matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
    let watched = |path: &std::path::Path| {
        path.ends_with("settings.json") || path.ancestors().take(2).any(|dir| dir.ends_with("journal"))
    };
    event.need_rescan() || (!reads && event.paths.iter().any(|path| watched(path)))
}
