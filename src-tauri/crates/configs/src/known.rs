//! The configs that Scry has been told about.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
    path::{Path, PathBuf},
};

use scry_home::{DataDir, PrivateCopy, Settings};

use crate::{
    Error, Machine, WrapAction,
    claude_code::{self, LocalScope},
    clients::{Client, PROJECT_FILE},
    encoding::readable,
    entry::Entry,
    plan::read_entries,
};

/// The config that `given` means: itself, or a folder's `.mcp.json`.
///
/// Its folder is resolved but its name is not, since a link's place decides the project.
pub fn config_path(given: &Path) -> PathBuf {
    let file = if given.is_dir() { given.join(PROJECT_FILE) } else { given.into() };
    let file = std::path::absolute(&file).unwrap_or(file);
    let resolved = || Some(dunce::canonicalize(file.parent()?).ok()?.join(file.file_name()?));
    resolved().unwrap_or(file)
}

/// The `.mcp.json` of `folder` and of each known project, and every file that Scry has wrapped.
pub fn known_files(machine: &Machine, folder: Option<&Path>, action: WrapAction) -> Vec<PathBuf> {
    let settings = &machine.settings;
    // Claude Code's own file still tells of private copies after the data directory was cleared.
    let private = match action {
        WrapAction::Wrap => Vec::new(),
        WrapAction::Unwrap => claude_code::projects_with_relays(&machine.claude_state()),
    };
    let private = private.iter().map(|project| project.join(PROJECT_FILE));
    let private = private.chain(settings.private_copies.iter().map(|copy| copy.file.clone()));
    let projects = folder.into_iter().chain(settings.projects.iter().map(PathBuf::as_path));
    let files =
        projects.map(|project| project.join(PROJECT_FILE)).chain(settings.wrapped_files.iter().cloned());
    let mut seen = HashSet::new();
    let files = files.filter(|file| file.exists()).chain(private);
    files.map(|file| config_path(&file)).filter(|file| seen.insert(file.clone())).collect()
}

/// A private copy that no longer matches the shared entry which it hides.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, specta::Type)]
pub struct StaleEntry {
    pub file: String,
    pub server: String,
    /// Whether the shared entry is gone, rather than changed.
    pub gone: bool,
}

impl fmt::Display for StaleEntry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, server, gone } = self;
        let what = if *gone { "is gone from" } else { "has changed in" };
        write!(f, "`{server}` {what} {file}, but Claude Code still starts your private copy. ")?;
        write!(f, "Review it with: scry wrap {file:?} --dry-run")
    }
}

/// Reads the settings and the shared files, and the large `.claude.json` only to confirm a finding.
pub fn stale_private_entries(data: &DataDir) -> Vec<StaleEntry> {
    let settings = Settings::load(data).unwrap_or_default();
    let mut groups: BTreeMap<(&Path, &Path), Vec<&PrivateCopy>> = BTreeMap::new();
    for copy in &settings.private_copies {
        groups.entry((&copy.file, &copy.kept_in)).or_default().push(copy);
    }
    groups.into_iter().flat_map(|((file, state), copies)| stale_in(file, state, copies)).flatten().collect()
}

fn stale_in(file: &Path, state: &Path, mut copies: Vec<&PrivateCopy>) -> Option<Vec<StaleEntry>> {
    // Nothing starts in a project that was deleted, and a file in mid-edit proves nothing.
    let project = file.parent().filter(|project| project.is_dir())?;
    let shared = match read_entries(file, Client::of(file)) {
        Err(Error::NotFound { .. } | Error::NoServers { .. }) => Vec::new(),
        read => read.ok()?.1,
    };
    let now = |copy: &PrivateCopy| shared.iter().find(|entry| entry.name == copy.server)?.fingerprint();
    copies.retain(|copy| now(copy).as_ref() != Some(&copy.fingerprint));
    copies.first()?;

    let scope = LocalScope::read(state, project).ok()??;
    let still_differs = |copy: &&PrivateCopy| {
        let differs = |local: &Entry| local.is_wrapped() && local.fingerprint() != now(copy);
        scope.entries.iter().any(|local| local.name == copy.server && differs(local))
    };
    let describe = |copy: &PrivateCopy| StaleEntry {
        file: file.display().to_string(),
        server: readable(&copy.server),
        gone: shared.iter().all(|entry| entry.name != copy.server),
    };
    Some(copies.into_iter().filter(still_differs).map(describe).collect())
}
