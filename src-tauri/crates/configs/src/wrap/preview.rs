//! What is asked of a plan, and what it shows. Nothing here holds a secret.

use std::path::PathBuf;

use scry_diff::Diff;
use serde::{Deserialize, Serialize};

use crate::{ConfigScope, Snippet};

#[derive(Debug, Clone, Serialize, Deserialize, specta::Type)]
pub struct Request {
    pub action: WrapAction,
    /// A config file, or a folder for its `.mcp.json`.
    pub file: PathBuf,
    /// The servers that the user picked, by name or id. Without a list Scry takes those it safely can.
    pub servers: Option<Vec<String>>,
    /// Only with [`WrapMode::Shared`] does a file that git tracks change, unless to undo this user's own edit.
    pub mode: Option<WrapMode>,
    /// Whether the user has chosen to put remote servers behind the bridge.
    pub remote: bool,
    /// Whether unwrapping also deletes the entries of Scry's own servers.
    pub everything: bool,
    /// Only the entries in this scope, for a file that has several.
    pub scope: Option<ConfigScope>,
    /// Of the local scopes, only this project's.
    pub project: Option<PathBuf>,
}

impl Request {
    /// For the whole file, with every choice left to Scry.
    pub fn new(action: WrapAction, file: PathBuf) -> Self {
        Self {
            action,
            file,
            servers: None,
            mode: None,
            remote: false,
            everything: false,
            scope: None,
            project: None,
        }
    }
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
    /// Leave the file alone. For a `.mcp.json`, keep wrapped copies in Claude Code's local scope.
    Private,
}

#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub file: String,
    pub client: Option<String>,
    pub scope: ConfigScope,
    /// Why Scry does not edit the file. Its servers then come with a snippet instead of an offer.
    pub locked: Option<String>,
    pub tracked: bool,
    pub mode: WrapMode,
    /// Whether its servers can be wrapped through private copies.
    pub can_be_private: bool,
    pub servers: Vec<ServerRow>,
    /// One for each file that would be written.
    pub diffs: Vec<Diff>,
    /// What the user must do for the change to take effect.
    pub restart: String,
    /// Equal for two plans that make the same change.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Default, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ServerRow {
    pub name: String,
    /// The name, with more where the file may have that name twice.
    pub id: String,
    /// The project, for a server in Claude Code's local scope.
    pub project: Option<String>,
    pub remote: bool,
    pub disabled: bool,
    /// Whether it is one of Scry's own servers.
    pub built_in: bool,
    /// The server's own command line, or its URL.
    pub launch: String,
    /// As it is now.
    pub state: ServerState,
    pub note: Option<String>,
    /// What picking the server does, if anything.
    pub offer: Option<Step>,
    /// Whether this plan does it.
    pub picked: bool,
    /// Whether wrapping may stop it from working, so that it has to be picked by itself.
    pub risky: bool,
    /// Whether it is left only because git tracks its file.
    pub needs_shared: bool,
    pub snippet: Option<Snippet>,
}

impl ServerRow {
    /// Whether the server is recorded once the plan has been applied.
    pub(crate) fn ends_wrapped(&self) -> bool {
        use ServerState::{Misdirected, Private, Stale, Wrapped};
        match self.offer.filter(|_| self.picked) {
            Some(step) => matches!(step, Step::Wrap | Step::Repair | Step::Refresh),
            None => matches!(self.state, Wrapped | Private | Misdirected | Stale),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum ServerState {
    #[default]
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
    /// Add an entry for one of Scry's own servers.
    Add,
    /// Delete such an entry.
    Delete,
}
