//! `scry relay` as a client meets it: the real binary in front of small shell servers.

// The process checks read /proc.
#![cfg(target_os = "linux")]

mod bytes;
mod closing;
mod gaps;
mod keep_alive;
mod log;
mod mcp;
mod processes;
mod recording;
mod rig;
mod rules;
mod signals;
mod starting;
mod watching;
