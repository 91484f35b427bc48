//! Sending recorded calls to a server in order, and judging each. Stored calls and captures both come through here.

use std::{collections::BTreeSet, time::Duration};

use chrono::Utc;
use scry_host::{
    CallResult, Error as HostError, FreshKind, Item, ItemKind, Judged, Launch, Launcher, Recorded, Replayer,
    Request, Session, Verdict, Window,
};
use scry_redact::Redactor;
use tokio::time::sleep;

use super::{
    listening::Listening,
    step::{Replay, ReplayOptions, Report, Step},
};
use crate::{Error, Result, session};

/// After an answer with a time in it, so that the next call's times are later ones.
const TICK: Duration = Duration::from_millis(3);
/// For a server that takes up its roots or adds tools after the handshake, and does not say when it is done.
const SETTLING: Duration = Duration::from_millis(300);
/// Stderr is a pipe of its own, and a server's last words may still be in it.
const LAST_WORDS: Duration = Duration::from_millis(50);

pub(super) struct Case {
    pub recorded: Recorded,
    pub tool: Option<String>,
    /// In its capture.
    pub line: Option<u32>,
}

/// The tools that a server listed before one of its calls, or after the last.
pub(super) struct Definitions {
    pub before_case: usize,
    pub line: u32,
    /// As a JSON array.
    pub tools: String,
    /// They were not the first that it listed there.
    pub came_late: bool,
}

/// The calls for one process, unless it crashes.
#[derive(Default)]
pub(super) struct Script {
    pub server: String,
    pub cases: Vec<Case>,
    pub definitions: Vec<Definitions>,
    /// The recorded result of `roots/list`.
    pub roots: Option<String>,
}

/// What a run leaves for `--update`.
#[derive(Default)]
pub(super) struct Changes {
    /// By the call's line.
    pub outcomes: Vec<(u32, CallResult)>,
    /// The server, a recorded list, and its new definitions.
    pub tools: Vec<(String, String, Vec<String>)>,
    /// Something was not sent or not answered, so the other answers may not be the server's true ones.
    pub is_incomplete: bool,
}

pub(super) struct Runner<'a> {
    pub launcher: &'a dyn Launcher,
    pub options: &'a ReplayOptions,
    pub report: Report<'a>,
    pub replayer: Replayer,
    /// For the one call.
    pub edited: Option<&'a str>,
    /// The calls are one session, in which each may depend on those before it.
    pub is_session: bool,
    pub progress: Progress,
}

#[derive(Default)]
pub(super) struct Progress {
    pub changes: Changes,
    /// The tools for whose sake a session was stopped.
    pub needs_consent: BTreeSet<String>,
    connection: u32,
    has_skipped_a_write: bool,
    listening: Listening,
}

impl<'a> Runner<'a> {
    pub fn new(
        launcher: &'a dyn Launcher,
        options: &'a ReplayOptions,
        report: Report<'a>,
        scripts: &[&Script],
    ) -> Self {
        let calls = scripts.iter().flat_map(|script| &script.cases).map(|case| &case.recorded);
        let mut replayer = Replayer::new(options.rules.clone(), &options.ignored, calls);
        options.secrets.iter().for_each(|(name, value)| replayer.give_secret(name, value));
        options.paths.iter().for_each(|(recorded, now)| replayer.fresh.move_path(recorded, now));
        Self {
            launcher,
            options,
            report,
            replayer,
            edited: None,
            is_session: false,
            progress: Progress::default(),
        }
    }

    /// One crash is one failure: the calls after it get a new process.
    pub async fn run(&mut self, launch: &Launch, script: &Script) -> Result<()> {
        let redactor = scry_home::redactor(&launch.data)?.knowing(&launch.secrets());
        self.progress.connection += 1;
        let mut done = 0;
        while done < script.cases.len() {
            done = match self.progress.needs_consent.is_empty() {
                true => self.run_from(launch, script, done, &redactor).await?,
                false => self.hold_back(script, done),
            };
        }
        Ok(())
    }

    /// Starts the server, and gives the place of the first case that is left when it has ended.
    async fn run_from(
        &mut self,
        launch: &Launch,
        script: &Script,
        first: usize,
        redactor: &Redactor,
    ) -> Result<usize> {
        let Some(session) = self.start(launch, script, first, redactor).await? else {
            let judged = Judged::without_comparison(Verdict::Failed, "the server did not start");
            script.cases[first..].iter().for_each(|case| self.tell(case, judged.clone(), None));
            return Ok(script.cases.len());
        };
        let mut tools = Vec::new();
        for (at, case) in script.cases.iter().enumerate().skip(first) {
            let definitions = script.definitions.iter().find(|it| it.before_case == at);
            if at == first || definitions.is_some() {
                let listed = list_tools(&session, definitions).await;
                if let Some(recorded) = definitions {
                    self.judge_tools(script, recorded, &listed, redactor);
                }
                tools = listed.0;
            }
            if at == first && self.lacks_consent(&script.cases[first..], &tools) {
                session.stop().await;
                return Ok(first);
            }
            let (mut judged, outcome) = self.send(&session, case, &tools, redactor).await;
            let is_lost = outcome.as_ref().is_some_and(|outcome| !outcome.is_answered());
            let last = script.definitions.last().filter(|it| it.before_case == script.cases.len());
            let mut listed = None;
            if is_lost || at + 1 == script.cases.len() {
                if last.is_some() && !is_lost {
                    listed = Some(list_tools(&session, last).await);
                }
                let crash = session.finish().await;
                if is_lost || crash.is_some() {
                    sleep(LAST_WORDS).await;
                    judged.verdict = if self.is_session { Verdict::Failed } else { judged.verdict };
                }
                judged = judged.ending_in(crash);
            }
            self.tell(case, judged, outcome);
            if let Some((recorded, listed)) = last.zip(listed) {
                self.judge_tools(script, recorded, &listed, redactor);
            }
            if is_lost {
                return Ok(at + 1);
            }
        }
        Ok(script.cases.len())
    }

    async fn start(
        &mut self,
        launch: &Launch,
        script: &Script,
        first: usize,
        redactor: &Redactor,
    ) -> Result<Option<Session>> {
        let (recorded, mut options) = (&script.cases[first].recorded, self.options.session.clone());
        if self.options.keeps_handshakes {
            options.handshake = recorded.handshake.clone();
        }
        options.recorded_roots = script.roots.as_ref().map(|roots| self.replayer.fresh.carry(roots));
        let listener = self.progress.listening.listener(redactor.clone(), self.options.listener.clone());
        let start = now();
        let session = match session::start_with(self.launcher, launch, options, listener).await? {
            Ok(session) => session,
            Err(mut failure) => {
                sleep(LAST_WORDS).await;
                failure.reason = self.replayer.hide_secrets(&failure.reason);
                (self.report)(Step::NotStarted(failure));
                return Ok(None);
            }
        };
        if script.roots.is_some() && !session.greeting.modern {
            sleep(SETTLING).await;
        }
        let opening = Window { start: recorded.connected_at, end: recorded.ran.start };
        self.replayer.fresh.pass(opening, Window { start, end: now() });
        Ok(Some(session))
    }

    fn judge_tools(
        &mut self,
        script: &Script,
        recorded: &Definitions,
        (tools, failure): &Listed,
        redactor: &Redactor,
    ) {
        let (judged, accepted) = match failure {
            Some(error) => {
                (Judged::without_comparison(Verdict::Failed, self.replayer.hide_secrets(error)), None)
            }
            None => self.replayer.judge_tools(&recorded.tools, tools, redactor),
        };
        let change = accepted.map(|tools| (script.server.clone(), recorded.tools.clone(), tools));
        self.progress.changes.tools.extend(change);
        let replay = self.entry(&script.server, "tools/list", judged);
        (self.report)(Step::Replayed(
            Replay { line: Some(recorded.line), title: "definitions".into(), ..replay }.into(),
        ));
    }

    /// Without its writes a session's reads would differ too, so none of it is sent.
    fn lacks_consent(&mut self, cases: &[Case], tools: &[Item]) -> bool {
        if self.is_session && !self.options.consent {
            let writing =
                cases.iter().filter_map(|case| case.tool.clone()).filter(|tool| may_write(tool, tools));
            self.progress.needs_consent.extend(writing);
        }
        !self.progress.needs_consent.is_empty()
    }

    fn hold_back(&mut self, script: &Script, first: usize) -> usize {
        for case in &script.cases[first..] {
            let judged = match case.tool.clone().filter(|tool| self.progress.needs_consent.contains(tool)) {
                Some(tool) => {
                    let reason = advise(HostError::NotReadOnly { tool }, self.options.in_terminal);
                    Judged::without_comparison(Verdict::Unapproved, reason)
                }
                None => {
                    Judged::without_comparison(Verdict::Skipped, "its session has calls that need consent")
                }
            };
            self.tell(case, judged, None);
        }
        script.cases.len()
    }

    async fn send(
        &mut self,
        session: &Session,
        case: &Case,
        tools: &[Item],
        redactor: &Redactor,
    ) -> (Judged, Option<CallResult>) {
        let request = self.replayer.request(&case.recorded, self.edited, tools);
        let request = request.and_then(|request| request.approved(tools, self.options.consent));
        let (request, answers) = match request.and_then(|it| Ok((it, self.replayer.answers(&case.recorded)?)))
        {
            Ok(prepared) => prepared,
            Err(error) => {
                let is_unapproved = matches!(error, HostError::NotReadOnly { .. });
                self.progress.has_skipped_a_write |=
                    case.tool.as_ref().is_some_and(|it| may_write(it, tools));
                let verdict = if is_unapproved { Verdict::Unapproved } else { Verdict::Skipped };
                return (Judged::without_comparison(verdict, advise(error, self.options.in_terminal)), None);
            }
        };
        self.progress.listening.answer_with(answers);
        let start = now();
        let reply = session.request(request).await;
        let judgement =
            self.replayer.judge_reply(&case.recorded, &reply, Window { start, end: now() }, redactor);
        self.progress.changes.outcomes.extend(case.line.zip(judgement.accepted));
        let (mut judged, outcome) = (judgement.judged, judgement.outcome);
        if self.is_session && self.progress.has_skipped_a_write && judged.verdict == Verdict::Changed {
            judged = judged.because(Verdict::Uncompared, "A call before it that may write was not sent.");
        }
        let unasked = self.progress.listening.answer_with(Vec::new());
        if let Some((method, _)) = unasked.first().filter(|_| outcome.is_answered()) {
            judged =
                judged.because(Verdict::Failed, format_args!("The server no longer sends `{method}` in it."));
        }
        let (budget, taken) = (self.options.budget.map(|it| it.as_secs_f64() * 1000.0), outcome.duration_ms);
        if let Some((budget, taken)) = budget.zip(taken).filter(|(budget, taken)| taken > budget) {
            judged = judged.because(
                Verdict::Failed,
                format_args!("It took {taken:.0} ms, over the budget of {budget} ms."),
            );
        }
        if self.replayer.fresh.has_found(FreshKind::Time) {
            sleep(TICK).await;
        }
        (judged, Some(outcome))
    }

    fn tell(&mut self, case: &Case, judged: Judged, outcome: Option<CallResult>) {
        let replay = self.entry(&case.recorded.server, &case.recorded.method, judged);
        (self.report)(Step::Replayed(Replay { outcome, ..case.named(replay) }.into()));
    }

    fn entry(&mut self, server: &str, method: &str, judged: Judged) -> Replay {
        use Verdict::*;
        self.progress.changes.is_incomplete |= matches!(judged.verdict, Failed | Skipped | Unapproved);
        let mut stderr = self.progress.listening.take_stderr();
        stderr.retain(|_| matches!(judged.verdict, Changed | Failed));
        Replay {
            connection: self.progress.connection,
            fresh: self.replayer.fresh.take_found(),
            stderr: stderr.iter().map(|line| self.replayer.hide_secrets(line)).collect(),
            ..Replay::of(server, method, judged)
        }
    }
}

impl Case {
    pub fn named(&self, replay: Replay) -> Replay {
        let title = self.tool.clone().unwrap_or(replay.title);
        Replay { call_id: Some(self.recorded.id), line: self.line, tool: self.tool.clone(), title, ..replay }
    }
}

impl Replay {
    pub(super) fn of(server: &str, method: &str, judged: Judged) -> Self {
        Self {
            call_id: None,
            line: None,
            connection: 0,
            server: server.into(),
            method: method.into(),
            tool: None,
            title: method.into(),
            judged,
            outcome: None,
            fresh: Vec::new(),
            stderr: Vec::new(),
        }
    }
}

/// The tools, and why they may not be all.
type Listed = (Vec<Item>, Option<String>);

async fn list_tools(session: &Session, recorded: Option<&Definitions>) -> Listed {
    if recorded.is_some_and(|it| it.came_late) {
        sleep(SETTLING).await;
    }
    let (tools, failure) = session.list_as_far_as_possible(ItemKind::Tool).await;
    if recorded.is_some() && failure.is_some() {
        sleep(LAST_WORDS).await;
    }
    (tools, failure.map(|error| error.to_string()))
}

fn may_write(tool: &str, tools: &[Item]) -> bool {
    Request::call(tool, Default::default(), false).approved(tools, false).is_err()
}

pub(super) fn now() -> i64 {
    Utc::now().timestamp_micros()
}

pub(super) fn advise(error: HostError, in_terminal: bool) -> Error {
    match &error {
        HostError::Masked { .. } if !in_terminal => {
            Error::refused(format_args!("{error}. Enter its value, and run the test again"))
        }
        _ if !in_terminal => error.into(),
        HostError::Masked { paths, .. } => {
            let path = paths.first().map_or("NAME", String::as_str);
            Error::refused(format_args!(
                "{error}. Give it from the environment with `--arg-env {path}=VARIABLE`"
            ))
        }
        HostError::NotReadOnly { .. } => Error::refused(format_args!("{error}. Add --yes to send it anyway")),
        _ => error.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_terminal_is_told_of_flags() {
        for in_terminal in [true, false] {
            let masked = HostError::Masked { id: 1, paths: vec!["token".into()] };
            for error in [masked, HostError::NotReadOnly { tool: "buy".into() }] {
                assert_eq!(advise(error, in_terminal).message.contains("--"), in_terminal);
            }
        }
    }
}
