use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::mpsc::{Receiver, channel},
    time::{Duration, Instant},
};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use scry_home::{DataDir, Settings};

use crate::Error;

/// The least time between two wake-ups, so that a flood is indexed in batches rather than call by call.
const SPACING: Duration = Duration::from_millis(25);
/// How often transcripts are looked at when they cannot be watched, as when the system has no watches left.
const POLL: Duration = Duration::from_secs(5);

/// Which transcripts the indexer should look at. It always looks at every journal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Changed {
    Everything,
    /// These files and folders.
    Paths(BTreeSet<PathBuf>),
}

/// Waits for something to index, without polling.
pub struct Changes {
    watcher: RecommendedWatcher,
    /// The path that changed, or `None` if events were lost.
    events: Receiver<Option<PathBuf>>,
    data: DataDir,
    transcript_dirs: Vec<PathBuf>,
    polling: bool,
    woke: Instant,
}

impl Changes {
    pub fn watch(data: &DataDir) -> Result<Self, Error> {
        data.create()?;
        // Some systems report changes under the real path.
        let data = DataDir::at(
            dunce::canonicalize(data.root()).map_err(scry_home::Error::io("watch", data.root()))?,
        );
        let (sender, events) = channel();
        let own = data.clone();
        let on_event = scry_store::on_writes(move |path| {
            if path.as_ref().is_none_or(|path| matters(&own, path)) {
                _ = sender.send(path);
            }
        });
        let watcher = notify::recommended_watcher(on_event).map_err(Error::Watch)?;
        let mut changes =
            Self { watcher, events, data, transcript_dirs: Vec::new(), polling: false, woke: Instant::now() };
        changes.attach()?;
        Ok(changes)
    }

    /// Returns once anything has changed since it last returned, or after `limit`.
    pub fn wait(&mut self, limit: Option<Duration>) -> Result<Changed, Error> {
        let first = self.events.recv_timeout(limit.or(self.polling.then_some(POLL)).unwrap_or(Duration::MAX));
        std::thread::sleep(SPACING.saturating_sub(self.woke.elapsed()));
        self.woke = Instant::now();
        let paths: Option<BTreeSet<_>> =
            [first.unwrap_or(None)].into_iter().chain(self.events.try_iter()).collect();
        let journal = self.data.journal();
        let is_journal = |path: &PathBuf| path.parent() == Some(&journal);
        // A watch ends with its folder, which the user may clear at any time, and the settings say which to watch.
        let is_routine = |path: &PathBuf| {
            is_journal(path) || self.transcript_dirs.iter().any(|dir| path.starts_with(dir) && path != dir)
        };
        let Some(paths) = paths.filter(|paths| paths.iter().all(is_routine)) else {
            return self.attach().map(|()| Changed::Everything);
        };
        if !paths.iter().all(is_journal) {
            // On Linux a new folder is reported before it is watched, and what is written in between is never
            // reported. The watcher answers this, like `attach`, only once its watches are in place.
            let _ = self.watcher.watched_paths();
        }
        Ok(Changed::Paths(paths))
    }

    fn attach(&mut self) -> Result<(), Error> {
        self.data.create()?;
        for dir in [self.data.root(), &self.data.journal()] {
            self.watcher.watch(dir, RecursiveMode::NonRecursive).map_err(Error::Watch)?;
        }
        let dirs = Settings::load(&self.data).map(|settings| settings.transcript_dirs).unwrap_or_default();
        for dropped in self.transcript_dirs.iter().filter(|dir| !dirs.contains(dir)) {
            let _ = self.watcher.unwatch(dropped);
        }
        let unwatched = dirs.iter().filter(|dir| self.watcher.watch(dir, RecursiveMode::Recursive).is_err());
        self.polling = unwatched.count() > 0;
        self.transcript_dirs = dirs;
        Ok(())
    }
}

/// Indexing writes the database and takes locks, which must not wake it again.
fn matters(data: &DataDir, path: &Path) -> bool {
    path.parent() != Some(data.root()) || path == data.journal() || path == data.settings()
}
