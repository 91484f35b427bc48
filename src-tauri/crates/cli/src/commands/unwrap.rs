use std::process::ExitCode;

use scry_api::wrap::{WrapAction, WrapMode};
use scry_home::DataDir;

use super::wrap::selection::Selection;

/// Take the relay out of a config again
///
/// Prints the diff, restores each wrapped entry and removes its private copy. Edits made since
/// wrapping stay. With --all, the entries of Scry's own servers go too: run it before uninstalling.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  scry unwrap --server github\n  scry unwrap --all")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// In a file that git tracks, also the entries that somebody else has wrapped
    #[arg(long)]
    shared: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        self.selection.run(data, WrapAction::Unwrap, self.shared.then_some(WrapMode::Shared), false)
    }
}
