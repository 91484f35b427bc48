//! The server registry: what today's configs define, joined with what the store has seen.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use chrono::{DateTime, Utc};
use scry_configs::{ConfigScope, ConfiguredServer, Definition, Machine, all_servers};
use scry_home::Settings;
use scry_query::reports::{SeenServer, seen_servers};
use serde::Serialize;

use crate::{Context, Error, Result, Selection};

/// The field names are a public contract.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Registered {
    pub name: String,
    pub client: Option<String>,
    /// `None`, like `file`, for a server that is in no config that Scry knows.
    pub scope: Option<ConfigScope>,
    pub file: Option<String>,
    /// The project that the entry is limited to.
    pub project: Option<String>,
    pub transport: Option<String>,
    pub command: Option<Vec<String>>,
    pub endpoint: Option<String>,
    pub wrapped: bool,
    pub disabled: bool,
    /// Whether `scry wrap` edits its file, rather than print a snippet.
    pub editable: bool,
    pub capabilities: Option<serde_json::Value>,
    pub first_seen: Option<DateTime<Utc>>,
    pub last_seen: Option<DateTime<Utc>>,
}

pub struct Registry {
    pub servers: Vec<Registered>,
    /// Of the configs that exist and could not be read.
    pub problems: Vec<Error>,
}

/// Every client's servers for the user, this folder and the known projects, and the others that were seen in the
/// selection's time. A `name` keeps those of that name, or else those that differ from it only in case.
pub fn list(context: &Context, selection: &Selection, name: Option<&str>) -> Result<Registry> {
    let machine = Machine::current(context.data())?;
    let projects: Vec<PathBuf> = scry_home::appimage::working_dir()
        .into_iter()
        .chain(Settings::load(context.data())?.projects)
        .collect();
    let (seen, found) = (seen_servers(context.db()?)?, all_servers(&machine, &projects));
    let configured: HashSet<_> = found.servers.iter().map(|server| server.name.clone()).collect();
    let by_name: HashMap<_, _> = seen.iter().map(|server| (&server.name, server)).collect();
    let register = |server: ConfiguredServer| {
        let known = by_name.get(&server.name).copied().map(of_seen).unwrap_or_default();
        of_config(&machine, server, known)
    };
    let is_other = |server: &&SeenServer| {
        !configured.contains(&server.name) && selection.since().is_none_or(|since| server.last_seen >= since)
    };
    let mut servers: Vec<_> =
        found.servers.into_iter().map(register).chain(seen.iter().filter(is_other).map(of_seen)).collect();
    if let Some(name) = name {
        let is_exact = servers.iter().any(|server| server.name == name);
        servers.retain(|it| if is_exact { it.name == name } else { it.name.eq_ignore_ascii_case(name) });
    }
    servers.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Registry { servers, problems: found.problems.into_iter().map(Error::from).collect() })
}

fn of_seen(seen: &SeenServer) -> Registered {
    let SeenServer { name, client, transport, command, capabilities, first_seen, last_seen } = seen.clone();
    // Only a relay knows a server's transport.
    let (wrapped, first_seen, last_seen) = (transport.is_some(), Some(first_seen), Some(last_seen));
    Registered {
        name,
        client,
        transport,
        command,
        wrapped,
        capabilities,
        first_seen,
        last_seen,
        ..Registered::default()
    }
}

fn of_config(machine: &Machine, server: ConfiguredServer, known: Registered) -> Registered {
    let (transport, command, endpoint) = match server.definition {
        Definition::Stdio { command, .. } => {
            (Some("stdio".to_owned()), Some(machine.mask_command(&command)), None)
        }
        Definition::Remote(remote) => {
            (Some(remote.transport.into()), None, Some(machine.mask_url(&remote.url)))
        }
        Definition::Invalid { .. } => (None, None, None),
    };
    Registered {
        name: server.name,
        client: server.client.map(str::to_owned).or(known.client.clone()),
        scope: Some(server.scope),
        file: Some(server.file.display().to_string()),
        transport,
        command,
        endpoint,
        project: server.project.map(|project| project.display().to_string()),
        wrapped: server.wrapped,
        disabled: server.disabled,
        editable: server.editable,
        ..known
    }
}
