//! Putting a server together, and running it until its client leaves or it is told to stop.

use std::{sync::Arc, time::Duration};

use axum::Router;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use schemars::JsonSchema;
use scry_home::DataDir;
use serde::{Serialize, de::DeserializeOwned};
use tokio_util::sync::CancellationToken;

use crate::{Changes, Error, Failure, Handler, Toolbox, http, session::Shared, stdio};

pub const DEFAULT_PORT: u16 = 3000;
/// How long a write that is under way gets to finish at the end. Clients wait 2 s before they kill.
const LAST_WRITES: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Stdio,
    /// Streamable HTTP on this loopback port. With 0 the system chooses.
    Http(u16),
}

pub struct Server<H> {
    handler: Arc<H>,
    shared: Shared,
    routes: Router,
}

impl<H: Handler> Server<H> {
    /// The server that `scry serve NAME` starts.
    pub fn new(name: &str, instructions: &str, handler: H, tools: Toolbox<H>) -> Self {
        let offered = ServerCapabilities::builder().enable_completions().enable_prompts().enable_resources();
        let mut offered = offered.enable_tools().build();
        offered.logging.get_or_insert_default();
        let info = ServerConfig::new(offered)
            .with_server_info(Implementation::new(format!("scry-{name}"), env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions);
        let handler = Arc::new(handler);
        let (tools, changes, closing) = (tools.bind(&handler), Changes::default(), CancellationToken::new());
        let shared = Shared { info, handler: handler.clone(), tools, changes, closing };
        Self { handler, shared, routes: Router::new() }
    }

    /// To declare more, such as an extension, or the changes that it announces.
    pub fn capabilities(&mut self) -> &mut ServerCapabilities {
        &mut self.shared.info.capabilities
    }

    pub fn changes(&self) -> Changes {
        self.shared.changes.clone()
    }

    /// Over HTTP, answers `GET path` with JSON, behind the same token. The query is checked as a tool's
    /// arguments are, and refused with 400 and `{"error": …}`. `answer` may block.
    pub fn get<A, R>(
        mut self,
        path: &str,
        answer: impl Fn(&H, A) -> Result<R, Failure> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + Send + 'static,
    {
        let handler = self.handler.clone();
        self.routes = self.routes.route(path, http::json_route(move |query| answer(&handler, query)));
        self
    }

    /// Blocks until stdin ends, or until an interrupt or a request to terminate.
    pub fn run(self, transport: Transport, data: &DataDir) -> Result<(), Error> {
        run(Arc::new(self.shared), self.routes, transport, data)
    }
}

/// Not generic, so that the program holds one copy of rmcp's and axum's serving code.
fn run(shared: Arc<Shared>, routes: Router, transport: Transport, data: &DataDir) -> Result<(), Error> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
    tracing::info!(server = shared.info.server_info.name, ?transport, "serving");
    let outcome = runtime.block_on(async {
        let _closes = shared.closing.clone().drop_guard();
        let stop = scry_http::stop_signal().map_err(Error::Runtime)?;
        match transport {
            Transport::Stdio => stdio::serve(shared, stop).await,
            Transport::Http(port) => http::serve(shared, routes, port, data, stop).await,
        }
    });
    runtime.shutdown_timeout(LAST_WRITES);
    outcome
}
