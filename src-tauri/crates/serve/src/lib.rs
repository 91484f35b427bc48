//! What the built-in MCP servers share. [`Server`] runs any rmcp `ServerHandler` over stdio or HTTP, in both eras.
//!
//! | Part | Job |
//! |---|---|
//! | [`Toolbox`], [`Spec`] | Tools as typed functions: schemas, argument checks, unknown tools |
//! | [`Answer`], [`Failure`] | What a tool returns. A failure is an `isError` result |
//! | [`Call`] | Progress and cancellation for a slow tool |
//! | [`Changes`] | One announcement for `subscriptions/listen` and `resources/subscribe` alike |
//! | [`token`] | The bearer token that HTTP needs |
//!
//! # Writing a server
//!
//! ```ignore
//! #[derive(Deserialize, JsonSchema)]
//! struct Search {
//!     /// A field's doc comment is its description.
//!     query: String,
//!     /// A value outside the range is refused, with the range, before the tool runs.
//!     #[schemars(range(min = 1, max = 50))]
//!     limit: Option<u32>,
//! }
//!
//! impl ServerHandler for Notes {
//!     fn get_info(&self) -> ServerConfig {
//!         let capabilities = ServerCapabilities::builder().enable_resources().enable_resources_subscribe();
//!         scry_serve::info("notes", "Call search first.", capabilities.build())
//!     }
//!     // Resources, prompts and completion are rmcp's own methods. Refuse a missing resource with
//!     // `ErrorData::resource_not_found`; its code, `ttlMs` and `cacheScope` are then fitted to the era.
//! }
//!
//! let tools = Toolbox::new().tool(Spec::reads("search", "Finds notes"), |notes: &Notes, search: Search| {
//!     let found = notes.search(&search.query, search.limit)?;
//!     Answer::structured(found.markdown(), &found)
//! });
//! Server::new(notes)
//!     .tools(tools)
//!     .watch(|notes| notes.changed_since_last_asked())
//!     .get("/mcp/notes", |notes, search: Search| Ok(notes.search(&search.query, search.limit)?))
//!     .run(transport, &data)?;
//! ```
//!
//! Without [`Server::tools`] the handler's own tool methods answer, and without [`Server::changes`] or
//! [`Server::watch`] its own subscription methods do. One handler serves every client. Stdout is the
//! protocol's: print nothing there. To finish, add a line to `scry serve` in the `cli` crate.

mod answer;
mod arguments;
mod changes;
mod guard;
mod http;
mod server;
mod session;
mod stdio;
pub mod token;
mod toolbox;

use std::{io, path::PathBuf};

pub use answer::{Answer, Failure};
pub use arguments::NoArguments;
pub use changes::{Change, Changes};
pub use guard::{is_loopback, is_loopback_origin};
pub use server::{DEFAULT_PORT, Server, Transport, completions, info, one_page, stop_signal};
pub use toolbox::{Call, Spec, ToolSummary, Toolbox};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Home(#[from] scry_home::Error),
    #[error("port {0} is in use. Choose another with --http PORT, or let the system choose with --http 0")]
    PortInUse(u16),
    #[error("cannot listen on port {port}: {cause}. Choose another with --http PORT")]
    Listen { port: u16, cause: io::Error },
    #[error("{} holds no usable token. `scry token --rotate` makes a new one", .0.display())]
    BadToken(PathBuf),
    #[error("the system gave no random bytes for a token: {0}")]
    Random(getrandom::Error),
    #[error("the client did not open the connection as MCP requires: {0}")]
    Opening(Box<rmcp::service::ServerInitializeError>),
    #[error("cannot run the server: {0}")]
    Runtime(io::Error),
}
