//! Rules that change what a client gets from a server.
//!
//! A [`Rule`] picks calls and has an [`Action`], and [`mod@file`] keeps them in `rules.json`. An [`Editor`] applies them
//! to one connection: it takes each line and the time, and gives a [`Step`] for the relay or the bridge to carry
//! out. [`preview`] gives the same words without a connection.

mod actions;
mod editor;
pub mod file;
pub mod preview;
mod rule;
mod splice;
mod step;
mod when;

pub use actions::cap::{
    MIN_CAP, READER,
    reader::{has_footer, reads_on},
};
pub use editor::{Editor, MAX_LINE};
pub use rule::{Action, ActionKind, BadRule, Rule};
pub use step::{Line, Problem, Step, Time};

/// The bridge's line on stderr for each restart under keep-alive, by which they are counted. It has no process whose
/// end would tell.
pub const SESSION_RESTARTED: &str = "keep-alive has begun again with the server";
