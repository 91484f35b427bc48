use std::ffi::OsString;

use scry_home::DataDir;
use scry_relay::Relay;

/// Runs a stdio server and records its traffic; exits as the server did
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scry relay --name files -- npx -y @modelcontextprotocol/server-filesystem ."
)]
pub struct Args {
    /// What to call the server [default: taken from the command]
    #[arg(long, allow_hyphen_values = true)]
    name: Option<String>,
    /// Each argument as it is to be recorded
    #[arg(long, hide = true)]
    record_arg: Option<Vec<OsString>>,
    /// The server's command and its arguments, passed on as they are
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> ! {
        let mut words = self.command.into_iter();
        let program = words.next().unwrap_or_default();
        Relay { name: self.name, program, args: words.collect(), recorded_args: self.record_arg }.run(data)
    }
}
