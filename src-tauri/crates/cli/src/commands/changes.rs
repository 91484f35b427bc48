use std::process::ExitCode;

use scry_api::{
    Context, Selection,
    definitions::{self, Drift},
    filter,
};
use scry_home::DataDir;
use serde::Serialize;

use crate::{reading, terminal, units};

/// Show how servers' tools and instructions have changed since they were accepted
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scry changes --server github\n  scry changes --accept 12\n\nExits with 1 while a change is not accepted."
)]
pub struct Args {
    /// Only this server's changes
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Accept the changes with these ids first
    #[arg(long, value_name = "ID", num_args = 1..)]
    accept: Vec<i64>,
    /// Show accepted changes too
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Version {
    #[serde(flatten)]
    drift: Drift,
    changes: Vec<Shown>,
}

#[derive(Serialize)]
struct Shown {
    tool: Option<String>,
    summary: String,
    diff: String,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = reading::context(data, &Selection::all())?;
        let server =
            self.server.as_ref().map(|typed| filter::recorded_server(&context, typed)).transpose()?;
        self.accept.iter().try_for_each(|id| definitions::accept(&context, *id))?;
        let drifts = definitions::drifts(&context, server.as_deref(), None)?;
        let waiting = drifts.iter().any(|drift| !drift.accepted);
        let shown = drifts.into_iter().filter(|drift| self.all || !drift.accepted);
        let versions = shown.map(|drift| version(&context, drift)).collect::<anyhow::Result<Vec<_>>>()?;
        if self.json {
            terminal::json(&versions)?;
        } else {
            versions.iter().try_for_each(print)?;
            if !waiting {
                terminal::say("No change waits to be accepted.")?;
            }
        }
        Ok(if waiting { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

fn version(context: &Context, drift: Drift) -> anyhow::Result<Version> {
    let changes = definitions::changes(context, drift.id)?.into_iter().map(|change| Shown {
        diff: change.diff.unified(),
        tool: change.tool,
        summary: change.summary,
    });
    Ok(Version { changes: changes.collect(), drift })
}

fn print(Version { drift, changes }: &Version) -> std::io::Result<()> {
    let client = drift.client.as_ref().map_or(String::new(), |client| format!(" by {client}"));
    let (id, server, at) = (drift.id, &drift.server, units::time(drift.first_seen));
    terminal::say(format_args!("Change {id} of `{server}`, first seen{client} at {at}\n"))?;
    for change in changes {
        terminal::say(format_args!("{}\n{}\n", change.summary, change.diff))?;
    }
    match drift.accepted {
        true => terminal::say("Accepted.\n"),
        false => terminal::say(format_args!("To accept it: scry changes --accept {id}\n")),
    }
}
