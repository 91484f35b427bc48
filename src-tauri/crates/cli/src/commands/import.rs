mod capture;

use std::{path::PathBuf, process::ExitCode};

use clap::{ArgMatches, Command, error::ErrorKind};
use indicatif::{ProgressBar, ProgressStyle};
use scry_api::{
    Context,
    imports::{self, CLIENTS, ClientHistory, ImportState},
};
use scry_home::DataDir;
use serde::Serialize;

use crate::{terminal, units};

/// Read your clients' history, to learn which agent made each call, or a teammate's capture
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scry import all\n  scry import codex\n  scry import capture github.jsonl"
)]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Import the history of every client that has some here, and follow it from then on
    #[command(after_help = "Example:\n  scry import all\n  scry import all --forget")]
    All(Options),
    #[command(flatten)]
    Client(OneClient),
    Capture(capture::Args),
}

#[derive(clap::Args)]
struct Options {
    /// Stop following, and keep what has been imported
    #[arg(long)]
    off: bool,
    /// Stop following, and erase what has been imported
    #[arg(long)]
    forget: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct InFolder {
    #[arg(conflicts_with_all = ["off", "forget"])]
    dir: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

/// A subcommand for each client.
struct OneClient(String, InFolder);

impl clap::FromArgMatches for OneClient {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let (id, matches) = matches.subcommand().ok_or(clap::Error::new(ErrorKind::MissingSubcommand))?;
        Ok(Self(id.to_owned(), InFolder::from_arg_matches(matches)?))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl clap::Subcommand for OneClient {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(CLIENTS.map(|client| {
            let (id, name) = (client.id, client.name);
            <InFolder as clap::Args>::augment_args(Command::new(id))
                .about(format!("Import {name}'s history, and follow it from then on"))
                .after_help(format!("Example:\n  scry import {id}\n  scry import {id} --forget"))
                .mut_arg("dir", |dir| {
                    dir.help(format!("{name}'s own folder [default: {}]", client.usual_dir()))
                })
        }))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        CLIENTS.iter().any(|client| client.id == name)
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(flatten)]
    state: ImportState,
    lines_read: u64,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let (client, dir, options) = match self.source {
            Source::All(options) => (None, None, options),
            Source::Client(OneClient(id, InFolder { dir, options })) => (Some(id), dir, options),
            Source::Capture(args) => return args.run(data),
        };
        let (client, mut context, mut lines_read) = (client.as_deref(), Context::new(data), 0);
        if options.forget || options.off {
            imports::stop(&context, client, options.forget)?;
        } else {
            imports::follow(&context, client, dir)?;
            lines_read = import(&mut context)?;
        }
        let state = imports::state(&context, client)?;
        state.total.problems.iter().for_each(terminal::warn);
        if state.total.unreadable_lines > 0 && !state.total.following.is_empty() {
            let lines = units::count(state.total.unreadable_lines as u64, "line");
            terminal::warn(format_args!("could not read all of {lines}"));
        }
        let understood_nothing = |history: &ClientHistory| {
            let status = &history.status;
            status.turns == 0 && (status.files > 0 || history.found) && !status.problems.is_empty()
        };
        let code = ExitCode::from(u8::from(state.clients.iter().any(understood_nothing)));
        let whose = if client.is_some() { state.clients[0].name } else { "any client" };
        if options.json {
            terminal::json(&Report { state, lines_read })?;
        } else if options.forget {
            terminal::say(format_args!(
                "Scry no longer reads {whose}'s history, and has erased all that came from it."
            ))?;
        } else if options.off {
            terminal::say(format_args!(
                "Scry no longer reads {whose}'s history. What it imported stays until you add --forget."
            ))?;
        } else {
            summarise(&state, lines_read)?;
        }
        Ok(code)
    }
}

/// Returns how many lines it read. The bar draws only on a terminal.
fn import(context: &mut Context) -> anyhow::Result<u64> {
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("Importing {wide_bar} {bytes} of {total_bytes}")?);
    let lines = imports::read(context, |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    bar.finish_and_clear();
    Ok(lines?)
}

fn summarise(state: &ImportState, lines_read: u64) -> std::io::Result<()> {
    if state.total.following.is_empty() {
        let names = Vec::from_iter(state.clients.iter().map(|history| history.name)).join(", ");
        return terminal::say(format_args!(
            "Found no history of {names}. If one is elsewhere, name its folder: scry import codex DIR"
        ));
    }
    terminal::say(format_args!("Read {}.", units::count(lines_read, "new line")))?;
    let count = |number: i64, noun| units::count(number as u64, noun);
    for ClientHistory { name, status, .. } in
        state.clients.iter().filter(|it| !it.status.following.is_empty())
    {
        terminal::say(format_args!(
            "{name}: {} with {} and {}, {} of them also recorded.",
            count(status.sessions, "session"),
            count(status.turns, "turn"),
            count(status.mcp_calls, "MCP call"),
            status.wire_calls,
        ))?;
    }
    terminal::say(format_args!("Following {}. Add --off to stop.", state.total.following.join(", ")))
}
