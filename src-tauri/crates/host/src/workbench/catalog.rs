//! The servers that can be put on the workbench, described without their secrets.

use std::path::{Path, PathBuf};

use scry_configs::{ConfigScope, ConfiguredServer, Machine};
use scry_home::{DataDir, Os, Settings};
use scry_remote::Remote;
use serde::{Deserialize, Serialize};

use crate::{CommandTarget, Error, ServerKey, ServerSpec};

#[derive(Debug, Clone, Default, Serialize, specta::Type)]
pub struct ServerListing {
    pub servers: Vec<ServerEntry>,
    /// Why a config could not be read.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct ServerEntry {
    pub key: ServerKey,
    /// `None` for a server that was added by hand.
    pub config: Option<EntryPlace>,
    /// Masked. `None` if it cannot be started, and then `obstacle` says why.
    pub command: Option<String>,
    pub obstacle: Option<String>,
    /// The names of the variables that its entry sets.
    pub variables: Vec<String>,
    /// The names of the headers that it is sent. `None` unless it is remote, and `command` is its URL.
    pub headers: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct EntryPlace {
    pub file: PathBuf,
    pub scope: ConfigScope,
    pub wrapped: bool,
    pub disabled: bool,
}

/// A server as it is typed into a form.
#[derive(Clone, Deserialize, specta::Type)]
pub struct NewServer {
    pub name: String,
    /// Words, quoted as in a shell, or a URL.
    pub command: String,
    /// A `NAME=value` on each line.
    pub variables: String,
    pub folder: String,
    /// For a URL, a `Name: value` on each line.
    pub headers: String,
}

/// The servers of `project`, or of every known project, after those `added` by hand. It starts nothing.
pub fn list_servers(
    data: &DataDir,
    project: Option<&Path>,
    added: &[ServerSpec],
) -> Result<ServerListing, Error> {
    let machine = Machine::current(data)?;
    let by_hand = added.iter().map(|spec| ServerEntry::new(&machine, spec.key(), None, Ok(spec.clone())));
    let mut listing = ServerListing { servers: by_hand.collect(), ..ServerListing::default() };
    let projects: Vec<_> = match project {
        Some(project) => vec![Some(project.to_owned())],
        None => {
            Settings::load(data).unwrap_or_default().projects.into_iter().map(Some).chain([None]).collect()
        }
    };
    for folder in projects {
        let found = scry_configs::configured_servers(&machine, folder.as_deref());
        // Across all projects, a user's own server is listed once, under none of them.
        let belongs = |server: &&ConfiguredServer| folder.as_deref() == project || server.project.is_some();
        for server in found.servers.iter().filter(belongs) {
            let key = ServerKey { name: server.name.clone(), project: folder.clone() };
            let ConfiguredServer { scope, wrapped, disabled, .. } = *server;
            let place = EntryPlace { file: server.file.clone(), scope, wrapped, disabled };
            if listing.servers.iter().all(|known| known.key != key) {
                listing.servers.push(ServerEntry::new(
                    &machine,
                    key,
                    Some(place),
                    ServerSpec::of(server, folder.as_deref()),
                ));
            }
        }
        for problem in found.problems.iter().map(ToString::to_string) {
            if !listing.problems.contains(&problem) {
                listing.problems.push(problem);
            }
        }
    }
    Ok(listing)
}

impl ServerEntry {
    fn new(
        machine: &Machine,
        key: ServerKey,
        config: Option<EntryPlace>,
        spec: Result<ServerSpec, Error>,
    ) -> Self {
        let remote = spec.as_ref().ok().and_then(|spec| spec.remote.as_ref());
        Self {
            key,
            headers: remote.map(|remote| remote.headers.iter().map(|(name, _)| name.clone()).collect()),
            config,
            command: spec.as_ref().ok().map(|spec| spec.shown(machine)),
            variables: spec.iter().flat_map(|spec| &spec.env).map(|(name, _)| name.clone()).collect(),
            obstacle: spec.err().map(|error| error.to_string()),
        }
    }
}

impl ServerSpec {
    pub fn key(&self) -> ServerKey {
        ServerKey { name: self.name.clone(), project: self.project.clone() }
    }
}

impl NewServer {
    pub fn spec(&self) -> Result<ServerSpec, Error> {
        let home = scry_home::user_home()?;
        let from_home =
            |word: &str| match word.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))
            {
                Some(rest) => format!("{}{rest}", home.display()),
                None => word.to_owned(),
            };
        let path = home.join(from_home(self.folder.trim()));
        let cwd =
            dunce::canonicalize(&path).ok().filter(|cwd| cwd.is_dir()).ok_or(Error::NoDirectory { path })?;
        if Remote::is_url(&self.command) {
            return self.remote_spec(cwd);
        }
        let words = split(Os::CURRENT, &self.command).ok_or(Error::OpenQuote)?;
        // As in a shell, assignments may come before the program. They must not be shown or recorded as words.
        let mut env: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
        let command = words[env.len()..].iter().map(|word| from_home(word)).collect();
        let lines = self
            .variables
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(text, _)| !text.is_empty() && !text.starts_with('#'));
        for (text, line) in lines {
            env.push(assignment(text.trim_start_matches("export ")).ok_or(Error::BadVariable { line })?);
        }
        let target = CommandTarget { name: Some(self.name.trim().into()), command, env, cwd: Some(cwd) };
        Ok(ServerSpec { has_placeholders: true, ..target.spec()? })
    }

    fn remote_spec(&self, project: PathBuf) -> Result<ServerSpec, Error> {
        let mut remote = Remote { url: self.command.trim().into(), ..Remote::default() };
        let mut lines = self.headers.lines().filter(|line| !line.trim().is_empty());
        lines.try_for_each(|line| remote.add_header_line(line))?;
        if !remote.url.contains("${") {
            remote.check()?;
        }
        let name =
            Some(self.name.trim()).filter(|name| !name.is_empty()).map_or_else(|| remote.name(), Into::into);
        Ok(ServerSpec { name, has_placeholders: true, ..ServerSpec::at(remote, Some(project)) })
    }
}

fn assignment(text: &str) -> Option<(String, String)> {
    let (name, value) = text.split_once('=')?;
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.into(), unquoted.unwrap_or(value).into()))
}

/// On Windows a backslash is part of a path, and escapes nothing.
fn split(os: Os, line: &str) -> Option<Vec<String>> {
    if os != Os::Windows {
        return shlex::split(line);
    }
    // No command can hold a NUL, so one can stand in.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', r"\")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backslash_escapes_except_on_windows() {
        let words = |os| split(os, r#"a\ b 'C:\x y' "D:\\z""#).unwrap();
        assert_eq!(words(Os::Windows), [r"a\", "b", r"C:\x y", r"D:\\z"]);
        assert_eq!([Os::Linux, Os::Mac].map(words), [["a b", r"C:\x y", r"D:\z"]; 2]);
    }
}
