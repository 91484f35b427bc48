mod private_copy;

use std::{ffi::OsString, path::PathBuf};

use scry_api::{launch::Bridge, relay::Relay};
use scry_home::DataDir;

use crate::remote::{RemoteArgs, value_of};

/// Run a stdio server, or bridge stdio to a remote one, and record the traffic
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scry relay --name files -- npx -y @modelcontextprotocol/server-filesystem .\n  \
        scry relay --name docs --url https://mcp.example.com/mcp --bearer-env DOCS_TOKEN"
)]
#[command(group = clap::ArgGroup::new("url").args(["address", "url_env"]))]
pub struct Args {
    /// What to call the server [default: taken from the command or the URL]
    #[arg(long, allow_hyphen_values = true)]
    name: Option<String>,
    /// Each argument as it is to be recorded
    #[arg(long, hide = true)]
    record_arg: Option<Vec<OsString>>,
    /// Mask its headers' values and its tokens in what a remote server says
    #[arg(long, hide = true, conflicts_with = "command")]
    mask_secrets: bool,
    /// Record nothing
    #[arg(long, hide = true)]
    unrecorded: bool,
    /// The .mcp.json of which this entry is a private copy
    #[arg(long, hide = true, requires = "name")]
    copy_of: Option<PathBuf>,
    /// Marks the user's own entry in Claude Code's local scope, which unwrapping keeps
    #[arg(long, hide = true, value_parser = ["local"])]
    scope: Option<String>,
    /// A remote server
    #[arg(long = "url", value_name = "URL", conflicts_with = "command")]
    address: Option<String>,
    /// Or the variable that holds its URL, for one with a key in it
    #[arg(long, value_name = "VARIABLE", conflicts_with = "command")]
    url_env: Option<String>,
    /// Or the server's command and its arguments, passed on as they are
    #[arg(last = true, required_unless_present_any = ["address", "url_env"], value_name = "COMMAND")]
    #[arg(conflicts_with = "RemoteArgs")]
    command: Vec<OsString>,
    #[command(flatten)]
    remote: RemoteArgs,
}

impl Args {
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> ! {
        if self.unrecorded {
            scry_api::relay::Recorder::forbid();
        }
        if let (Some(origin), Some(name), Ok(data)) = (&self.copy_of, &self.name, &data) {
            private_copy::follow(data, name, origin);
        }
        let from_variable = self.url_env.map(|variable| value_of(&variable, "the server's URL".into()));
        if let Some(url) = self.address.map(Ok).or(from_variable) {
            let (remote, fault) = self.remote.read(url.as_deref().unwrap_or_default());
            let fault = url.err().or(fault);
            let recorded_url = self.record_arg.and_then(|words| words.into_iter().next()?.into_string().ok());
            Bridge { name: self.name, recorded_url, remote, fault, masks_output: self.mask_secrets }.run(data)
        }
        let mut words = self.command.into_iter();
        let program = words.next().unwrap_or_default();
        Relay { name: self.name, program, args: words.collect(), recorded_args: self.record_arg }.run(data)
    }
}
