use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::CommandFactory;
use clap_complete::Shell;

/// Print the script that completes scry's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry completions fish > ~/.config/fish/completions/scry.fish")]
pub struct Args {
    /// Your shell
    shell: Shell,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // The generator panics if its reader leaves.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut <crate::Cli>::command(), "scry", &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
