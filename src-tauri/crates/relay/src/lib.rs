//! The stdio relay and its process tree.
//!
//! [`Relay`] starts a server and copies its stdio on blocking threads, parsing nothing. Each chunk
//! goes first to a [`scry_journal::Recorder`], which appends it to the journal and turns any failure into a
//! gap. A second process, [`watch_over_relay`], ends whatever the server leaves behind.

mod background;
mod client;
mod name;
mod os;
mod pump;
mod start_error;
mod stderr;
mod stdio;
mod streams;
mod supervisor;

pub type Helpers = BackgroundJobs;
pub use background::{BackgroundJobs, WATCHDOG_COMMAND, Watchdog, watch_over_relay};
pub use client::{ClientStdio, Pipe};
pub use name::name_for;
pub use scry_journal::{self as journal, Exchange, Recorder};
pub use stdio::Relay;

pub fn environment_secrets(added: impl IntoIterator<Item = (String, String)>) -> scry_redact::Fingerprints {
    scry_redact::Fingerprints::of_environment(added)
}
