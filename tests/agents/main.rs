//! Who made each call: the real relay and `scry import` over two recorded runs of Claude Code.
#![cfg(unix)]

mod consent;
mod files;
mod other_clients;
mod reports;
mod run;
mod truth;
