//! Playing from the window. Every move is a call to `scry serve game`, through the relay.
//!
//! No narrator remembers anything between calls: each works out what is still to do from the saved game, so a turn
//! can be cut off anywhere.

pub mod authored;
mod client;
pub mod model;

use serde::{Deserialize, Serialize};
use specta::Type;

pub use client::{GameClient, SERVER, accepted};

use crate::SaveError;

#[derive(Debug, thiserror::Error)]
pub enum PlayError {
    #[error("{0}")]
    Refused(String),
    #[error("the game server did not answer `{tool}`: {reason}")]
    Unanswered { tool: &'static str, reason: String },
    #[error("the story cannot go on. {0}")]
    Story(#[from] crate::story::StoryFault),
    #[error("{0}")]
    Unfinished(String),
    #[error(transparent)]
    Saves(#[from] SaveError),
    #[error(transparent)]
    Host(#[from] scry_host::Error),
    #[error(transparent)]
    Model(#[from] scry_model::Error),
}

/// Who tells a game, if Scry does. It is saved with the game.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Type)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Narrator {
    Story { id: String },
    Model { hero: String, premise: String },
}
