//! Running an MCP server over stdio or HTTP, in both eras. It knows nothing of what Scry's servers offer.
//!
//! | Part | Job |
//! |---|---|
//! | [`Server`] | Puts these parts together, and runs them |
//! | [`Toolbox`], [`Spec`] | Tools as typed functions. An argument's doc comment and range are its schema's |
//! | [`Answer`], [`Failure`] | What a tool returns. A failure is an `isError` result |
//! | [`Call`] | Progress for a slow tool |
//! | [`Handler`] | Resources, prompts and completion |
//! | [`Changes`] | One announcement for `subscriptions/listen` and `resources/subscribe` alike |
//! | [`token`] | The bearer token that HTTP needs |
//!
//! One handler serves every client. Stdout is the protocol's: print nothing there.

mod answer;
mod arguments;
mod changes;
mod guard;
mod handler;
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
pub use guard::refuse_foreign;
pub use handler::{
    Handler, Page, Values, internal_error, invalid_params, not_found, one_page, only_prompt, user_message,
};
pub use http::listen;
pub use server::{DEFAULT_PORT, Server, Transport};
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
