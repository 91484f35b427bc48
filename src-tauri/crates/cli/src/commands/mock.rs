use std::{path::PathBuf, process::ExitCode};

use crate::terminal;

/// Stand in for a server, with the answers that a capture recorded
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  scry mock github.jsonl
  scry mock session.jsonl --server github --http 8080")]
pub struct Args {
    /// A file that `scry export` wrote. It need not be imported
    capture: PathBuf,
    /// Which server to be, if the capture has several
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Listen at http://127.0.0.1:PORT/mcp and print that address, instead of speaking on stdin and stdout [default: a free port]
    #[arg(long, value_name = "PORT")]
    http: Option<Option<u16>>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let port = self.http.map(Option::unwrap_or_default);
        let ready = |server: &str, url: &str| {
            // The mock serves whether or not anyone reads this.
            let _ = terminal::say(url);
            terminal::warn(format_args!("serving {url} as `{server}`, until Ctrl+C"));
        };
        scry_api::mock::serve(
            &self.capture,
            self.server.as_deref(),
            port,
            |text| terminal::warn(text),
            ready,
        )?;
        Ok(ExitCode::SUCCESS)
    }
}
