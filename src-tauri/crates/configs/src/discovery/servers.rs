//! The servers that today's configs define, as a client would start them.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{read_all, sources};
use crate::{
    Definition, Error, Machine, claude_code,
    clients::{CLAUDE_CODE_NAME, PROJECT_FILE},
    system::{is_folder, resolve},
};

/// It holds the entry's secrets, so it can be neither printed nor serialised.
#[derive(Clone)]
pub struct ConfiguredServer {
    pub name: String,
    pub file: PathBuf,
    pub scope: ConfigScope,
    /// The project that it is limited to.
    pub project: Option<PathBuf>,
    pub client: Option<&'static str>,
    pub wrapped: bool,
    pub disabled: bool,
    /// Whether Scry edits its file.
    pub editable: bool,
    pub definition: Definition,
    /// The name that its bridge signs in under. It is not `name` if the entry was renamed, or written by hand.
    pub sign_in_name: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ConfigScope {
    /// This user's entry for one project.
    Local,
    Project,
    User,
    Plugin,
    /// Declared inside a sub-agent.
    Agent,
    /// Set for the whole machine by its administrator.
    Managed,
}

#[derive(Default)]
pub struct ConfiguredServers {
    pub servers: Vec<ConfiguredServer>,
    /// Files that exist and could not be read.
    pub problems: Vec<Error>,
}

/// One server per name: by Claude Code's order of precedence (local, project, user), then the other clients'.
pub fn configured_servers(machine: &Machine, project: Option<&Path>) -> ConfiguredServers {
    let project = project.map(resolve);
    // Claude Code also reads the `.mcp.json` of each folder above, and has one local scope for a repository.
    let folders = Vec::from_iter(project.iter().flat_map(|project| claude_code::folders_up(project)));
    let scope = project.as_deref().map(claude_code::scope_folder);
    let mut found = all_servers(machine, &folders);
    found.servers.retain(|server| {
        let Some(own) = &server.project else { return true };
        let is_local = server.scope == ConfigScope::Local;
        let is_above = (is_local || server.file.ends_with(PROJECT_FILE)) && folders.contains(own);
        is_above
            || project.iter().chain(scope.iter().filter(|_| is_local)).any(|folder| is_folder(own, folder))
    });
    found.servers.sort_by_key(|server| {
        let is_claudes = server.client == Some(CLAUDE_CODE_NAME);
        let is_off = server.disabled && !(is_claudes && server.editable);
        (!server.editable || server.scope == ConfigScope::Agent, !is_claudes, is_off, server.scope as u8)
    });
    let mut seen = HashSet::new();
    found.servers.retain(|server| seen.insert(server.name.clone()));
    found
}

/// Every entry of every client, for the user and for `projects`. A private copy stands in for its shared entry.
pub fn all_servers(machine: &Machine, projects: &[PathBuf]) -> ConfiguredServers {
    let (mut found, mut copied) = (ConfiguredServers::default(), HashSet::new());
    for (source, entries) in read_all(sources(machine, projects)) {
        for entry in entries.map_err(|error| found.problems.push(error)).unwrap_or_default() {
            let mut project = entry.project.as_ref().map(PathBuf::from).or(source.project.clone());
            if let Some(file) = machine.copied_from(&entry) {
                if claude_code::is_outdated(machine, &entry, &file, &source.path) {
                    continue;
                }
                project = file.parent().map(PathBuf::from);
                copied.insert((file, entry.name.clone()));
            }
            found.servers.push(ConfiguredServer {
                name: entry.name.clone(),
                file: source.path.clone(),
                scope: source.scope_of(&entry),
                project,
                client: source.client.name,
                wrapped: entry.is_wrapped(),
                disabled: entry.disabled,
                editable: source.read_only_reason().is_none(),
                definition: Definition::of(&source, &entry),
                sign_in_name: match entry.launch().filter(|launch| launch.is_bridge()) {
                    Some(bridge) => bridge.name().map(String::from),
                    None => Some(entry.name.clone()),
                },
            });
        }
    }
    found.servers.retain(|server| !copied.contains(&(server.file.clone(), server.name.clone())));
    found
}
