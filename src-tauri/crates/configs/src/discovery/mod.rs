//! Which configs there are, and which servers they define.

pub mod definition;
pub mod listing;
pub mod project;
pub mod servers;
mod source;

use std::{collections::HashSet, path::PathBuf};

pub use self::source::{Source, locations};
use crate::{Error, Machine, config_path, entry::Entry, system::resolve};

/// The files that exist: those of `projects`, the user's own, then any other that Scry has edited.
pub fn sources(machine: &Machine, projects: &[PathBuf]) -> Vec<Source> {
    let own = machine.user_sources();
    let in_projects =
        projects.iter().flat_map(|project| Source::candidates(&machine.home, Some(&resolve(project))));
    // A home directory can be opened as a project too.
    let in_projects = in_projects.filter(|source| own.iter().all(|own| own.path != source.path));
    // An app started from the desktop does not inherit the shell's variables.
    let states = machine.settings.private_copies.iter().map(|copy| &copy.kept_in);
    let edited = machine
        .settings
        .wrapped_files
        .iter()
        .chain(states)
        .map(|file| Source::of(machine, &config_path(file)));
    let mut seen = HashSet::new();
    let all = in_projects.chain(own.iter().cloned()).chain(edited.filter(|source| source.project.is_none()));
    all.filter(|source| source.path.exists() && seen.insert(source.path.clone())).collect()
}

/// Reads each source. One without servers is left out, and a broken one comes with its error.
pub fn read_all(sources: Vec<Source>) -> Vec<(Source, Result<Vec<Entry>, Error>)> {
    let read = |source: Source| match source.read() {
        Err(error) if error.means_no_servers() => None,
        read => Some((source, read.map(|(_, entries)| entries))),
    };
    sources.into_iter().filter_map(read).collect()
}
