//! What an entry says about starting its server, in one spelling for every client.

use serde_json::Value;

use super::Source;
use crate::{
    RemoteServer,
    clients::plugins,
    entry::{Entry, Kind, bridge, pairs},
};

/// The server itself, without any relay or bridge. However its client spells a variable of the
/// environment, here it is `${NAME}` or `${NAME:-default}`, and not yet expanded.
#[derive(Clone)]
pub enum Definition {
    Stdio {
        command: Vec<String>,
        env: Vec<(String, String)>,
        /// A file of variables, which `env` overrides.
        env_file: Option<String>,
        cwd: Option<String>,
        /// False for a client to which `${NAME}` is only text.
        has_placeholders: bool,
        /// Whether a word or a path that starts with `~` starts with the home folder.
        expands_home: bool,
    },
    /// A header whose whole value is `${NAME:-}` is left out when that variable is not set.
    Remote(RemoteServer),
    Invalid {
        reason: String,
    },
}

impl Definition {
    pub(crate) fn of(source: &Source, entry: &Entry) -> Self {
        // Only a plugin's entry is filled, and plugins are written in JSON.
        let filled = plugins::root(source).filter(|_| entry.value.is_object());
        let filled = filled.and_then(|_| entry.with_text(plugins::filled(source, &entry.value).to_string()));
        let entry = filled.as_ref().unwrap_or(entry);
        match (&entry.kind, bridge::server(entry)) {
            (_, Some(server)) => remote(entry, &server),
            (Kind::Remote(own), _) => remote(entry, &own.server),
            (Kind::Stdio(launch), _) => Self::Stdio {
                command: launch.server_words().iter().map(|word| standard(entry, word)).collect(),
                env: variables(entry),
                env_file: entry.body()["envFile"].as_str().map(|path| standard(entry, path)),
                cwd: entry.body()["cwd"].as_str().map(|path| standard(entry, path)),
                has_placeholders: !entry.dialect.is_literal,
                expands_home: entry.dialect.expands_home,
            },
            (Kind::Invalid(error), _) => Self::Invalid { reason: error.to_string() },
        }
    }
}

/// What the entry adds to its server's environment.
pub fn variables(entry: &Entry) -> Vec<(String, String)> {
    let variable = |(name, value): (&String, &Value)| match value {
        Value::String(text) => Some((name.clone(), standard(entry, text))),
        Value::Number(_) | Value::Bool(_) => Some((name.clone(), value.to_string())),
        _ => None,
    };
    let body = entry.body();
    // Goose keeps these in its keychain, so their values have to come from the user.
    let kept = body["env_keys"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let kept = kept.map(|name| (name.to_owned(), format!("${{{name}}}")));
    kept.chain(body[entry.dialect.env].as_object().into_iter().flatten().filter_map(variable)).collect()
}

fn remote(entry: &Entry, server: &RemoteServer) -> Definition {
    let mut server = server.expanded(|text| standard(entry, text));
    if let Some(keys) = &entry.dialect.by_variable {
        let plain = entry.unwrapped();
        for (header, variable) in pairs(&plain.body()[keys.headers]) {
            let named = (header.to_owned(), format!("${{{variable}}}"));
            for (_, value) in server.headers.iter_mut().filter(|own| **own == named) {
                *value = format!("${{{variable}:-}}");
            }
        }
    }
    Definition::Remote(server)
}

fn standard(entry: &Entry, text: &str) -> String {
    entry.dialect.placeholders.standardize(text)
}
