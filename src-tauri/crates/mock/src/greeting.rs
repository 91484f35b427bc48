//! What the mock says of itself: what the server said, less the capabilities that the capture cannot back.

use scry_db::capture::{Capture, CapturedCall};
use scry_wire::{
    Status,
    handshake::{self, MODERN_VERSION, SERVER_KEY},
    json::Json,
};
use serde_json::{Map, Value, json};

/// Each capability, with the start of its methods.
const FEATURES: [(&str, &str); 4] = [
    ("tools", "tools/"),
    ("prompts", "prompts/"),
    ("resources", "resources/"),
    ("completions", "completion/"),
];

pub struct Greeting {
    pub is_recorded: bool,
    server: Value,
    capabilities: Map<String, Value>,
    instructions: Option<Value>,
}

impl Greeting {
    /// The capture's calls are all of `server`.
    pub fn of(capture: &Capture, server: &str) -> Self {
        let value =
            |json: Option<Json>| json.and_then(|json| serde_json::from_str::<Value>(json.text()).ok());
        let openings = capture.calls.iter().filter(|call| handshake::is_opening(&call.method));
        let result =
            openings.filter_map(|call| Some(call.answer()?.value.object())).find(|it| it.has("capabilities"));
        let (is_recorded, result) = (result.is_some(), result.unwrap_or_default());
        // A connection's line keeps the gist of a handshake that the capture lacks.
        let connections = || capture.connections.iter().filter(|connection| connection.server == server);
        let named = connections().find(|connection| connection.server_name.is_some());
        let info = value(result.get("serverInfo").or_else(|| result.object("_meta").get(SERVER_KEY)));
        let info = info.unwrap_or_else(|| {
            json!({
                "name": named.and_then(|it| it.server_name.as_deref()).unwrap_or(server),
                "version": named.and_then(|it| it.server_version.as_deref()).unwrap_or("unknown"),
            })
        });
        let declared = result
            .get("capabilities")
            .or_else(|| connections().find_map(|it| Json::parse(it.capabilities.as_ref()?)));
        let mut capabilities = value(declared).and_then(|it| it.as_object().cloned()).unwrap_or_default();
        for (feature, start) in FEATURES {
            let calls = || capture.calls.iter().filter(|call| call.method.starts_with(start));
            let was_served = |call: &CapturedCall| {
                !handshake::is_list(&call.method) && call.status != Status::RpcError
                    || declared.is_none() && call.status == Status::Ok
            };
            if calls().next().is_none() {
                capabilities.shift_remove(feature);
            } else if calls().any(was_served) {
                capabilities.entry(feature).or_insert(json!({}));
            }
        }
        // A task's result is given at once.
        capabilities.shift_remove("tasks");
        if let Some(extensions) = capabilities.get_mut("extensions").and_then(Value::as_object_mut) {
            extensions.shift_remove("io.modelcontextprotocol/tasks");
        }
        Self { is_recorded, server: info, capabilities, instructions: value(result.get("instructions")) }
    }

    pub fn offers(&self, feature: &str) -> bool {
        self.capabilities.contains_key(feature)
    }

    /// Whether a method belongs to a capability that is declared.
    pub fn offers_method(&self, method: &str) -> bool {
        FEATURES.iter().any(|(feature, start)| method.starts_with(start) && self.offers(feature))
    }

    /// Whether a capability has a flag such as `listChanged`.
    pub fn has_flag(&self, feature: &str, flag: &str) -> bool {
        self.capabilities.get(feature).is_some_and(|declared| declared[flag] == true)
    }

    pub fn initialize(&self, version: &str) -> Value {
        self.with(json!({ "protocolVersion": version, "serverInfo": self.server }))
    }

    pub fn discover(&self) -> Value {
        self.with(json!({ "supportedVersions": [MODERN_VERSION], "_meta": { SERVER_KEY: self.server } }))
    }

    fn with(&self, mut result: Value) -> Value {
        result["capabilities"] = self.capabilities.clone().into();
        if let Some(instructions) = &self.instructions {
            result["instructions"] = instructions.clone();
        }
        result
    }
}
