//! Noticing that a server's code has changed.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher, event::ModifyKind};

use super::lock;
use crate::{Error, Launch};

/// Only code counts, so that a tool that writes data or logs does not restart its own server.
const CODE: &[&str] = &[
    "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "py", "rb", "go", "rs", "java", "kt", "cs", "php",
    "swift", "sh", "lua", "ex", "exs", "jar", "dll",
];
/// Passed over even where no `.gitignore` names them.
const NOT_OWN_CODE: &[&str] = &["node_modules", "__pycache__", "venv", "site-packages", "target"];
const MAX_FOLDERS: usize = 2000;
/// A save or a build touches several files, and the restart should see them all.
const QUIET: Duration = Duration::from_millis(300);

/// Watches until it is dropped.
pub(super) struct Watch {
    _watcher: Arc<Mutex<RecommendedWatcher>>,
}

impl Watch {
    pub fn start(launch: &Launch, on_change: impl Fn() + Send + 'static) -> Result<Self, Error> {
        let words = launch.args.iter().skip_while(|word| *word != "--").skip(1);
        let files = words
            .filter_map(|word| dunce::canonicalize(launch.cwd.join(word)).ok())
            .filter(|path| path.is_file());
        let named: Vec<_> =
            files.enumerate().filter(|(at, file)| *at == 0 || is_code(file)).map(|(_, file)| file).collect();
        // A script's neighbours count even in an ignored folder, since that is where a build puts them.
        let beside_scripts = named.iter().filter(|file| is_code(file)).filter_map(|file| file.parent());
        let home = scry_home::user_home().ok();
        let trees = beside_scripts.chain([&*launch.cwd]).filter(|tree| Some(*tree) != home.as_deref());
        let mut folders: BTreeSet<_> = trees.flat_map(folders_of).take(MAX_FOLDERS).collect();
        folders.extend(named.iter().filter_map(|file| Some(file.parent()?.to_owned())));

        let (sender, changes) = mpsc::channel();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            if matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))) {
                return;
            }
            for path in
                event.paths.iter().filter(|path| is_code(path) || named.contains(path) || path.is_dir())
            {
                let _ = sender.send(path.clone());
            }
        })?;
        folders.iter().try_for_each(|folder| watcher.watch(folder, RecursiveMode::NonRecursive))?;

        let watcher = Arc::new(Mutex::new(watcher));
        let still_watching = Arc::downgrade(&watcher);
        std::thread::spawn(move || {
            while let Ok(first) = changes.recv() {
                let burst =
                    std::iter::once(first).chain(std::iter::from_fn(|| changes.recv_timeout(QUIET).ok()));
                let (new_folders, files): (BTreeSet<_>, BTreeSet<_>) = burst.partition(|path| path.is_dir());
                let Some(watcher) = still_watching.upgrade() else { return };
                let inside =
                    new_folders.iter().filter(|folder| is_own(folder)).flat_map(|folder| folders_of(folder));
                for folder in inside.take(MAX_FOLDERS) {
                    // It may be gone again already.
                    let _ = lock(&watcher).watch(&folder, RecursiveMode::NonRecursive);
                }
                if !files.is_empty() {
                    on_change();
                }
            }
        });
        Ok(Self { _watcher: watcher })
    }
}

fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|extension| CODE.iter().any(|code| extension == *code))
}

fn is_own(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && !NOT_OWN_CODE.contains(&name.as_ref())
}

fn folders_of(tree: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(tree);
    walk.require_git(false).parents(false);
    walk.filter_entry(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()) && is_own(entry.path()));
    walk.build().flatten().map(ignore::DirEntry::into_path)
}
