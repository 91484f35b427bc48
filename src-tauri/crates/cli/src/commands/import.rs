mod capture;

use std::{path::PathBuf, process::ExitCode};

use indicatif::{ProgressBar, ProgressStyle};
use scry_api::{
    Context,
    imports::{self, ImportStatus},
};
use scry_home::DataDir;
use serde::Serialize;

use crate::{terminal, units};

/// Read a client's transcripts, to learn which agent made each call, or a teammate's capture
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry import claude-code\n  scry import capture github.jsonl")]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    ClaudeCode(ClaudeCode),
    Capture(capture::Args),
}

/// Import Claude Code's history, and follow it from then on
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry import claude-code\n  scry import claude-code --forget")]
struct ClaudeCode {
    /// The client's config directory [default: $CLAUDE_CONFIG_DIR, else ~/.claude]
    #[arg(conflicts_with_all = ["off", "forget"])]
    dir: Option<PathBuf>,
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[serde(flatten)]
    status: ImportStatus,
    lines_read: u64,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let args = match self.source {
            Source::ClaudeCode(args) => args,
            Source::Capture(args) => return args.run(data),
        };
        let (mut context, mut lines_read) = (Context::new(data), 0);
        if args.forget || args.off {
            imports::stop(&context, args.forget)?;
        } else {
            imports::follow(&context, args.dir)?;
            lines_read = import(&mut context)?;
        }
        let status = imports::status(&context)?;
        status.problems.iter().for_each(terminal::warn);
        if status.unreadable_lines > 0 && !status.following.is_empty() {
            terminal::warn(format_args!(
                "could not read all of {}",
                units::count(status.unreadable_lines as u64, "line")
            ));
        }
        let understood_nothing = status.turns == 0 && status.files > 0 && !status.problems.is_empty();
        if args.json {
            terminal::json(&Report { status, lines_read })?;
        } else if args.forget {
            terminal::say("Scry no longer reads transcripts, and has erased all that came from them.")?;
        } else if args.off {
            terminal::say(
                "Scry no longer reads transcripts. What it imported stays until you add --forget.",
            )?;
        } else {
            summarise(&status, lines_read)?;
        }
        Ok(ExitCode::from(u8::from(understood_nothing)))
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

fn summarise(status: &ImportStatus, lines_read: u64) -> std::io::Result<()> {
    let count = |number: i64, noun| units::count(number as u64, noun);
    terminal::say(format_args!(
        "Read {}. Scry knows {} with {} and {}, {} of them also seen on the wire.",
        units::count(lines_read, "new line"),
        count(status.sessions, "session"),
        count(status.turns, "turn"),
        count(status.mcp_calls, "MCP call"),
        status.wire_calls,
    ))?;
    terminal::say(format_args!("Following {}. Add --off to stop.", status.following.join(", ")))
}
