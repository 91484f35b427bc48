//! Streamable HTTP, in both eras.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use scry_journal::Exchange;
use scry_wire::{
    handshake::{INITIALIZE, INITIALIZED},
    json,
};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    MAX_MESSAGE,
    link::Session,
    outgoing::{Outgoing, messages},
    refusal::{Refusal, SendError},
    requests::{self, Events, HttpRequest},
    routing::VERSION,
    upstream::Upstream,
};
use crate::{Failure, body::Body, failure::Cause, lock};

const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
/// After a failure to resume a call's stream. One that opens and has nothing new is no failure.
const MAX_RETRIES: u32 = 5;
/// For a server that names no `retry`.
const USUAL_POLL: Duration = Duration::from_secs(1);
const FIRST_DELAY: Duration = Duration::from_millis(200);
const MAX_DELAY: Duration = Duration::from_secs(30);
/// A stream that lasted this long was no failure, even if it was empty.
const STEADY: Duration = Duration::from_secs(5);
/// A server drops what it has to say before its stream is open, so the first call waits this long for that.
const LISTENING_WAIT: Duration = Duration::from_millis(300);
const TRAILING_WAIT: Duration = Duration::from_secs(1);

/// Where a stream has got to.
#[derive(Default)]
struct StreamPosition {
    event: Option<HeaderValue>,
    retry: Option<Duration>,
    /// Attempts in a row that have brought nothing.
    quiet: u32,
}

impl StreamPosition {
    /// For the server's own stream, which may be asked for in vain for days.
    fn delay(&self) -> Duration {
        let backoff = backoff(self.quiet);
        self.retry.map_or(backoff, |retry| retry.max(backoff / 4))
    }

    /// For a call's stream, whose answer somebody is waiting for.
    fn poll_delay(&self) -> Duration {
        self.retry.map_or(backoff(self.quiet).min(USUAL_POLL), |retry| retry.max(FIRST_DELAY / 4))
    }
}

pub(super) fn backoff(attempts: u32) -> Duration {
    (FIRST_DELAY * (1 << attempts.min(8))).min(MAX_DELAY)
}

impl Upstream {
    pub async fn post(
        self: &Arc<Self>,
        session: &Arc<Session>,
        sent: &Outgoing,
        exchange: &mut Exchange,
    ) -> Result<(), SendError> {
        let modern = self.client.conversation.modern_headers(sent);
        let (is_legacy, mut headers) = (modern.is_none(), requests::json_post());
        if !sent.is(INITIALIZE) {
            headers.extend(modern.unwrap_or_else(|| self.session_headers(session)));
        }
        let in_session = headers.contains_key(SESSION);
        self.client.record(sent, Some((exchange, &headers)));
        let request = HttpRequest {
            method: Method::POST,
            url: self.http.url(),
            headers,
            sent: Some(sent),
            may_sign_in: true,
        };
        let response = self.http.send(request, exchange).await?;
        if !response.status().is_success() {
            let refusal = Refusal::read(response).await;
            return Err(if in_session { refusal.in_session() } else { SendError::Refused(refusal) });
        }
        // Some servers name the session late, or rename it.
        if let Some(id) = response.headers().get(SESSION).filter(|id| is_legacy && !id.is_empty()) {
            *lock(&session.id) = Some(id.clone());
        }
        if !sent.is_call && !sent.is_noise {
            if sent.is(INITIALIZED) && is_legacy {
                let (tried, has_tried) = oneshot::channel();
                let listening = session.listening.get_or_init(CancellationToken::new).clone().drop_guard();
                tokio::spawn(self.clone().listen(session.clone(), tried, listening));
                let _ = timeout(LISTENING_WAIT, has_tried).await;
            }
            return Ok(());
        }
        if sent.is_call && requests::is_event_stream(&response) {
            let resumable = Some(&**session).filter(|_| is_legacy);
            return tokio::select! {
                biased;
                outcome = self.follow(Events::new(response, &self.http.budget), resumable, sent, exchange) => Ok(outcome?),
                () = sent.answered.cancelled() => Ok(()),
            };
        }
        let refusal = Refusal::new(&response);
        let mut reservation = self.http.budget.reservation();
        let body = Body::new(response, MAX_MESSAGE).read(|length| reservation.resize(length)).await?;
        if body.len() > MAX_MESSAGE {
            return Err(requests::too_large("the response").into());
        }
        if messages(&json::lossy(&body)).iter().any(|message| message.id.is_some()) {
            self.client.receive(&body, Some(exchange), Some(sent)).await;
        } else if let Some(listening) =
            session.listening.get().filter(|_| refusal.status == StatusCode::ACCEPTED)
        {
            // The answer may come on the server's own stream.
            listening.run_until_cancelled(session.lifetime.await_answers(sent)).await.transpose()?;
        }
        match sent.answered.is_cancelled() || (sent.is_noise && body.is_empty()) {
            true => Ok(()),
            false => Err(SendError::Refused(refusal.saying(&body))),
        }
    }

    pub async fn delete(&self, session: &Session) {
        session.lifetime.ended.cancel();
        if session.id().is_some()
            && let Err(failure) = self.bodiless(Method::DELETE, self.session_headers(session), false).await
        {
            tracing::debug!(cause = ?failure.cause, "the session was not deleted");
        }
    }

    /// Reads a call's stream until its answer, and where it breaks off asks for the rest. The call is not sent again.
    async fn follow(
        self: &Arc<Self>,
        mut events: Events,
        resumable: Option<&Session>,
        sent: &Outgoing,
        exchange: &Exchange,
    ) -> Result<(), Failure> {
        let (mut position, mut resumed) = (StreamPosition::default(), None);
        loop {
            let via = resumed.as_ref().unwrap_or(exchange);
            let Err(broken) = self.read(&mut events, &mut position, Some(via), Some(sent)).await else {
                // Reading on to the end frees the connection for the next call.
                let upstream = self.clone();
                let rest = async move { upstream.read(&mut events, &mut position, None, None).await };
                tokio::spawn(timeout(TRAILING_WAIT, rest));
                return Ok(());
            };
            let can_resume = position.event.is_some() && broken.cause == Cause::Lost;
            let Some(session) = resumable.filter(|_| can_resume) else { return Err(broken) };
            let mut failures = 0;
            (events, resumed) = loop {
                sleep(position.poll_delay().max(backoff(failures) / 4)).await;
                match self.get(session, &position, true).await {
                    Ok((events, exchange)) => break (events, Some(exchange)),
                    Err(SendError::Expired(_)) => return Err(broken),
                    Err(_) if failures < MAX_RETRIES => failures += 1,
                    Err(error) => {
                        let why = error.into_failure(&self.client.secrets);
                        return Err(Failure::new(
                            broken.cause,
                            format!("{broken}. Resuming it failed: {why}"),
                        ));
                    }
                }
            };
        }
    }

    /// Keeps the server's own stream open for as long as the session lasts, if the server has one.
    async fn listen(
        self: Arc<Self>,
        session: Arc<Session>,
        tried: oneshot::Sender<()>,
        _listening: DropGuard,
    ) {
        let (mut position, mut tried, mut has_worked) = (StreamPosition::default(), Some(tried), false);
        let listening = async {
            loop {
                let opened = self.get(&session, &position, false).await;
                drop(tried.take());
                match opened {
                    Ok((mut events, exchange)) => {
                        has_worked = true;
                        let ended = self.read(&mut events, &mut position, Some(&exchange), None).await;
                        tracing::debug!(cause = ?ended.err().map(|it| it.cause), "the server's own stream has ended");
                    }
                    // Otherwise a 404 may only mean that the server has no route for GET.
                    Err(SendError::Expired(refusal)) if has_worked => {
                        return session.lifetime.end(refusal.failure(&self.client.secrets));
                    }
                    Err(error) if is_transient(&error, has_worked) => {
                        position.quiet = position.quiet.saturating_add(1)
                    }
                    // The server may have forgotten the event and still know the session.
                    Err(_) if position.event.take().is_some() => {}
                    Err(_) => return,
                }
                sleep(position.delay()).await;
            }
        };
        session.lifetime.ended.run_until_cancelled(listening).await;
    }

    /// Passes on a stream's messages until `about` is answered.
    async fn read(
        &self,
        events: &mut Events,
        position: &mut StreamPosition,
        via: Option<&Exchange>,
        about: Option<&Outgoing>,
    ) -> Result<(), Failure> {
        let since = Instant::now();
        position.quiet = position.quiet.saturating_add(1);
        while !about.is_some_and(|sent| sent.answered.is_cancelled()) {
            let event = events.next().await;
            if since.elapsed() >= STEADY {
                position.quiet = 0;
            }
            let event = event?;
            position.retry = event.retry.or(position.retry);
            if let Some(id) = &event.id {
                let id = HeaderValue::from_str(id).ok().filter(|id| !id.is_empty());
                if std::mem::replace(&mut position.event, id) != position.event {
                    position.quiet = 0;
                }
            }
            if event.is_message() {
                self.client.receive(&event.data, via, about).await;
            }
        }
        Ok(())
    }

    async fn get(
        &self,
        session: &Session,
        position: &StreamPosition,
        may_sign_in: bool,
    ) -> Result<(Events, Exchange), SendError> {
        let mut headers = self.session_headers(session);
        headers.extend(requests::accepting(scry_http::sse::MEDIA_TYPE));
        headers.extend(position.event.clone().map(|id| (HeaderName::from_static("last-event-id"), id)));
        let (response, exchange) = self.bodiless(Method::GET, headers, may_sign_in).await?;
        if requests::may_be_event_stream(&response) {
            return Ok((Events::new(response, &self.http.budget), exchange));
        }
        let refusal = Refusal::read(response).await;
        Err(if session.id().is_some() { refusal.in_session() } else { SendError::Refused(refusal) })
    }

    async fn bodiless(
        &self,
        method: Method,
        headers: HeaderMap,
        may_sign_in: bool,
    ) -> Result<(reqwest::Response, Exchange), Failure> {
        self.fetch(HttpRequest { method, url: self.http.url(), headers, sent: None, may_sign_in }).await
    }

    /// A request without a message, in an exchange of its own.
    pub async fn fetch(&self, request: HttpRequest<'_>) -> Result<(reqwest::Response, Exchange), Failure> {
        let mut exchange = self.client.recorder.exchange(request.method.as_str(), false);
        exchange.request(&request.headers, b"");
        let response = self.http.send(request, &mut exchange).await;
        let response = response.inspect_err(|failure| self.client.give_up(&mut exchange, failure))?;
        Ok((response, exchange))
    }

    fn session_headers(&self, session: &Session) -> HeaderMap {
        let headers = [(SESSION, session.id()), (VERSION, self.client.conversation.agreed_version())];
        headers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

/// Whether asking for a stream again could go differently. 409 is for one that the server still thinks open.
fn is_transient(error: &SendError, has_worked: bool) -> bool {
    match error {
        SendError::Failed(failure) => failure.cause != Cause::Refused,
        SendError::Refused(refusal) if refusal.status == StatusCode::INTERNAL_SERVER_ERROR => has_worked,
        SendError::Refused(refusal) => matches!(refusal.status.as_u16(), 408 | 409 | 429 | 502..=504),
        SendError::Expired(_) => false,
    }
}
