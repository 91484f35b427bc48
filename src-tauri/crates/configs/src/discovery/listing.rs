//! The configs that Setup shows.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{Source, read_all, sources};
use crate::{
    ConfigScope, Machine, claude_code,
    clients::CLIENTS,
    config_path,
    entry::Entry,
    project_of, stale_private_entries,
    system::{git, is_folder, resolve},
};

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
            _ if source.read_only_reason().is_some() => locked.push(ListedConfig::whole(&source, false)),
            Ok(entries) if source.location.holds_state() && !is_added => {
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
