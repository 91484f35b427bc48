//! Keep-alive for a remote server. The client's connection outlives any session anyway. With the rule, a session or a
//! subscription that ends is begun again at once rather than by the client's next message, and the client hears that
//! its lists may have changed.

use std::{sync::Arc, time::Duration};

use scry_rules::Editor;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{
    CLOSE_LIMIT, client::InFlight, link::Link, outgoing::Outgoing, streamable::backoff, upstream::Upstream,
};
use crate::{Failure, failure::Cause, lock};

/// In a row, which takes about two minutes.
const MAX_ATTEMPTS: u32 = 10;
/// What lasted this long was no failure.
const STEADY: Duration = Duration::from_secs(10);

pub(super) fn restarted() -> Failure {
    let why =
        "the session was restarted before the response came. The call may have run, and was not sent again";
    Failure::new(Cause::Lost, why)
}

impl Upstream {
    /// Ends the session and begins another. Calls that the old one has not answered get an error.
    pub async fn restart(self: &Arc<Self>) -> Result<(), Failure> {
        let opening = self.opening.lock().await;
        let old = lock(&self.link).take();
        if let Some(old) = old.filter(|link| !link.lifetime().is_over()) {
            old.lifetime().end(restarted());
            if let Link::Streamable(session) = &old
                && session.id().is_some()
            {
                session.abandoned.cancel();
            }
            let _ = timeout(CLOSE_LIMIT, self.leave(&old)).await;
        }
        drop(opening);
        if !self.client.conversation.has_handshake() {
            self.tell_of_restart();
            return Ok(());
        }
        self.reopen().await
    }

    /// Begins a session whenever one has ended by itself.
    pub async fn keep_session(self: &Arc<Self>) -> ! {
        let mut attempts = 0;
        loop {
            self.opened.notified().await;
            let (since, Some(link)) = (Instant::now(), lock(&self.link).clone()) else { continue };
            link.lifetime().ended.cancelled().await;
            if since.elapsed() >= STEADY {
                attempts = 0;
            }
            while attempts < MAX_ATTEMPTS && self.keeps_alive() && self.client.conversation.has_handshake() {
                sleep(backoff(attempts)).await;
                if self.has_link() {
                    break;
                }
                attempts += 1;
                match self.reopen().await {
                    Ok(()) => break,
                    Err(failure) if failure.cause == Cause::Unauthorized || attempts == MAX_ATTEMPTS => {
                        attempts = MAX_ATTEMPTS;
                        self.client.note(&format!(
                            "keep-alive has given up until the client's next message: {failure}"
                        ));
                    }
                    Err(_) => {}
                }
            }
        }
    }

    /// [`Self::forward`], and for a modern subscription again each time that it breaks off.
    pub async fn forward_lasting(self: &Arc<Self>, mut open: InFlight, mut turn: Option<CancellationToken>) {
        let id = lock(&open.unanswered)
            .first()
            .filter(|_| open.is("subscriptions/listen"))
            .map(|(id, _)| id.clone());
        let Some(id) = id else { return self.forward(&open, turn).await };
        let (body, mut attempts) = (open.body.clone(), 0);
        loop {
            let since = Instant::now();
            self.client.rules.editor().will_resubscribe(&id, attempts < MAX_ATTEMPTS);
            self.forward(&open, turn.take()).await;
            drop(open);
            if since.elapsed() >= STEADY {
                attempts = 0;
            }
            if self.client.rules.editor().is_interrupted(&id) {
                sleep(backoff(attempts)).await;
            }
            // The client may have cancelled it meanwhile.
            if !self.client.rules.editor().is_interrupted(&id) {
                return;
            }
            attempts += 1;
            open = self.client.open(Outgoing::new(body.to_vec()));
        }
    }

    pub fn tell_of_restart(&self) {
        self.client.note(scry_rules::SESSION_RESTARTED);
        self.client.carry_out(Editor::lists_changed);
    }

    pub fn keeps_alive(&self) -> bool {
        self.client.rules.editor().keeps_alive()
    }

    fn has_link(&self) -> bool {
        lock(&self.link).as_ref().is_some_and(|link| !link.lifetime().is_over())
    }

    async fn reopen(self: &Arc<Self>) -> Result<(), Failure> {
        let _opening = self.opening.lock().await;
        if !self.has_link() {
            self.open(&Outgoing::default()).await?;
        }
        Ok(())
    }
}
