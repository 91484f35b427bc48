//! Streamable HTTP at `/mcp`, on loopback.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use axum::{
    Router,
    body::{self, Body},
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use scry_wire::{
    MAX_FRAME, Message,
    handshake::{CLIENT_KEY, DISCOVER, INITIALIZE},
    json::{self, Json, Object},
};
use tokio::sync::mpsc;

use crate::{
    Error, Mock,
    reply::*,
    session::{self, Output, Session},
};

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
/// Few clients end their session. Past this many, the one that has been quiet for longest is forgotten.
const MAX_CLIENTS: usize = 1000;

struct Server {
    mock: Mock,
    clients: Mutex<HashMap<Key, Client>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Session(String),
    /// The modern era has no sessions, and clients pool their sockets. This leaves the name that a client gives, and
    /// the query of its URL.
    Named(String, String),
}

struct Client {
    session: Session,
    seen: Instant,
    /// By the ids of their open requests.
    streams: HashMap<String, mpsc::UnboundedSender<String>>,
}

impl Mock {
    /// Blocks until an interrupt or a request to terminate. Port 0 is a free one. `ready` is given the URL.
    pub fn serve_http(self, port: u16, ready: impl FnOnce(&str)) -> Result<(), Error> {
        let server = Arc::new(Server { mock: self, clients: Mutex::default() });
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let (stop, listener) = (scry_http::stop_signal()?, scry_serve::listen(port).await?);
            ready(&format!("http://{}/mcp", listener.local_addr()?));
            tokio::select! {
                outcome = axum::serve(listener, Router::new().fallback(respond).with_state(server)) => Ok(outcome?),
                () = stop => Ok(()),
            }
        })
    }
}

async fn respond(State(server): State<Arc<Server>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    if let Some(refusal) = scry_serve::refuse_foreign(&head.headers) {
        return refusal;
    }
    if !matches!(head.uri.path(), "/mcp" | "/mcp/") {
        return refuse(StatusCode::NOT_FOUND, "Nothing is served here. MCP is at /mcp.");
    }
    match (&head.method, text(&head, SESSION)) {
        (&Method::POST, _) => match body::to_bytes(body, MAX_FRAME).await {
            Ok(body) => server.post(&head, &json::lossy(&json::one_line(&body))),
            Err(_) => refuse(StatusCode::PAYLOAD_TOO_LARGE, "The message is larger than 16 MiB."),
        },
        (&Method::DELETE, Some(id)) => match server.clients().remove(&Key::Session(id.into())) {
            Some(_) => StatusCode::OK.into_response(),
            None => unknown_session(),
        },
        _ => (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "POST, DELETE")]).into_response(),
    }
}

impl Server {
    fn clients(&self) -> MutexGuard<'_, HashMap<Key, Client>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, head: &Parts, body: &str) -> Response {
        let (id, method, params) = match Message::parse(body) {
            Some(Message { id, body: scry_wire::Body::Request { method, params }, .. }) => {
                (id, method, params)
            }
            _ => Default::default(),
        };
        let is_modern = method != INITIALIZE && session::modern_version(&params).is_some();
        if let Some(refusal) = id.and_then(|_| check_headers(head, &method, &params)) {
            return reply(StatusCode::BAD_REQUEST, refusal.message(id));
        }
        let opened = (method == INITIALIZE).then(|| uuid::Uuid::new_v4().to_string());
        let key = match opened.as_deref().or(text(head, SESSION).filter(|_| !is_modern)) {
            Some(id) => Key::Session(id.into()),
            None => {
                let name = params.object("_meta").object(CLIENT_KEY).string("name").unwrap_or_default();
                Key::Named(name.into(), head.uri.query().unwrap_or_default().into())
            }
        };
        let mut clients = self.clients();
        if !clients.contains_key(&key) {
            if opened.is_none() && matches!(key, Key::Session(_)) {
                return unknown_session();
            }
            let quietest =
                || clients.iter().min_by_key(|(_, client)| client.seen).map(|(key, _)| key.clone());
            if let Some(key) = (clients.len() >= MAX_CLIENTS).then(quietest).flatten() {
                clients.remove(&key);
            }
        }
        let new = || Client { session: Session::default(), seen: Instant::now(), streams: HashMap::new() };
        let client = clients.entry(key).or_insert_with(new);
        if method == DISCOVER {
            client.session.rewind();
        }
        let mut response = client.receive(&self.mock, body, is_modern);
        if let Some(id) = opened.and_then(|id| HeaderValue::try_from(id).ok()) {
            response.headers_mut().insert(SESSION, id);
        }
        response
    }
}

impl Client {
    fn receive(&mut self, mock: &Mock, body: &str, is_modern: bool) -> Response {
        self.seen = Instant::now();
        for (id, _) in self.streams.extract_if(|_, stream| stream.is_closed()) {
            Json::parse(&id).into_iter().for_each(|id| self.session.cancel(id));
        }
        let Output { notifications, reply: answer, code, opened, published, closed, .. } =
            self.session.receive(mock, body);
        for (id, message) in published {
            let _ = self.streams.get(&id).map(|stream| stream.send(message));
        }
        if let Some(id) = closed {
            self.streams.remove(&id);
        }
        let status = match code {
            Some(PARSE_ERROR | INVALID_REQUEST) => StatusCode::BAD_REQUEST,
            Some(UNSUPPORTED_VERSION..=HEADER_MISMATCH) if is_modern => StatusCode::BAD_REQUEST,
            Some(METHOD_NOT_FOUND) if is_modern => StatusCode::NOT_FOUND,
            _ => StatusCode::OK,
        };
        match answer {
            None if notifications.is_empty() => StatusCode::ACCEPTED.into_response(),
            Some(answer) if notifications.is_empty() => reply(status, answer),
            answer => {
                // The stream ends with its sender, which only an open request keeps.
                let (sender, mut later) = mpsc::unbounded_channel();
                self.streams.extend(opened.map(|id| (id, sender)));
                let events = stream::iter(notifications.into_iter().chain(answer))
                    .chain(stream::poll_fn(move |context| later.poll_recv(context)))
                    .map(|message| Ok::<_, Infallible>(format!("event: message\ndata: {message}\n\n")));
                let headers =
                    [(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-cache")];
                (headers, Body::from_stream(events)).into_response()
            }
        }
    }
}

/// A modern request repeats parts of its body in its headers.
fn check_headers(head: &Parts, method: &str, params: &Object) -> Option<Outcome> {
    let Some(version) = session::modern_version(params).filter(|_| method != INITIALIZE) else {
        return match text(head, VERSION)
            .filter(|version| method != INITIALIZE && !session::is_legacy(version))?
        {
            scry_wire::handshake::MODERN_VERSION => {
                Some(Outcome::refusal(INVALID_PARAMS, "`_meta` needs the protocol version."))
            }
            other => Some(session::unsupported(other)),
        };
    };
    let subject = match method {
        "tools/call" | "prompts/get" => params.string("name"),
        "resources/read" => params.string("uri"),
        _ => None,
    };
    let repeated =
        [(VERSION, Some(&*version)), ("mcp-method", Some(method)), ("mcp-name", subject.as_deref())];
    let (name, _) = repeated.into_iter().find(|(name, value)| {
        // One in base64 is taken on trust, since nothing here is routed by it.
        value.is_some_and(|value| {
            !text(head, name).is_some_and(|sent| sent == value || sent.starts_with("=?base64?"))
        })
    })?;
    Some(Outcome::refusal(
        HEADER_MISMATCH,
        &format!("The header `{name}` is missing or differs from the body."),
    ))
}

fn text<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

fn reply(status: StatusCode, message: String) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], message).into_response()
}

fn refuse(status: StatusCode, why: &str) -> Response {
    reply(status, Outcome::refusal(INVALID_REQUEST, why).message(None))
}

fn unknown_session() -> Response {
    refuse(StatusCode::NOT_FOUND, "There is no such session. Send `initialize` again.")
}
