use std::process::ExitCode;

use scry_api::rules;
use scry_home::DataDir;

use crate::terminal;

/// Start a server again under its live clients, which stay connected
#[derive(clap::Args)]
#[command(after_help = "The server needs a keep-alive rule.\n\n\
    Example:\n  scry rules add --server shop --keep-alive\n  scry restart shop")]
pub struct Args {
    /// The server's name in your config
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let restarted = rules::restart(data, &self.name)?;
        restarted.connections.iter().filter_map(|it| it.cause.as_ref()).for_each(terminal::warn);
        if self.json { terminal::json(&restarted) } else { terminal::say(&restarted.summary) }?;
        Ok(ExitCode::from(u8::from(restarted.failed > 0)))
    }
}
