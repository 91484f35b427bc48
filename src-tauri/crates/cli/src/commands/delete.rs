use std::process::ExitCode;

use scry_api::{
    Context,
    retention::{Deleted, Deleter, Deletion},
};
use scry_home::DataDir;

use crate::{terminal, units};

/// Delete calls, a server's history or all traces, pinned or not. The library stays
///
/// With a call go its lines of stderr, and the prompt, thinking and answers of its turn.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry delete 42\n  scry delete --server github --yes")]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Args {
    /// Ids from `scry calls`
    #[arg(value_name = "CALL_ID", group = "what")]
    calls: Vec<i64>,
    /// All that is recorded of this server, in every project
    #[arg(long, value_name = "NAME", group = "what")]
    server: Option<String>,
    /// Every call, connection and turn
    #[arg(long, group = "what")]
    all: bool,
    /// Needed with --server and --all
    #[arg(long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let mut deleter = open(data)?;
        let deletion = match self.server {
            Some(name) => deleter.server(name)?,
            None if self.all => Deletion::Everything,
            None => Deletion::Calls(self.calls),
        };
        if !self.yes && !matches!(deletion, Deletion::Calls(_)) {
            let calls = units::count(deleter.count(&deletion)?, "call");
            anyhow::bail!("this deletes {calls} for good, pinned or not. Add --yes to do so");
        }
        report(deleter.delete(&deletion)?, self.json)
    }
}

pub fn open(data: &DataDir) -> scry_api::Result<Deleter> {
    Deleter::open(&Context::new(data), |error| {
        terminal::warn(format_args!("some traffic cannot be indexed, and so is not deleted: {error}"));
    })
}

pub fn report(deleted: Deleted, as_json: bool) -> anyhow::Result<ExitCode> {
    if as_json {
        terminal::json(&deleted)?;
    } else {
        let (calls, freed) = (units::count(deleted.calls, "call"), units::size(deleted.freed_bytes as i64));
        let shortened = match deleted.shortened_calls {
            0 => String::new(),
            calls => format!(", cut the large payloads of {},", units::count(calls, "call")),
        };
        terminal::say(format_args!("Deleted {calls}{shortened} and freed {freed}."))?;
    }
    Ok(ExitCode::SUCCESS)
}
