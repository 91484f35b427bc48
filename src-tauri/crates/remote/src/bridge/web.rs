//! One HTTP request to the server, with its credentials, through any redirect and any sign-in.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use reqwest::Response;
use scry_http::sse;
use scry_relay::Exchange;
use url::Url;

use super::{
    MAX_MESSAGE, MAX_MESSAGE_MIB,
    refusal::Refusal,
    room::{Room, Share},
    sent::Sent,
};
use crate::{
    Account, Failure, Transport,
    body::Body,
    failure::Cause,
    oauth::{Challenge, Need},
    redirect::{self, MAX_REDIRECTS, server_client},
    remote::{Endpoint, place},
};

const CONNECT_LIMIT: Duration = Duration::from_secs(15);
/// For the head of any response but a call's, which takes as long as its work.
pub(super) const HEAD_LIMIT: Duration = Duration::from_secs(60);
/// Node closes an idle connection after five seconds, and a call that crossed that close could not be repeated.
const IDLE_LIMIT: Duration = Duration::from_secs(4);
/// Redirects and renewals, for one request.
const MAX_ATTEMPTS: usize = MAX_REDIRECTS + 6;
pub(super) const EVENT_STREAM: &str = "text/event-stream";

pub(super) struct Web {
    pub endpoint: Endpoint,
    pub room: Room,
    client: reqwest::Client,
    account: Arc<Account>,
}

pub(super) struct Ask<'a> {
    pub method: Method,
    pub url: &'a Url,
    /// The protocol's own. They win over the user's.
    pub headers: HeaderMap,
    pub sent: Option<&'a Sent>,
    /// Whether it is worth opening a browser for.
    pub may_sign_in: bool,
}

impl Web {
    pub fn new(endpoint: Endpoint, account: Account) -> reqwest::Result<Self> {
        let client = server_client(endpoint.transport == Some(Transport::Ws))
            .connect_timeout(CONNECT_LIMIT)
            .pool_idle_timeout(IDLE_LIMIT)
            .build()?;
        Ok(Self { endpoint, room: Room::default(), client, account: account.into() })
    }

    pub fn url(&self) -> &Url {
        &self.endpoint.url
    }

    /// A request is repeated only after a status which says that it was not run.
    pub async fn send(&self, ask: Ask<'_>, exchange: &mut Exchange) -> Result<Response, Failure> {
        let signs_in = !self.endpoint.has_credentials();
        let (mut url, mut tried) = (ask.url.clone(), None);
        for _ in 0..MAX_ATTEMPTS {
            let token = if signs_in { self.account.token().await } else { None };
            let response = self.attempt(&ask, &url, token.as_deref()).await?;
            let status = response.status();
            exchange.response(status.as_u16(), response.headers());
            if let Some(next) = redirect::next(&ask.method, &url, &response)? {
                url = next;
                continue;
            }
            let challenge = Challenge::of(response.headers());
            let lacks_scope =
                status == StatusCode::FORBIDDEN && challenge.as_ref().is_some_and(Challenge::lacks_scope);
            if status != StatusCode::UNAUTHORIZED && token.is_some() {
                self.account.was_accepted();
            }
            if !(signs_in && (status == StatusCode::UNAUTHORIZED || lacks_scope)) {
                return Ok(response);
            }
            let need = Need { refused: token, challenge, tried, may_ask: ask.may_sign_in };
            match self.account.renew(need).await {
                Ok(step) => tried = tried.max(Some(step)),
                Err(mut failure) => {
                    let refusal = Refusal::read(response).await;
                    if !refusal.body.is_empty() {
                        failure.message +=
                            &format!(". The server {}", refusal.summary(self.account.secrets()));
                    }
                    return Err(failure.with_status(status));
                }
            }
        }
        Err(Failure::new(
            Cause::Refused,
            format!("{} redirects or asks for a sign-in without end", place(&url)),
        ))
    }

    async fn attempt(&self, ask: &Ask<'_>, url: &Url, token: Option<&str>) -> Result<Response, Failure> {
        if ask.sent.is_some_and(|sent| sent.withdrawn.is_cancelled()) {
            return Err(Failure::new(Cause::Withdrawn, "the client cancelled it"));
        }
        let mut request = self.client.request(ask.method.clone(), url.clone());
        request = request.headers(self.endpoint.headers.clone()).headers(ask.headers.clone());
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        if let Some(sent) = ask.sent {
            request = request.body(sent.body.clone());
        }
        let is_work =
            ask.sent.is_some_and(|it| it.is_call && !it.is("initialize") && !it.is("server/discover"));
        match tokio::time::timeout(if is_work { Duration::MAX } else { HEAD_LIMIT }, request.send()).await {
            Ok(response) => response.map_err(|error| Failure::of_request(url, error)),
            Err(_) => Err(Failure::lost(url, "it was silent for 60 s")),
        }
    }
}

pub(super) fn accepting(types: &'static str) -> HeaderMap {
    HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(types))])
}

pub(super) fn json_post() -> HeaderMap {
    let mut headers = accepting("application/json, text/event-stream");
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers
}

pub(super) fn is_event_stream(response: &Response) -> bool {
    response.status().is_success() && content_type(response).starts_with(EVENT_STREAM)
}

/// Of the response to a GET in a session, whose type the SDK does not look at.
pub(super) fn may_be_event_stream(response: &Response) -> bool {
    let kind = content_type(response);
    is_event_stream(response)
        || (response.status() == StatusCode::OK && !kind.contains("html") && !kind.contains("json"))
}

fn content_type(response: &Response) -> String {
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    kind.unwrap_or_default().to_ascii_lowercase()
}

pub(super) fn too_large(what: &str) -> Failure {
    Failure::new(
        Cause::TooLarge,
        format!("{what} is over {MAX_MESSAGE_MIB} MiB, which is more than the bridge carries"),
    )
}

/// The events of one response.
pub(super) struct Events {
    body: Body,
    reader: sse::Reader,
    ready: VecDeque<sse::Event>,
    /// It covers an event until the next is asked for, by when that has been passed on.
    share: Share,
}

impl Events {
    pub fn new(response: Response, room: &Room) -> Self {
        Self {
            body: Body::new(response, MAX_MESSAGE),
            reader: sse::Reader::new(MAX_MESSAGE),
            ready: VecDeque::new(),
            share: room.share(),
        }
    }

    /// The end of the stream is a failure too, for whoever still waits on it.
    pub async fn next(&mut self) -> Result<sse::Event, Failure> {
        loop {
            match self.ready.pop_front() {
                Some(event) if !event.cut => return Ok(event),
                None if !self.reader.is_overflowing() => {}
                _ => return Err(too_large("a message from the server")),
            }
            self.share.resize(self.reader.held())?;
            let Some(chunk) = self.body.chunk().await? else {
                return Err(Failure::lost(self.body.response.url(), "the server closed its stream"));
            };
            self.share.resize(self.reader.held() + chunk.len())?;
            self.ready.extend(self.reader.push(&chunk));
        }
    }
}
