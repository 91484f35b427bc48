//! Which project a server ran for, when all that is known is its working directory.

use std::path::{Path, PathBuf};

use super::{Source, locations, read_all};
use crate::{
    Machine,
    clients::CODEX_NAME,
    format::Format,
    system::{is_folder, resolve},
};

/// A server's `folder` is the project unless its entry has a `cwd`, and Codex tells a server nothing else.
///
/// A `cwd` in the user's own config says nothing of the project.
pub fn project_of_run(machine: &Machine, server: &str, folder: &Path) -> Option<PathBuf> {
    let places =
        || folder.ancestors().chain(machine.settings.projects.iter().map(PathBuf::as_path)).map(Some);
    let codex =
        locations().filter(|(client, location)| client.name == Some(CODEX_NAME) && location.is_in_project());
    let in_projects = codex
        .flat_map(|(_, location)| places().flat_map(|place| location.locate(&machine.home, place).files));
    let files = in_projects
        .chain(machine.settings.wrapped_files.iter().cloned())
        .chain(machine.user_sources().iter().map(|source| source.path.clone()))
        .filter(|file| Format::of(file) == Format::Toml && file.exists());
    let files = files.map(|file| Source::of(machine, &file)).collect();
    for (source, entries) in read_all(files) {
        let entries = entries.unwrap_or_default();
        let own = entries.iter().find(|entry| entry.name == server);
        let Some(cwd) = own.and_then(|entry| entry.value["cwd"].as_str()).map(Path::new) else { continue };
        let leads_here = |project: &&Path| is_folder(&resolve(&project.join(cwd)), folder);
        match source.project.as_deref() {
            Some(project) if leads_here(&project) => return Some(project.into()),
            None if cwd.is_absolute() && is_folder(cwd, folder) => return None,
            None if cwd.is_relative() => return folder.ancestors().find(leads_here).map(Into::into),
            _ => {}
        }
    }
    Some(folder.into())
}
