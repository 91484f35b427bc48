//! Putting a server together, and running it until its client leaves or it is told to stop.

use std::{sync::Arc, time::Duration};

use axum::Router;
use rmcp::{
    ErrorData, ServerHandler,
    model::{
        CompleteResult, CompletionInfo, Implementation, PaginatedRequestParams, ServerCapabilities,
        ServerConfig,
    },
};
use schemars::JsonSchema;
use scry_home::DataDir;
use serde::{Serialize, de::DeserializeOwned};
use tokio_util::sync::CancellationToken;

use crate::{Change, Changes, Error, Failure, Toolbox, http, session::Shared, stdio};

pub const DEFAULT_PORT: u16 = 3000;
const WATCH_INTERVAL: Duration = Duration::from_millis(250);
/// How long a write that is under way gets to finish at the end. Clients wait 2 s before they kill.
const LAST_WRITES: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Stdio,
    /// Streamable HTTP on this loopback port. With 0 the system chooses.
    Http(u16),
}

/// What `get_info` returns for the server that `scry serve NAME` starts.
pub fn info(name: &str, instructions: &str, capabilities: ServerCapabilities) -> ServerConfig {
    ServerConfig::new(capabilities)
        .with_server_info(Implementation::new(format!("scry-{name}"), env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions)
}

/// Refuses a cursor into a list that never gives one out.
pub fn one_page(page: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    match page.and_then(|page| page.cursor) {
        Some(_) => Err(ErrorData::invalid_params("This list is one page: send no `cursor`.", None)),
        None => Ok(()),
    }
}

type Watcher<H> = Box<dyn FnMut(&H) -> Vec<Change> + Send>;

pub struct Server<H> {
    shared: Shared<H>,
    watcher: Option<Watcher<H>>,
    routes: Router,
}

impl<H: ServerHandler> Server<H> {
    pub fn new(handler: H) -> Self {
        let closing = CancellationToken::new();
        let shared = Shared { handler: Arc::new(handler), toolbox: None, changes: None, closing };
        Self { shared, watcher: None, routes: Router::new() }
    }

    /// Answers `tools/list` and `tools/call` from `toolbox`, and declares tools and logging.
    pub fn tools(mut self, toolbox: Toolbox<H>) -> Self {
        self.shared.toolbox = Some(toolbox);
        self
    }

    /// Passes on what the handler announces through its clone of `changes`.
    pub fn changes(mut self, changes: Changes) -> Self {
        self.shared.changes = Some(changes);
        self
    }

    /// Announces what `changed` returns, asking it four times a second. This finds what other processes
    /// change, such as the window. It may block.
    pub fn watch(mut self, changed: impl FnMut(&H) -> Vec<Change> + Send + 'static) -> Self {
        self.shared.changes.get_or_insert_default();
        self.watcher = Some(Box::new(changed));
        self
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
        let handler = self.shared.handler.clone();
        self.routes = self.routes.route(path, http::json_route(move |query| answer(&handler, query)));
        self
    }

    /// Blocks until stdin ends, or until an interrupt or a request to terminate.
    pub fn run(self, transport: Transport, data: &DataDir) -> Result<(), Error> {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().map_err(Error::Runtime)?;
        let shared = Arc::new(self.shared);
        if let (Some(changed), Some(changes)) = (self.watcher, shared.changes.clone()) {
            let shared = shared.clone();
            std::thread::spawn(move || watch(&shared, changed, &changes));
        }
        let outcome = runtime.block_on(async {
            let _closes = shared.closing.clone().drop_guard();
            let stop = stop_signal().map_err(Error::Runtime)?;
            match transport {
                Transport::Stdio => stdio::serve(shared.clone(), stop).await,
                Transport::Http(port) => http::serve(shared.clone(), self.routes, port, data, stop).await,
            }
        });
        runtime.shutdown_timeout(LAST_WRITES);
        outcome
    }
}

fn watch<H>(shared: &Shared<H>, mut changed: Watcher<H>, changes: &Changes) {
    while !shared.closing.is_cancelled() {
        changed(&shared.handler).into_iter().for_each(|change| changes.announce(change));
        std::thread::sleep(WATCH_INTERVAL);
    }
}

/// The handlers are in place when this returns, and so before the server says that it is ready.
#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

/// As many of the values as the protocol allows, with word of the rest.
pub fn completions(mut values: Vec<String>) -> Result<CompleteResult, ErrorData> {
    let total = values.len();
    values.truncate(CompletionInfo::MAX_VALUES);
    let offered =
        CompletionInfo::with_pagination(values, Some(total as u32), total > CompletionInfo::MAX_VALUES);
    offered.map(CompleteResult::new).map_err(|problem| ErrorData::internal_error(problem, None))
}
