//! The `scry` command line: a file per command under [`commands`], each parsing, calling `scry_api` and showing.

mod commands;
mod filter_words;
mod json_list;
#[cfg(test)]
mod manual;
mod project;
mod reading;
mod remote;
mod session;
mod table;
mod target;
mod terminal;
mod units;

use std::{ffi::OsString, path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};
use scry_home::{DataDir, log};

/// Records what agents do with their MCP servers.
#[derive(Parser)]
#[command(name = "scry", version, after_help = "Example:\n  scry wrap && scry calls --follow")]
struct Cli<C: clap::Subcommand = commands::Command> {
    /// Where Scry keeps its data [default: $SCRY_DATA_DIR, else the platform's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Log Scry's own steps, redacted, on stderr and in scry.log. $SCRY_LOG chooses levels and targets
    #[arg(long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: C,
}

/// Exit codes: 0 fine, 1 the thing checked has errors, 2 bad input or usage.
pub fn main() -> ExitCode {
    let args = filter_words::protect(std::env::args_os().collect());
    // A relay would keep the memory that the whole tree of commands takes. Help and errors are left to that tree.
    let result = match start::<commands::Resident>(&args) {
        Ok((command, data)) => command.run(data),
        Err(_) => {
            let (command, data) = start::<commands::Command>(&args).unwrap_or_else(|error| error.exit());
            command.run(data)
        }
    };
    result.unwrap_or_else(|error| {
        if terminal::reader_left(&error) {
            return ExitCode::SUCCESS;
        }
        terminal::warn(format_args!("{error:#}"));
        ExitCode::from(2)
    })
}

/// Reads the command line and starts the log.
fn start<C: clap::Subcommand>(
    args: &[OsString],
) -> Result<(C, Result<DataDir, scry_home::Error>), clap::Error> {
    let matches = Cli::<C>::command().try_get_matches_from(args)?;
    let cli = Cli::<C>::from_arg_matches(&matches)?;
    let (data, name) = (DataDir::locate(cli.data_dir), matches.subcommand_name().unwrap_or_default());
    // A relay's stderr is its server's, and a variable may have been meant for another command.
    let on_stderr = cli.verbose || name != "relay";
    log::start(data.as_ref().ok(), &format!("scry {name}"), cli.verbose, on_stderr);
    tracing::debug!(data = ?data.as_ref().map(DataDir::root).ok(), "started");
    Ok((cli.command, data))
}
