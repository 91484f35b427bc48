//! A server that is reached by its URL.

use serde_json::Value;

use crate::{clients::Dialect, format::quote};

/// It holds the entry's secrets, so it can be neither printed nor serialised.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct RemoteServer {
    pub url: String,
    /// `http`, `sse` or `ws`.
    pub transport: &'static str,
    pub headers: Vec<(String, String)>,
    pub oauth: OAuthSettings,
}

/// What an entry says about signing in. Without any of it, a client registers itself.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct OAuthSettings {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub scopes: Vec<String>,
    pub callback_port: Option<u16>,
}

impl RemoteServer {
    /// In lower case, without a login, a port or a dot at its end.
    pub(crate) fn host(&self) -> String {
        let authority = self.url.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
        let host = authority.and_then(|authority| authority.rsplit('@').next()?.split(':').next());
        host.unwrap_or_default().trim_end_matches('.').to_lowercase()
    }

    /// Whether it brings its own token, so that nobody signs in.
    pub(crate) fn has_authorization(&self) -> bool {
        self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
    }

    /// The same server, with `expand` applied to each text that may hold a variable.
    pub fn expanded(&self, mut expand: impl FnMut(&str) -> String) -> Self {
        Self {
            url: expand(&self.url),
            transport: self.transport,
            headers: self.headers.iter().map(|(name, value)| (name.clone(), expand(value))).collect(),
            oauth: OAuthSettings {
                client_id: self.oauth.client_id.as_deref().map(&mut expand),
                client_secret: self.oauth.client_secret.as_deref().map(&mut expand),
                scopes: self.oauth.scopes.iter().map(|scope| expand(scope)).collect(),
                callback_port: self.oauth.callback_port,
            },
        }
    }
}

pub const TRANSPORTS: [&str; 3] = ["http", "sse", "ws"];
pub const URL_KEYS: [&str; 4] = ["httpUrl", "url", "serverUrl", "endpoint"];

/// Settings that mean the same once the entry starts a command. Any other may be about the connection, which
/// the client no longer makes, and Codex refuses its whole config over one.
#[rustfmt::skip]
const FOR_ANY_TRANSPORT: [&str; 33] = [
    "type", "transport", "transportType", "args", "name", "description", "comment", "note", "source", "settings",
    "gallery", "version", "enabled", "disabled", "required", "trust", "timeout", "discoveryTimeoutMs",
    "startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "tools", "includeTools", "excludeTools",
    "disabledTools", "enabled_tools", "disabled_tools", "autoApprove", "alwaysAllow", "default_tools_approval_mode",
    "supports_parallel_tool_calls", "alwaysLoad", "alwaysLoadTools",
];

/// A remote entry as it is written.
#[derive(Clone)]
pub struct Remote {
    pub server: RemoteServer,
    pub url_key: &'static str,
    /// Whether the entry says which transport it is.
    pub states_transport: bool,
    /// Why the bridge cannot stand in for the client.
    pub obstacle: Option<String>,
}

impl Remote {
    pub fn read(body: &Value, dialect: &Dialect) -> Option<Self> {
        let (url_key, url) = URL_KEYS.into_iter().find_map(|key| Some((key, body[key].as_str()?)))?;
        let stated =
            [dialect.type_key, "transport", "transportType"].into_iter().find_map(|key| body[key].as_str());
        let is_stdio = stated.is_none_or(|kind| matches!(kind, "stdio" | "local"));
        if (is_stdio && body.get("command").is_some()) || (url_key == "endpoint" && stated == Some("stdio")) {
            return None;
        }
        let stated = stated.and_then(transport_named).or((url_key == "httpUrl").then_some("http"));
        let server = RemoteServer {
            url: url.into(),
            transport: stated.unwrap_or_else(|| likely_transport(url, dialect)),
            headers: headers(body, dialect),
            oauth: oauth(body, dialect),
        };
        let obstacle = obstacle(body, dialect, &server);
        Some(Self { server, url_key, states_transport: stated.is_some(), obstacle })
    }
}

pub fn transport_named(name: &str) -> Option<&'static str> {
    match name.to_lowercase().replace(['-', '_'], "").as_str() {
        "http" | "https" | "streamablehttp" => Some("http"),
        "sse" => Some("sse"),
        "ws" | "wss" | "websocket" => Some("ws"),
        _ => None,
    }
}

pub fn likely_transport(url: &str, dialect: &Dialect) -> &'static str {
    let path = url.split(['?', '#']).next().unwrap_or(url).trim_end_matches('/');
    match path {
        _ if path.starts_with("ws://") || path.starts_with("wss://") => "ws",
        _ if path.ends_with("/sse") => "sse",
        _ => dialect.untyped,
    }
}

/// The members of an object that are strings.
pub fn pairs(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    object.as_object().into_iter().flatten().filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}

/// The token of `"auth": {"type": "bearer", "token": …}`.
pub fn bearer_token<'a>(body: &'a Value, dialect: &Dialect) -> Option<&'a str> {
    let auth = body["auth"].as_object().filter(|auth| dialect.bearer_auth && auth.len() == 2)?;
    auth.get("type")?.as_str()?.eq_ignore_ascii_case("bearer").then_some(auth.get("token")?.as_str()?)
}

pub fn bearer_header(token: &str) -> (String, String) {
    ("Authorization".into(), format!("Bearer {token}"))
}

fn headers(body: &Value, dialect: &Dialect) -> Vec<(String, String)> {
    let mut headers: Vec<_> =
        pairs(&body[dialect.headers]).map(|(name, value)| (name.into(), value.into())).collect();
    if let Some(keys) = &dialect.by_variable {
        let from = |variable| dialect.placeholders.of(variable);
        headers.extend(pairs(&body[keys.headers]).map(|(name, variable)| (name.into(), from(variable))));
        headers.extend(body[keys.bearer].as_str().map(|variable| bearer_header(&from(variable))));
    }
    headers.extend(bearer_token(body, dialect).map(bearer_header));
    headers
}

fn oauth(body: &Value, dialect: &Dialect) -> OAuthSettings {
    let keys = &dialect.oauth;
    let (object, scopes) = (&body[keys.object], keys.scopes.iter().fold(body, |outer, key| &outer[key]));
    let scopes = scopes.as_array().map_or(std::slice::from_ref(scopes), Vec::as_slice);
    OAuthSettings {
        client_id: object[keys.client_id].as_str().map(String::from),
        client_secret: object[keys.client_secret].as_str().map(String::from),
        scopes: scopes
            .iter()
            .filter_map(Value::as_str)
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect(),
        callback_port: object[keys.callback_port].as_u64().and_then(|port| port.try_into().ok()),
    }
}

fn obstacle(body: &Value, dialect: &Dialect, server: &RemoteServer) -> Option<String> {
    let keys = &dialect.oauth;
    let is_set =
        |value: &Value| !value.is_null() && value.as_object().is_none_or(|members| !members.is_empty());
    let is_taken_over = |key: &str| {
        URL_KEYS.contains(&key)
            || [dialect.headers, dialect.env, keys.object].contains(&key)
            || keys.scopes == [key]
            || dialect.by_variable.as_ref().is_some_and(|named| [named.headers, named.bearer].contains(&key))
            || (key == "auth" && bearer_token(body, dialect).is_some())
    };
    // JSON has no comments, so people write them as members.
    let is_kept = |key: &str| FOR_ANY_TRANSPORT.contains(&key) || key.starts_with(['_', '$', '/', '#']);
    let set = body.as_object().into_iter().flatten().filter(|(_, value)| is_set(value));
    let foreign = set.map(|(key, _)| key.as_str()).find(|key| !is_taken_over(key) && !is_kept(key));
    let known = [keys.client_id, keys.client_secret, keys.callback_port, "enabled"];
    let mut oauth_keys = body[keys.object].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let foreign_oauth = oauth_keys.find(|key| !known.contains(key) && keys.scopes != [keys.object, *key]);
    if let Some(key) = foreign.or(foreign_oauth) {
        return Some(format!("The bridge cannot take over its {}", quote(key)));
    }
    let host = server.host();
    let is_closed = host == "mcp.figma.com" || host.ends_with(".mcp.claude.com");
    if is_closed && server.oauth.client_id.is_none() && !server.has_authorization() {
        return Some(format!("{host} signs in only the clients that it lists, and the bridge is not one"));
    }

    let written = &body[dialect.headers];
    let is_header =
        |(name, value): (&String, &Value)| value.is_string() && !name.is_empty() && !name.contains('=');
    if is_set(written) && !written.as_object().is_some_and(|headers| headers.iter().all(is_header)) {
        return Some(format!("Its \"{}\" is not an object of names and strings", dialect.headers));
    }
    let scheme = server.url.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    let is_web = scheme.is_some_and(|scheme| matches!(scheme.as_str(), "http" | "https" | "ws" | "wss"));
    (!is_web && !server.url.starts_with(['$', '{']))
        .then(|| "The bridge reaches only http and ws addresses".into())
}
