//! Noticing that a shared entry has moved on without its private copy.

use std::{collections::BTreeMap, fmt, path::Path};

use scry_home::{DataDir, PrivateCopy, Settings};

use super::StateFile;
use crate::{Machine, discovery::Source};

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
        write!(f, "`{server}` {what} {file} since your private copy was made. ")?;
        write!(f, "Review it with: scry wrap {file:?} --dry-run")
    }
}

/// Reads the settings and the shared files, and the large `.claude.json` only to confirm a finding.
pub fn stale_private_entries(data: &DataDir) -> Vec<StaleEntry> {
    // Every reading command asks, and most users have no copies.
    let has_copies = Settings::load(data).is_ok_and(|settings| !settings.private_copies.is_empty());
    let Some(Ok(machine)) = has_copies.then(|| Machine::current(data)) else { return Vec::new() };
    let mut groups: BTreeMap<(&Path, &Path), Vec<&PrivateCopy>> = BTreeMap::new();
    for copy in &machine.settings.private_copies {
        groups.entry((&copy.file, &copy.kept_in)).or_default().push(copy);
    }
    groups
        .into_iter()
        .flat_map(|((file, state), copies)| stale_in(&machine, file, state, copies))
        .flatten()
        .collect()
}

fn stale_in(
    machine: &Machine,
    file: &Path,
    state: &Path,
    mut copies: Vec<&PrivateCopy>,
) -> Option<Vec<StaleEntry>> {
    // Nothing starts in a project that was deleted, and a file in mid-edit proves nothing.
    file.parent().filter(|project| project.is_dir())?;
    let shared = Source::of(machine, file).entries_if_any().ok()?;
    let now = |copy: &PrivateCopy| shared.iter().find(|entry| entry.name == copy.server)?.fingerprint();
    copies.retain(|copy| now(copy).as_ref() != Some(&copy.fingerprint));
    copies.first()?;

    let scopes = StateFile::read(state, file).ok()?.scopes;
    let still_differs = |copy: &&PrivateCopy| {
        let mut locals = scopes.iter().flat_map(|scope| scope.copies_of(file));
        locals.any(|local| local.name == copy.server && local.fingerprint() != now(copy))
    };
    let describe = |copy: &PrivateCopy| StaleEntry {
        file: file.display().to_string(),
        server: copy.server.clone(),
        gone: shared.iter().all(|entry| entry.name != copy.server),
    };
    Some(copies.into_iter().filter(still_differs).map(describe).collect())
}
