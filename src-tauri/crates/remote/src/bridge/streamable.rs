//! Streamable HTTP, in both eras.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use scry_relay::Exchange;
use scry_wire::json;
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    MAX_MESSAGE,
    carrier::Carrier,
    client::lock,
    link::Session,
    refusal::{Miss, Refusal},
    routing::VERSION,
    sent::{INITIALIZE, INITIALIZED, Sent, messages},
    web::{self, Ask, EVENT_STREAM, Events},
};
use crate::{Failure, body::Body, failure::Cause};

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
struct Bookmark {
    event: Option<HeaderValue>,
    retry: Option<Duration>,
    /// Attempts in a row that have brought nothing.
    quiet: u32,
}

impl Bookmark {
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

fn backoff(attempts: u32) -> Duration {
    (FIRST_DELAY * (1 << attempts.min(8))).min(MAX_DELAY)
}

impl Carrier {
    pub async fn post(
        self: &Arc<Self>,
        session: &Arc<Session>,
        sent: &Sent,
        exchange: &mut Exchange,
    ) -> Result<(), Miss> {
        let modern = self.client.memory.modern_headers(sent);
        let (is_legacy, mut headers) = (modern.is_none(), web::json_post());
        if !sent.is(INITIALIZE) {
            headers.extend(modern.unwrap_or_else(|| self.session_headers(session)));
        }
        let in_session = headers.contains_key(SESSION);
        self.client.record(sent, Some((exchange, &headers)));
        let ask =
            Ask { method: Method::POST, url: self.web.url(), headers, sent: Some(sent), may_sign_in: true };
        let response = self.web.send(ask, exchange).await?;
        if !response.status().is_success() {
            let refusal = Refusal::read(response).await;
            return Err(if in_session { refusal.in_session() } else { Miss::Refused(refusal) });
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
        if sent.is_call && web::is_event_stream(&response) {
            let resumable = Some(&**session).filter(|_| is_legacy);
            return tokio::select! {
                biased;
                outcome = self.follow(Events::new(response, &self.web.room), resumable, sent, exchange) => Ok(outcome?),
                () = sent.answered.cancelled() => Ok(()),
            };
        }
        let refusal = Refusal::new(&response);
        let mut share = self.web.room.share();
        let body = Body::new(response, MAX_MESSAGE).read(|length| share.resize(length)).await?;
        if body.len() > MAX_MESSAGE {
            return Err(web::too_large("the answer").into());
        }
        if messages(&json::lossy(&body)).iter().any(|message| message.id.is_some()) {
            self.client.hear(&body, Some(exchange), Some(sent)).await;
        } else if let Some(listening) =
            session.listening.get().filter(|_| refusal.status == StatusCode::ACCEPTED)
        {
            // The answer may come on the server's own stream.
            listening.run_until_cancelled(session.life.await_answers(sent)).await.transpose()?;
        }
        match sent.answered.is_cancelled() || (sent.is_noise && body.is_empty()) {
            true => Ok(()),
            false => Err(Miss::Refused(refusal.saying(&body))),
        }
    }

    pub async fn delete(&self, session: &Session) {
        session.life.ended.cancel();
        if session.id().is_some() {
            let _ = self.bodiless(Method::DELETE, self.session_headers(session), false).await;
        }
    }

    /// Reads a call's stream until its answer, and where it breaks off asks for the rest. The call is not sent again.
    async fn follow(
        self: &Arc<Self>,
        mut events: Events,
        resumable: Option<&Session>,
        sent: &Sent,
        exchange: &Exchange,
    ) -> Result<(), Failure> {
        let (mut bookmark, mut resumed) = (Bookmark::default(), None);
        loop {
            let via = resumed.as_ref().unwrap_or(exchange);
            let Err(broken) = self.read(&mut events, &mut bookmark, Some(via), Some(sent)).await else {
                // Reading on to the end frees the connection for the next call.
                let carrier = self.clone();
                let rest = async move { carrier.read(&mut events, &mut bookmark, None, None).await };
                tokio::spawn(timeout(TRAILING_WAIT, rest));
                return Ok(());
            };
            let can_resume = bookmark.event.is_some() && broken.cause == Cause::Lost;
            let Some(session) = resumable.filter(|_| can_resume) else { return Err(broken) };
            let mut failures = 0;
            (events, resumed) = loop {
                sleep(bookmark.poll_delay().max(backoff(failures) / 4)).await;
                match self.get(session, &bookmark, true).await {
                    Ok((events, exchange)) => break (events, Some(exchange)),
                    Err(Miss::Expired(_)) => return Err(broken),
                    Err(_) if failures < MAX_RETRIES => failures += 1,
                    Err(miss) => {
                        let why = miss.into_failure(&self.client.secrets);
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
        let (mut bookmark, mut tried, mut has_worked) = (Bookmark::default(), Some(tried), false);
        let listening = async {
            loop {
                let opened = self.get(&session, &bookmark, false).await;
                drop(tried.take());
                match opened {
                    Ok((mut events, exchange)) => {
                        has_worked = true;
                        let _ = self.read(&mut events, &mut bookmark, Some(&exchange), None).await;
                    }
                    // Otherwise a 404 may only mean that the server has no route for GET.
                    Err(Miss::Expired(refusal)) if has_worked => {
                        return session.life.end(refusal.failure(&self.client.secrets));
                    }
                    Err(miss) if may_pass(&miss, has_worked) => {
                        bookmark.quiet = bookmark.quiet.saturating_add(1)
                    }
                    // The server may have forgotten the event and still know the session.
                    Err(_) if bookmark.event.take().is_some() => {}
                    Err(_) => return,
                }
                sleep(bookmark.delay()).await;
            }
        };
        session.life.ended.run_until_cancelled(listening).await;
    }

    /// Passes on a stream's messages until `about` is answered.
    async fn read(
        &self,
        events: &mut Events,
        bookmark: &mut Bookmark,
        via: Option<&Exchange>,
        about: Option<&Sent>,
    ) -> Result<(), Failure> {
        let since = Instant::now();
        bookmark.quiet = bookmark.quiet.saturating_add(1);
        while !about.is_some_and(|sent| sent.answered.is_cancelled()) {
            let event = events.next().await;
            if since.elapsed() >= STEADY {
                bookmark.quiet = 0;
            }
            let event = event?;
            bookmark.retry = event.retry.or(bookmark.retry);
            if let Some(id) = &event.id {
                let id = HeaderValue::from_str(id).ok().filter(|id| !id.is_empty());
                if std::mem::replace(&mut bookmark.event, id) != bookmark.event {
                    bookmark.quiet = 0;
                }
            }
            if event.is_message() {
                self.client.hear(&event.data, via, about).await;
            }
        }
        Ok(())
    }

    async fn get(
        &self,
        session: &Session,
        bookmark: &Bookmark,
        may_sign_in: bool,
    ) -> Result<(Events, Exchange), Miss> {
        let mut headers = self.session_headers(session);
        headers.extend(web::accepting(EVENT_STREAM));
        headers.extend(bookmark.event.clone().map(|id| (HeaderName::from_static("last-event-id"), id)));
        let (response, exchange) = self.bodiless(Method::GET, headers, may_sign_in).await?;
        if web::may_be_event_stream(&response) {
            return Ok((Events::new(response, &self.web.room), exchange));
        }
        let refusal = Refusal::read(response).await;
        Err(if session.id().is_some() { refusal.in_session() } else { Miss::Refused(refusal) })
    }

    async fn bodiless(
        &self,
        method: Method,
        headers: HeaderMap,
        may_sign_in: bool,
    ) -> Result<(reqwest::Response, Exchange), Failure> {
        self.fetch(Ask { method, url: self.web.url(), headers, sent: None, may_sign_in }).await
    }

    /// A request without a message, in an exchange of its own.
    pub async fn fetch(&self, ask: Ask<'_>) -> Result<(reqwest::Response, Exchange), Failure> {
        let mut exchange = self.client.recorder.exchange(ask.method.as_str(), false);
        exchange.request(&ask.headers, b"");
        let response = self.web.send(ask, &mut exchange).await;
        let response = response.inspect_err(|failure| self.client.give_up(&mut exchange, failure))?;
        Ok((response, exchange))
    }

    fn session_headers(&self, session: &Session) -> HeaderMap {
        let version = self.client.memory.agreed_version().and_then(|version| version.parse().ok());
        let headers = [(SESSION, session.id()), (VERSION, version)];
        headers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

/// Whether asking for a stream again could go differently. 409 is for one that the server still thinks open.
fn may_pass(miss: &Miss, has_worked: bool) -> bool {
    match miss {
        Miss::Failed(failure) => failure.cause != Cause::Refused,
        Miss::Refused(refusal) if refusal.status == StatusCode::INTERNAL_SERVER_ERROR => has_worked,
        Miss::Refused(refusal) => matches!(refusal.status.as_u16(), 408 | 409 | 429 | 502..=504),
        Miss::Expired(_) => false,
    }
}
