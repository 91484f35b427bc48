//! Finding, wrapping and unwrapping client configs.
//!
//! [`Plan::new`] reads the files that a [`Request`] concerns and works out every edit, writing
//! nothing. Its [`Preview`] is what a person sees first, with secrets masked. [`Plan::apply`] then
//! writes exactly that, or refuses because somebody else wrote meanwhile.
//!
//! [`Plan::add`] does the same for a new entry that starts one of Scry's own servers.
//!
//! | Layer | Modules |
//! |---|---|
//! | Formats | `encoding`, `format`, `json`, `toml`, `yaml` |
//! | Text, without I/O | `edit`, `members`, `tables`, `entry`, `launch`, `remote`, `rewrite`, `bridge` |
//! | What a person sees | `preview`, `diff`, `snippet`, `mask` |
//! | Clients | `clients` (the table), `claude_code` (local scope and approvals), `policy`, `plugins`, `qwen` |
//! | Files | `file`, `source`, `known`, `servers`, `definition`, `backups`, `ledger`, `git` |
//! | Decisions | `decide` and `cautions` (per server), `draft` and `plan` (per file), `built_in`, `apply` |
//! | Noticing | `stale`, `changes`, `watch` |

mod apply;
mod backups;
mod bridge;
mod built_in;
mod cautions;
mod changes;
mod claude_code;
mod clients;
mod decide;
mod definition;
mod diff;
mod digest;
mod draft;
mod edit;
mod encoding;
mod entry;
mod error;
mod file;
mod format;
mod git;
mod json;
mod known;
mod launch;
mod ledger;
mod limits;
mod machine;
mod mask;
mod members;
mod plan;
mod plugins;
mod policy;
mod preview;
mod programs;
mod qwen;
mod remote;
mod rewrite;
#[cfg(test)]
mod round_trip;
mod servers;
mod snippet;
mod source;
mod stale;
mod tables;
mod toml;
mod watch;
mod yaml;

pub use apply::Applied;
pub use backups::save as back_up;
pub use built_in::{Addition, AdditionTarget, addition_targets};
pub use changes::{ConfigChange, ConfigChangeKind, Review, review_configs};
pub use claude_code::{CopyStart, start_copy};
pub use definition::Definition;
pub use digest::Digest;
pub use encoding::{portable, readable};
pub use error::{ConfigProblem, ConfigProblemCode, Error};
pub use file::ConfigFile;
pub use json::Syntax;
pub use known::{
    ConfigListing, ListedConfig, config_path, list_configs, project_of, requests_for, requests_for_all,
    requests_in_reach,
};
pub use machine::Machine;
pub use plan::Plan;
pub use preview::{Preview, Request, ServerRow, ServerState, Step, WrapAction, WrapMode};
pub use remote::{OAuthSettings, RemoteServer};
pub use scry_diff::Diff;
pub use servers::{ConfigScope, ConfiguredServer, ConfiguredServers, all_servers, configured_servers};
pub use snippet::Snippet;
pub use stale::{StaleEntry, stale_private_entries};
pub use watch::ConfigWatch;
