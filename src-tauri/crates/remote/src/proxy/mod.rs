//! `scry proxy`: a reverse proxy that changes as little as it can, and records the MCP traffic that it sees.
//!
//! [`forward`] passes each request on, with the [`bodies`] streaming through. They hand a copy of each chunk to a
//! [`tap`], whose queue never waits. One thread, in [`record`], decodes the copies and writes the journals.

mod address;
mod bodies;
mod endpoint;
mod forward;
mod record;
mod tap;
mod upstream;

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, thread, time::Duration};

pub use address::{BadAddress, Listen, Target};
use forward::Forwarder;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use record::{JournalWriter, Journals};
use scry_home::DataDir;
use tokio::net::TcpListener;

/// After a failure such as running out of descriptors, which trying again at once would only repeat.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Tells the user something. It may block, so no traffic waits for it.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

pub struct Proxy {
    /// Taken from the target if absent.
    pub name: Option<String>,
    pub listen: Listen,
    pub target: Target,
    /// Origins to admit besides those on loopback.
    pub origins: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] io::Error),
    #[error("the target is the proxy's own address; give `--listen` another port")]
    Loop,
    #[error("cannot start the proxy")]
    Start(#[from] io::Error),
}

impl Proxy {
    pub fn name(&self) -> String {
        self.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| self.target.authority().into())
    }

    /// Serves until the process is interrupted. `ready` gets the URL for clients. The running program must be `scry`.
    pub fn run(self, data: DataDir, notify: Notify, ready: impl FnOnce(&str)) -> Result<(), Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (taps, events) = tap::channel();
        let journals = Journals { data, name: self.name(), target: self.target.clone(), notify };
        let writer = thread::Builder::new()
            .name("journals".into())
            .spawn(move || JournalWriter::new(journals).run(events))?;
        let served = runtime.block_on(async {
            let stop = scry_http::stop_signal()?;
            let wanted = self.listen.address();
            let listener = TcpListener::bind(wanted).await.map_err(|cause| Error::Listen(wanted, cause))?;
            let address = listener.local_addr()?;
            if self.target.is_at(address) {
                return Err(Error::Loop);
            }
            let url = format!("http://{address}{}", self.target.path());
            let forwarder = Arc::new(Forwarder::new(self, address, taps));
            tracing::info!(%address, "the proxy is listening");
            ready(&url);
            tokio::select! {
                () = stop => Ok(()),
                never = accept(listener, forwarder) => match never {},
            }
        });
        // This drops every tap, after which the writer takes what is queued and ends its connections.
        runtime.shutdown_timeout(Duration::from_secs(1));
        if writer.join().is_err() {
            tracing::error!("the proxy's recording thread panicked");
        }
        served
    }
}

async fn accept(listener: TcpListener, forwarder: Arc<Forwarder>) -> Infallible {
    loop {
        let accepted =
            listener.accept().await.inspect_err(|error| tracing::warn!(%error, "cannot accept a client"));
        let Ok((socket, _)) = accepted else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        // It fails only for a client that has left.
        let _ = socket.set_nodelay(true);
        let forwarder = forwarder.clone();
        let service = service_fn(move |request| {
            let forwarder = forwarder.clone();
            async move { Ok::<_, Infallible>(forwarder.answer(request).await) }
        });
        let mut server = http1::Builder::new();
        server.preserve_header_case(true).auto_date_header(false);
        tokio::spawn(server.serve_connection(TokioIo::new(socket), service).with_upgrades());
    }
}
