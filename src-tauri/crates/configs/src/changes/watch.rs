//! Waiting for a config to change, without polling.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{Receiver, channel},
    },
    time::Duration,
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use scry_home::DataDir;

use crate::{Error, Machine, clients::matches, discovery::source::locations, system::paths::resolve};

/// By folder, the patterns of the names that matter in it.
type Interests = BTreeMap<PathBuf, BTreeSet<String>>;

/// Watches the folders of every config that exists or could come to exist. A file itself cannot be
/// watched, since most clients replace it.
pub struct ConfigWatch {
    watcher: RecommendedWatcher,
    interests: Arc<Mutex<Interests>>,
    events: Receiver<()>,
    data: DataDir,
    opened: Option<PathBuf>,
}

impl ConfigWatch {
    /// `opened` is watched beside the known projects.
    pub fn new(data: &DataDir, opened: Option<&Path>) -> Result<Self, Error> {
        let (sender, events) = channel();
        let interests = Arc::new(Mutex::new(Interests::new()));
        let wanted = Arc::clone(&interests);
        let on_event = move |event: notify::Result<Event>| {
            let wanted = wanted.lock().unwrap_or_else(PoisonError::into_inner);
            let is_wanted = |event: Event| {
                let is_write = !matches!(event.kind, EventKind::Access(_));
                event.need_rescan() || (is_write && event.paths.iter().any(|path| matters(&wanted, path)))
            };
            if event.map_or(true, is_wanted) {
                let _ = sender.send(());
            }
        };
        let watcher = notify::recommended_watcher(on_event).map_err(Error::Watch)?;
        let mut watch =
            Self { watcher, interests, events, data: data.clone(), opened: opened.map(Into::into) };
        watch.attach()?;
        Ok(watch)
    }

    /// Returns `settle` after the first change, so that a burst of writes counts once.
    pub fn wait(&mut self, settle: Duration) -> Result<(), Error> {
        let _ = self.events.recv();
        std::thread::sleep(settle);
        self.events.try_iter().for_each(drop);
        self.attach()
    }

    /// A folder made just before its parent is watched is never reported, so this looks again until it finds
    /// nothing new.
    fn attach(&mut self) -> Result<(), Error> {
        let mut watched = None;
        loop {
            let wanted = interests(&Machine::current(&self.data)?.with_project(self.opened.as_deref()));
            if watched.as_ref() == Some(&wanted) {
                return Ok(());
            }
            self.watch_only(&wanted);
            watched = Some(wanted);
        }
    }

    fn watch_only(&mut self, wanted: &Interests) {
        let mut shared = self.interests.lock().unwrap_or_else(PoisonError::into_inner);
        let before = std::mem::replace(&mut *shared, wanted.clone());
        drop(shared);
        for folder in before.keys().filter(|folder| !wanted.contains_key(*folder)) {
            let _ = self.watcher.unwatch(folder);
        }
        // All again, as a watch ends with its folder. One that cannot be read hides no other.
        for folder in wanted.keys() {
            let _ = self.watcher.watch(folder, RecursiveMode::NonRecursive);
        }
    }
}

fn matters(interests: &Interests, path: &Path) -> bool {
    let patterns = path.parent().and_then(|folder| interests.get(folder));
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    interests.contains_key(path) || patterns.into_iter().flatten().any(|pattern| matches(pattern, &name))
}

fn interests(machine: &Machine) -> Interests {
    let (data, settings) = (&machine.data, &machine.settings);
    let mut paths = [vec![data.settings(), data.seen_servers()], settings.wrapped_files.clone()].concat();
    let is_editable = |scope| matches!(scope, crate::ConfigScope::User | crate::ConfigScope::Project);
    for project in settings.projects.iter().filter(|project| project.is_dir()).map(Some).chain([None]) {
        for (_, location) in locations().filter(|(_, location)| is_editable(location.scope)) {
            let located = location.locate(&machine.home, project.map(PathBuf::as_path));
            paths.extend(located.files);
            paths.extend(located.searched.into_iter().map(|(folder, pattern)| folder.join(pattern)));
        }
    }
    // A link's target is written without the link noticing.
    let targets: Vec<_> = paths.iter().filter(|path| path.is_symlink()).map(|path| resolve(path)).collect();

    let mut interests = Interests::new();
    for path in paths.iter().chain(&targets) {
        let nearest = path
            .ancestors()
            .find_map(|step| Some((step.parent().filter(|up| up.is_dir())?, step.file_name()?)));
        if let Some((folder, name)) = nearest {
            interests.entry(resolve(folder)).or_default().insert(name.to_string_lossy().into());
        }
    }
    interests
}
