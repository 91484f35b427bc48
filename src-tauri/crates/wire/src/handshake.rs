//! How a client opens a connection in either era, and what it must send again to open it a second time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::Object;

/// What Scry calls itself as a client.
pub const CLIENT_NAME: &str = "scry";
/// The last revision that has `initialize`, and the first that has none.
pub const LEGACY_VERSION: &str = "2025-11-25";
pub const MODERN_VERSION: &str = "2026-07-28";

pub const INITIALIZE: &str = "initialize";
pub const INITIALIZED: &str = "notifications/initialized";
pub const DISCOVER: &str = "server/discover";
/// The requests that list what a server offers, each with its result's member and the capability that announces it.
pub const LISTS: [(&str, &str, &str); 4] = [
    ("tools/list", "tools", "tools"),
    ("prompts/list", "prompts", "prompts"),
    ("resources/list", "resources", "resources"),
    ("resources/templates/list", "resourceTemplates", "resources"),
];
pub const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
pub const CLIENT_KEY: &str = "io.modelcontextprotocol/clientInfo";

const MAX_SUBSCRIPTIONS: usize = 10_000;

pub fn is_modern(version: &str) -> bool {
    version >= MODERN_VERSION
}

pub fn is_opening(method: &str) -> bool {
    method == INITIALIZE || method == DISCOVER
}

pub fn is_list(method: &str) -> bool {
    LISTS.iter().any(|list| list.0 == method)
}

pub fn notification(method: &str, params: Option<Value>) -> String {
    let mut message = json!({ "jsonrpc": "2.0", "method": method });
    if let Some(params) = params {
        message["params"] = params;
    }
    message.to_string()
}

/// The revision and capabilities with which a client opened a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Handshake {
    pub client: String,
    pub protocol_version: String,
    /// As JSON text.
    pub capabilities: String,
}

/// What Scry says of itself: once in the legacy era, and in every request of the modern one.
#[derive(Debug, Clone, PartialEq)]
pub struct ClientHello {
    pub version: String,
    pub capabilities: Value,
}

impl ClientHello {
    /// It declares no capability.
    pub fn new(version: &str) -> Self {
        Self { version: version.into(), capabilities: json!({}) }
    }

    pub fn is_modern(&self) -> bool {
        is_modern(&self.version)
    }

    /// The method and the parameters of the first request.
    pub fn opening(&self) -> (&'static str, Value) {
        if self.is_modern() {
            return (DISCOVER, json!({}));
        }
        let Self { version, capabilities } = self;
        (
            INITIALIZE,
            json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client() }),
        )
    }

    /// In the modern era, `_meta` gets the required keys that `params` does not set. Null leaves one out.
    pub fn request(&self, id: impl Into<Value>, method: &str, mut params: Value) -> Value {
        if self.is_modern() {
            let mut meta = params["_meta"].as_object().cloned().unwrap_or_default();
            let required = [
                (VERSION_KEY, self.version.as_str().into()),
                (CAPABILITIES_KEY, self.capabilities.clone()),
                (CLIENT_KEY, client()),
            ];
            for (key, value) in required {
                if meta.entry(key).or_insert(value).is_null() {
                    meta.shift_remove(key);
                }
            }
            params["_meta"] = meta.into();
        }
        json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
    }
}

fn client() -> Value {
    json!({ "name": CLIENT_NAME, "version": env!("CARGO_PKG_VERSION") })
}

/// What a legacy client has set up with its server, which a new session or process has to be told again.
#[derive(Debug, Default)]
pub struct SessionSetup {
    /// The parameters of the `initialize` that worked.
    pub initialize: Option<String>,
    pub agreed_version: Option<String>,
    /// The parameters of the requests whose effect lasts, by method and subject.
    lasting: BTreeMap<(&'static str, String), String>,
}

impl SessionSetup {
    /// A request has got `result`. `params` gives its parameters as JSON text, and is called only if they matter.
    pub fn learn(&mut self, method: &str, params: impl Fn() -> String, result: &Object) {
        let subscription = || {
            let uri = Object::parse(&params()).and_then(|params| params.string("uri").map(String::from));
            ("resources/subscribe", uri.unwrap_or_default())
        };
        match method {
            INITIALIZE => {
                self.initialize = Some(params());
                self.agreed_version = result.string("protocolVersion").map(String::from);
            }
            "logging/setLevel" => _ = self.lasting.insert(("logging/setLevel", String::new()), params()),
            "resources/subscribe" if self.lasting.len() < MAX_SUBSCRIPTIONS => {
                self.lasting.insert(subscription(), params());
            }
            "resources/unsubscribe" => _ = self.lasting.remove(&subscription()),
            _ => {}
        }
    }

    /// The methods and parameters to send after [`INITIALIZED`].
    pub fn requests(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.lasting.iter().map(|((method, _), params)| (*method, params.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_modern_request_says_who_sends_it_and_its_own_meta_wins() {
        let params = json!({ "_meta": { VERSION_KEY: "2999-01-01", CAPABILITIES_KEY: null, "own": null } });
        let sent = |version| ClientHello::new(version).request(1, "ping", params.clone())["params"].take();
        assert_eq!(sent(LEGACY_VERSION), params);
        let meta = json!({ VERSION_KEY: "2999-01-01", "own": null, CLIENT_KEY: client() });
        assert_eq!(sent(MODERN_VERSION)["_meta"], meta);
    }

    #[test]
    fn a_new_session_is_told_the_last_level_and_the_subscriptions_that_still_stand() {
        let mut setup = SessionSetup::default();
        for (method, params) in [
            ("logging/setLevel", r#"{"level":"info"}"#),
            ("resources/subscribe", r#"{"uri":"a"}"#),
            ("resources/subscribe", r#"{"uri":"b"}"#),
            ("tools/call", "{}"),
            ("resources/unsubscribe", r#"{"uri":"a"}"#),
            ("logging/setLevel", r#"{"level":"debug"}"#),
        ] {
            setup.learn(method, || params.into(), &Object::default());
        }
        let expected =
            [("logging/setLevel", r#"{"level":"debug"}"#), ("resources/subscribe", r#"{"uri":"b"}"#)];
        assert_eq!(Vec::from_iter(setup.requests()), expected);
    }
}
