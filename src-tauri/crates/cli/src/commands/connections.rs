use std::{collections::HashSet, process::ExitCode};

use scry_api::{
    Selection, filter,
    runs::{self, Cause, LiveServer, Run},
};
use scry_home::DataDir;
use scry_wire::RestartCause;
use serde::Serialize;

use crate::{
    reading,
    table::{Column::*, Table},
    terminal, units,
};

/// List connections to servers, newest first, with what the running ones cost and why any failed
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

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    run: &'a Run,
    /// Null unless it is running.
    live: Option<&'a LiveServer>,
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
            reading::warn_of_limit(runs.len(), None, "connection");
        }
        let mut live = runs::live(&context, None)?;
        live.retain(|live| runs.iter().any(|run| run.connection.id == live.connection_id));
        if self.json {
            let listed = runs.iter().map(|run| Listed {
                run,
                live: live.iter().find(|live| live.connection_id == run.connection.id),
            });
            terminal::json(&Vec::from_iter(listed))?;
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
        print_live(&live)?;
        // The cause is what the reader came for, and it does not fit a cell.
        let mut explained = HashSet::new();
        for Run { connection: run, diagnosis } in &runs {
            let Some(found) = diagnosis.as_ref().filter(|_| explained.insert(&run.server)) else { continue };
            terminal::say(format_args!("\nConnection {} of `{}`: {}", run.id, run.server, found.message))?;
            if let Some(tries) = run.gave_up_after {
                terminal::say(format_args!("  Keep-alive gave up after {tries} failures in a row."))?;
            }
            terminal::say(format_args!("  Fix: {}", found.fix))?;
            if found.cause != Cause::StdoutNoise {
                run.stderr_tail.lines().try_for_each(|line| terminal::say(format_args!("  | {line}")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print_live(servers: &[LiveServer]) -> std::io::Result<()> {
    if servers.is_empty() {
        return Ok(());
    }
    terminal::say("\nRunning now")?;
    let columns =
        [Right("ID"), Left("SERVER"), Right("MEMORY"), Right("PROCESSES"), Right("START-UP"), Right("IDLE")];
    Table::new(columns).print(servers.iter().map(|live| {
        [
            live.connection_id.to_string(),
            live.server.clone(),
            live.memory_bytes.map(|bytes| units::size(bytes as i64)).unwrap_or_default(),
            live.memory_bytes.map(|_| live.processes.to_string()).unwrap_or_default(),
            live.startup_ms.map(units::duration).unwrap_or_default(),
            match live.idle_ms as u64 / 1000 {
                seconds @ ..60 => format!("{seconds} s"),
                seconds @ ..7200 => format!("{} min", seconds / 60),
                seconds => format!("{} h", seconds / 3600),
            },
        ]
    }))?;
    for live in servers {
        let Some(code) = &live.older_code else { continue };
        terminal::say(format_args!(
            "\nConnection {} of `{}` has older code than is on disk: {} changed at {}.",
            live.connection_id,
            live.server,
            code.file,
            units::time(code.changed_at)
        ))?;
        terminal::say(match live.kept_alive {
            true => "  Fix: Run `scry restart` with its name.",
            false => {
                "  Fix: Reconnect it in its client. With a `--keep-alive` rule, `scry restart` does that."
            }
        })?;
    }
    Ok(())
}

fn row(Run { connection: run, diagnosis }: &Run) -> [String; 9] {
    let ending = match (run.exit_code, run.signal) {
        (Some(code), _) => format!(", exit {code}"),
        (_, Some(signal)) => format!(", signal {signal}"),
        _ => String::new(),
    };
    let why = match run.restart_cause {
        Some(RestartCause::Crash) => "a crash",
        Some(RestartCause::Files) => "changed files",
        _ => "a restart",
    };
    let origin = run.continues.map(|earlier| format!(" (after {earlier}, for {why})")).unwrap_or_default();
    [
        run.id.to_string(),
        units::time(run.started_at),
        run.server.clone(),
        run.client.clone().unwrap_or_default(),
        run.protocol_version.clone().unwrap_or_default(),
        run.calls.to_string(),
        units::word(run.state) + &ending + &origin,
        diagnosis.as_ref().map(|found| units::word(found.cause)).unwrap_or_default(),
        run.command.join(" "),
    ]
}
