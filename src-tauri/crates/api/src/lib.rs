//! One function for each thing that a user does with Scry.
//!
//! The command line, the app and the built-in servers parse their input, call a function here and show what it
//! returns. Which calls are meant, which locks are taken and what needs consent are decided here, once.

mod context;
mod error;
pub mod settings;

pub use context::{Cancel, Context};
pub use error::{Error, ErrorCode, Result};
