use std::process::ExitCode;

use scry_home::DataDir;

/// Started by a relay, to end what its server leaves behind
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, data: Option<DataDir>) -> anyhow::Result<ExitCode> {
        scry_api::relay::watch_over_relay(data);
        Ok(ExitCode::SUCCESS)
    }
}
