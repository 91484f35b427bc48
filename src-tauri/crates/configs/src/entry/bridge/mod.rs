//! Turning a remote entry into one that starts the bridge, and back.
//!
//! Members are renamed where they stand, so that the wrapped entry alone gives back a working one,
//! and for the usual spellings the same text. [`Original`] covers the other spellings.

mod options;
mod original;
mod restore;

use std::sync::LazyLock;

use scry_redact::Redactor;

use crate::{
    OAuthSettings, RemoteServer,
    edit::Editor,
    entry::{
        self, Entry, URL_KEYS, pairs,
        remote::{self, Remote},
    },
    format::{list, quote},
};
use options::Options;

pub use original::Original;
pub use restore::unwrap;

const URL_VARIABLE: &str = "SCRY_URL";
const BEARER_VARIABLE: &str = "SCRY_BEARER_TOKEN";
const SECRET_VARIABLE: &str = "SCRY_OAUTH_CLIENT_SECRET";

/// `relay_options` are the words that every wrapped entry starts with.
pub fn wrap(entry: &Entry, remote: &Remote, relay: &str, relay_options: &[String]) -> Option<String> {
    if remote.obstacle.is_some() {
        return None;
    }
    let (dialect, body, server) = (entry.dialect, entry.body(), &remote.server);
    let mut editor = editor(entry);
    let mut options = Options {
        // Left open, the bridge finds out for itself whether a server wants the older transport.
        transport: Some(server.transport).filter(|transport| remote.states_transport || *transport != "http"),
        client_id: server.oauth.client_id.clone(),
        scopes: server.oauth.scopes.clone(),
        callback_port: server.oauth.callback_port,
        ..Options::default()
    };
    let mut env = move_headers(entry, &mut editor, &mut options)?;
    let mut hide = |variable: &str, path: &[&str]| {
        env.push((variable.into(), editor.literal(path)?));
        Some(variable.to_owned())
    };
    if may_hold_secret(&server.url) {
        options.url_variable = hide(URL_VARIABLE, &[remote.url_key]);
    } else {
        options.url = Some(server.url.clone());
    }
    if server.oauth.client_secret.is_some() {
        options.secret_variable = hide(SECRET_VARIABLE, &[dialect.oauth.object, dialect.oauth.client_secret]);
    }
    if remote::bearer_token(body, dialect).is_some() {
        options.bearer_variable = hide(BEARER_VARIABLE, &["auth", "token"]);
        editor.remove(&["auth"]);
    }
    let mut forwarded = Vec::new();
    if let Some(keys) = &dialect.by_variable {
        let named = || pairs(&body[keys.headers]);
        options.optional_headers.extend(named().map(|(name, variable)| (name.into(), variable.into())));
        options.bearer_variable = body[keys.bearer].as_str().map(String::from);
        forwarded.extend(named().map(|(_, variable)| variable).chain(body[keys.bearer].as_str()).map(quote));
        [keys.headers, keys.bearer, keys.forwarded].iter().for_each(|key| editor.remove(&[key]));
    }
    editor.remove(dialect.oauth.scopes);
    let other_urls = URL_KEYS.into_iter().filter(|key| *key != remote.url_key);
    other_urls.chain([dialect.oauth.object, "args"]).for_each(|key| editor.remove(&[key]));
    for key in type_keys(entry) {
        editor.set(&[key], &quote(dialect.stdio_type))?;
    }

    let args = relay_options.iter().cloned().chain(options.words()).map(|word| quote(&word));
    editor.rename(&[remote.url_key], "command")?;
    editor.remove(&[remote.url_key]);
    let last = if dialect.command_list {
        editor.set(&["command"], &list([quote(relay)].into_iter().chain(args)))?;
        "command"
    } else {
        editor.set(&["command"], &quote(relay))?;
        editor.insert_after(&["command"], "args", &list(args))?;
        "args"
    };
    if let Some(keys) = dialect.by_variable.as_ref().filter(|_| !forwarded.is_empty()) {
        editor.insert_after(&[last], keys.forwarded, &list(forwarded))?;
    }
    editor.extend(dialect.env, last, &env)?;
    Some(editor.text)
}

/// The server behind an entry that starts the bridge.
pub fn server(entry: &Entry) -> Option<RemoteServer> {
    let options = Options::read(&entry.launch().filter(|launch| launch.is_bridge())?.args);
    let value = |variable: &str| match entry.body()[entry.dialect.env][variable].as_str() {
        Some(value) => value.to_owned(),
        None => entry.dialect.placeholders.of(variable),
    };
    let url = options.url.clone().or(options.url_variable.as_deref().map(value))?;
    let headers = options.all_headers().map(|(name, variable)| (name.clone(), value(variable)));
    let bearer = options.bearer_variable.as_deref().map(|variable| remote::bearer_header(&value(variable)));
    let headers = headers.chain(bearer).collect();
    Some(RemoteServer {
        transport: options.transport.unwrap_or(if url.starts_with("ws") { "ws" } else { "http" }),
        url,
        headers,
        oauth: OAuthSettings {
            client_id: options.client_id,
            client_secret: options.secret_variable.as_deref().map(value),
            scopes: options.scopes,
            callback_port: options.callback_port,
        },
    })
}

/// Makes `headers` the entry's `env` if it has none. Otherwise returns the variables to add to that.
fn move_headers(entry: &Entry, editor: &mut Editor, options: &mut Options) -> Option<Vec<(String, String)>> {
    let (headers, env) = (entry.dialect.headers, entry.dialect.env);
    let numbered = pairs(&entry.body()[headers]).zip(1..);
    options.headers =
        numbered.map(|((name, _), number)| (name.into(), format!("SCRY_HEADER_{number}"))).collect();
    let has_duplicates = editor.keys(&[headers]).len() != options.headers.len();
    let mut variables = Vec::new();
    if options.headers.is_empty() || has_duplicates || editor.has(&[env]) || !editor.can_rename(&[headers]) {
        for (name, variable) in &options.headers {
            variables.push((variable.clone(), editor.literal(&[headers, name])?));
        }
    } else {
        options.headers.iter().try_for_each(|(name, variable)| editor.rename(&[headers, name], variable))?;
        editor.rename(&[headers], env)?;
    }
    editor.remove(&[headers]);
    Some(variables)
}

/// Arguments show in every list of processes, and hosted servers often take their key in the URL.
fn may_hold_secret(url: &str) -> bool {
    static RULES: LazyLock<Redactor> = LazyLock::new(Redactor::default);
    url.contains(['?', '@', '$', '{']) || RULES.url(url) != url
}

fn editor(entry: &Entry) -> Editor<'_> {
    Editor { text: entry.text.clone(), notation: &entry.notation, base: entry::nesting(&entry.value).0 }
}

/// The keys with which the entry states its type.
fn type_keys(entry: &Entry) -> impl Iterator<Item = &'static str> {
    ["type", "transport", "transportType"].into_iter().filter(|key| entry.body()[key].is_string())
}
