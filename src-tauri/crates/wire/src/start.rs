//! Why a relay or a bridge never reached its server.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StartCause {
    NotFound,
    /// The program is there, but not the interpreter or the loader that it names.
    NoInterpreter,
    NotExecutable,
    /// A variable that should hold a remote server's URL or one of its secrets.
    UnsetVariable,
    /// A remote server's URL or headers.
    BadEntry,
}

impl StartCause {
    /// For journals, stores and captures that have only the message.
    pub fn from_message(message: &str) -> Self {
        match message.starts_with("cannot start ") {
            true if message.contains("the interpreter or loader") => Self::NoInterpreter,
            true if message.contains(": not found") => Self::NotFound,
            true => Self::NotExecutable,
            false if message.contains(" is not set") => Self::UnsetVariable,
            false => Self::BadEntry,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::StartCause::{self, *};

    #[test]
    fn the_messages_of_version_0_1_0_give_their_causes() {
        for (message, cause) in [
            ("cannot start x: not found on PATH (PATH is not set)", NotFound),
            ("cannot start /interpreter/x: not found", NotFound),
            ("cannot start x: the interpreter or loader that it names was not found", NoInterpreter),
            ("cannot start x: not executable (Permission denied (os error 13))", NotExecutable),
            ("`KEY` is not set, and it should hold the bearer token", UnsetVariable),
            ("the server's URL is not valid: empty host", BadEntry),
        ] {
            assert_eq!(StartCause::from_message(message), cause, "{message}");
        }
    }
}
