use std::{process::ExitCode, sync::Arc};

use anyhow::Context;
use scry_api::proxy::{Listen, Proxy, Target};
use scry_home::DataDir;

use crate::terminal;

/// Stand in front of an HTTP server and record its traffic
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scry proxy --name shop --listen 127.0.0.1:8080 --target http://127.0.0.1:3000/mcp"
)]
pub struct Args {
    /// What to call the server [default: the target's host and port]
    #[arg(long)]
    name: Option<String>,
    /// A port, or a loopback address with one; port 0 takes a free one
    #[arg(long, value_name = "ADDR")]
    listen: Listen,
    /// The server's MCP endpoint
    #[arg(long, value_name = "URL")]
    target: String,
    /// Admit web pages of this origin too, such as https://app.example
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        // Not by clap, which would repeat a URL that has a password in it.
        let target: Target = self.target.parse().context("cannot use that `--target`")?;
        let proxy = Proxy { name: self.name, listen: self.listen, target, origins: self.allow_origin };
        let name = proxy.name();
        proxy.run(data.clone(), Arc::new(|text| terminal::warn(text)), |url| {
            // The proxy serves whether or not anyone reads this.
            let _ = terminal::say(url);
            terminal::warn(format_args!(
                "recording `{name}`; point the client at {url} and stop with Ctrl+C"
            ));
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
