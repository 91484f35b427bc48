//! One line on its way to the server.

use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use bytes::Bytes;
use scry_wire::{
    Body, Frame, Id, Message,
    handshake::{INITIALIZE, VERSION_KEY},
    json::{self, Json, Object},
};
use tokio_util::sync::CancellationToken;

/// How the ids of the bridge's own requests begin. Their answers are not the client's.
const OWN_ID: &str = "scry-relay-";

#[derive(Default)]
pub(super) struct Outgoing {
    pub body: Bytes,
    /// Absent for a response, a batch, and a line that is not JSON-RPC.
    pub method: Option<String>,
    /// The revision that a request of the modern era names.
    pub modern: Option<String>,
    /// The request that this cancels.
    pub cancels: Option<Id>,
    pub is_call: bool,
    pub is_noise: bool,
    /// Then `body` is only its outline.
    pub is_too_large: bool,
    /// The requests in it that have no answer yet, each with its id as it was written.
    pub unanswered: Mutex<Vec<(Id, String)>>,
    pub answered: CancellationToken,
    pub withdrawn: CancellationToken,
    /// Later messages may go.
    pub passed: CancellationToken,
    pub recorded: AtomicBool,
    /// Kept for the bridge's own requests.
    pub answer: OnceLock<String>,
}

/// Whether the id is that of a request of the bridge's own.
pub(super) fn is_own(id: &Id) -> bool {
    matches!(id, Id::Text(text) if text.starts_with(OWN_ID))
}

/// The messages of a line, which has none if it is not JSON-RPC.
pub(super) fn messages(text: &str) -> Vec<Message<'_>> {
    match Frame::parse(text) {
        Frame::Single(message) => vec![message],
        Frame::Batch(items) => items.iter().filter_map(|item| Message::parse(item.text())).collect(),
        Frame::Noise => Vec::new(),
    }
}

impl Outgoing {
    pub fn new(line: Vec<u8>) -> Self {
        let line = Bytes::from(line);
        let body = line.slice_ref(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii());
        let text = json::lossy(&body);
        let messages = messages(&text);
        let requests = messages.iter().filter(|message| message.method().is_some());
        let ids: Vec<_> =
            requests.filter_map(|it| it.id).map(|id| (Id::of(id), id.text().to_owned())).collect();
        let mut sent = Self {
            body: body.clone(),
            is_call: !ids.is_empty(),
            is_noise: messages.is_empty(),
            unanswered: ids.into(),
            ..Self::default()
        };
        if let [Message { body: Body::Request { method, params }, .. }] = &messages[..] {
            sent.modern = params.object("_meta").string(VERSION_KEY).map(String::from);
            sent.cancels =
                params.get("requestId").filter(|_| method == "notifications/cancelled").map(Id::of);
            sent.method = Some(method.to_string());
        }
        sent
    }

    pub fn too_large(outline: String) -> Self {
        Self { is_too_large: true, ..Self::new(outline.into()) }
    }

    /// A request of the bridge's own. `params` is JSON text.
    pub fn own(method: &str, params: &str) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let id = MADE.fetch_add(1, Relaxed) + 1;
        Self::new(
            format!(r#"{{"jsonrpc":"2.0","id":"{OWN_ID}{id}","method":"{method}","params":{params}}}"#)
                .into(),
        )
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// The server may be waiting for it, so it waits for nothing.
    pub fn is_urgent(&self) -> bool {
        self.cancels.is_some() || (self.method.is_none() && !self.is_call && !self.is_noise)
    }

    /// A session begins with its handshake, and a notification may bear on the calls after it.
    pub fn holds_back_the_rest(&self) -> bool {
        self.is(INITIALIZE) || !(self.is_call || self.is_urgent())
    }

    pub fn with_params<T>(&self, read: impl FnOnce(Option<Json>) -> T) -> T {
        read(Object::parse(&json::lossy(&self.body)).unwrap_or_default().get("params"))
    }
}
