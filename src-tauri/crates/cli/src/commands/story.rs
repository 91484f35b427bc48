use std::{path::PathBuf, process::ExitCode};

use scry_api::story::{self, BUILT_IN, StoryFault, StoryReport};
use serde_json::json;

use crate::{terminal, units};

/// Write a story for the Game screen
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry story print > mine.toml && scry story check mine.toml")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check a story file, and play every path through it
    #[command(after_help = "Example:\n  scry story check mine.toml")]
    Check {
        /// A story, in TOML
        file: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the built-in adventure, to start from
    #[command(after_help = "Example:\n  scry story print > mine.toml")]
    Print,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let Action::Check { file, json } = self.action else {
            terminal::say(BUILT_IN.trim_end())?;
            return Ok(ExitCode::SUCCESS);
        };
        let (report, errors) = match story::check(&file)? {
            Ok(report) => (Some(report), Vec::new()),
            Err(errors) => (None, errors),
        };
        if json {
            terminal::json(&json!({ "errors": errors, "story": report }))?;
        } else {
            list("error", &errors)?;
            report.iter().try_for_each(summarise)?;
        }
        Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn list(severity: &str, faults: &[StoryFault]) -> std::io::Result<()> {
    faults.iter().try_for_each(|fault| terminal::say(format_args!("{severity}: {fault}")))
}

fn summarise(report: &StoryReport) -> std::io::Result<()> {
    list("warning", &report.warnings)?;
    let count = |number: usize, noun| units::count(number as u64, noun);
    let parts =
        [(report.scenes, "scene"), (report.dice_checks, "dice check"), (report.endings.len(), "ending")];
    terminal::say(format_args!(
        "{}: {}.",
        report.title,
        parts.map(|(number, noun)| count(number, noun)).join(", ")
    ))?;
    let states = count(report.states, "state");
    terminal::say(match report.proven {
        true => format!("An ending can be reached from each of its {states}."),
        false => format!("The search stopped after {states}, so a dead end may lie beyond them."),
    })
}
