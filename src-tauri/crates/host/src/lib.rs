//! Scry as an MCP client.
//!
//! A [`Target`] names a server. [`Target::find`] reads today's configs and gives a [`Recipe`], which can be
//! shown. With an [`Environment`] that becomes a [`Launch`] behind `scry relay`, so whatever Scry sends is
//! recorded like any client's traffic. The caller's [`Launcher`] makes the process.

mod environment;
mod error;
mod launch;
mod target;
mod variables;

pub use environment::Environment;
pub use error::Error;
pub use launch::{CLIENT_NAME, Direct, Launch, Launcher};
pub use target::{CommandTarget, Recipe, Target};
