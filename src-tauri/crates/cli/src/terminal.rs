//! Printing text that came from a server or a file, which must never act as terminal escapes.

use std::{
    fmt::Display,
    io::{self, Write},
};

pub use scry_home::text::inert;

/// As [`inert`], with spaces for line ends and tabs, so that its width on screen is known.
pub fn one_line(text: &str) -> String {
    inert(text).replace(['\n', '\t'], " ")
}

/// Prints a line on stdout.
pub fn say(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", inert(&text.to_string()))
}

/// Prints `value` on stdout. The escapes of [`inert`] are JSON's own, so the value is unchanged.
pub fn json(value: &impl serde::Serialize) -> io::Result<()> {
    say(serde_json::to_string_pretty(value)?)
}

/// Prints a line on stderr, which may be closed.
pub fn warn(text: impl Display) {
    let _ = writeln!(io::stderr(), "scry: {}", inert(&text.to_string()));
}

/// Whether stdout's reader has gone, as `head` does. That is no failure.
pub fn reader_left(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
