//! Clients' allow and deny lists. They match a server's command or URL, and wrapping changes both.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde_json::Value;

use super::{CLAUDE_CODE_NAME, CODEX_NAME, COPILOT_NAME, Location, VS_CODE_NAME, settings};
use crate::{
    ConfigScope, Machine, RemoteServer, WrapMode,
    discovery::Source,
    entry::{Entry, Kind, Launch},
    format, project_of,
    system::git,
};

const ALLOWED: [&str; 3] = ["allowedMcpServers", "chat.mcp.allowedServers", "ChatAllowedMcpServers"];
const DENIED: [&str; 3] = ["deniedMcpServers", "chat.mcp.deniedServers", "ChatDeniedMcpServers"];
const MANAGED_ONLY: &str = "allowManagedMcpServersOnly";

/// The settings of every client that reads one config.
#[derive(Default)]
pub struct Policy {
    /// By the project that they are limited to.
    files: BTreeMap<Option<PathBuf>, Vec<SettingsFile>>,
}

struct SettingsFile {
    path: PathBuf,
    client: &'static str,
    is_managed: bool,
    /// `None` if it exists and cannot be read.
    value: Option<Value>,
}

impl Policy {
    pub fn read(machine: &Machine, source: &Source, entries: &[Entry], mode: WrapMode) -> Self {
        let reads_too = mode == WrapMode::Shared && project_of(&source.path).is_some();
        let clients: &[(&str, &[Location])] = match source.client.name {
            Some(CLAUDE_CODE_NAME) if reads_too => {
                &[(CLAUDE_CODE_NAME, settings::CLAUDE_CODE), (VS_CODE_NAME, settings::VS_CODE)]
            }
            Some(CLAUDE_CODE_NAME) => &[(CLAUDE_CODE_NAME, settings::CLAUDE_CODE)],
            Some(CODEX_NAME) => &[(CODEX_NAME, settings::CODEX)],
            Some(VS_CODE_NAME | COPILOT_NAME) => &[(VS_CODE_NAME, settings::VS_CODE)],
            _ => &[],
        };
        let projects: BTreeSet<PathBuf> = match &source.project {
            Some(project) => git::main_checkout(project).into_iter().chain([project.clone()]).collect(),
            // The user's own servers start in every project, under its lists.
            None => {
                let local = entries.iter().filter_map(|entry| entry.project.as_ref().map(PathBuf::from));
                local
                    .chain(machine.settings.projects.clone())
                    .chain(scry_home::appimage::working_dir())
                    .collect()
            }
        };
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for project in [None].into_iter().chain(projects.into_iter().map(Some)) {
            for (client, location) in
                clients.iter().flat_map(|(client, all)| all.iter().map(move |it| (*client, it)))
            {
                let paths = location.locate(&machine.home, project.as_deref()).files.into_iter();
                let is_managed = location.scope == ConfigScope::Managed;
                for file in paths.filter_map(|path| SettingsFile::read(path, client, is_managed)) {
                    files.entry(project.clone()).or_default().push(file);
                }
            }
        }
        Self { files }
    }

    /// Whether no file has a word to say about servers.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn files_for(&self, entry: &Entry) -> Vec<&SettingsFile> {
        match &entry.project {
            Some(own) => {
                [None, Some(own.into())].iter().filter_map(|key| self.files.get(key)).flatten().collect()
            }
            None => self.files.values().flatten().collect(),
        }
    }

    /// Names the deny list that may match the `plain` entry's command or URL.
    pub fn denial(&self, plain: &Entry) -> Option<String> {
        let file = self
            .files_for(plain)
            .into_iter()
            .find(|file| file.rules(DENIED).any(|rule| may_match(rule, plain)))?;
        Some(format!("A deny rule in {} matches it, but not the relay's command", file.path.display()))
    }

    /// Why a client would treat `wrapped` differently from the `plain` entry that it stands for.
    pub fn objection(&self, plain: &Entry, wrapped: &Launch) -> Option<String> {
        if let Some(denial) = self.denial(plain) {
            return Some(denial);
        }
        let (files, wrapped) = (self.files_for(plain), Value::from(wrapped.words()));
        let clients_with = |test: &dyn Fn(&SettingsFile) -> bool| -> BTreeSet<&str> {
            files.iter().filter(|file| test(file)).map(|file| file.client).collect()
        };
        // A client joins its files' allow lists, unless the administrator's alone is to count.
        let managed_only = clients_with(&|file| {
            file.is_managed && file.value.as_ref().is_some_and(|it| it[MANAGED_ONLY] == true)
        });
        let counts = |file: &SettingsFile| file.is_managed || !managed_only.contains(file.client);
        let listing_relay = clients_with(&|file| {
            counts(file) && file.rules(ALLOWED).any(|rule| rule["serverCommand"] == wrapped)
        });
        files.iter().find_map(|file| {
            let path = file.path.display();
            let Some(value) = &file.value else {
                return Some(format!("{path} cannot be read, and may have a rule about this server"));
            };
            if file.client == CODEX_NAME {
                let reason =
                    || format!("{path} admits each server by its command or URL, which wrapping changes");
                return value.get("mcp_servers").map(|_| reason());
            }
            // One rule for a kind of server makes every server of that kind need one.
            let is_by_address = file.rules(ALLOWED).any(|rule| {
                rule.get("serverCommand").is_some() || (plain.is_remote() && rule.get("serverUrl").is_some())
            });
            (counts(file) && is_by_address && !listing_relay.contains(file.client)).then(|| {
                format!(
                    "The allow list in {path} admits servers by their command or URL, which wrapping changes"
                )
            })
        })
    }
}

impl SettingsFile {
    /// `None` if it has no word to say about servers. A client skips a broken file, unless that is managed.
    fn read(path: PathBuf, client: &'static str, is_managed: bool) -> Option<Self> {
        let value = match format::read_settings(&path) {
            Err(error) if error.means_no_servers() || !is_managed => return None,
            value => value.ok(),
        };
        let mut keys = ALLOWED.iter().chain(&DENIED).chain(&[MANAGED_ONLY, "mcp_servers"]);
        let has_rules = value.as_ref().is_none_or(|value| keys.any(|key| value.get(key).is_some()));
        has_rules.then_some(Self { path, client, is_managed, value })
    }

    fn rules(&self, keys: [&'static str; 3]) -> impl Iterator<Item = &Value> {
        keys.into_iter().filter_map(|key| self.value.as_ref()?[key].as_array()).flatten()
    }
}

/// A rule for the server's name is left out: wrapping keeps the name.
fn may_match(rule: &Value, entry: &Entry) -> bool {
    match (&entry.kind, rule["serverCommand"].as_array(), rule["serverUrl"].as_str()) {
        (Kind::Stdio(launch), Some(listed), _) => {
            let words = launch.words();
            let is_same = |(listed, word): (&Value, &String)| {
                listed.as_str().is_some_and(|listed| overlap(&opened(listed), &opened(word)))
            };
            listed.len() == words.len() && listed.iter().zip(&words).all(is_same)
        }
        (Kind::Remote(remote), _, Some(pattern)) => may_match_url(pattern, &remote.server),
        _ => false,
    }
}

fn may_match_url(pattern: &str, server: &RemoteServer) -> bool {
    // A host may be written with a dot at its end, or with its scheme's usual port.
    let plain = |url: &str| {
        let url = opened(&url.to_lowercase());
        let (scheme, rest) = url.split_once("://").unwrap_or((ANY, &url));
        let (host, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let host = host.rsplit('@').next().unwrap_or(host);
        let host = [":443", ":80", ":\0", "."]
            .into_iter()
            .fold(host.replace(".:", ":"), |host, end| host.strip_suffix(end).unwrap_or(&host).to_owned());
        (format!("{scheme}://{host}"), path.to_owned())
    };
    let pattern = pattern.replace('*', ANY);
    let ((wanted_origin, wanted_path), (origin, path)) = (plain(&pattern), plain(&server.url));
    let is_any_port = pattern.contains(":\0");
    let without_port = origin.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':');
    let origins = [Some(origin.as_str()), without_port.filter(|_| is_any_port)];
    let paths = [path.as_str(), path.split(['?', '#']).next().unwrap_or_default()];
    // A variable in the host may bring a path with it.
    let is_any_path = wanted_path.is_empty() || origin.ends_with(ANY);
    origins.into_iter().flatten().any(|origin| overlap(&wanted_origin, origin))
        && (is_any_path
            || paths.iter().any(|path| overlap(&wanted_path, if path.is_empty() { "/" } else { path })))
}

/// Stands for any text.
const ANY: &str = "\0";

/// `text` with each variable open to any value, since the client's environment is not Scry's.
fn opened(text: &str) -> String {
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + ANY + part.split_once('}').map_or("", |(_, after)| after))
}

/// Whether some text fits both patterns.
fn overlap(one: &str, other: &str) -> bool {
    let (one, other): (Vec<_>, Vec<_>) = (one.split(ANY).collect(), other.split(ANY).collect());
    match (&one[..], &other[..]) {
        ([one], [other]) => one == other,
        ([text], [start, middle @ .., end]) | ([start, middle @ .., end], [text]) => {
            let inside = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
            inside
                .and_then(|rest| middle.iter().try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
                .is_some()
        }
        ([start, .., end], [other_start, .., other_end]) => {
            (start.starts_with(other_start) || other_start.starts_with(start))
                && (end.ends_with(other_end) || other_end.ends_with(end))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_rule_matches_as_the_clients_match_it_and_a_variable_may_be_anything() {
        for (pattern, url, expected) in [
            ("https://a.example/*", "https://a.example/mcp", true),
            ("https://a.example/*", "https://a.example", true),
            ("https://A.example", "https://me@a.example.:443/mcp?x=1", true),
            ("*://*.example/mcp", "http://a.example/mcp?x=1", true),
            ("http://localhost:*/*", "http://localhost:3000/mcp", true),
            ("https://a.example/admin/*", "${BASE}/mcp", true),
            ("*", "https://a.example/mcp", true),
            ("https://a.example/admin/*", "https://a.example/mcp", false),
            ("https://*.example/*", "https://example.org/a.example/", false),
            ("http://localhost:1/*", "http://localhost:2/mcp", false),
            ("https://a.example/*", "https://${TEAM}.b.example/mcp", false),
        ] {
            let server = RemoteServer { url: url.into(), ..RemoteServer::default() };
            assert_eq!(may_match_url(pattern, &server), expected, "{pattern} {url}");
        }
    }
}
