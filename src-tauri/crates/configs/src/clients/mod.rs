//! What differs from one MCP client to the next: where its configs are, and how it spells an entry.

mod dialect;
mod locate;
pub mod plugins;
mod policy;
pub mod qwen;
mod settings;
mod table;

pub use dialect::{CLAUDE_CODE, Dialect, Placeholders, STANDARD};
pub use locate::matches;
pub use policy::Policy;
use scry_home::Os;
pub use table::{ANY, CLAUDE_CODE_NAME, CLIENTS, CODEX_NAME, COPILOT_NAME, QWEN_NAME, VS_CODE_NAME};

use crate::ConfigScope;

/// A project's config, and the only file that can be wrapped privately.
pub const PROJECT_FILE: &str = ".mcp.json";

#[derive(Debug)]
pub struct Client {
    /// `None` for a file that belongs to no client in particular.
    pub name: Option<&'static str>,
    /// What the user has to do before an edit takes effect.
    pub restart: &'static str,
    /// Of two in one scope, a new entry goes to the earlier.
    pub locations: &'static [Location],
}

/// Where a config may be.
#[derive(Debug)]
pub struct Location {
    pub scope: ConfigScope,
    pub systems: &'static [Os],
    pub root: Root,
    /// Below the root. A segment may hold a `*`, or alternatives between `|`.
    pub path: &'static str,
    pub tables: &'static [Table],
}

#[derive(Debug)]
pub enum Root {
    Home,
    Project,
    /// Where desktop apps keep their settings on this system.
    Apps,
    /// The top of the file system, which `SCRY_SYSTEM_ROOT` can move.
    System,
    /// A folder below another root, for a file whose name alone tells the client.
    Below(&'static Root, &'static str),
    /// A variable, or else a path below another root.
    Variable(&'static str, &'static Root, &'static str),
    /// A variable that adds a location when it is set.
    Extra(&'static str),
}

/// An object of entries within a config.
#[derive(Debug)]
pub struct Table {
    /// The keys that lead to it. [`EACH_PROJECT`] stands for every key, each a project's path.
    pub keys: &'static [&'static str],
    pub dialect: &'static Dialect,
}

pub const EACH_PROJECT: &str = "*";

impl Location {
    /// Whether the client keeps its own state in the file too, and so saves it all the time.
    pub fn holds_state(&self) -> bool {
        self.tables.iter().any(|table| table.keys.contains(&EACH_PROJECT))
    }
}
