use std::{path::PathBuf, process::ExitCode};

use scry_api::{Context, imports};
use scry_home::DataDir;

use crate::{terminal, units};

/// Add a capture that `scry export --format jsonl` made. What is here already is not added again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry import capture github.jsonl")]
pub struct Args {
    /// The capture
    file: PathBuf,
    /// If a line is bad or the file is cut off, import all that comes before it
    #[arg(long)]
    partial: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let advice = ". Nothing was imported; --partial takes what comes before that";
        let imported = imports::capture(&Context::new(data), &self.file, self.partial, advice)?;
        imported.stopped_at.iter().for_each(|problem| terminal::warn(format_args!("stopped at {problem}")));
        if imported.past_retention {
            terminal::warn(
                "some of these calls are older than Scry keeps, and will be deleted. Raise the limit in Settings, or import with another --data-dir",
            );
        }
        if self.json {
            terminal::json(&imported)?;
        } else {
            let known = match imported.known_calls {
                0 => String::new(),
                known => format!(" Scry already had {}.", units::count(known, "call")),
            };
            terminal::say(format_args!(
                "Imported {}, {} and {}.{known}",
                units::count(imported.calls, "call"),
                units::count(imported.connections, "connection"),
                units::count(imported.turns, "turn"),
            ))?;
        }
        Ok(ExitCode::from(u8::from(imported.stopped_at.is_some())))
    }
}
