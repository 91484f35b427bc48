use std::{collections::HashSet, process::ExitCode};

use scry_api::{
    Selection, filter,
    runs::{self, Cause, Run},
};
use scry_home::DataDir;

use crate::{
    reading,
    table::{Column::*, Table},
    terminal, units,
};

/// List connections to servers, newest first, and say why any failed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry connections --server github --json")]
pub struct Args {
    /// Only this server's connections
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// How many to list; 0 for all
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = reading::context(data, &Selection::all())?;
        let server = self.server.map(|typed| filter::server_meant(&context, &typed)).transpose()?;
        // One more tells whether the list is cut.
        let asked = if self.limit == 0 { 0 } else { self.limit.saturating_add(1) };
        let mut runs = runs::list(&context, server.as_deref(), None, asked)?;
        if asked > 0 && runs.len() > self.limit as usize {
            runs.pop();
            reading::warn_of_limit(runs.len(), None, "run");
        }
        if self.json {
            terminal::json(&runs)?;
            return Ok(ExitCode::SUCCESS);
        }
        match &server {
            _ if !runs.is_empty() => {}
            Some(name) => terminal::say(format_args!(
                "No connections of `{name}` recorded. `scry connections` lists those of every server."
            ))?,
            None => terminal::say(
                "No connections recorded. Run `scry wrap` in a project, then restart its MCP client.",
            )?,
        }
        let columns = [
            Right("ID"),
            Left("STARTED"),
            Left("SERVER"),
            Left("CLIENT"),
            Left("PROTOCOL"),
            Right("CALLS"),
            Left("STATE"),
            Left("PROBLEM"),
            Left("COMMAND"),
        ];
        Table::new(columns).print(runs.iter().map(row))?;
        // The cause is what the reader came for, and it does not fit a cell.
        let mut explained = HashSet::new();
        for Run { connection: run, diagnosis } in &runs {
            let Some(found) = diagnosis.as_ref().filter(|_| explained.insert(&run.server)) else { continue };
            terminal::say(format_args!("\nRun {} of `{}`: {}", run.id, run.server, found.message))?;
            terminal::say(format_args!("  Fix: {}", found.fix))?;
            if found.cause != Cause::StdoutNoise {
                run.stderr_tail.lines().try_for_each(|line| terminal::say(format_args!("  | {line}")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn row(Run { connection: run, diagnosis }: &Run) -> [String; 9] {
    let ending = match (run.exit_code, run.signal) {
        (Some(code), _) => format!(", exit {code}"),
        (_, Some(signal)) => format!(", signal {signal}"),
        _ => String::new(),
    };
    [
        run.id.to_string(),
        units::time(run.started_at),
        run.server.clone(),
        run.client.clone().unwrap_or_default(),
        run.protocol_version.clone().unwrap_or_default(),
        run.calls.to_string(),
        units::word(run.state) + &ending,
        diagnosis.as_ref().map(|found| units::word(found.cause)).unwrap_or_default(),
        run.command.join(" "),
    ]
}
