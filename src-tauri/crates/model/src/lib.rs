//! A language model that calls MCP tools in a loop.
//!
//! [`ModelSettings`] and a key make a [`Model`]. An [`Agent`] gives it the tools of some servers, and
//! [`Agent::ask`] runs one turn of a [`Conversation`] while a [`Supervisor`] watches and approves. Each call
//! passes a relay under the agent's name, and the turn itself is written to the journal.

mod agent;
mod cache;
mod conversation;
mod error;
mod events;
pub mod history;
mod key;
mod provider;
mod recording;
mod settings;
mod tools;

pub use agent::Agent;
pub use cache::AgentCache;
pub use conversation::Conversation;
pub use error::Error;
pub use events::{Answer, Ending, Event, Supervisor, ToolCall, ToolRun};
pub use key::{KeySource, key_source, set_key};
pub use provider::Model;
pub use settings::{Api, ModelSettings, Overrides};
pub use tokio_util::sync::CancellationToken;
pub use tools::{KeylessLauncher, ToolChoice, ToolServer};
