//! The configs that Scry has been told about.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use crate::{Machine, WrapAction, claude_code, clients::PROJECT_FILE, stale_private_entries};

/// The config that `given` means: itself, or a folder's `.mcp.json`.
///
/// Its folder is resolved but its name is not, since a link's place decides the project.
pub fn config_path(given: &Path) -> PathBuf {
    let file = if given.is_dir() { given.join(PROJECT_FILE) } else { given.into() };
    let file = std::path::absolute(&file).unwrap_or(file);
    let resolved = || Some(dunce::canonicalize(file.parent()?).ok()?.join(file.file_name()?));
    resolved().unwrap_or(file)
}

/// The folder of a project's `.mcp.json`.
pub fn project_of(file: &Path) -> Option<&Path> {
    file.parent().filter(|_| file.ends_with(PROJECT_FILE))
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

#[derive(Debug, Clone, serde::Serialize, specta::Type)]
pub struct ListedConfig {
    pub file: PathBuf,
    /// Whether the user asked for this file, rather than Scry thinking it worth a look.
    pub chosen: bool,
}

/// The configs to show for `project`, or for all projects: its own and those `added` by hand, then
/// wrapped files that belong to no project, and any with stale private copies.
pub fn list_configs(machine: &Machine, project: Option<&Path>, added: &[PathBuf]) -> Vec<ListedConfig> {
    let known = known_files(machine, None, WrapAction::Wrap);
    let own = project.map_or_else(|| known.clone(), |project| vec![config_path(&project.join(PROJECT_FILE))]);
    let chosen = own.into_iter().chain(added.iter().cloned()).map(|file| ListedConfig { file, chosen: true });
    let stale = stale_private_entries(&machine.data).into_iter().map(|entry| entry.file.into());
    let others = known.into_iter().filter(|file| project_of(file).is_none()).chain(stale);
    let mut seen = HashSet::new();
    let all = chosen.chain(others.map(|file| ListedConfig { file, chosen: false }));
    all.filter(|config| seen.insert(config.file.clone())).collect()
}
