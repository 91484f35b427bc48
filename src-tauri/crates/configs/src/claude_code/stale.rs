//! Noticing that a shared entry has moved on without its private copy.

use std::path::PathBuf;

use scry_home::{DataDir, PrivateCopy};

use super::StateFile;
use crate::{Machine, discovery::Source};

/// A private copy that no longer matches the shared entry which it hides.
pub struct StaleEntry {
    pub file: PathBuf,
    pub server: String,
    /// Whether the shared entry is gone, rather than changed.
    pub gone: bool,
    /// What has happened, and what to do about it.
    pub message: String,
}

/// Reads the settings and the shared files, and the large `.claude.json` only to confirm a finding.
pub fn stale_private_entries(data: &DataDir) -> Vec<StaleEntry> {
    let Ok(machine) = Machine::current(data) else { return Vec::new() };
    let groups = machine
        .settings
        .private_copies
        .chunk_by(|one, next| (&one.file, &one.kept_in) == (&next.file, &next.kept_in));
    groups.filter_map(|copies| stale_in(&machine, copies)).flatten().collect()
}

/// `copies` are from one file, and kept in one `.claude.json`.
fn stale_in(machine: &Machine, copies: &[PrivateCopy]) -> Option<Vec<StaleEntry>> {
    let PrivateCopy { file, kept_in, .. } = copies.first()?;
    // Nothing starts in a project that was deleted, and a file in mid-edit proves nothing.
    file.parent().filter(|project| project.is_dir())?;
    let shared = Source::of(machine, file).entries_if_any().ok()?;
    let original = |copy: &PrivateCopy| shared.iter().find(|entry| entry.name == copy.server);
    let now = |copy: &PrivateCopy| original(copy)?.fingerprint();
    let mut changed = copies.iter().filter(|copy| now(copy).as_ref() != Some(&copy.fingerprint)).peekable();
    changed.peek()?;

    let scopes = StateFile::read(kept_in, file).ok()?.scopes;
    let still_differs = |copy: &&PrivateCopy| {
        let mut locals = scopes.iter().flat_map(|scope| scope.copies_of(file));
        locals.any(|local| local.name == copy.server && local.fingerprint() != now(copy))
    };
    let describe = |copy: &PrivateCopy| {
        let (server, file) = (copy.server.clone(), file.display().to_string());
        let gone = original(copy).is_none();
        let what = if gone { "is gone from" } else { "has changed in" };
        let review = format!("Review it with: scry wrap {file:?} --dry-run");
        let message = format!("`{server}` {what} {file} since your private copy was made. {review}");
        StaleEntry { file: copy.file.clone(), server, gone, message }
    };
    Some(changed.filter(still_differs).map(describe).collect())
}
