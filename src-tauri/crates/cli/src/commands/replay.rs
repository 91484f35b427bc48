mod report;

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode};

use anyhow::{Context, bail};
use scry_configs::Machine;
use scry_home::DataDir;
use scry_host::{Environment, Error, ItemKind, Launch, Recipe, Recorded, ServerKey, Target, Verdict};
use scry_traces::{Page, Selection, Traces};
use scry_wire::Redactor;

use self::report::{Entry, Report};
use super::call::given_or_stdin;
use crate::{
    attending::{self, SessionArgs},
    reading,
    target::TargetArgs,
    terminal,
};

/// Send recorded calls again and show what changed; exits 0 only if every one is the same
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("calls").required(true),
    after_help = "Without a server or a command, each call goes to its server as today's config starts it.\n\n\
        Example:\n  scry replay 42 --args '{\"q\": \"timeout\"}'\n  \
        scry replay --query 'server:shop since:yesterday status:ok' -- node build/server.js"
)]
pub struct Args {
    /// An id from `scry calls`
    #[arg(group = "calls")]
    call_id: Option<i64>,
    /// Or every tool call, prompt and resource read that this filter finds, oldest first
    #[arg(long, group = "calls", allow_hyphen_values = true)]
    query: Option<String>,
    /// Send these arguments instead, as a JSON object; `-` reads them from stdin
    #[arg(long, value_name = "JSON", conflicts_with = "query")]
    args: Option<String>,
    /// Also call tools that are not marked read-only
    #[arg(long)]
    yes: bool,
    /// Do not compare members with this name, such as a timestamp; may be repeated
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

/// The calls to send to one server, by the server's name and project.
type Batches = BTreeMap<(String, Option<PathBuf>), Vec<i64>>;

impl Args {
    pub fn run(mut self, data: &DataDir) -> anyhow::Result<ExitCode> {
        self.args = self.args.take().map(given_or_stdin).transpose()?;
        let selection = reading::select(self.query.as_deref().unwrap_or_default())?;
        let traces = reading::open(data, &selection)?;
        let mut report = Report::new(self.json);
        let batches = self.choose(&traces, &selection, self.target.is_given(), &mut report)?;
        // Every server is found before any is started, so that a mistake sends nothing.
        let find = |(server, project): &(String, Option<PathBuf>)| match self.target.is_given() {
            true => self.target.find(data),
            false => todays_entry(data, server, project.clone()),
        };
        let recipes = batches.keys().map(find).collect::<anyhow::Result<Vec<_>>>()?;
        let replayer = Replayer { args: &self, data, traces: &traces, redactor: attending::redactor(data)? };
        attending::block_on(async {
            for (recipe, calls) in recipes.iter().zip(batches.values()) {
                replayer.run(recipe, calls, &mut report).await?;
            }
            Ok(())
        })?;
        report.finish()
    }

    fn choose(
        &self,
        traces: &Traces,
        selection: &Selection,
        one_target: bool,
        report: &mut Report,
    ) -> anyhow::Result<Batches> {
        let calls = match self.call_id {
            Some(id) => {
                vec![traces.call(id).context("cannot replay that call; `scry calls` lists their ids")?]
            }
            None => traces.calls(selection, Page { descending: false, ..Page::newest(0) })?,
        };
        let (mut batches, here) = (Batches::new(), std::env::current_dir().ok());
        for call in calls.into_iter().filter(|call| self.call_id.is_some() || Recorded::is_work(call)) {
            let recorded = Recorded::load(traces, call.id)?;
            match recorded.request(self.args.as_deref()) {
                Err(error) if self.call_id.is_some() => return Err(advise(error)),
                // Otherwise each run would replay the runs before it too, and what a check sent to provoke.
                _ if self.query.is_some() && recorded.is_synthetic => {}
                Err(error) => report.add(Entry::unsent(&call, Verdict::Skipped, error))?,
                Ok(_) if self.query.is_some() && !recorded.is_comparable() => {
                    report.add(Entry::unsent(
                        &call,
                        Verdict::Skipped,
                        "it has no whole answer to compare with",
                    ))?;
                }
                Ok(_) => {
                    let ServerKey { name, project } = recorded.server(here.as_deref());
                    batches.entry((name, project.filter(|_| !one_target))).or_default().push(call.id);
                }
            }
        }
        if one_target && batches.len() > 1 {
            let servers: Vec<_> = batches.keys().map(|(server, _)| server.as_str()).collect();
            bail!(
                "the query finds calls to several servers ({}). Add `server:NAME` to it",
                servers.join(", ")
            );
        }
        Ok(batches)
    }
}

fn todays_entry(data: &DataDir, server: &str, project: Option<PathBuf>) -> anyhow::Result<Recipe> {
    Target::Configured { name: server.into(), project }.find(data).map_err(|error| match error {
        Error::UnknownServer { .. } => anyhow::anyhow!(
            "no config of the call's project defines `{server}` today, and Scry never runs a command from a \
             recording. Add `--server NAME`, `--url URL` or `-- COMMAND [ARG…]`"
        ),
        error => error.into(),
    })
}

fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::Masked { .. } => {
            anyhow::anyhow!("{error}. Give all its arguments, with the real values, in --args")
        }
        Error::NotReadOnly { .. } => anyhow::anyhow!("{error}. Add --yes to send it anyway"),
        error => error.into(),
    }
}

struct Replayer<'a> {
    args: &'a Args,
    data: &'a DataDir,
    traces: &'a Traces,
    redactor: Redactor,
}

impl Replayer<'_> {
    async fn run(&self, recipe: &Recipe, calls: &[i64], report: &mut Report) -> anyhow::Result<()> {
        let launch = recipe.launch(self.data, &Environment::inherited())?;
        terminal::warn(format_args!(
            "starting `{}`: {}",
            recipe.name,
            recipe.shown(&Machine::current(self.data)?)
        ));
        let mut left = calls;
        while !left.is_empty() {
            left = &left[self.run_once(&launch, left, report).await?..];
        }
        Ok(())
    }

    /// Starts the server and sends it the first of `calls`, and as many more as it can. Returns how many that was.
    async fn run_once(&self, launch: &Launch, calls: &[i64], report: &mut Report) -> anyhow::Result<usize> {
        let load = |id: &i64| -> anyhow::Result<_> {
            let recorded = Recorded::load(self.traces, *id)?;
            Ok((self.args.session.options(self.data, recorded.handshake.clone())?, recorded))
        };
        let (options, mut recorded) = load(&calls[0])?;
        let session = match attending::start(self.data, launch, options.clone()).await? {
            Ok(session) => session,
            Err(_) => {
                for id in calls {
                    report.add(Entry::unsent(
                        &self.traces.call(*id)?,
                        Verdict::Failed,
                        "the server did not start",
                    ))?;
                }
                return Ok(calls.len());
            }
        };
        let (tools, _) = session.list_as_far_as_possible(ItemKind::Tool).await;
        let mut done = 0;
        loop {
            let (entry, goes_on) =
                match recorded.request(self.args.args.as_deref())?.approved(&tools, self.args.yes) {
                    Ok(request) => {
                        let outcome = session.request(request).await.outcome(Some(&self.redactor));
                        let judged = recorded.judge(&outcome, &self.redactor, &self.args.ignore);
                        // One crash is one failure, not a failure of every call after it.
                        let goes_on = outcome.is_answered();
                        (Entry::sent(&recorded.call, judged, outcome)?, goes_on)
                    }
                    Err(error) => (Entry::unsent(&recorded.call, Verdict::Unapproved, advise(error)), true),
                };
            done += 1;
            match calls.get(done).filter(|_| goes_on).map(load).transpose()? {
                // A server may offer other tools to another client.
                Some((wanted, next)) if wanted == options => recorded = next,
                _ => {
                    report.add(entry.ending_in(session.finish().await))?;
                    return Ok(done);
                }
            }
            report.add(entry)?;
        }
    }
}
