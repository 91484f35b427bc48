mod junit;
mod report;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, anyhow, ensure};
use clap::builder::Resettable;
use scry_api::replay::{self, Batch, Calls, CaptureTest, FreshRules, ReplayOptions};
use scry_home::{DataDir, files};

use self::report::Report;
use super::call::given_or_stdin;
use crate::{
    reading,
    session::{self, SessionArgs},
    target::TargetArgs,
    terminal, units,
};

/// Send recorded calls again and show what changed; exits 0 only if every one is the same
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("calls").required(true),
    // For a capture, `--server` may pick a recorded server while a URL or a command says where it is now.
    mut_group("target", |group| group.multiple(true)),
    mut_arg("url", |url| url.conflicts_with("command")),
    mut_arg("server", |server| server.conflicts_with(Resettable::Reset).help(
        "One server of a capture. Without a URL or a command, a server of this folder's configs or your own"
    )),
    after_help = "Without a server or a command, each call goes to its server as today's config starts it.\n\n\
        Example:\n  scry replay tests/shop.jsonl --yes --junit report.xml -- node build/server.js\n  \
        scry replay 42 --args '{\"q\": \"timeout\"}'\n  \
        scry replay --query 'server:shop since:yesterday status:ok' -- node build/server.js"
)]
pub struct Args {
    /// A file from `scry export`, or an id from `scry calls`
    #[arg(group = "calls", value_name = "CAPTURE|CALL_ID", value_hint = clap::ValueHint::FilePath)]
    subject: Option<PathBuf>,
    /// Or every tool call, prompt and resource read that this filter finds, oldest first
    #[arg(long, group = "calls", allow_hyphen_values = true)]
    query: Option<String>,
    /// Send these arguments instead, as a JSON object; `-` reads them from stdin
    #[arg(long, value_name = "JSON", conflicts_with = "query")]
    args: Option<String>,
    /// Also call tools that are not marked read-only
    #[arg(long)]
    yes: bool,
    /// Write the new results and definitions into the capture
    #[arg(long, conflicts_with = "query")]
    update: bool,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Fail a call that takes longer than this, such as 500ms or 2s
    #[arg(long, value_name = "SPAN", value_parser = span)]
    budget: Option<Duration>,
    /// Fill a masked argument from the environment; may be repeated
    #[arg(long, value_name = "NAME=VARIABLE", value_parser = pair)]
    arg_env: Vec<(String, String)>,
    /// Say where a recorded folder is now; may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    map: Vec<(String, String)>,
    /// Take members with this name, or text that matches /PATTERN/, as fresh on each run; may be repeated
    #[arg(long, value_name = "NAME|/PATTERN/")]
    fresh: Vec<String>,
    /// Never take those as fresh; may be repeated
    #[arg(long, value_name = "NAME|/PATTERN/")]
    stable: Vec<String>,
    /// Do not compare members with this name; may be repeated
    #[arg(long, value_name = "NAME")]
    ignore: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let call_id = self.subject.as_ref().and_then(|subject| subject.to_str()?.parse().ok());
        let capture = self.subject.as_deref().filter(|_| call_id.is_none());
        let is_capture =
            |path: &PathBuf| capture.is_some_and(|it| files::resolve(it) == files::resolve(path));
        ensure!(!self.junit.iter().any(is_capture), "--junit names the capture itself, and would replace it");
        let mut report = Report::new(self.json);
        let ran = match capture {
            Some(path) => self.run_capture(data, path, &mut report),
            None => self.run_stored(data, call_id, &mut report),
        };
        // Also after an error, or CI would show the report of the run before.
        if let Some(path) = &self.junit {
            let name = capture.map_or("scry replay".into(), |capture| capture.display().to_string());
            let xml = junit::xml(&name, &report.replays, ran.as_ref().err());
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            folder
                .and_then(|()| std::fs::write(path, xml))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        ran
    }

    fn run_capture(&self, data: &DataDir, path: &Path, report: &mut Report) -> anyhow::Result<ExitCode> {
        ensure!(
            self.args.is_none(),
            "--args is for one stored call. A capture takes `--arg-env NAME=VARIABLE`"
        );
        let test = match self.target.server.as_deref() {
            Some(server) if !self.target.is_outside_configs() => {
                CaptureTest::open_for_config(data, path, server)
            }
            server => CaptureTest::open(data, path, server),
        }?;
        let (options, target) = (self.options(data)?, self.target.is_given().then(|| self.target.find(data)));
        test.plan().notes.iter().for_each(terminal::warn);
        let run = test.run_in_terminal(target.transpose()?, &options, &mut |step| report.add(step))?;
        // Before anything more is printed, so that a reader who has left does not stop it.
        let accepted = self.update.then(|| test.accept(&run));
        report.finish()?;
        match accepted {
            Some(Ok(0)) => terminal::warn(format_args!("{} is up to date", path.display())),
            Some(Ok(count)) => terminal::warn(format_args!(
                "updated {} in {}",
                units::count(count.into(), "call"),
                path.display()
            )),
            Some(Err(error)) if run.can_be_accepted() => return Err(error.into()),
            Some(Err(error)) => terminal::warn(error),
            None => {}
        }
        report.exit_code(self.update && run.can_be_accepted(), "export the capture without it")
    }

    fn run_stored(
        &self,
        data: &DataDir,
        call_id: Option<i64>,
        report: &mut Report,
    ) -> anyhow::Result<ExitCode> {
        ensure!(!self.update, "--update is for a capture. `scry export QUERY --output FILE` makes one");
        let is_twice = self.target.server.is_some() && self.target.is_outside_configs();
        ensure!(
            !is_twice,
            "--server cannot be used with a URL or a command, unless it picks a capture's server"
        );
        let arguments = self.args.clone().map(given_or_stdin).transpose()?;
        let selection = reading::select(self.query.as_deref().unwrap_or_default())?;
        let context = reading::context(data, &selection)?;
        let batch = Batch {
            calls: call_id.map_or(Calls::Query(&selection), |id| Calls::One(id, arguments.as_deref())),
            target: self.target.is_given().then(|| self.target.find(data)).transpose()?,
            options: &self.options(data)?,
        };
        batch.run(&context, &mut |step| report.add(step))?;
        report.finish()?;
        report.exit_code(false, "add `-id:ID` to the query")
    }

    fn options(&self, data: &DataDir) -> anyhow::Result<ReplayOptions> {
        let secret = |(name, variable): &(String, String)| {
            let value = std::env::var(variable).ok().filter(|value| !value.is_empty());
            // What follows the sign may be the secret itself, given by mistake.
            let unset = || anyhow!("the variable that `--arg-env {name}=…` names is not set, or is empty");
            Ok((name.clone(), value.ok_or_else(unset)?))
        };
        let moved = |(old, new): &(String, String)| {
            let trimmed = |path: &str| path.trim_end_matches(['/', '\\']).to_owned();
            Ok((trimmed(old), trimmed(&files::resolve(&std::path::absolute(new)?).display().to_string())))
        };
        Ok(ReplayOptions {
            keeps_handshakes: !self.session.chooses_handshake(),
            consent: self.yes,
            ignored: self.ignore.clone(),
            rules: FreshRules::new(&self.fresh, &self.stable)?,
            secrets: self.arg_env.iter().map(secret).collect::<anyhow::Result<_>>()?,
            paths: self.map.iter().map(moved).collect::<anyhow::Result<_>>()?,
            budget: self.budget,
            ..ReplayOptions::new(self.session.options(data)?, session::listener())
        })
    }
}

fn span(text: &str) -> Result<Duration, &'static str> {
    let micros =
        replay::span(text).and_then(|micros| u64::try_from(micros).ok()).filter(|micros| *micros > 0);
    micros.map(Duration::from_micros).ok_or("give a span such as 500ms or 2s")
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(left, right)| !left.is_empty() && !right.is_empty());
    pair.map(|(left, right)| (left.into(), right.into())).ok_or("give two words with `=` between them")
}
