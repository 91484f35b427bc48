mod report;
pub(super) mod selection;

use std::process::ExitCode;

use scry_api::wrap::{WrapAction, WrapMode};
use scry_home::DataDir;

/// Put the recording relay in front of a config's servers
///
/// Prints the diff, keeps a backup, and changes only how each entry is started. A file that git tracks
/// changes only with --shared; for a tracked .mcp.json the default is --private.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  scry wrap --dry-run\n  scry wrap ~/code/shop --server github\n  scry wrap --all --remote"
)]
pub struct Args {
    #[command(flatten)]
    selection: selection::Selection,
    /// Only for you: keep wrapped copies in Claude Code's local scope, and leave the file alone
    #[arg(long, conflicts_with = "shared")]
    private: bool,
    /// Edit the file itself, even if git tracks it
    #[arg(long)]
    shared: bool,
    /// Remote servers too. The bridge then signs in to them, in place of the client
    #[arg(long)]
    remote: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let mode = self.private.then_some(WrapMode::Private).or(self.shared.then_some(WrapMode::Shared));
        self.selection.run(data, WrapAction::Wrap, mode, self.remote)
    }
}
