//! Finding, wrapping and unwrapping client configs.
//!
//! [`Plan::new`] reads the files that a [`Request`] concerns and works out every edit, writing
//! nothing. Its [`Preview`] is what a person sees first, with secrets masked. [`Plan::apply`] then
//! writes exactly that, or refuses because somebody else wrote meanwhile.
//!
//! [`Plan::add`] does the same for a new entry that starts one of Scry's own servers.
//!
//! | Folder | Job |
//! |---|---|
//! | `format` | JSON, TOML and YAML as one tree, with the position of everything |
//! | `edit` | Changes to a text that touch nothing around them |
//! | `entry` | One server's entry, with and without the relay. No I/O |
//! | `clients` | Where each client keeps its configs, how it spells an entry, and what it allows |
//! | `claude_code` | Its local scope, its approvals, and the private copies there |
//! | `discovery` | Which configs there are, and which servers they define |
//! | `wrap` | Planning and applying |
//! | `display` | Diffs and snippets, with secrets masked |
//! | `changes` | Noticing a new server, or an entry that has lost its relay |
//! | `system` | Paths, git and the `PATH` |

mod changes;
mod claude_code;
mod clients;
mod discovery;
mod display;
mod edit;
mod entry;
mod error;
mod format;
mod machine;
mod system;
mod wrap;

pub use changes::{
    ConfigChange, ConfigChangeKind, Review, review_configs,
    watch::{project_watch_targets, watch_targets},
};
pub use claude_code::{CopyStart, StaleEntry, stale_private_entries, start_copy};
pub use discovery::{
    definition::Definition,
    listing::{ConfigListing, ListedConfig, list_configs},
    project::project_of_run,
    servers::{ConfigScope, ConfiguredServer, ConfiguredServers, all_servers, configured_servers},
};
pub use display::snippet::Snippet;
pub use entry::remote::{OAuthSettings, RemoteServer};
pub use error::{ConfigProblem, ConfigProblemCode, Error};
pub use format::json::Syntax;
pub use machine::Machine;
pub use system::{config_path, project_of, shell_word};
pub use wrap::{
    apply::Applied,
    built_in::{Addition, AdditionTarget, addition_targets},
    plan::Plan,
    preview::{Preview, Request, ServerRow, ServerState, Step, WrapAction, WrapMode},
    requests::{requests_for, requests_for_all, requests_in_reach},
};
