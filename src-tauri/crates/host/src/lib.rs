//! Scry as an MCP client.
//!
//! A [`ServerKey`] names a server. [`ServerKey::find`] reads today's configs and gives a [`ServerSpec`], which can be
//! shown. With an [`Environment`] that becomes a [`Launch`] behind `scry relay`, so whatever Scry sends is
//! recorded like any client's traffic. The caller's [`Launcher`] makes the process.
//!
//! A [`Session`] speaks to one such server, a [`Bench`] keeps one that a person started, and a [`Probe`] checks
//! one. A [`Recorded`] call is sent again through a session, and a [`Comparison`] says what changed. A
//! [`Replayer`] follows a run of them, with the values that are [`Fresh`] in it.

mod client;
mod compare;
mod consent;
mod env_file;
mod environment;
mod error;
mod fresh;
mod launch;
mod numbers;
mod probe;
mod remote;
mod replay;
mod target;
mod variables;
mod workbench;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use client::{
    CallResult, Era, Event, Greeting, Item, ItemKind, ItemPage, Listener, OutputSource, Paging, Reply,
    Request, Session, SessionOptions, parse_object, validate,
};
pub use compare::{Comparison, DifferenceKind};
pub use environment::Environment;
pub use error::Error;
pub use fresh::{Fresh, FreshKind, FreshRules, FreshValue, Window};
pub use launch::{Direct, Launch, Launcher, scry_program};
pub use numbers::decimal;
pub use probe::Probe;
pub use replay::{Judged, Judgement, Recorded, RecordedAnswer, Replayer, Verdict};
pub use scry_checks::InputFault;
pub use target::{CommandTarget, ServerKey, ServerSpec};
pub use variables::expand;
pub use workbench::{
    Bench, BenchKey, BenchView, ItemKey, LogLine, NewServer, Replayed, ServerListing, SignInWait,
    list_servers,
};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
