//! What is asked of a plan, and what it shows. Nothing here holds a secret.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Diff;

#[derive(Debug, Clone, Serialize, Deserialize, specta::Type)]
pub struct Request {
    pub action: WrapAction,
    /// A config file, or a folder for its `.mcp.json`.
    pub file: PathBuf,
    /// The servers that the user picked by name. Without a list Scry takes those it safely can.
    pub servers: Option<Vec<String>>,
    /// Without one, private if git tracks the file and Claude Code knows the project.
    pub mode: Option<WrapMode>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum WrapAction {
    Wrap,
    Unwrap,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum WrapMode {
    /// Edit the file itself.
    Shared,
    /// Keep a wrapped copy in Claude Code's local scope, and leave the file alone.
    Private,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub file: String,
    pub client: Option<String>,
    pub tracked: bool,
    pub mode: WrapMode,
    /// Whether Claude Code knows the project, so that private mode is possible.
    pub can_be_private: bool,
    pub servers: Vec<ServerRow>,
    /// One for each file that would be written.
    pub diffs: Vec<Diff>,
    /// What the user must do for the change to take effect.
    pub restart: String,
    /// Equal for two plans that make the same change.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ServerRow {
    pub name: String,
    /// The server's own command line, or its URL.
    pub launch: String,
    /// As it is now.
    pub state: ServerState,
    pub note: Option<String>,
    /// What picking the server does, if anything.
    pub offer: Option<Step>,
    /// Whether this plan does it.
    pub picked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ServerState {
    Unwrapped,
    Wrapped,
    /// Wrapped by a private copy.
    Private,
    /// Wrapped, but with another user's relay or data directory.
    Misdirected,
    /// The shared entry has changed since its private copy was made.
    Stale,
    /// A private copy of an entry that is gone.
    Orphaned,
    Unapproved,
    Disabled,
    /// The user's own local entry has this name, and Claude Code starts that.
    Shadowed,
    Remote,
    Invalid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Wrap,
    Repair,
    Refresh,
    /// Remove a private copy.
    Remove,
    Unwrap,
}
