use std::process::ExitCode;

use scry_api::advice::{self, Advice, AdviceKind};
use scry_home::{DataDir, Os};

use super::rules::{self, Adding};
use crate::{filter_words, reading, terminal, units};

/// Of the text. JSON has them all.
const SHOWN: usize = 10;

/// Say what to change, the most worthwhile first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  scry advise\n  scry advise 'server:github since:7d' --json\n  scry advise --apply 49735941a9-5d1c02be"
)]
pub struct Args {
    /// A filter for the calls to learn from. Without one, all
    query: Vec<String>,
    /// Print more than the first ten
    #[arg(long)]
    all: bool,
    /// Add the rule that was shown with this id. Give the same filter as then
    #[arg(long, value_name = "ID", conflicts_with = "all")]
    apply: Option<String>,
    /// With --apply, show what the rule would do, and add nothing
    #[arg(long, requires = "apply")]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let query = filter_words::join(&self.query);
        let selection = reading::select(&query)?;
        let context = reading::context(data, &selection)?;
        if let Some(id) = &self.apply {
            let adding = Adding { dry_run: self.dry_run, json: self.json };
            rules::add(data, advice::proposal(&context, &selection, id)?, adding)?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut all = advice::list(&context, &selection)?;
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
            terminal::say(format_args!("    {}", calls_command(&advice.query)))?;
            if let Some(rule) = advice.rule.as_ref().filter(|_| advice.answered_by.is_none()) {
                terminal::say(format_args!("    Rule: {}", rule.summary()))?;
                rule.action.text().map_or(Ok(()), rules::quoted)?;
                let filter =
                    if query.is_empty() { String::new() } else { format!(" {}", shell_word(&query)) };
                terminal::say(format_args!("    scry advise{filter} --apply {}", advice.id))?;
            }
            terminal::say("")?;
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
    format!("scry calls {}", shell_word(query))
}

fn shell_word(text: &str) -> String {
    terminal::one_line(&Os::CURRENT.quoted(text))
}
