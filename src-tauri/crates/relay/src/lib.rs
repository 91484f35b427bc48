//! The stdio relay and its process tree.
//!
//! [`Relay`] starts a server and copies its stdio on blocking threads, parsing nothing. Each chunk
//! goes first to a [`scry_journal::Recorder`], which appends it to the journal and turns any failure into a
//! gap. A second process, [`watch_over_relay`], ends whatever the server leaves behind.

mod background;
mod client;
pub mod control;
mod name;
mod os;
mod pump;
mod start_error;
mod stderr;
mod stdio;
mod streams;
mod supervisor;

pub use background::{BackgroundJobs, WATCHDOG_COMMAND, Watchdog, watch_over_relay};
pub use client::{ClientStdio, Pipe};
pub use name::name_for;
pub use stdio::Relay;
