//! Which server is meant, and what today's configs say about starting it.

use std::path::{Path, PathBuf};

use scry_configs::{ConfiguredServer, Definition, Machine};
use scry_home::DataDir;
use scry_remote::Remote;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A name means one server only within a project.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
pub struct ServerKey {
    pub name: String,
    pub project: Option<PathBuf>,
}

/// A server that is in no config.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
pub struct CommandTarget {
    /// Taken from the command if absent.
    pub name: Option<String>,
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
}

/// How to start a server, before its variables are resolved. It may hold secrets.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct ServerSpec {
    pub name: String,
    /// Of a remote server, its URL alone.
    pub command: Vec<String>,
    pub remote: Option<Remote>,
    /// What the bridge of a wrapped entry keeps its sign-in under.
    pub sign_in_name: Option<String>,
    pub env: Vec<(String, String)>,
    /// Relative to the project, like `cwd`.
    pub env_file: Option<String>,
    /// Relative to the project.
    pub cwd: Option<String>,
    pub project: Option<PathBuf>,
    /// False for words that a shell has expanded already.
    pub has_placeholders: bool,
    /// Whether a word or a path that starts with `~` starts with the home folder.
    pub expands_home: bool,
}

impl ServerKey {
    /// The server of today's configs, as Claude Code would find it in the project. It starts nothing.
    pub fn find(&self, data: &DataDir) -> Result<ServerSpec, Error> {
        let (name, project) = (&self.name, self.project.as_deref());
        let project = project.map(|folder| dunce::canonicalize(folder).unwrap_or_else(|_| folder.into()));
        let found = scry_configs::configured_servers(&Machine::current(data)?, project.as_deref());
        let server = found.servers.iter().find(|server| server.name == *name);
        match (server, found.problems.into_iter().next()) {
            (Some(server), _) => ServerSpec::of(server, project.as_deref()),
            (None, Some(problem)) => Err(problem.into()),
            (None, None) => Err(Error::UnknownServer {
                name: name.clone(),
                known: found.servers.into_iter().map(|server| server.name).collect(),
            }),
        }
    }
}

impl CommandTarget {
    pub fn spec(&self) -> Result<ServerSpec, Error> {
        if self.command.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(Error::NoCommand);
        }
        let name = self.name.clone().filter(|name| !name.is_empty());
        Ok(ServerSpec {
            name: name.unwrap_or_else(|| scry_relay::name_for(&self.command)),
            command: self.command.clone(),
            env: self.env.clone(),
            project: self.cwd.clone(),
            ..ServerSpec::default()
        })
    }
}

impl ServerSpec {
    pub fn of(server: &ConfiguredServer, project: Option<&Path>) -> Result<Self, Error> {
        let (name, project) = (server.name.clone(), project.map(Into::into));
        match server.definition.clone() {
            Definition::Stdio { command, env, env_file, cwd, has_placeholders, expands_home } => Ok(Self {
                name,
                command,
                env,
                env_file,
                cwd,
                project,
                has_placeholders,
                expands_home,
                ..Self::default()
            }),
            Definition::Remote(remote) => Ok(Self {
                sign_in_name: server.sign_in_name.clone(),
                name,
                has_placeholders: true,
                ..Self::at(crate::remote::configured(remote), project)
            }),
            Definition::Invalid { reason } => {
                Err(Error::InvalidEntry { name, file: server.file.clone(), reason })
            }
        }
    }

    /// A remote server that is in no config, named after its host.
    pub fn at(remote: Remote, project: Option<PathBuf>) -> Self {
        let (name, command) = (remote.name(), vec![remote.url.clone()]);
        Self { name, command, remote: Some(remote), project, ..Self::default() }
    }

    /// The command as one line, with its secrets masked and its placeholders unexpanded.
    pub fn shown(&self, machine: &Machine) -> String {
        let quote = |word: String| match word.is_empty() || word.contains([' ', '\t', '\n', '"', '\'']) {
            true => format!("'{}'", word.replace('\'', r"'\''")),
            false => word,
        };
        machine.mask_command(&self.command).into_iter().map(quote).collect::<Vec<_>>().join(" ")
    }
}
