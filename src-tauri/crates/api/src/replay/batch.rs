//! Replaying one call or all that a query finds, with as few processes as will do.

use std::{collections::BTreeMap, path::PathBuf};

use scry_db::Call;
use scry_host::{
    CallResult, Error as HostError, ItemKind, Judged, Launch, Listener, Recorded, ServerKey, ServerSpec,
    SessionOptions, Verdict,
};
use scry_query::calls::{self, Page};

use super::load;
use crate::{
    Context, Error, Result, Selection, launch,
    session::{self, StartFailure},
};

pub struct Batch<'a> {
    pub calls: Calls<'a>,
    /// `None` sends each call to its server as today's config starts it.
    pub target: Option<ServerSpec>,
    pub options: SessionOptions,
    /// Each call's own handshake takes the place of that in `options`.
    pub keeps_handshakes: bool,
    /// To call tools that are not marked read-only.
    pub consent: bool,
    /// The names of the members that are not compared.
    pub ignored: &'a [String],
    pub listener: Listener,
}

#[derive(Clone, Copy)]
pub enum Calls<'a> {
    /// With the arguments to send in place of its own.
    One(i64, Option<&'a str>),
    /// Its tool calls, prompts and resource reads, oldest first.
    Query(&'a Selection),
}

pub enum Step {
    Starting { server: String, command: String },
    NotStarted(StartFailure),
    Replayed(Box<Replay>),
}

pub struct Replay {
    pub call: Call,
    pub judged: Judged,
    /// `None` if it was not sent.
    pub outcome: Option<CallResult>,
}

/// The calls to send to one server, by the server's name and project.
type Groups = BTreeMap<(String, Option<PathBuf>), Vec<Call>>;
type Report<'a, E> = &'a mut dyn FnMut(Step) -> Result<(), E>;

impl Batch<'_> {
    /// It blocks, and reports each step as it is taken.
    pub fn run<E: From<Error>>(&self, context: &Context, report: Report<E>) -> Result<(), E> {
        let groups = self.group(context, report)?;
        // Every server is found before any is started, so that a mistake sends nothing.
        let specs = groups.keys().map(|(server, project)| self.spec(context, server, project.clone()));
        for (spec, calls) in specs.collect::<Result<Vec<_>>>()?.into_iter().zip(groups.values()) {
            let launch = launch::from_terminal(context.data(), &spec)?;
            report(Step::Starting { command: launch::shown(context.data(), &spec)?, server: spec.name })?;
            let mut left = &calls[..];
            while !left.is_empty() {
                left = &left[session::block_on(self.run_once(context, &launch, left, report))??..];
            }
        }
        Ok(())
    }

    fn group<E: From<Error>>(&self, context: &Context, report: Report<E>) -> Result<Groups, E> {
        let is_query = matches!(self.calls, Calls::Query(_));
        let (mut groups, here) = (Groups::new(), std::env::current_dir().ok());
        for call in self.candidates(context)? {
            let recorded = load(context, call.id)?;
            match recorded.request(self.edited()) {
                Err(error) if !is_query => return Err(advise(error).into()),
                // Otherwise each run would replay the runs before it too, and what a check sent to provoke.
                _ if is_query && recorded.is_synthetic() => {}
                Err(error) => report(unsent(&call, Verdict::Skipped, error))?,
                Ok(_) if is_query && !recorded.is_comparable() => {
                    report(unsent(&call, Verdict::Skipped, "it has no whole response to compare with"))?;
                }
                Ok(_) => {
                    let ServerKey { name, project } = recorded.server(here.as_deref());
                    groups.entry((name, project.filter(|_| self.target.is_none()))).or_default().push(call);
                }
            }
        }
        if self.target.is_some() && groups.len() > 1 {
            let servers = Vec::from_iter(groups.keys().map(|(server, _)| server.as_str())).join(", ");
            let why =
                format!("the query finds calls to several servers ({servers}). Add `server:NAME` to it");
            return Err(Error::refused(why).into());
        }
        Ok(groups)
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

    /// Starts the server and sends it the first of `calls`, and as many more as it can. Returns how many that was.
    async fn run_once<E: From<Error>>(
        &self,
        context: &Context,
        launch: &Launch,
        calls: &[Call],
        report: Report<'_, E>,
    ) -> Result<usize, E> {
        let redactor = scry_home::redactor(context.data()).map_err(Error::from)?;
        let (mut recorded, mut options) = (load(context, calls[0].id)?, self.options.clone());
        if self.keeps_handshakes {
            options.handshake = recorded.handshake.clone();
        }
        let session = match session::start(launch, options, self.listener.clone()).await? {
            Ok(session) => session,
            Err(failure) => {
                report(Step::NotStarted(failure))?;
                calls
                    .iter()
                    .try_for_each(|call| report(unsent(call, Verdict::Failed, "the server did not start")))?;
                return Ok(calls.len());
            }
        };
        let (tools, _) = session.list_as_far_as_possible(ItemKind::Tool).await;
        let mut done = 0;
        loop {
            let request = recorded.request(self.edited()).map_err(Error::from)?;
            let (mut judged, outcome) = match request.approved(&tools, self.consent) {
                Ok(request) => {
                    let outcome = session.request(request).await.outcome(Some(&redactor));
                    (recorded.judge(&outcome, &redactor, self.ignored), Some(outcome))
                }
                Err(error) => (Judged::without_comparison(Verdict::Unapproved, advise(error)), None),
            };
            // One crash is one failure, not a failure of every call after it.
            let next = calls.get(done + 1).filter(|_| outcome.as_ref().is_none_or(CallResult::is_answered));
            let next = next.map(|call| load(context, call.id)).transpose()?;
            // A server may offer other tools to another client.
            let next = next.filter(|next| !self.keeps_handshakes || next.handshake == recorded.handshake);
            if next.is_none() {
                judged = judged.ending_in(session.finish().await);
            }
            report(Step::Replayed(Replay { call: calls[done].clone(), judged, outcome }.into()))?;
            done += 1;
            let Some(next) = next else { return Ok(done) };
            recorded = next;
        }
    }
}

fn unsent(call: &Call, verdict: Verdict, reason: impl ToString) -> Step {
    let judged = Judged::without_comparison(verdict, reason);
    Step::Replayed(Replay { call: call.clone(), judged, outcome: None }.into())
}

fn advise(error: HostError) -> Error {
    match error {
        HostError::Masked { .. } => {
            Error::refused(format_args!("{error}. Give all its arguments, with the real values, in --args"))
        }
        HostError::NotReadOnly { .. } => Error::refused(format_args!("{error}. Add --yes to send it anyway")),
        error => error.into(),
    }
}
