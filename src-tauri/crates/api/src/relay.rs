//! Standing in front of a stdio server. A relay has no [`crate::Context`]: it must start with nowhere to record.

pub use scry_journal::Recorder;
pub use scry_relay::{Relay, WATCHDOG_COMMAND, watch_over_relay};
