//! What the bridge must remember of a conversation: to label its requests, and to begin it again.

use std::{collections::HashMap, sync::Mutex};

use http::{HeaderMap, HeaderValue};
use scry_wire::{
    Body, Message,
    handshake::{INITIALIZE, SessionSetup},
    json::Json,
};

use super::{
    outgoing::Outgoing,
    routing::{self, HeaderParam},
};
use crate::lock;

/// Of those that have mirrored arguments.
const MAX_TOOLS: usize = 10_000;

#[derive(Default)]
pub(super) struct Conversation(Mutex<State>);

#[derive(Default)]
struct State {
    setup: SessionSetup,
    /// The revision of the latest modern request, unless `initialize` came after it.
    modern: Option<String>,
    header_params: HashMap<String, Vec<HeaderParam>>,
}

impl Conversation {
    pub fn learn(&self, sent: &Outgoing, answer: &Message) {
        let (Some(method), Body::Result(result)) = (sent.method.as_deref(), &answer.body) else { return };
        let params = || sent.with_params(|params| params.map_or("{}", Json::text).to_owned());
        let mut state = lock(&self.0);
        state.setup.learn(method, params, result);
        if method != "tools/list" || sent.modern.is_none() {
            return;
        }
        for tool in result.get("tools").map(Json::objects).unwrap_or_default() {
            let name = tool.string("name").unwrap_or_default().into_owned();
            let header_params = routing::header_params(&tool.object("inputSchema"));
            state.header_params.remove(&name);
            if !header_params.is_empty() && state.header_params.len() < MAX_TOOLS {
                state.header_params.insert(name, header_params);
            }
        }
    }

    pub fn initialize(&self) -> Option<Outgoing> {
        lock(&self.0).setup.initialize.as_ref().map(|params| Outgoing::own(INITIALIZE, params))
    }

    pub fn has_handshake(&self) -> bool {
        lock(&self.0).setup.initialize.is_some()
    }

    pub fn standing_requests(&self) -> Vec<Outgoing> {
        lock(&self.0).setup.requests().map(|(method, params)| Outgoing::own(method, params)).collect()
    }

    pub fn agreed_version(&self) -> Option<HeaderValue> {
        lock(&self.0).setup.agreed_version.as_ref()?.parse().ok()
    }

    /// The `Mcp-*` headers of a modern message. `None` for a legacy one.
    pub fn modern_headers(&self, sent: &Outgoing) -> Option<HeaderMap> {
        let mut state = lock(&self.0);
        if sent.is(INITIALIZE) {
            state.modern = None;
        } else if state.setup.initialize.is_none() && sent.modern.is_some() {
            state.modern = sent.modern.clone();
        }
        let version = sent.modern.as_ref().filter(|_| !sent.is(INITIALIZE)).or(state.modern.as_ref())?;
        Some(routing::headers(sent, version, |tool| {
            state.header_params.get(tool).cloned().unwrap_or_default()
        }))
    }
}
