//! The client's side: the calls that it has open, what it is told, and the record of both.

use std::{
    collections::HashMap,
    ops::Deref,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use http::HeaderMap;
use scry_journal::{Exchange, Recorder, Stream};
use scry_redact::Credentials;
use scry_wire::{Id, json};

use super::{
    conversation::Conversation,
    outgoing::{self, Outgoing, messages},
    rules::Rules,
    writer::PipeWriter,
};
use crate::{Failure, lock};

pub(super) struct Client {
    pub stdout: PipeWriter,
    pub stderr: PipeWriter,
    pub recorder: Recorder,
    pub secrets: Credentials,
    pub masks_output: bool,
    pub conversation: Conversation,
    pub rules: Rules,
    /// A client may use one id for calls that overlap.
    pub calls: Mutex<HashMap<Id, Vec<Arc<Outgoing>>>>,
    pub busy: AtomicUsize,
    pub last_received: Mutex<Instant>,
}

/// A message under way. Dropping it forgets its calls and lets later messages go.
pub(super) struct InFlight {
    sent: Arc<Outgoing>,
    client: Arc<Client>,
}

impl Client {
    pub fn open(self: &Arc<Self>, sent: Outgoing) -> InFlight {
        let sent = Arc::new(sent);
        for (key, _) in lock(&sent.unanswered).iter() {
            lock(&self.calls).entry(key.clone()).or_default().push(sent.clone());
        }
        self.busy.fetch_add(weight(&sent), Relaxed);
        InFlight { sent, client: self.clone() }
    }

    pub fn call(&self, key: &Id) -> Option<Arc<Outgoing>> {
        lock(&self.calls).get(key)?.first().cloned()
    }

    pub fn calls(&self) -> Vec<Arc<Outgoing>> {
        lock(&self.calls).values().flatten().cloned().collect()
    }

    /// Whether anything is under way that is worth waiting for.
    pub fn is_busy(&self) -> bool {
        self.busy.load(Relaxed) > 0
    }

    pub fn silence(&self) -> Duration {
        lock(&self.last_received).elapsed()
    }

    /// Records a message the first time that it is sent.
    pub fn record(&self, sent: &Outgoing, via: Option<(&Exchange, &HeaderMap)>) {
        if sent.recorded.swap(true, Relaxed) {
            return;
        }
        let body = self.secrets.mask(&sent.body);
        match via {
            Some((exchange, headers)) => exchange.request(headers, &body),
            None => self.recorder.line(Stream::Client, &body),
        }
    }

    /// Records what the server sent, and passes it on if it is JSON-RPC. `about` is the POST that it came in.
    pub async fn receive(&self, bytes: &[u8], via: Option<&Exchange>, about: Option<&Outgoing>) {
        let line = json::one_line(bytes);
        if line.is_empty() {
            return;
        }
        *lock(&self.last_received) = Instant::now();
        let masked = self.secrets.mask(&line);
        self.rules.saw_credential.fetch_or(masked != line, Relaxed);
        match via {
            Some(exchange) => exchange.message(&masked),
            None => self.recorder.line(Stream::Server, &masked),
        }
        drop(masked);
        let text = json::lossy(&line);
        let (mut settled, mut for_client) = (Vec::new(), Vec::new());
        for message in messages(&text) {
            let key = message.id.filter(|_| message.method().is_none()).map(Id::of);
            let is_own = key.as_ref().is_some_and(outgoing::is_own);
            if !is_own {
                for_client.push(message.text.as_bytes());
            }
            if let Some(sent) =
                key.and_then(|key| self.settle(&key, about).or_else(|| self.settle(&key.as_number()?, about)))
            {
                self.conversation.learn(&sent, &message);
                if is_own {
                    sent.answer.get_or_init(|| message.text.into());
                }
                settled.push(sent);
            }
        }
        // The SDK reads an array over HTTP but not over stdio, so only a client that sent a batch gets one.
        let is_split = line.starts_with(b"[") && !settled.iter().any(|sent| sent.body.starts_with(b"["));
        if !is_split && !for_client.is_empty() {
            for_client = vec![&line[..]];
        }
        for line in for_client {
            let line = if self.masks_output { self.secrets.mask(line) } else { line.into() };
            self.pass_on(&line).await;
        }
        for sent in settled.iter().filter(|sent| lock(&sent.unanswered).is_empty()) {
            sent.answered.cancel();
            sent.passed.cancel();
        }
    }

    /// Answers each open request of `sent` with `error`, which is JSON text.
    pub async fn answer_with(&self, sent: &Outgoing, error: &str, via: Option<&Exchange>) {
        self.record(sent, None);
        let ids = lock(&sent.unanswered).clone();
        for (_, id) in ids.iter().filter(|_| !sent.withdrawn.is_cancelled()) {
            let line = format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#);
            self.receive(line.as_bytes(), via, Some(sent)).await;
        }
    }

    /// Answers in the server's place, and marks that in the record: a server could write the same error.
    pub async fn answer_for_server(&self, sent: &Outgoing, failure: &Failure, via: Option<Exchange>) {
        let mut exchange = via.unwrap_or_else(|| self.recorder.exchange("POST", false));
        self.give_up(&mut exchange, failure);
        let error = failure.facts().to_error(&self.secrets.mask_text(&failure.to_string()));
        self.answer_with(sent, &error, Some(&exchange)).await;
    }

    /// Records why an exchange has failed.
    pub fn give_up(&self, exchange: &mut Exchange, failure: &Failure) {
        exchange.fail(self.secrets.mask_text(&failure.message));
        exchange.answer_for_server(failure.facts());
    }

    pub async fn fail(&self, sent: &Outgoing, failure: &Failure, via: Option<Exchange>) {
        tracing::info!(cause = ?failure.cause, status = ?failure.status, "a message did not get through");
        self.answer_for_server(sent, failure, via).await;
        self.note(&format!("{} failed: {failure}", sent.method.as_deref().unwrap_or("a message")));
    }

    pub async fn fail_all(&self, failure: &Failure) {
        for sent in self.calls().iter().filter(|sent| weight(sent) > 0) {
            self.fail(sent, failure, None).await;
        }
    }

    /// A line on stderr, recorded as a server's would be.
    pub fn note(&self, text: &str) {
        let text = self.secrets.mask_text(text);
        self.recorder.line(Stream::Stderr, format!("scry: {text}").as_bytes());
        self.stderr.note(&text);
    }

    /// Takes the call that an answer with this id belongs to.
    fn settle(&self, key: &Id, about: Option<&Outgoing>) -> Option<Arc<Outgoing>> {
        let sent = self.forget(key, |calls| {
            let own = calls.iter().position(|call| about.is_some_and(|about| std::ptr::eq(&**call, about)));
            own.or(Some(0))
        })?;
        let mut unanswered = lock(&sent.unanswered);
        if let Some(at) = unanswered.iter().position(|(known, _)| known == key) {
            unanswered.remove(at);
        }
        drop(unanswered);
        Some(sent)
    }

    fn forget(
        &self,
        key: &Id,
        choose: impl FnOnce(&[Arc<Outgoing>]) -> Option<usize>,
    ) -> Option<Arc<Outgoing>> {
        let mut all = lock(&self.calls);
        let calls = all.get_mut(key)?;
        let sent = calls.remove(choose(calls)?);
        if calls.is_empty() {
            all.remove(key);
        }
        Some(sent)
    }
}

/// A subscription is never answered, so nothing waits for it.
fn weight(sent: &Outgoing) -> usize {
    usize::from(!sent.is("subscriptions/listen"))
}

impl Deref for InFlight {
    type Target = Outgoing;

    fn deref(&self) -> &Outgoing {
        &self.sent
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        let unanswered = std::mem::take(&mut *lock(&self.sent.unanswered));
        for (key, _) in unanswered {
            self.client.forget(&key, |calls| calls.iter().position(|call| Arc::ptr_eq(call, &self.sent)));
        }
        self.sent.passed.cancel();
        self.client.busy.fetch_sub(weight(&self.sent), Relaxed);
    }
}
