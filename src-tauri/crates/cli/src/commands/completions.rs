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
    shell: Shell,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // The generator would offer hidden commands, and panics if its reader leaves.
        let all = <crate::Cli>::command();
        let mut shown = clap::Command::new("scry")
            .version(env!("CARGO_PKG_VERSION"))
            .args(all.get_arguments())
            .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut shown, "scry", &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
