//! `scry relay` as a client meets it: the real binary in front of small shell servers.

// The process checks read /proc.
#![cfg(target_os = "linux")]

mod bytes;
mod closing;
mod gaps;
mod log;
mod processes;
mod recording;
mod rig;
mod signals;
mod starting;
