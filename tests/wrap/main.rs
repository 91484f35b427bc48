//! `scry wrap` and `scry unwrap`, through the built binary in a scratch home.
#![cfg(unix)]

mod command_line;
mod file_system;
mod formats;
mod private;
mod repair;
mod secrets;
mod world;
