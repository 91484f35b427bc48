//! The stdio relay and its process tree.
//!
//! [`Relay`] starts a server and copies its stdio on blocking threads, parsing nothing unless the server has rules.
//! Each chunk goes first to a [`scry_journal::Recorder`], which appends it to the journal and turns any failure into
//! a gap. A second process, [`watch_over_relay`], ends whatever the server leaves behind. [`control`] tells running
//! connections of new rules, and restarts their servers.

mod background;
mod client;
pub mod control;
mod keep_alive;
mod name;
mod os;
mod outlet;
mod pump;
mod requests;
mod start_error;
mod stderr;
mod stdio;
mod streams;
mod supervisor;
mod traffic;

pub use background::{BackgroundJobs, WATCHDOG_COMMAND, Watchdog, watch_over_relay};
pub use client::{ClientStdio, Pipe};
pub use name::name_for;
pub use stdio::Relay;
