//! One HTTP request to the server, with its credentials, through any redirect and any sign-in.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use reqwest::Response;
use scry_http::sse;
use scry_journal::Exchange;
use scry_wire::handshake::is_opening;
use url::Url;

use super::{
    MAX_MESSAGE, MAX_MESSAGE_MIB,
    budget::{MemoryBudget, Reservation},
    outgoing::Outgoing,
    refusal::Refusal,
};
use crate::{
    Account, Failure, Transport,
    body::Body,
    failure::Cause,
    oauth::{Challenge, Renewal},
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

pub(super) struct Requester {
    pub endpoint: Endpoint,
    pub budget: MemoryBudget,
    client: reqwest::Client,
    account: Arc<Account>,
}

pub(super) struct HttpRequest<'a> {
    pub method: Method,
    pub url: &'a Url,
    /// The protocol's own. They win over the user's.
    pub headers: HeaderMap,
    pub sent: Option<&'a Outgoing>,
    /// Whether it is worth opening a browser for.
    pub may_sign_in: bool,
}

impl Requester {
    pub fn new(endpoint: Endpoint, account: Account) -> reqwest::Result<Self> {
        let client = server_client(endpoint.transport == Some(Transport::Ws))
            .connect_timeout(CONNECT_LIMIT)
            .pool_idle_timeout(IDLE_LIMIT)
            .build()?;
        Ok(Self { endpoint, budget: MemoryBudget::default(), client, account: account.into() })
    }

    pub fn url(&self) -> &Url {
        &self.endpoint.url
    }

    /// A request is repeated only after a status which says that it was not run.
    pub async fn send(&self, request: HttpRequest<'_>, exchange: &mut Exchange) -> Result<Response, Failure> {
        let signs_in = !self.endpoint.has_credentials();
        let (mut url, mut tried) = (request.url.clone(), None);
        for _ in 0..MAX_ATTEMPTS {
            let token = if signs_in { self.account.token().await } else { None };
            let response = self.attempt(&request, &url, token.as_deref()).await?;
            let status = response.status();
            tracing::debug!(method = %request.method, server = place(&url), status = status.as_u16(), "got a response");
            exchange.response(status.as_u16(), response.headers());
            if let Some(next) = redirect::next(&request.method, &url, &response)? {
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
            let need = Renewal { refused: token, challenge, tried, may_ask: request.may_sign_in };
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

    async fn attempt(
        &self,
        request: &HttpRequest<'_>,
        url: &Url,
        token: Option<&str>,
    ) -> Result<Response, Failure> {
        if request.sent.is_some_and(|sent| sent.withdrawn.is_cancelled()) {
            return Err(Failure::new(Cause::Withdrawn, "the client cancelled it"));
        }
        let mut builder = self.client.request(request.method.clone(), url.clone());
        builder = builder.headers(self.endpoint.headers.clone()).headers(request.headers.clone());
        if let Some(token) = token {
            builder = builder.bearer_auth(token);
        }
        if let Some(sent) = request.sent {
            builder = builder.body(sent.body.clone());
        }
        let is_work =
            request.sent.is_some_and(|it| it.is_call && !it.method.as_deref().is_some_and(is_opening));
        match tokio::time::timeout(if is_work { Duration::MAX } else { HEAD_LIMIT }, builder.send()).await {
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
    response.status().is_success() && sse::is_event_stream(response.headers())
}

/// Of the response to a GET in a session, whose type the SDK does not look at.
pub(super) fn may_be_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let kind = kind.unwrap_or_default().to_ascii_lowercase();
    is_event_stream(response)
        || (response.status() == StatusCode::OK && !kind.contains("html") && !kind.contains("json"))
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
    reservation: Reservation,
}

impl Events {
    pub fn new(response: Response, budget: &MemoryBudget) -> Self {
        Self {
            body: Body::new(response, MAX_MESSAGE),
            reader: sse::Reader::new(MAX_MESSAGE),
            ready: VecDeque::new(),
            reservation: budget.reservation(),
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
            self.reservation.resize(self.reader.held())?;
            let Some(chunk) = self.body.chunk().await? else {
                return Err(Failure::lost(self.body.response.url(), "the server closed its stream"));
            };
            self.reservation.resize(self.reader.held() + chunk.len())?;
            self.ready.extend(self.reader.push(&chunk));
        }
    }
}
