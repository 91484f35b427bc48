//! Replaying one stored call or all that a query finds, with as few processes as will do.

use std::{collections::BTreeMap, path::PathBuf};

use scry_db::Call;
use scry_host::{Direct, Error as HostError, Judged, Recorded, ServerKey, ServerSpec, Verdict};
use scry_query::calls::{self, Page};

use super::{
    load,
    runner::{Case, Runner, Script, advise},
    step::{Replay, ReplayOptions, Report, Step},
};
use crate::{Context, Error, Result, Selection, launch, session};

pub struct Batch<'a> {
    pub calls: Calls<'a>,
    /// `None` sends each call to its server as today's config starts it.
    pub target: Option<ServerSpec>,
    pub options: &'a ReplayOptions,
}

#[derive(Clone, Copy)]
pub enum Calls<'a> {
    /// With the arguments to send in place of its own.
    One(i64, Option<&'a str>),
    /// Its tool calls, prompts and resource reads, oldest first.
    Query(&'a Selection),
}

/// What to send to each server, by its name and project.
type Groups = BTreeMap<(String, Option<PathBuf>), Vec<Script>>;

impl Batch<'_> {
    /// It blocks, and reports each step as it is taken.
    pub fn run(&self, context: &Context, report: Report) -> Result<()> {
        let groups = self.group(context, report)?;
        // Every server is found before any is started, so that a mistake sends nothing.
        let specs = groups.keys().map(|(server, project)| self.spec(context, server, project.clone()));
        for (spec, scripts) in specs.collect::<Result<Vec<_>>>()?.into_iter().zip(groups.values()) {
            let launch = launch::from_terminal(context.data(), &spec)?;
            let launch = if self.options.secrets.is_empty() { launch } else { launch.unrecorded() };
            report(Step::Starting { command: launch::shown(context.data(), &spec)?, server: spec.name });
            let mut runner = Runner::new(&Direct, self.options, report, &Vec::from_iter(scripts));
            runner.edited = self.edited();
            for script in scripts {
                session::block_on(runner.run(&launch, script))??;
            }
        }
        Ok(())
    }

    fn group(&self, context: &Context, report: Report) -> Result<Groups> {
        let is_query = matches!(self.calls, Calls::Query(_));
        let (mut groups, here) = (Groups::new(), scry_home::appimage::working_dir().ok());
        let mut skip = |case: &Case, reason: String| {
            let judged = Judged::without_comparison(Verdict::Skipped, reason);
            report(Step::Replayed(
                case.named(Replay::of(&case.recorded.server, &case.recorded.method, judged)).into(),
            ));
        };
        for call in self.candidates(context)? {
            let case = Case { recorded: load(context, call.id)?, tool: call.tool, line: None };
            let recorded = &case.recorded;
            // Whether the right secret was given is found when the call is prepared.
            let may_be_known = !self.options.secrets.is_empty();
            let obstacle = recorded.request(self.edited()).err();
            match obstacle.filter(|error| !(may_be_known && matches!(error, HostError::Masked { .. }))) {
                Some(error) if !is_query => return Err(advise(error, self.options.in_terminal)),
                // Otherwise each run would replay the runs before it too, and what a check sent to provoke.
                _ if is_query && recorded.is_synthetic() => {}
                Some(error) => skip(&case, advise(error, self.options.in_terminal).message),
                None if is_query && !recorded.is_comparable() => {
                    skip(&case, "it has no whole response to compare with".into());
                }
                None => {
                    let ServerKey { name, project } = recorded.server(here.as_deref());
                    self.add(
                        groups.entry((name, project.filter(|_| self.target.is_none()))).or_default(),
                        case,
                    );
                }
            }
        }
        if self.target.is_some() && groups.len() > 1 {
            let servers = Vec::from_iter(groups.keys().map(|(server, _)| server.as_str())).join(", ");
            let why =
                format!("the query finds calls to several servers ({servers}). Add `server:NAME` to it");
            return Err(Error::refused(why));
        }
        Ok(groups)
    }

    fn add(&self, scripts: &mut Vec<Script>, case: Case) {
        // A server may offer other tools to another client.
        let fits = |script: &&mut Script| {
            !self.options.keeps_handshakes || script.cases[0].recorded.handshake == case.recorded.handshake
        };
        match scripts.last_mut().filter(fits) {
            Some(script) => script.cases.push(case),
            None => scripts.push(Script {
                server: case.recorded.server.clone(),
                cases: vec![case],
                ..Script::default()
            }),
        }
    }

    fn candidates(&self, context: &Context) -> Result<Vec<Call>> {
        match self.calls {
            Calls::One(id, _) => calls::get(context.db()?, id).map(|call| vec![call]).map_err(|cause| {
                Error::refused(format_args!("cannot replay that call; `scry calls` lists their ids: {cause}"))
            }),
            Calls::Query(selection) => {
                let all =
                    calls::page(context.db()?, selection, Page { descending: false, ..Page::newest(0) })?;
                Ok(all.into_iter().filter(|call| Recorded::is_work(call.direction, &call.method)).collect())
            }
        }
    }

    fn edited(&self) -> Option<&str> {
        if let Calls::One(_, arguments) = self.calls { arguments } else { None }
    }

    fn spec(&self, context: &Context, server: &str, project: Option<PathBuf>) -> Result<ServerSpec> {
        let todays_entry = || ServerKey { name: server.into(), project }.find(context.data());
        self.target.clone().map_or_else(todays_entry, Ok).map_err(|error| match error {
            HostError::UnknownServer { .. } => Error::refused(format_args!(
                "no config of the call's project defines `{server}` today, and Scry never runs a command from a \
                 recording. Add `--server NAME`, `--url URL` or `-- COMMAND [ARG…]`"
            )),
            error => error.into(),
        })
    }
}
