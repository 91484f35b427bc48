//! Both sides of a connection, played to an inspector.

use scry_checks::{Catalog, HttpContext, Inspector, Observed, Revision};
use scry_wire::{Direction, Message, Pairing, Role};
use serde_json::{Value, json};

pub use Direction::{ClientToServer as Client, ServerToClient as Server};

#[derive(Default)]
pub struct Conversation {
    inspector: Inspector,
    pairing: Pairing,
    catalog: Catalog,
    calls: i64,
    ids: i64,
    /// What each of the client's requests says in the newer era.
    meta: Option<Value>,
    found: Vec<String>,
}

impl Conversation {
    /// Each side declares everything.
    pub fn open(revision: Revision) -> Self {
        let tasks = |requests| json!({"list": {}, "cancel": {}, "requests": requests});
        let changing = json!({"listChanged": true, "subscribe": true});
        let client = json!({
            "roots": changing, "sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}},
            "tasks": tasks(json!({"sampling": {"createMessage": {}}, "elicitation": {"create": {}}})),
        });
        let server = json!({
            "tools": changing, "prompts": changing, "resources": changing, "logging": {}, "completions": {},
            "tasks": tasks(json!({"tools": {"call": {}}})),
        });
        Self::declaring(revision, client, server)
    }

    pub fn declaring(revision: Revision, client: Value, server: Value) -> Self {
        let (version, info) = (revision.name(), json!({"name": "test", "version": "1"}));
        if revision.is_modern() {
            let mut it = Self::attempting(client);
            let offer = json!({"resultType": "complete", "ttlMs": 0, "cacheScope": "public", "supportedVersions": [version], "capabilities": server});
            it.ask(Client, "server/discover", json!({})).result(Server, offer);
            return it;
        }
        let mut it = Self::default();
        it.ask(
            Client,
            "initialize",
            json!({"protocolVersion": version, "capabilities": client, "clientInfo": info}),
        )
        .result(Server, json!({"protocolVersion": version, "capabilities": server, "serverInfo": info}))
        .tell(Client, "notifications/initialized", json!({}));
        it
    }

    /// A client of the newer era that has sent nothing yet.
    pub fn attempting(capabilities: Value) -> Self {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": Revision::Jul2026.name(),
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
        Self { meta: Some(meta), ..Self::default() }
    }

    pub fn ask(&mut self, from: Direction, method: &str, mut params: Value) -> &mut Self {
        self.ids += 1;
        if let Some(meta) = self.meta.clone().filter(|_| from == Client && params.get("_meta").is_none()) {
            params["_meta"] = meta;
        }
        self.send(from, json!({"id": self.ids, "method": method, "params": params}))
    }

    pub fn tell(&mut self, from: Direction, method: &str, params: Value) -> &mut Self {
        self.send(from, json!({"method": method, "params": params}))
    }

    /// Answers the last request.
    pub fn result(&mut self, from: Direction, result: Value) -> &mut Self {
        self.send(from, json!({"id": self.ids, "result": result}))
    }

    pub fn error(&mut self, from: Direction, code: i64, data: Value) -> &mut Self {
        self.send(from, json!({"id": self.ids, "error": {"code": code, "message": "No", "data": data}}))
    }

    pub fn send(&mut self, from: Direction, mut message: Value) -> &mut Self {
        message["jsonrpc"] = "2.0".into();
        self.line(from, &message.to_string())
    }

    pub fn line(&mut self, from: Direction, text: &str) -> &mut Self {
        let message = Message::parse(text).unwrap();
        let link = self.pairing.observe(from, &message, 0, 0, self.calls + 1);
        self.calls += i64::from(link.role == Role::Request);
        let seen = Observed {
            from,
            message: &message,
            redacted: text,
            link,
            size: text.len() as u64,
            cut: false,
            batched: false,
            misencoded: false,
            bom: false,
            http_context: HttpContext::default(),
        };
        let findings = self.inspector.message(&seen, &mut self.catalog).findings;
        self.found
            .extend(findings.iter().map(|it| format!("{} {}: {}", it.side.word(), it.rule.id, it.message)));
        self
    }

    /// The findings since this was last asked, each as its side, its rule and its message.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.found)
    }

    /// Each finding since the last look begins with the text in its place.
    #[track_caller]
    pub fn finds(&mut self, expected: &[&str]) -> &mut Self {
        let found = self.take();
        let agree = found.len() == expected.len()
            && found.iter().zip(expected).all(|(it, start)| it.starts_with(start));
        assert!(agree, "found {found:#?}, expected {expected:#?}");
        self
    }
}
