//! One session with the server, over whichever transport.

use std::sync::{Arc, Mutex, OnceLock};

use http::HeaderValue;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{outgoing::Outgoing, socket};
use crate::{Failure, failure::Cause, lock};

#[derive(Clone)]
pub(super) enum Link {
    Streamable(Arc<Session>),
    /// HTTP+SSE, and where its messages are posted.
    Events(Arc<Lifetime>, Url),
    Socket(Arc<Lifetime>, socket::Writer),
}

/// Of Streamable HTTP. A modern or stateless server gives it no id.
#[derive(Default)]
pub(super) struct Session {
    pub id: Mutex<Option<HeaderValue>>,
    /// Set when the bridge begins to ask for the server's own stream, and cancelled when it gives that up.
    pub listening: OnceLock<CancellationToken>,
    /// By `scry restart`. Its calls are then not waited for.
    pub abandoned: CancellationToken,
    pub lifetime: Lifetime,
}

#[derive(Default)]
pub(super) struct Lifetime {
    pub ended: CancellationToken,
    why: OnceLock<Failure>,
}

impl Link {
    pub fn lifetime(&self) -> &Lifetime {
        match self {
            Self::Streamable(session) => &session.lifetime,
            Self::Events(lifetime, _) | Self::Socket(lifetime, _) => lifetime,
        }
    }
}

impl Session {
    pub fn id(&self) -> Option<HeaderValue> {
        lock(&self.id).clone()
    }
}

impl Lifetime {
    pub fn end(&self, why: Failure) {
        self.why.get_or_init(|| why);
        self.ended.cancel();
    }

    pub fn is_over(&self) -> bool {
        self.ended.is_cancelled()
    }

    /// For a message whose answers come over the session's one stream.
    pub async fn await_answers(&self, sent: &Outgoing) -> Result<(), Failure> {
        if !sent.is_call {
            return Ok(());
        }
        tokio::select! {
            biased;
            () = sent.answered.cancelled() => Ok(()),
            () = self.ended.cancelled() => {
                Err(self.why.get().cloned().unwrap_or_else(|| Failure::new(Cause::Lost, "the session has ended")))
            }
        }
    }
}
