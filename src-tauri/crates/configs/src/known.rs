//! Which configs there are: in the clients' own places, and those that Scry has been told about.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::Serialize;

use crate::{
    ConfigScope, Error, Machine, Request, WrapAction, claude_code,
    clients::{CLIENTS, PROJECT_FILE},
    entry::Entry,
    git, ledger,
    source::Source,
    stale_private_entries,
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

/// The folder of a project's `.mcp.json`.
pub fn project_of(file: &Path) -> Option<&Path> {
    file.parent().filter(|_| file.ends_with(PROJECT_FILE))
}

/// Whether two spellings name one folder. Only likely ones are resolved: the rest may be on mounts
/// that no longer answer.
pub(crate) fn is_folder(spelled: &Path, folder: &Path) -> bool {
    spelled.is_absolute()
        && spelled.file_name() == folder.file_name()
        && (spelled == folder || dunce::canonicalize(spelled).is_ok_and(|resolved| resolved == folder))
}

pub(crate) fn resolve(folder: &Path) -> PathBuf {
    dunce::canonicalize(folder).unwrap_or_else(|_| folder.into())
}

/// The files that exist: those of `projects`, the user's own, then any other that Scry has edited.
pub(crate) fn sources(machine: &Machine, projects: &[PathBuf]) -> Vec<Source> {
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
pub(crate) fn read_all(sources: Vec<Source>) -> Vec<(Source, Result<Vec<Entry>, Error>)> {
    let read = |source: Source| match source.read() {
        Err(error) if error.means_no_servers() => None,
        read => Some((source, read.map(|(_, entries)| entries))),
    };
    sources.into_iter().filter_map(read).collect()
}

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
        edited.extend(ledger::read());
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
        if above != file && machine.private_copies(&file).next().is_none() {
            file = above;
            requests.insert(0, whole(&file));
            return requests;
        }
    }
    if requests.is_empty() || machine.private_copies(&file).next().is_some() {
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

/// A config, or the part of one that a [`crate::Request`] with these fields covers.
#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct ListedConfig {
    pub file: PathBuf,
    pub scope: Option<ConfigScope>,
    pub project: Option<PathBuf>,
    pub client: Option<String>,
    /// Whether the user asked for this file, rather than Scry thinking it worth a look.
    pub chosen: bool,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct ConfigListing {
    pub configs: Vec<ListedConfig>,
    /// The clients that have none of them.
    pub missing: Vec<String>,
}

impl ListedConfig {
    pub(crate) fn whole(source: &Source, chosen: bool) -> Self {
        let client = source.client.name.map(String::from);
        Self { file: source.path.clone(), scope: None, project: None, client, chosen }
    }
}

/// The configs to show for `project`, or for all projects: the chosen ones first, and those that
/// Scry cannot edit last.
pub fn list_configs(machine: &Machine, project: Option<&Path>, added: &[PathBuf]) -> ConfigListing {
    let project = project.map(resolve);
    let projects = project.clone().map_or_else(|| machine.settings.projects.clone(), |project| vec![project]);
    let whole = |file: &Path, chosen| ListedConfig::whole(&Source::of(machine, &config_path(file)), chosen);
    let is_shown = |file: &Path| project.as_deref().is_none_or(|project| file.parent() == Some(project));
    let copied = machine.settings.private_copies.iter().map(|copy| &copy.file).filter(|file| is_shown(file));
    let mut configs: Vec<_> = copied.chain(added).map(|file| whole(file, true)).collect();
    configs.extend(project.iter().map(|project| whole(&claude_code::project_file(project), true)));
    let scope = project.as_deref().map(claude_code::scope_folder);

    let mut locked = Vec::new();
    for (source, entries) in read_all(sources(machine, &projects)) {
        let is_added = added.contains(&source.path);
        let chosen =
            project_of(&source.path).is_some() || (source.project.is_some() && !git::tracks(&source.path));
        match entries {
            Ok(entries) if entries.is_empty() => {}
            _ if source.lock().is_some() => locked.push(ListedConfig::whole(&source, false)),
            Ok(entries) if source.place.holds_state() && !is_added => {
                let part = |scope, project, chosen| ListedConfig {
                    scope: Some(scope),
                    project,
                    ..ListedConfig::whole(&source, chosen)
                };
                let is_local = |entry: &Entry| {
                    let is_here =
                        |key: &String| scope.as_deref().is_none_or(|scope| is_folder(key.as_ref(), scope));
                    entry.project.as_ref().is_some_and(is_here) && machine.copied_from(entry).is_none()
                };
                if entries.iter().any(is_local) {
                    configs.push(part(ConfigScope::Local, scope.clone(), project.is_some()));
                }
                if entries.iter().any(|entry| entry.project.is_none()) {
                    configs.push(part(ConfigScope::User, None, false));
                }
            }
            _ => configs.push(ListedConfig::whole(&source, chosen)),
        }
    }
    configs
        .extend(stale_private_entries(&machine.data).iter().map(|entry| whole(entry.file.as_ref(), false)));
    configs.sort_by_key(|config| !config.chosen);
    configs.extend(locked);
    let mut seen = HashSet::new();
    configs.retain(|config| seen.insert((config.file.clone(), config.scope)));

    let has_config = |name: &str| {
        configs.iter().any(|config| config.client.as_deref() == Some(name) && config.file.exists())
    };
    let missing = CLIENTS.iter().filter_map(|client| client.name).filter(|name| !has_config(name));
    ConfigListing { missing: missing.map(String::from).collect(), configs }
}
