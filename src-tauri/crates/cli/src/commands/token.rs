use std::process::ExitCode;

use scry_api::{Context, token};
use scry_home::DataDir;

use crate::terminal;

/// Print the bearer token that `scry serve --http` asks for
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    curl -H \"Authorization: Bearer $(scry token)\" http://127.0.0.1:3000/mcp/context/content")]
pub struct Args {
    /// Replace the token first. Running servers refuse the old one at once
    #[arg(long)]
    rotate: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        terminal::say(token::get(&Context::new(data), self.rotate)?)?;
        Ok(ExitCode::SUCCESS)
    }
}
