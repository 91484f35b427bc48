//! One function for each thing that a user does with Scry.
//!
//! The command line, the app and the built-in servers parse their input, call a function here and show what it
//! returns. Which calls are meant, which locks are taken and what needs consent are decided here, once.

pub mod advice;
pub mod agent;
pub mod ask;
pub mod block;
pub mod built_in;
pub mod calls;
pub mod charts;
pub mod checks;
pub mod compare;
pub mod config_changes;
pub mod configs;
mod context;
pub mod contexts;
pub mod definitions;
mod error;
pub mod export;
pub mod filter;
pub mod game;
pub mod imports;
pub mod indexing;
pub mod launch;
pub mod lessons;
pub mod library;
pub mod masking;
pub mod mock;
pub mod model;
pub mod notices;
pub mod playbook;
pub mod projects;
pub mod proxy;
pub mod received;
pub mod registry;
pub mod relay;
pub mod replay;
pub mod reports;
pub mod retention;
pub mod rules;
pub mod runs;
pub mod session;
pub mod settings;
pub mod sign_in;
pub mod story;
pub mod token;
pub mod turns;
pub mod view_state;
pub mod workbench;
pub mod wrap;

pub use context::{Cancel, Context};
pub use error::{Error, ErrorCode, Result};
pub use scry_diff::Diff;
pub use scry_query::{Scope, Selection};
