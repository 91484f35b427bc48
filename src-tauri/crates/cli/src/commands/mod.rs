mod calls;
mod connections;
mod index;
mod relay;
mod show;
mod unwrap;
mod watchdog;
mod wrap;

use std::{path::PathBuf, process::ExitCode};

use scry_home::DataDir;

#[derive(clap::Subcommand)]
pub enum Command {
    Wrap(wrap::Args),
    Unwrap(unwrap::Args),
    Relay(relay::Args),
    Calls(calls::Args),
    Show(show::Args),
    Connections(connections::Args),
    Index(index::Args),
    #[command(name = scry_relay::WATCHDOG_COMMAND, hide = true)]
    Watchdog(watchdog::Args),
}

impl Command {
    pub fn run(self, data_dir: Option<PathBuf>) -> anyhow::Result<ExitCode> {
        let data = DataDir::locate(data_dir);
        match self {
            // The server must start even when there is nowhere to record.
            Self::Relay(args) => args.run(data),
            Self::Watchdog(args) => args.run(data.ok()),
            Self::Wrap(args) => args.run(&data?),
            Self::Unwrap(args) => args.run(&data?),
            Self::Calls(args) => args.run(&data?),
            Self::Show(args) => args.run(&data?),
            Self::Connections(args) => args.run(&data?),
            Self::Index(args) => args.run(&data?),
        }
    }
}
