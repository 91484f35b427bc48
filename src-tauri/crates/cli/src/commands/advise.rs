use std::process::ExitCode;

use scry_api::advice::{self, Advice, AdviceKind};
use scry_home::DataDir;

use crate::{filter_words, reading, terminal, units};

/// Of the text. JSON has them all.
const SHOWN: usize = 10;

/// Say what to change, the most worthwhile first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  scry advise\n  scry advise 'server:github since:7d' --json")]
pub struct Args {
    /// A filter for the calls to learn from. Without one, all
    query: Vec<String>,
    /// Print more than the first ten
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let query = filter_words::join(&self.query);
        let selection = reading::select(&query)?;
        let mut all = advice::list(&reading::context(data, &selection)?, &selection)?;
        for advice in &mut all {
            advice.query = format!("{} {query}", advice.query).trim_end().to_owned();
        }
        if self.json {
            terminal::json(&all)?;
            return Ok(ExitCode::SUCCESS);
        }
        if all.is_empty() {
            terminal::say("Nothing worth changing was found in these calls.")?;
        }
        let shown = if self.all { all.len() } else { all.len().min(SHOWN) };
        for (at, advice) in all[..shown].iter().enumerate() {
            terminal::say(terminal::one_line(&format!(
                "{:2}. {}: {}",
                at + 1,
                advice.server,
                advice.message
            )))?;
            terminal::say(format_args!("    {}", stake(advice)))?;
            terminal::say(format_args!("    {}\n", calls_command(&advice.query)))?;
        }
        if shown < all.len() {
            terminal::say(format_args!("`--all` prints {} more.", all.len() - shown))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn stake(advice: &Advice) -> String {
    let tokens = format!("about {} tokens", units::tokens(advice.tokens));
    let (calls, sessions) =
        (units::count(advice.calls.into(), "call"), units::count(advice.sessions.into(), "session"));
    let stake = match advice.kind {
        AdviceKind::UnusedTools if advice.calls == 0 => tokens,
        AdviceKind::UnusedTools => format!("{tokens} over {sessions}"),
        AdviceKind::Timeouts | AdviceKind::Crashes | AdviceKind::Outages => format!("{calls} in {sessions}"),
        _ => format!("{calls} in {sessions}, {tokens}"),
    };
    format!("{} {}: {stake}", units::word(advice.kind), advice.id)
}

/// What to type into a POSIX shell for these calls.
pub(super) fn calls_command(query: &str) -> String {
    terminal::one_line(&format!("scry calls '{}'", query.replace('\'', r"'\''")))
}
