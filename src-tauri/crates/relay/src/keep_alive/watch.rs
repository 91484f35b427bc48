//! Finding the files that change under a keep-alive rule's paths.

use std::{
    collections::{BTreeSet, HashSet, VecDeque},
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use scry_home::{
    Digest, files,
    watch::{Changed, Pace, Subscription, Target, Watcher},
};

use super::Save;

const GATHER: Duration = Duration::from_millis(50);
const MAX_FOLDERS: usize = 5000;
const MAX_FIRST_FILES: usize = 10_000;
const MAX_DIGESTED_BYTES: u64 = 8 << 20;

/// Besides the hidden ones.
const IGNORED_FOLDERS: &str = "node_modules __pycache__ venv site-packages target obj coverage logs tmp";
/// Of editors, logs, databases and caches.
const IGNORED_ENDINGS: &str = "~ # .swp .swo .swx .tmp .temp .bak .orig ___jb_tmp___ ___jb_old___ .crswap .log .jsonl \
     .ndjson .out .pid .lock .sock .db .sqlite .sqlite3 -wal -shm -journal .pyc .pyo .tsbuildinfo";
const SOURCE_EXTENSIONS: &str = "js mjs cjs jsx ts mts cts tsx py rb go rs java kt kts scala clj cs fs php pl lua ex \
     exs swift dart zig c cc cpp h hpp sh bash ps1 jar wasm exe dll so dylib node";

struct Watched {
    paths: Vec<PathBuf>,
    /// The data directory, which may lie among them.
    own: PathBuf,
    /// The files besides code that were there at first. `None` if they are too many.
    first: Option<HashSet<PathBuf>>,
}

/// Calls `on_saves` until the result is dropped.
pub fn watch(
    paths: Vec<PathBuf>,
    data: &Path,
    on_saves: impl Fn(Vec<Save>) + Send + 'static,
) -> Subscription {
    let watched = Watched { paths, own: files::resolve(data), first: None };
    let watched = Arc::new(Watched { first: watched.other_files(), ..watched });
    let (planned, mut looked) = (watched.clone(), SystemTime::now());
    // A watch for each folder, since one for the tree would take in all of `node_modules`.
    let plan = move || {
        let files = planned.paths.iter().filter(|path| !path.is_dir()).map(Target::file);
        let folders =
            planned.folders().into_iter().map(|it| Target::folder(it).only(|file| !is_ignored(file)));
        files.chain(folders).collect()
    };
    Watcher::new(Pace::Delay(GATHER), plan).spawn(move |changed| {
        let since = std::mem::replace(&mut looked, SystemTime::now());
        let saves = match changed {
            Changed::Paths(paths) => watched.saves(paths),
            Changed::Everything => {
                let mut saves = watched.saves(watched.folders().into_iter().chain(watched.paths.clone()));
                saves.retain(|save| save.at >= since && save.path.exists());
                saves
            }
        };
        if !saves.is_empty() {
            on_saves(saves);
        }
    })
}

impl Watched {
    /// The nearest come first. Links to folders are not followed.
    fn folders(&self) -> Vec<PathBuf> {
        let mut next: VecDeque<_> = self.paths.iter().filter(|path| path.is_dir()).cloned().collect();
        let mut found = Vec::new();
        while let Some(folder) = next.pop_front().filter(|_| found.len() < MAX_FOLDERS) {
            let inside = entries(&folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
            next.extend(inside.map(|entry| entry.path()).filter(|path| self.is_searched(path)));
            found.push(folder);
        }
        found
    }

    fn other_files(&self) -> Option<HashSet<PathBuf>> {
        let all = self.folders().into_iter().flat_map(|folder| entries(&folder)).map(|entry| entry.path());
        // Once a file's time has been read, Linux takes its next from the exact clock.
        let others = all.filter(|path| !is_ignored(path) && !is_code(path) && path.is_file());
        Some(HashSet::from_iter(others.take(MAX_FIRST_FILES))).filter(|files| files.len() < MAX_FIRST_FILES)
    }

    fn is_searched(&self, folder: &Path) -> bool {
        let name = name(folder);
        !name.starts_with('.') && !is_among(IGNORED_FOLDERS, &name) && files::resolve(folder) != self.own
    }

    /// A folder stands for its files.
    fn saves(&self, paths: impl IntoIterator<Item = PathBuf>) -> Vec<Save> {
        let mut files = BTreeSet::new();
        for path in paths {
            if path.is_dir() {
                files.extend(entries(&path).map(|entry| entry.path()).filter(|file| !is_ignored(file)));
            } else {
                files.insert(path);
            }
        }
        files.into_iter().filter_map(|path| self.save(path)).collect()
    }

    fn save(&self, path: PathBuf) -> Option<Save> {
        let is_new = self.first.as_ref().is_some_and(|first| !first.contains(&path));
        let is_source = is_code(&path) || self.paths.contains(&path);
        let Ok(metadata) = fs::metadata(&path) else {
            // Any other file that is gone already was a temporary one.
            return is_source.then(|| Save { path, is_source, is_new, at: SystemTime::now(), digest: None });
        };
        let at = metadata.modified().ok().filter(|_| metadata.is_file())?;
        let digest = is_source.then(|| match metadata.len() {
            ..=MAX_DIGESTED_BYTES => Digest::of(&fs::read(&path).unwrap_or_default()),
            _ => format!("{at:?}"),
        });
        Some(Save { path, is_source, is_new, at, digest })
    }
}

fn is_code(file: &Path) -> bool {
    file.extension().is_some_and(|it| is_among(SOURCE_EXTENSIONS, &it.to_string_lossy()))
}

fn is_ignored(file: &Path) -> bool {
    let name = name(file);
    let is_hidden = name.starts_with('.') && !name.starts_with(".env");
    // Vim tries a folder with a file of this name.
    is_hidden
        || name == "4913"
        || name.contains(".log.")
        || IGNORED_ENDINGS.split(' ').any(|it| name.ends_with(it))
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
