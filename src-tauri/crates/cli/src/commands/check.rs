mod text;

use std::{fs, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, bail};
use scry_api::{
    checks::{self, Direct, Probe, Report, rules},
    filter,
};
use scry_home::DataDir;
use serde_json::Value;

use crate::{reading, target::TargetArgs, terminal};

/// Check a server against the protocol, by starting it or from recorded traffic
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scry check -- node server.js
  scry check --server github --junit report.xml
  scry check --url http://localhost:3000/mcp
  scry check --recorded --since 1d
  scry check --server github --mute tool-undescribed

Exits with 1 if a finding is an error.")]
pub struct Args {
    /// Start nothing, and report on recorded traffic: of every server, or of --server
    #[arg(long, conflicts_with_all = ["command", "url", "call"])]
    recorded: bool,
    /// With --recorded, only traffic since then, such as 2h or yesterday
    #[arg(long, value_name = "TIME", requires = "recorded")]
    since: Option<String>,
    /// Also call this tool, as TOOL or TOOL='{"json": "arguments"}'. No other tool is called
    #[arg(long, value_name = "TOOL[=JSON]", value_parser = call)]
    call: Vec<(String, Value)>,
    /// How long to wait for each response
    #[arg(long, value_name = "SECONDS", default_value_t = Probe::default().timeout.as_secs(),
          value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Treat a rule as muted for this check
    #[arg(long, value_name = "RULE", value_parser = rule)]
    ignore: Vec<&'static str>,
    /// Mute a rule for --server from now on, and check nothing
    #[arg(long, value_name = "RULE", value_parser = rule, requires = "server")]
    mute: Vec<&'static str>,
    /// Undo --mute
    #[arg(long, value_name = "RULE", value_parser = rule, requires = "server")]
    unmute: Vec<&'static str>,
    /// List the rules, and check nothing
    #[arg(long, conflicts_with_all = ["target", "recorded"])]
    rules: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let format = if self.json { Format::Json } else { self.format };
        let server = self.target.server.as_deref();
        if self.rules {
            if format == Format::Json {
                terminal::json(&rules::RULES)?
            } else {
                text::rules()?
            }
            return Ok(ExitCode::SUCCESS);
        }
        if !(self.mute.is_empty() && self.unmute.is_empty()) {
            return self.set_muted(data, server.context("name the server to mute it for: `--server NAME`")?);
        }
        let mut report = match self.target.is_given() {
            _ if self.recorded => self.recorded(data, server)?,
            false => {
                bail!("say what to check: `--server NAME`, `--url URL`, `-- COMMAND [ARG…]` or `--recorded`")
            }
            true => {
                let probe = Probe { timeout: Duration::from_secs(self.timeout), calls: self.call.clone() };
                checks::probe(&self.target.launch(data)?, &Direct, &probe)?
            }
        };
        checks::ignore(data, &mut report, &self.ignore)?;
        if let Some(file) = &self.junit {
            fs::write(file, report.junit()).with_context(|| format!("cannot write {}", file.display()))?;
        }
        let printed = match format {
            Format::Text => text::report(&report),
            Format::Markdown => terminal::say(report.markdown().trim_end()),
            Format::Json => terminal::json(&report),
        };
        // A reader that leaves early must not turn a failed check into a pass.
        if report.has_errors() { Ok(ExitCode::FAILURE) } else { Ok(printed.map(|()| ExitCode::SUCCESS)?) }
    }

    fn recorded(&self, data: &DataDir, server: Option<&str>) -> anyhow::Result<Report> {
        let since = self.since.as_deref().map(|since| filter::term("since", since));
        let selection = reading::select(&since.unwrap_or_default())?;
        let context = reading::context(data, &selection)?;
        let server = server.map(|typed| filter::recorded_server(&context, typed)).transpose()?;
        Ok(checks::recorded(&context, server.as_deref(), &selection)?)
    }

    fn set_muted(&self, data: &DataDir, server: &str) -> anyhow::Result<ExitCode> {
        for (rules, muted, word) in [(&self.mute, true, "Muted"), (&self.unmute, false, "Unmuted")] {
            for rule in rules {
                checks::set_muted(data, server, rule, muted)?;
                terminal::say(format_args!("{word} {rule} for `{server}`."))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn rule(id: &str) -> Result<&'static str, rules::UnknownRule> {
    rules::find(id).map(|rule| rule.id)
}

fn call(text: &str) -> anyhow::Result<(String, Value)> {
    let (tool, arguments) = text.split_once('=').unwrap_or((text, "{}"));
    let arguments = scry_api::session::parse_object("the arguments", arguments)?;
    Ok((tool.to_owned(), arguments.into()))
}
