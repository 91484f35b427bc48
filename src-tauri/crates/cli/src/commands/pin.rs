use std::process::ExitCode;

use scry_api::{Context, retention};
use scry_home::DataDir;

use crate::{terminal, units};

/// Keep calls whatever the limits on age and size. `scry calls is:pinned` lists them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry pin 42")]
pub struct Args {
    /// Ids from `scry calls`
    #[arg(value_name = "CALL_ID", required = true)]
    calls: Vec<i64>,
    /// Unpin them
    #[arg(long)]
    undo: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        retention::set_pinned(&Context::new(data), &self.calls, !self.undo)?;
        let done = if self.undo { "Unpinned" } else { "Pinned" };
        terminal::say(format_args!("{done} {}.", units::count(self.calls.len() as u64, "call")))?;
        Ok(ExitCode::SUCCESS)
    }
}
