//! Keeping a client's connection across its server's restarts.
//!
//! [`Conversation`] knows the protocol, [`Backoff`] how long to go on trying, and [`Saves`] which changed files call
//! for a restart. None of them does I/O or reads a clock. [`watch`] finds the changed files, and [`Claims`]
//! say which were a server's own doing.

mod backoff;
mod busy;
mod claims;
mod conversation;
mod saves;
mod setup;
pub mod watch;

pub use backoff::Backoff;
pub use busy::{Busy, Moment};
pub use claims::Claims;
pub use conversation::{Admission, Command, Conversation};
pub use saves::{Save, Saves, Verdict};
