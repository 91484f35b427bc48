//! Which configs a file, a folder or `--all` means.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::wrapped_files;
use crate::{
    ConfigScope, ListedConfig, Machine, Request, WrapAction, claude_code, config_path,
    discovery::{Source, sources},
    list_configs,
    system::resolve,
};

/// Every client's configs for the user, for `folder` and for each known project, and every file
/// that Scry has edited.
fn known_files(machine: &Machine, folder: Option<&Path>, action: WrapAction) -> Vec<PathBuf> {
    let settings = &machine.settings;
    let here = folder.into_iter().flat_map(|folder| claude_code::folders_up(&resolve(folder)));
    let projects: Vec<_> = here.chain(settings.projects.clone()).collect();
    let mut edited = settings.wrapped_files.clone();
    let mut private: Vec<_> = settings.private_copies.iter().map(|copy| copy.file.clone()).collect();
    if action == WrapAction::Unwrap {
        // Both still tell after the data directory was cleared.
        edited.extend(wrapped_files::read());
        private.extend(claude_code::files_with_copies(machine, &machine.claude_state()));
    }
    let found = sources(machine, &projects).into_iter().map(|source| source.path);
    let files = found.chain(edited.into_iter().filter(|file| file.exists())).chain(private);
    let mut seen = HashSet::new();
    files.map(|file| config_path(&file)).filter(|file| seen.insert(file.clone())).collect()
}

/// What `--all` means. Unwrapping then takes every trace of Scry out.
pub fn requests_for_all(machine: &Machine, folder: Option<&Path>, action: WrapAction) -> Vec<Request> {
    let everything = action == WrapAction::Unwrap;
    let request = |file| Request { everything, ..Request::new(action, file) };
    known_files(machine, folder, action).into_iter().map(request).collect()
}

/// What a file or folder on the command line means.
///
/// A folder means its `.mcp.json`. Without one it means its other configs, its local scope, and the nearest
/// `.mcp.json` above it in its checkout.
pub fn requests_for(machine: &Machine, given: &Path, action: WrapAction) -> Vec<Request> {
    let mut file = config_path(given);
    let whole = |file: &PathBuf| Request::new(action, file.clone());
    let mut requests = Vec::new();
    if given.is_dir() && !file.exists() {
        let project = resolve(given);
        let is_own = |config: &ListedConfig| {
            let is_inside = || {
                Source::candidates(&machine.home, Some(&project)).iter().any(|own| own.path == config.file)
            };
            config.scope == Some(ConfigScope::Local)
                || (is_inside() && Source::of(machine, &config.file).project.is_some())
        };
        let configs = list_configs(machine, Some(given), &[]).configs.into_iter();
        let configs = configs.filter(|config| config.file != file && is_own(config));
        requests.extend(configs.map(|config| Request {
            scope: config.scope,
            project: config.project.clone(),
            ..whole(&config.file)
        }));
        // In a subfolder, Claude Code starts the servers of the folders above.
        let above = claude_code::project_file(&project);
        if above != file && machine.private_copies(&file).is_empty() {
            file = above;
            requests.insert(0, whole(&file));
            return requests;
        }
    }
    if requests.is_empty() || !machine.private_copies(&file).is_empty() {
        requests.insert(0, whole(&file));
    }
    if action == WrapAction::Unwrap {
        requests.extend(claude_code::files_with_copies(machine, &file).iter().map(whole));
    }
    requests
}

/// Every config that a client started in `folder` reads: the folder's, and the user's own.
pub fn requests_in_reach(machine: &Machine, folder: &Path, action: WrapAction) -> Vec<Request> {
    let folder = resolve(folder);
    let request = |source: Source| Request {
        project: Some(claude_code::scope_folder(&folder)),
        ..Request::new(action, source.path)
    };
    sources(machine, &claude_code::folders_up(&folder)).into_iter().map(request).collect()
}
