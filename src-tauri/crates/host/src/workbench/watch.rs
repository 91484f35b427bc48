//! Noticing that a server's code has changed.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use scry_home::{
    code::{is_code, is_own_folder},
    watch::{Changed, Pace, Subscription, Target, Watcher},
};

use crate::{Error, Launch};

const MAX_FOLDERS: usize = 2000;
/// A save or a build touches several files, and the restart should see them all.
const QUIET: Duration = Duration::from_millis(300);

/// An edit during a call, or this soon after it, may be the tool's own doing.
const AFTER_CALL: Duration = Duration::from_millis(700);

/// Keeps a tool that writes code from restarting its server and being repeated for ever.
#[derive(Default)]
pub(super) struct OwnEdits {
    pub call_ended: Option<Instant>,
    last_was_suspect: bool,
}

impl OwnEdits {
    /// Whether an edit made `now` calls for a restart. The second suspect one in a row does not.
    pub fn admit(&mut self, now: Instant, is_calling: bool) -> bool {
        let is_suspect = is_calling || self.call_ended.is_some_and(|ended| now < ended + AFTER_CALL);
        !(std::mem::replace(&mut self.last_was_suspect, is_suspect) && is_suspect)
    }
}

/// Watches until the result is dropped.
pub(super) fn start(launch: &Launch, on_change: impl Fn() + Send + 'static) -> Result<Subscription, Error> {
    follow(Sources::of(&launch.cwd, &launch.args).into(), on_change)
}

fn follow(sources: Arc<Sources>, on_change: impl Fn() + Send + 'static) -> Result<Subscription, Error> {
    let planned = sources.clone();
    let watcher = Watcher::new(Pace::Quiet(QUIET), move || {
        let target = |folder| {
            let sources = planned.clone();
            Target::folder(folder).contents_only().only(move |path| sources.counts(path))
        };
        planned.folders().into_iter().map(target).collect()
    });
    if let Some(failure) = watcher.failure() {
        return Err(Error::Watch(failure.into()));
    }
    Ok(watcher.spawn(move |changed| {
        // What a build put in a folder before it was watched is reported as that folder.
        let has_code = |path: &PathBuf| sources.counts(path) || sources.has_code_in(path);
        if matches!(changed, Changed::Paths(paths) if paths.iter().any(has_code)) {
            on_change();
        }
    }))
}

/// Where a server's code is.
struct Sources {
    /// The program and the scripts that the command names.
    named: Vec<PathBuf>,
    trees: Vec<PathBuf>,
}

impl Sources {
    fn of(cwd: &Path, relay_args: &[OsString]) -> Self {
        let real = |path: PathBuf| dunce::canonicalize(path).ok();
        let words = relay_args.iter().skip_while(|word| *word != "--").skip(1);
        let files = words.filter_map(|word| real(cwd.join(word))).filter(|path| path.is_file());
        let named: Vec<_> =
            files.enumerate().filter(|(at, file)| *at == 0 || is_code(file)).map(|(_, file)| file).collect();
        // A script's neighbours count even in an ignored folder, since that is where a build puts them.
        let beside_scripts = named.iter().filter(|file| is_code(file)).filter_map(|file| file.parent());
        let home = scry_home::user_home().ok().and_then(real);
        let trees = beside_scripts.map(Path::to_owned).chain(real(cwd.to_owned()));
        Self { trees: trees.filter(|tree| Some(tree) != home.as_ref()).collect(), named }
    }

    fn folders(&self) -> BTreeSet<PathBuf> {
        let mut folders: BTreeSet<_> =
            self.trees.iter().flat_map(|tree| folders_of(tree)).take(MAX_FOLDERS).collect();
        folders.extend(self.named.iter().filter_map(|file| Some(file.parent()?.to_owned())));
        folders
    }

    fn counts(&self, path: &Path) -> bool {
        (is_code(path) || self.named.iter().any(|file| file == path)) && !path.is_dir()
    }

    fn has_code_in(&self, folder: &Path) -> bool {
        folder.read_dir().into_iter().flatten().flatten().any(|entry| self.counts(&entry.path()))
    }
}

fn folders_of(tree: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(tree);
    walk.require_git(false).parents(false);
    walk.filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir()) && is_own_folder(entry.path())
    });
    walk.build().flatten().map(ignore::DirEntry::into_path)
}

#[cfg(test)]
mod tests {
    use std::{fs, sync::mpsc};

    use super::*;

    /// Only ends a test that hangs.
    const PATIENCE: Duration = Duration::from_secs(60);

    fn write(file: PathBuf, text: &str) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn built_project() -> (tempfile::TempDir, Sources) {
        let project = tempfile::tempdir().unwrap();
        write(project.path().join(".gitignore"), "dist\ncoverage\n");
        write(project.path().join("dist/index.js"), "1");
        let sources = Sources::of(project.path(), &["--", "node", "dist/index.js"].map(OsString::from));
        (project, sources)
    }

    #[test]
    fn a_build_that_replaces_its_folder_is_a_change_and_the_new_folder_is_followed() {
        let (project, sources) = built_project();
        let (sender, changes) = mpsc::channel();
        let _watch = follow(Arc::new(sources), move || _ = sender.send(())).unwrap();
        let elsewhere = tempfile::tempdir().unwrap();
        write(elsewhere.path().join("dist/index.js"), "2");
        write(elsewhere.path().join("dist/tools/find.js"), "2");

        fs::remove_file(project.path().join("dist/index.js")).unwrap();
        changes.recv_timeout(PATIENCE).expect("the old build has gone");
        fs::rename(elsewhere.path().join("dist"), project.path().join("dist")).unwrap();
        changes.recv_timeout(PATIENCE).expect("the new build has come");
        write(project.path().join("dist/tools/find.js"), "3");
        changes.recv_timeout(PATIENCE).expect("a file of the new build has changed");
    }

    #[test]
    fn a_tool_that_edits_its_own_code_restarts_its_server_once() {
        let ended = Instant::now();
        let mut edits = OwnEdits { call_ended: Some(ended), ..OwnEdits::default() };
        let (soon, later) = (ended + AFTER_CALL / 2, ended + AFTER_CALL);
        let edited = [(soon, false), (later, true), (soon, false), (later, false), (later, true)];
        assert_eq!(
            edited.map(|(now, is_calling)| edits.admit(now, is_calling)),
            [true, false, false, true, true]
        );
    }

    #[test]
    fn folders_that_are_ignored_or_not_own_code_are_left_out() {
        let (project, sources) = built_project();
        let root = dunce::canonicalize(project.path()).unwrap();
        for file in ["coverage/sort.js", "node_modules/a/index.js", "logs/today.log", "src/tools/find.ts"] {
            write(root.join(file), "");
        }
        let found: Vec<_> = sources.folders().into_iter().map(|it| (sources.has_code_in(&it), it)).collect();
        let expected = [(false, ""), (true, "dist"), (false, "logs"), (false, "src"), (true, "src/tools")];
        assert_eq!(found, expected.map(|(has_code, name)| (has_code, root.join(name))));
    }
}
