//! Waiting for files to change, at no cost while none does.
//!
//! The system watches folders, and a watch ends with its folder. So a [`Watcher`] is told what matters as
//! [`Target`]s, and keeps the watches in place as folders appear, go and are replaced.

mod roots;

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::{Duration, Instant},
};

use notify::{
    Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _,
    event::{AccessKind, AccessMode, ModifyKind},
};

use crate::{Os, files};

/// How often everything counts as changed while something cannot be watched, as when the system has no watches left.
const POLL: Duration = Duration::from_secs(5);
/// A build may go on making folders. Those that are left over are found at the next change.
const MAX_PLANS: usize = 32;

/// Something to watch, which need not exist yet.
#[derive(Clone)]
pub struct Target {
    path: PathBuf,
    reach: Reach,
    only: Option<Filter>,
    events: Events,
}

type Filter = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    File,
    Folder,
    Tree,
}

/// Each takes in those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Events {
    Contents,
    Metadata,
    Closes,
}

/// When a burst of changes is reported.
#[derive(Debug, Clone, Copy)]
pub enum Pace {
    /// At once, but no sooner than this after the last report.
    Throttle(Duration),
    /// This long after its first change.
    Delay(Duration),
    /// Once nothing has changed for this long.
    Quiet(Duration),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Changed {
    /// Events were lost, or something cannot be watched.
    Everything,
    /// Spelled as in their targets. A folder stands for all that is in it.
    Paths(BTreeSet<PathBuf>),
}

pub struct Watcher {
    plan: Box<dyn FnMut() -> Vec<Target> + Send>,
    pace: Pace,
    system: Option<RecommendedWatcher>,
    /// By real path, with whether the watch is recursive.
    folders: BTreeMap<PathBuf, bool>,
    /// What the system watches to cover them.
    roots: BTreeMap<PathBuf, bool>,
    failure: Option<String>,
    reported: Option<Instant>,
    shared: Arc<Shared>,
}

/// A [`Watcher`]'s thread, which ends when this is dropped.
pub struct Subscription(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    /// By the real path of the folder that is watched for them.
    watches: BTreeMap<PathBuf, Vec<Watch>>,
    pending: Pending,
    stopped: bool,
}

/// How a target is watched for now.
struct Watch {
    target: Target,
    /// The one entry that matters: the file, or the first folder that is missing on the way to the target.
    entry: Option<PathBuf>,
}

#[derive(Default)]
struct Pending {
    latest: Option<Instant>,
    paths: BTreeSet<PathBuf>,
    /// The real paths of what came, went or was replaced, and may so have changed what is to be watched.
    moved: BTreeSet<PathBuf>,
    tree_grew: bool,
    lost: bool,
}

impl Target {
    /// One file, however it is written or replaced, and what it links to.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), reach: Reach::File, only: None, events: Events::Metadata }
    }

    /// The files directly in a folder.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { reach: Reach::Folder, ..Self::file(path) }
    }

    /// Everything below a folder.
    pub fn tree(path: impl Into<PathBuf>) -> Self {
        Self { reach: Reach::Tree, ..Self::file(path) }
    }

    /// Of a folder or a tree, only the files that `matters` accepts. It runs for each event, so it must be quick.
    pub fn only(self, matters: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        Self { only: Some(Arc::new(matters)), ..self }
    }

    /// A change of a file's times, owner or permissions does not count.
    pub fn contents_only(self) -> Self {
        Self { events: Events::Contents, ..self }
    }

    /// The close of a file that was open for writing counts too. It is the only sign of a writer that was killed.
    pub fn and_closes(self) -> Self {
        Self { events: Events::Closes, ..self }
    }

    /// The folders to watch. A link's target is written without the link noticing, so a link needs two.
    fn watches(self) -> impl Iterator<Item = (PathBuf, Watch)> {
        let is_open = self.reach != Reach::File && self.path.is_dir();
        let inside = is_open.then(|| (files::resolve(&self.path), None));
        let is_link = self.path.is_symlink();
        let itself = (!is_open || is_link).then(|| self.path.clone());
        let linked = (!is_open && is_link).then(|| files::resolve(&self.path));
        let from_above = itself.into_iter().chain(linked).filter_map(|path| {
            let mut steps = path.ancestors().filter_map(|step| step.parent().zip(step.file_name()));
            let (folder, name) = steps.find(|(folder, _)| folder.is_dir())?;
            let folder = files::resolve(folder);
            Some((folder.clone(), Some(folder.join(name))))
        });
        inside
            .into_iter()
            .chain(from_above)
            .map(move |(folder, entry)| (folder, Watch { target: self.clone(), entry }))
    }
}

impl Watcher {
    /// `plan` says what to watch. It is asked again whenever a [`Target::file`] has changed, a target's folder has
    /// come or gone, or a [`Target::folder`] has gained a folder or a link.
    pub fn new(pace: Pace, plan: impl FnMut() -> Vec<Target> + Send + 'static) -> Self {
        let mut watcher = Self {
            plan: Box::new(plan),
            pace,
            system: None,
            folders: BTreeMap::new(),
            roots: BTreeMap::new(),
            failure: None,
            reported: None,
            shared: Arc::default(),
        };
        watcher.attach(&BTreeSet::new());
        watcher
    }

    /// Why something cannot be watched. While that lasts, [`Changed::Everything`] comes every few seconds.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Returns what has changed since it last returned, or `None` if nothing has within `limit`.
    pub fn wait(&mut self, limit: Option<Duration>) -> Option<Changed> {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        loop {
            let Pending { mut paths, moved, tree_grew, lost, .. } = self.next_burst(deadline)?;
            if lost || !moved.is_empty() {
                paths.extend(self.attach(&moved));
            }
            if let Some(system) = self.system.as_ref().filter(|_| tree_grew) {
                // On Linux a new folder is reported before it is watched, and what is written in between is never
                // reported. This is answered only once the watches are in place.
                let _ = system.watched_paths();
            }
            if lost || !paths.is_empty() {
                self.reported = Some(Instant::now());
                return Some(if lost { Changed::Everything } else { Changed::Paths(paths) });
            }
        }
    }

    /// Calls `on_change` on a thread of its own.
    pub fn spawn(mut self, mut on_change: impl FnMut(Changed) + Send + 'static) -> Subscription {
        let subscription = Subscription(Arc::clone(&self.shared));
        thread::spawn(move || {
            while let Some(changed) = self.wait(None) {
                on_change(changed);
            }
        });
        subscription
    }

    fn next_burst(&self, deadline: Option<Instant>) -> Option<Pending> {
        let poll = self.failure.as_ref().map(|_| Instant::now() + POLL);
        let mut state = self.shared.lock();
        while state.pending.latest.is_none() && !state.stopped {
            let now = Instant::now();
            if poll.is_some_and(|poll| poll <= now) {
                return Some(Pending { lost: true, ..Pending::default() });
            } else if deadline.is_some_and(|deadline| deadline <= now) {
                return None;
            }
            let until = poll.into_iter().chain(deadline).min();
            state = self.shared.wait(state, until.map(|until| until - now));
        }
        let first = state.pending.latest;
        while !state.stopped {
            let (since, pause) = match self.pace {
                Pace::Throttle(pause) => (self.reported, pause),
                Pace::Delay(pause) => (first, pause),
                Pace::Quiet(pause) => (state.pending.latest, pause),
            };
            match since.and_then(|since| pause.checked_sub(since.elapsed())) {
                Some(left) => state = self.shared.wait(state, Some(left)),
                None => return Some(mem::take(&mut state.pending)),
            }
        }
        None
    }

    /// Returns the targets whose folders are newly watched, since what was put there before is never reported.
    /// For the same reason it plans again until that finds nothing new.
    fn attach(&mut self, moved: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let mut known = self.folders.clone();
        known.retain(|folder, _| !folder.ancestors().any(|above| moved.contains(above)));
        let mut fresh = BTreeSet::new();
        for round in 0..MAX_PLANS {
            let mut watches = BTreeMap::<_, Vec<Watch>>::new();
            for (folder, watch) in (self.plan)().into_iter().flat_map(Target::watches) {
                if !known.contains_key(&folder) && watch.target.path.exists() {
                    fresh.insert(watch.target.path.clone());
                }
                watches.entry(folder).or_default().push(watch);
            }
            let is_tree = |watch: &Watch| watch.target.reach == Reach::Tree && watch.entry.is_none();
            let folders = watches.iter().map(|(folder, all)| (folder.clone(), all.iter().any(is_tree)));
            let folders = folders.collect();
            self.shared.lock().watches = watches;
            if round > 0 && folders == self.folders {
                break;
            }
            let failure = self.watch_only(folders).err().map(|cause| cause.to_string());
            if let Some(cause) = failure.as_ref().filter(|_| self.failure.is_none()) {
                tracing::warn!("cannot watch for changes, and looks every {POLL:?} instead: {cause}");
            }
            self.failure = failure;
        }
        fresh
    }

    /// All are watched again, as any of them may have been replaced.
    fn watch_only(&mut self, folders: BTreeMap<PathBuf, bool>) -> notify::Result<()> {
        let before = mem::replace(&mut self.roots, roots::roots(Os::CURRENT, &folders, roots::volume));
        self.folders = folders;
        let system = match &mut self.system {
            Some(system) => system,
            none => {
                let shared = Arc::clone(&self.shared);
                none.insert(notify::recommended_watcher(move |event| shared.take(event))?)
            }
        };
        for dropped in before.keys().filter(|folder| !self.roots.contains_key(*folder)) {
            // The watch of a deleted folder has ended already.
            let _ = system.unwatch(dropped);
        }
        let mut result = Ok(());
        for (folder, is_tree) in &self.roots {
            let mode = if *is_tree { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            match system.watch(folder, mode) {
                // Polling would find nothing there either.
                Err(cause) if self.folders.get(folder) == Some(&false) && folder.read_dir().is_err() => {
                    tracing::debug!("{cause}")
                }
                watched => result = result.and(watched),
            }
        }
        result
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.0.lock().stopped = true;
        self.0.wake.notify_one();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>, limit: Option<Duration>) -> MutexGuard<'a, State> {
        match limit {
            Some(limit) => self.wake.wait_timeout(state, limit).unwrap_or_else(PoisonError::into_inner).0,
            None => self.wake.wait(state).unwrap_or_else(PoisonError::into_inner),
        }
    }

    /// Runs on the system watcher's thread, so that an event that does not matter wakes no other.
    fn take(&self, event: notify::Result<Event>) {
        let mut state = self.lock();
        let State { watches, pending, .. } = &mut *state;
        let was_idle = pending.latest.is_none();
        match event {
            Ok(event) if !event.need_rescan() => {
                event.paths.iter().for_each(|path| pending.add(watches, event.kind, path));
            }
            _ => (pending.lost, pending.latest) = (true, Some(Instant::now())),
        }
        if was_idle && pending.latest.is_some() {
            self.wake.notify_one();
        }
    }
}

impl Pending {
    fn add(&mut self, watches: &BTreeMap<PathBuf, Vec<Watch>>, kind: EventKind, path: &Path) {
        let (events, has_moved) = match kind {
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => (Events::Closes, false),
            // Those who watch files also read them.
            EventKind::Access(_) => return,
            EventKind::Modify(ModifyKind::Metadata(_)) => (Events::Metadata, false),
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => {
                (Events::Contents, true)
            }
            _ => (Events::Contents, false),
        };
        for (depth, folder) in path.ancestors().enumerate() {
            let concerned = watches.get(folder).into_iter().flatten();
            for Watch { target, entry } in concerned.filter(|watch| events <= watch.target.events) {
                let shown = || target.path.join(path.strip_prefix(folder).unwrap_or(path));
                let (reported, plans_again) = match (depth, entry, target.reach) {
                    (0, ..) if has_moved => (Some(target.path.clone()), true),
                    (1, Some(entry), _) if entry == path => (Some(target.path.clone()), true),
                    (1, None, Reach::Folder) if has_moved && path.is_dir() => (None, true),
                    (1.., None, Reach::Tree) if has_moved && path.is_dir() => {
                        self.tree_grew = true;
                        (Some(shown()), false)
                    }
                    (1, None, Reach::Folder) | (1.., None, Reach::Tree) => {
                        let shown = shown();
                        if target.only.as_ref().is_some_and(|matters| !matters(&shown)) {
                            continue;
                        }
                        (Some(shown), has_moved && target.reach == Reach::Folder && path.is_symlink())
                    }
                    _ => continue,
                };
                self.paths.extend(reported);
                self.moved.extend(plans_again.then(|| path.to_owned()));
                self.latest = Some(Instant::now());
            }
        }
    }
}
