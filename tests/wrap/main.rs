//! `scry wrap` and `scry unwrap`, through the built binary in a scratch home.
#![cfg(unix)]

mod agents;
mod clients;
mod command_line;
mod file_system;
mod following;
mod formats;
mod left_alone;
mod ownership;
mod private;
mod remote;
mod repair;
mod secrets;
mod starting;
mod toml;
mod tracked;
mod world;
