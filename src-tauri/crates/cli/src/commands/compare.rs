use std::{io, process::ExitCode};

use scry_api::{
    Context, Selection,
    compare::{self, BeforeAfter, ComparedCalls, ComparedMeasure, Trend},
    reports,
};
use scry_home::DataDir;

use crate::{
    filter_words, reading,
    table::{Column::*, Table},
    terminal, units,
};

/// Compare failures, tokens and latency before and after a change
#[derive(clap::Args)]
#[command(after_help = "\
Without --at, it lists the changed definitions and new server versions that can be compared.

Example:
  scry compare
  scry compare --at definition:12
  scry compare server:github since:30d --at 2026-12-24T09:30")]
pub struct Args {
    /// Only these calls, as for `scry calls`
    query: Vec<String>,
    /// A change's id, or a time such as 2d, yesterday or 2026-12-24T09:30
    #[arg(long, value_name = "WHEN")]
    at: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let query = filter_words::join(&self.query);
        let selection = reading::select(&query)?;
        let context = reading::context(data, &selection)?;
        let Some(at) = &self.at else { return self.list(&context, &selection) };
        let mut compared = compare::around(&context, &selection, at)?;
        for side in [&mut compared.before, &mut compared.after] {
            side.query = format!("{query} {}", side.query).trim_start().to_owned();
        }
        if self.json { terminal::json(&compared) } else { print(&compared) }?;
        Ok(ExitCode::SUCCESS)
    }

    fn list(&self, context: &Context, selection: &Selection) -> anyhow::Result<ExitCode> {
        let mut moments = compare::moments(context, None, selection)?;
        if !self.query.is_empty() {
            let called = reports::called_servers(context, selection)?;
            moments.retain(|moment| called.contains(&moment.server));
        }
        if self.json {
            terminal::json(&moments)?;
        } else if moments.is_empty() {
            terminal::say("No changed definition or new version was seen. `--at` compares around any time.")?;
        } else {
            let rows = moments.into_iter().map(|it| [it.id, units::time(it.at), it.server, it.label]);
            Table::new([Left("ID"), Left("TIME"), Left("SERVER"), Sentence("CHANGE")]).print(rows)?;
            terminal::say("\n`scry compare --at ID` compares the calls before and after one.")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(compared: &BeforeAfter) -> io::Result<()> {
    let BeforeAfter { moment, at, before, after, failures, tokens, latency } = compared;
    let what = moment.as_ref().map(|it| terminal::one_line(&format!(", {}: {}", it.server, it.label)));
    terminal::say(format_args!("{}{}\n", units::time(*at), what.unwrap_or_default()))?;
    let count = |name: &str, of: fn(&ComparedCalls) -> u32| {
        [name.to_owned(), of(before).to_string(), of(after).to_string()]
    };
    let measure = |name: &str, measure: &ComparedMeasure, show: fn(f64) -> String| {
        let [before, after] = [measure.before, measure.after].map(|it| it.map_or("-".to_owned(), show));
        [name.to_owned(), before, after]
    };
    Table::new([Left(""), Right("BEFORE"), Right("AFTER")]).print([
        count("Tool calls", |side| side.calls),
        count("Sessions", |side| side.sessions),
        measure("Failures", failures, |share| format!("{share:.1}%")),
        measure("Tokens per call", tokens, |mean| units::tokens(mean.round() as u64)),
        measure("Latency", latency, units::duration),
    ])?;
    terminal::say("")?;
    let measures = [failures, tokens, latency];
    measures.iter().try_for_each(|measure| terminal::say(&measure.summary))?;
    if measures.iter().any(|measure| measure.verdict != Trend::NotEnoughCalls) {
        terminal::say(
            "\nRanges are 95% intervals, for the same mix of tools. They show a difference, not its cause.",
        )?;
    }
    Ok(())
}
