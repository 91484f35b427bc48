//! What a client has told its server once and for all, which a new process has to be told again.

use scry_wire::{
    Id,
    handshake::{CAPABILITIES_KEY, CLIENT_KEY, DISCOVER, INITIALIZE, INITIALIZED, SessionSetup, VERSION_KEY},
    json::{Json, Object},
};

pub const LISTEN: &str = "subscriptions/listen";
pub const CANCELLED: &str = "notifications/cancelled";
const MAX_LISTENS: usize = 1000;

#[derive(Default)]
pub struct Setup {
    pub session: SessionSetup,
    pub is_initialized: bool,
    /// The parameters of a `server/discover` in a modern client's name.
    discover: Option<String>,
    /// The open `subscriptions/listen` requests, as they were sent.
    pub listens: Vec<(Id, String)>,
}

impl Setup {
    /// Learns what holds as soon as it is sent.
    pub fn sent(&mut self, method: &str, params: &Object, id: Option<Json>, text: &str) {
        match (method, id) {
            (INITIALIZED, _) => self.is_initialized = true,
            (CANCELLED, _) => _ = params.get("requestId").map(|id| self.end_listen(&Id::of(id))),
            (LISTEN, Some(id)) if self.listens.len() < MAX_LISTENS => {
                self.end_listen(&Id::of(id));
                self.listens.push((Id::of(id), text.into()));
            }
            _ => {}
        }
        // A client sends `server/discover` to legacy servers too, and some die of it.
        if self.discover.is_none() && method != DISCOVER {
            self.discover = discover_like(params);
        }
    }

    /// Whether [`Self::succeeded`] needs a request's parameters.
    pub fn lasts(method: &str) -> bool {
        [INITIALIZE, DISCOVER, "logging/setLevel", "resources/subscribe", "resources/unsubscribe"]
            .contains(&method)
    }

    pub fn succeeded(&mut self, method: &str, params: &str) {
        if method == DISCOVER {
            self.discover = Object::parse(params).as_ref().and_then(discover_like);
        }
        self.session.learn(method, || params.into(), &Object::default());
    }

    /// The method and parameters of the request that shows a new process to be up.
    pub fn opening(&self) -> Option<(&'static str, &str)> {
        let initialize = self.session.initialize.as_deref().map(|params| (INITIALIZE, params));
        initialize.or(self.discover.as_deref().map(|params| (DISCOVER, params)))
    }

    pub fn has_listen(&self, id: &Id) -> bool {
        self.listens.iter().any(|(listen, _)| listen == id)
    }

    pub fn end_listen(&mut self, id: &Id) {
        self.listens.retain(|(listen, _)| listen != id);
    }
}

fn discover_like(params: &Object) -> Option<String> {
    let meta = params.object("_meta");
    meta.get(VERSION_KEY)?;
    let member = |key| Some(format!(r#""{key}":{}"#, meta.get(key)?.text()));
    let members: Vec<_> =
        [VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY].into_iter().filter_map(member).collect();
    Some(format!(r#"{{"_meta":{{{}}}}}"#, members.join(",")))
}
