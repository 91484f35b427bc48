//! One session with the server, over whichever transport.

use std::sync::{Arc, Mutex, OnceLock};

use http::HeaderValue;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{client::lock, sent::Sent, socket};
use crate::{Failure, failure::Cause};

#[derive(Clone)]
pub(super) enum Link {
    Streamable(Arc<Session>),
    /// HTTP+SSE, and where its messages are posted.
    Events(Arc<Life>, Url),
    Socket(Arc<Life>, socket::Writer),
}

/// Of Streamable HTTP. A modern or stateless server gives it no id.
#[derive(Default)]
pub(super) struct Session {
    pub id: Mutex<Option<HeaderValue>>,
    /// Set when the bridge begins to ask for the server's own stream, and cancelled when it gives that up.
    pub listening: OnceLock<CancellationToken>,
    pub life: Life,
}

#[derive(Default)]
pub(super) struct Life {
    pub ended: CancellationToken,
    why: OnceLock<Failure>,
}

impl Link {
    pub fn life(&self) -> &Life {
        match self {
            Self::Streamable(session) => &session.life,
            Self::Events(life, _) | Self::Socket(life, _) => life,
        }
    }
}

impl Session {
    pub fn id(&self) -> Option<HeaderValue> {
        lock(&self.id).clone()
    }
}

impl Life {
    pub fn end(&self, why: Failure) {
        let _ = self.why.set(why);
        self.ended.cancel();
    }

    pub fn is_over(&self) -> bool {
        self.ended.is_cancelled()
    }

    /// For a message whose answers come over the session's one stream.
    pub async fn await_answers(&self, sent: &Sent) -> Result<(), Failure> {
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
