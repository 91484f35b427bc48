//! The servers that a person has started by hand, and what each is doing.

mod bench;
mod catalog;
mod watch;

use std::path::PathBuf;

pub use bench::{Bench, BenchView, ItemKey, LogLine, Replayed, SignInWait};
pub use catalog::{NewServer, ServerListing, list_servers};
use serde::{Deserialize, Serialize};

use crate::ServerKey;

/// A server's replays have a process of their own, so that they disturb nothing that is done by hand.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, specta::Type)]
pub struct BenchKey {
    pub name: String,
    pub project: Option<PathBuf>,
    #[serde(default)]
    pub replays: bool,
}

impl ServerKey {
    pub fn by_hand(self) -> BenchKey {
        BenchKey { name: self.name, project: self.project, replays: false }
    }

    pub fn for_replays(self) -> BenchKey {
        BenchKey { name: self.name, project: self.project, replays: true }
    }
}
