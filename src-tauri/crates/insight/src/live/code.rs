//! Whether a server's code is newer than its process. Only code counts, since a server may write data anywhere.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use chrono::{DateTime, TimeDelta, Utc};
use scry_db::columns::time;
use scry_home::code::{is_code, is_own_folder};
use serde::Serialize;

use super::{
    Running, imports,
    processes::{self, Processes},
};

/// How many entries of watched folders are looked at.
const MAX_ENTRIES: usize = 20_000;

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct OlderCode {
    /// The one that changed last.
    pub file: String,
    pub changed_at: DateTime<Utc>,
}

pub(super) fn newer_than(run: &Running, processes: &Processes) -> Option<OlderCode> {
    // Without a process of its own, the server is remote, and its command is an address.
    let (pids, now) = (run.pids?, Utc::now());
    let watched = run.watched.iter().flatten().flat_map(|path| watched_files(path));
    let files = loaded_files(run).chain(processes::program(pids)).chain(watched);
    let changes = files
        .filter_map(|file| Some((DateTime::<Utc>::from(fs::metadata(&file).ok()?.modified().ok()?), file)));
    // A time in the future is another clock's.
    let (changed_at, file) = changes.filter(|(at, _)| *at > time(run.started_at) && *at <= now).max()?;
    // A launcher may build the code and then run it, or start it anew at each change. Ages are in whole seconds.
    let tree = processes.tree(pids);
    let is_later = |age: u64| now - TimeDelta::seconds(age as i64) + TimeDelta::seconds(1) >= changed_at;
    let was_taken_up = tree.iter().skip(1).any(|process| is_later(process.run_time()));
    (!tree.is_empty() && !was_taken_up).then(|| OlderCode { file: file.display().to_string(), changed_at })
}

/// What the command names, and what that imports.
fn loaded_files(run: &Running) -> impl Iterator<Item = PathBuf> {
    let named = named_files(run).flat_map(|file| {
        let folder = file.parent().map(Path::to_owned).unwrap_or_default();
        imports::reached_from(file, &folder)
    });
    let module = run.command.windows(2).find(|pair| pair[0] == "-m").zip(run.cwd.as_deref());
    named.chain(module.into_iter().flat_map(|(pair, cwd)| {
        let files = imports::module(cwd, &format!("{}.__main__", pair[1]));
        files.into_iter().flat_map(move |file| imports::reached_from(file, cwd))
    }))
}

/// The program if the command gives its path, and the scripts among its arguments.
fn named_files(run: &Running) -> impl Iterator<Item = PathBuf> {
    run.command.iter().enumerate().filter_map(|(at, word)| {
        let file = run.cwd.as_deref().unwrap_or(Path::new("")).join(word);
        let is_named = at > 0 || Path::new(word).components().count() > 1;
        (is_named && file.is_absolute() && file.is_file() && (at == 0 || is_code(&file) || is_script(&file)))
            .then_some(file)
    })
}

fn is_script(file: &Path) -> bool {
    let mut start = [0; 2];
    File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!"
}

/// A file that the user has named counts, whatever it is.
fn watched_files(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let walk = walkdir::WalkDir::new(path).into_iter();
    let own = walk.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || is_own_folder(entry.path())
    });
    let files = own.take(MAX_ENTRIES).flatten().filter(|entry| entry.file_type().is_file());
    files.map(walkdir::DirEntry::into_path).filter(|file| is_code(file)).collect()
}
