//! Getting one message to the server: choosing the link, opening it again, and deciding what may be repeated.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use scry_journal::Exchange;
use scry_wire::{
    Id,
    handshake::{self, CAPABILITIES_KEY, CLIENT_KEY, DISCOVER, INITIALIZE, INITIALIZED, VERSION_KEY},
    json::{Json, Object},
};
use serde_json::{Map, Value, json};
use tokio::{
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    client::Client,
    keep_alive::restarted,
    link::Link,
    outgoing::{Outgoing, messages},
    refusal::{HEADER_MISMATCH, Refusal, SendError},
    requests::{Requester, too_large},
};
use crate::{Failure, Transport, failure::Cause, lock, remote::place};

/// Each call may take a connection, and macOS gives a process 256 descriptors.
const CALLS_AT_ONCE: usize = 200;
/// How long the stream of a cancelled legacy call is still read. A late answer is no fault.
const LATE_ANSWER: Duration = Duration::from_secs(2);
/// Long enough for a sign-in on the way.
const OWN_REQUEST_LIMIT: Duration = Duration::from_secs(360);
const MAX_TOOL_PAGES: usize = 100;

pub(super) struct Upstream {
    pub http: Requester,
    pub client: Arc<Client>,
    /// `None` until the server has shown which of the two HTTP transports it speaks.
    transport: Mutex<Option<Transport>>,
    pub link: Mutex<Option<Link>>,
    /// There is a new link.
    pub opened: Notify,
    /// Held while a link is being opened. It keeps the last failure, for those who waited on that attempt.
    pub opening: tokio::sync::Mutex<Option<(Instant, Failure)>>,
    slots: Semaphore,
}

impl Upstream {
    pub fn new(http: Requester, client: Arc<Client>) -> Self {
        let (transport, slots) = (http.endpoint.transport.into(), Semaphore::new(CALLS_AT_ONCE));
        Self {
            http,
            client,
            transport,
            link: Mutex::default(),
            opened: Notify::new(),
            opening: tokio::sync::Mutex::default(),
            slots,
        }
    }

    /// Returns when each request in `sent` has been answered, by the server or with an error, or cancelled.
    pub async fn forward(self: &Arc<Self>, sent: &Outgoing, turn: Option<CancellationToken>) {
        if sent.cancels.as_ref().is_some_and(|key| !self.withdraw(key, sent)) {
            return;
        }
        let mut exchange = None;
        let work = async {
            if let Some(turn) = turn {
                turn.cancelled().await;
            }
            let _slot = if sent.is_call { self.slots.acquire().await.ok() } else { None };
            self.deliver(sent, &mut exchange).await
        };
        let given_up = async {
            sent.withdrawn.cancelled().await;
            if sent.modern.is_none() {
                sleep(LATE_ANSWER).await;
            }
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = given_up => Ok(()),
        };
        match outcome {
            Err(error) if !sent.withdrawn.is_cancelled() => self.report(sent, error, exchange).await,
            _ => self.client.record(sent, None),
        }
    }

    /// Ends the session, if the server keeps one.
    pub async fn close(&self) {
        self.client.calls().iter().for_each(|call| call.withdrawn.cancel());
        let link = lock(&self.link).take().filter(|link| !link.lifetime().is_over());
        if let Some(link) = link {
            self.leave(&link).await;
        }
    }

    pub async fn leave(&self, link: &Link) {
        match link {
            Link::Streamable(session) => self.delete(session).await,
            Link::Socket(_, writer) => writer.close().await,
            Link::Events(..) => {}
        }
    }

    /// Whether the server must be sent the notification too. Over modern HTTP, closing the stream says it.
    fn withdraw(&self, key: &Id, notification: &Outgoing) -> bool {
        let call = self.client.call(key);
        if let Some(call) = &call {
            self.client.record(call, None);
            call.withdrawn.cancel();
        }
        let is_streamable = matches!(*lock(&self.transport), None | Some(Transport::Http));
        let is_modern = match call {
            Some(call) => call.modern.is_some(),
            None => self.client.conversation.modern_headers(notification).is_some(),
        };
        if is_streamable && is_modern {
            self.client.record(notification, None);
        }
        !(is_streamable && is_modern)
    }

    async fn deliver(
        self: &Arc<Self>,
        sent: &Outgoing,
        exchange: &mut Option<Exchange>,
    ) -> Result<(), SendError> {
        if sent.is_too_large {
            return Err(too_large("the message").into());
        }
        let link = self.link_for(sent, exchange).await?;
        let error = match self.send(&link, sent, exchange).await {
            Ok(()) => {
                lock(&self.transport).get_or_insert(Transport::Http);
                return Ok(());
            }
            Err(error) => error,
        };
        // After each of these the server has said that it did not run the message.
        let link = match &error {
            SendError::Expired(refusal) => {
                tracing::info!(status = refusal.status.as_u16(), "the session has expired");
                link.lifetime().end(refusal.failure(&self.client.secrets));
                self.link_for(sent, exchange).await?
            }
            SendError::Refused(refusal) if self.may_speak_sse(&link, sent, refusal) => {
                match self.fall_back().await {
                    Ok(link) => link,
                    Err(failure) if failure.cause == Cause::Unauthorized => return Err(failure.into()),
                    Err(_) => return Err(error),
                }
            }
            SendError::Refused(refusal)
                if refusal.code() == Some(HEADER_MISMATCH) && refusal.status == 400 =>
            {
                let before = self.client.conversation.modern_headers(sent);
                if sent.is("tools/call") {
                    self.list_tools(&link, sent).await;
                }
                if before == self.client.conversation.modern_headers(sent) {
                    return Err(error);
                }
                link
            }
            _ => return Err(error),
        };
        self.send(&link, sent, exchange).await
    }

    async fn send(
        self: &Arc<Self>,
        link: &Link,
        sent: &Outgoing,
        exchange: &mut Option<Exchange>,
    ) -> Result<(), SendError> {
        let post = || self.client.recorder.exchange("POST", false);
        match link {
            Link::Streamable(session) => {
                let posting = self.post(session, sent, exchange.get_or_insert_with(post));
                session
                    .abandoned
                    .run_until_cancelled(posting)
                    .await
                    .unwrap_or_else(|| Err(restarted().into()))
            }
            Link::Events(lifetime, url) => {
                self.post_to_endpoint(lifetime, url, sent, exchange.get_or_insert_with(post)).await
            }
            Link::Socket(lifetime, writer) => Ok(self.write(lifetime, writer, sent).await?),
        }
    }

    /// The present link, or else a new one on which the client's handshake has been made again.
    async fn link_for(
        self: &Arc<Self>,
        sent: &Outgoing,
        exchange: &mut Option<Exchange>,
    ) -> Result<Link, Failure> {
        let present = || lock(&self.link).clone().filter(|link| !link.lifetime().is_over());
        if sent.is_urgent() {
            return present()
                .ok_or_else(|| Failure::new(Cause::Lost, "the session that it belongs to has ended"));
        }
        let asked = Instant::now();
        let mut last_failure = self.opening.lock().await;
        match (present(), &*last_failure) {
            (Some(Link::Streamable(old)), _) if sent.is(INITIALIZE) => old.lifetime.ended.cancel(),
            (Some(link), _) => return Ok(link),
            (None, Some((at, failure))) if *at > asked => return Err(failure.clone()),
            (None, _) => {}
        }
        let opened = self.open(sent).await;
        if let Err(failure) = &opened {
            *last_failure = Some((Instant::now(), failure.clone()));
            // So that the call shows the status that kept it from being sent.
            if let Some(status) = failure.status.filter(|_| exchange.is_none()) {
                let exchange = exchange.insert(self.client.recorder.exchange("GET", false));
                self.client.record(sent, Some((exchange, &http::HeaderMap::new())));
                exchange.response(status.as_u16(), &http::HeaderMap::new());
            }
        }
        opened
    }

    pub async fn open(self: &Arc<Self>, first: &Outgoing) -> Result<Link, Failure> {
        let transport = *lock(&self.transport);
        tracing::info!(server = place(self.http.url()), ?transport, "opening a session");
        let link = match transport {
            None | Some(Transport::Http) => Link::Streamable(Arc::default()),
            Some(Transport::Sse) => self.open_events().await?,
            Some(Transport::Ws) => self.open_socket().await?,
        };
        // A link that is left half initialized must not be used.
        let unfinished = link.lifetime().ended.clone().drop_guard();
        *lock(&self.link) = Some(link.clone());
        if let Some(initialize) = self.client.conversation.initialize().filter(|_| !first.is(INITIALIZE)) {
            let answer = self.send_own(&link, initialize).await?;
            if let Some(error) = Object::parse(&answer).and_then(|answer| answer.get("error")) {
                let said = error.object().string("message").unwrap_or_default().into_owned();
                return Err(Failure::new(
                    Cause::Refused,
                    format!("the server refused a new session: {said}"),
                ));
            }
            if !first.is(INITIALIZED) {
                self.send_own(&link, Outgoing::new(handshake::notification(INITIALIZED, None).into()))
                    .await?;
            }
            for request in self.client.conversation.standing_requests() {
                if let Err(failure) = self.send_own(&link, request).await {
                    tracing::warn!(cause = ?failure.cause, "a log level or a subscription was not restored");
                }
            }
            if self.keeps_alive() {
                self.tell_of_restart();
            } else {
                self.client.note("the server's session had ended, so a new one was begun");
            }
        }
        unfinished.disarm();
        self.opened.notify_one();
        Ok(link)
    }

    fn may_speak_sse(&self, link: &Link, sent: &Outgoing, refusal: &Refusal) -> bool {
        let is_from_mcp =
            refusal.code().is_some_and(|code| !sent.is(INITIALIZE) || (-32022..=-32020).contains(&code));
        let was_a_guess =
            matches!(link, Link::Streamable(_)) && *lock(&self.transport) != Some(Transport::Http);
        // HTTP+SSE has no discovery. A client that is refused it sends `initialize`, which then decides.
        let is_probe = sent.is(DISCOVER);
        was_a_guess && matches!(refusal.status.as_u16(), 400 | 404 | 405) && !is_from_mcp && !is_probe
    }

    async fn fall_back(self: &Arc<Self>) -> Result<Link, Failure> {
        let _opening = self.opening.lock().await;
        if let Some(link @ Link::Events(..)) = lock(&self.link).clone() {
            return Ok(link);
        }
        tracing::info!("Streamable HTTP was refused, so HTTP+SSE is tried");
        let link = self.open_events().await?;
        *lock(&self.transport) = Some(Transport::Sse);
        if let Some(refused) = lock(&self.link).replace(link.clone()) {
            refused.lifetime().ended.cancel();
        }
        self.opened.notify_one();
        Ok(link)
    }

    /// Sends a message of the bridge's own, and gives its answer.
    async fn send_own(self: &Arc<Self>, link: &Link, sent: Outgoing) -> Result<String, Failure> {
        let open = self.client.open(sent);
        let sending = timeout(OWN_REQUEST_LIMIT, Box::pin(self.send(link, &open, &mut None))).await;
        let outcome = sending.unwrap_or_else(|_| Err(Failure::lost(self.http.url(), "it timed out").into()));
        if let Err(error) = outcome {
            let failure = error.into_failure(&self.client.secrets);
            self.client.answer_for_server(&open, &failure, None).await;
            return Err(failure);
        }
        Ok(open.answer.get().cloned().unwrap_or_default())
    }

    /// A client that has not listed the tools through this process leaves it without their `x-mcp-header` marks.
    async fn list_tools(self: &Arc<Self>, link: &Link, call: &Outgoing) {
        let meta = call
            .with_params(|params| serde_json::from_str(params?.object().get("_meta").map(Json::text)?).ok());
        let mut meta: Map<String, Value> = meta.unwrap_or_default();
        meta.retain(|key, _| [VERSION_KEY, CAPABILITIES_KEY, CLIENT_KEY].contains(&key.as_str()));
        let mut params = json!({ "_meta": meta });
        let mut seen = std::collections::HashSet::new();
        for _ in 0..MAX_TOOL_PAGES {
            let Ok(page) = self.send_own(link, Outgoing::own("tools/list", &params.to_string())).await else {
                return;
            };
            let result = Object::parse(&page).unwrap_or_default().object("result");
            let Some(cursor) = result.string("nextCursor").filter(|it| seen.insert(it.to_string())) else {
                return;
            };
            params["cursor"] = cursor.into();
        }
    }

    /// A server's own JSON-RPC error reaches the client as it is, with the request's id if it had none.
    async fn report(&self, sent: &Outgoing, error: SendError, exchange: Option<Exchange>) {
        if let SendError::Refused(refusal) | SendError::Expired(refusal) = &error {
            let is_open = |id| lock(&sent.unanswered).iter().any(|(key, _)| *key == Id::of(id));
            let is_addressed = messages(&refusal.body).iter().any(|message| message.id.is_some_and(is_open));
            if is_addressed || (sent.is_noise && refusal.error().is_some()) {
                self.client.receive(refusal.body.as_bytes(), exchange.as_ref(), Some(sent)).await;
                if lock(&sent.unanswered).is_empty() {
                    return;
                }
            }
            if let Some(error) = refusal.error().filter(|_| sent.is_call && !refusal.is_about_credentials()) {
                return self.client.answer_with(sent, error, exchange.as_ref()).await;
            }
        }
        self.client.fail(sent, &error.into_failure(&self.client.secrets), exchange).await;
    }
}
