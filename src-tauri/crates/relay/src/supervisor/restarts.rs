//! When the next process is due, and what the client and those who asked for it are told.

use std::{
    path::PathBuf,
    sync::{atomic::Ordering::Relaxed, mpsc::Sender},
    time::{Duration, Instant, SystemTime},
};

use scry_journal::Event;
use scry_wire::{RestartCause, StartCause};

use super::{Ending, Supervisor};
use crate::{
    control::{Restart, RestartOutcome},
    keep_alive::{Backoff, Conversation, Save, Saves, Verdict},
    os,
    traffic::{Fault, Progress},
};

/// A restart waits until no source has changed for this long, but a build that goes on does not put it off for ever.
const QUIET: Duration = Duration::from_millis(250);
const MAX_WAIT_FOR_QUIET: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Restarts {
    backoff: Backoff,
    saves: Saves,
    files: Option<ChangedFiles>,
    /// Those who have asked for a restart, until a process starts for them and then until it is up.
    asked: Vec<Caller>,
    awaiting: Vec<Caller>,
    /// The time from the stop of the last process counts as part of the next one's start.
    is_stopping: bool,
    /// Scry had to signal the process.
    pub is_forced: bool,
}

struct ChangedFiles {
    first: Instant,
    due: Instant,
    /// The changes, for as long as each may yet be claimed.
    unclaimed: Option<Vec<(PathBuf, SystemTime)>>,
}

struct Caller {
    connection: String,
    answer: Sender<Restart>,
}

impl Restarts {
    pub fn wanted(&self, now: Instant) -> Option<RestartCause> {
        if self.asked.is_empty() {
            let is_due =
                self.files.as_ref().is_some_and(|files| files.due <= now && files.unclaimed.is_none());
            let has_settled = self.saves.next_due().is_some_and(|due| due <= SystemTime::now());
            (is_due || has_settled).then_some(RestartCause::Files)
        } else {
            Some(RestartCause::Request)
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        let settled =
            |due: SystemTime| Instant::now() + due.duration_since(SystemTime::now()).unwrap_or_default();
        self.files.iter().map(|files| files.due).chain(self.saves.next_due().map(settled)).min()
    }

    /// `claimable` is the change, if another connection may claim it.
    fn plan(&mut self, is_source: bool, claimable: Option<(PathBuf, SystemTime)>) {
        let now = Instant::now();
        let files = self.files.get_or_insert(ChangedFiles {
            first: now,
            due: now + QUIET,
            unclaimed: Some(Vec::new()),
        });
        if is_source && now < files.due {
            files.due = (now + QUIET).min(files.first + MAX_WAIT_FOR_QUIET);
        }
        match (&mut files.unclaimed, claimable) {
            (Some(writes), Some(write)) => writes.push(write),
            (unclaimed, _) => *unclaimed = None,
        }
    }

    pub fn process_stops(&mut self) {
        self.saves.start_began(SystemTime::now());
        self.is_stopping = true;
    }

    pub fn process_starts(&mut self) {
        if !self.is_stopping {
            self.saves.start_began(SystemTime::now());
        }
        self.saves.next_process();
        self.awaiting.append(&mut self.asked);
        (self.files, self.is_stopping, self.is_forced) = (None, false, false);
    }
}

impl Caller {
    fn tell(self, outcome: RestartOutcome) {
        let _ = self.answer.send(Restart { connection: self.connection, outcome });
    }
}

impl Supervisor<'_> {
    pub(super) fn restart_asked(&mut self, answer: Sender<Restart>) {
        let (progress, connection) = (self.traffic.lock().progress(), self.header.connection.clone());
        let caller = Caller { connection, answer };
        if progress.keeps_alive {
            self.restarts.asked.push(caller);
        } else if progress.is_ending {
            caller.tell(RestartOutcome::Failed { cause: "its client is closing the connection".into() });
        } else {
            caller.tell(RestartOutcome::NoKeepAlive);
        }
    }

    pub(super) fn files_saved(&mut self, saves: Vec<Save>) {
        let mut own = Vec::new();
        for save in saves {
            let (path, is_source, at) = (save.path.clone(), save.is_source, save.at);
            let moment = self.traffic.lock().busy.moment(at);
            match self.restarts.saves.judge(save, moment) {
                Verdict::Restart => self.restarts.plan(is_source, None),
                Verdict::RestartIfUnclaimed => self.restarts.plan(is_source, Some((path, at))),
                Verdict::Wait => {}
                Verdict::ServersOwn { is_news } => {
                    if is_news {
                        self.stderr.notify(format_args!(
                            "the server seems to write {} itself, so it is not restarted for that",
                            path.display()
                        ));
                    }
                    own.push((path, at));
                }
            }
        }
        self.claims.iter_mut().filter(|_| !own.is_empty()).for_each(|claims| claims.make(&own));
    }

    /// Calls off a restart that is due only for what the server's other connections have claimed.
    pub(super) fn heed_claims(&mut self) {
        let (Some(claims), Some(files)) = (&self.claims, &mut self.restarts.files) else { return };
        if files.due <= Instant::now()
            && let Some(writes) = files.unclaimed.take()
            && claims.cover(&writes)
        {
            self.restarts.files = None;
        }
    }

    /// Notes how far the running process has come.
    pub(super) fn note_start(&mut self, progress: &Progress) {
        if let Some(at) = progress.first_answer {
            self.restarts.saves.start_ended(at);
        }
        if !progress.keeps_alive {
            self.restarts.files = None;
            self.restarts.asked.drain(..).for_each(|caller| caller.tell(RestartOutcome::NoKeepAlive));
        }
        if !progress.is_holding {
            let outcome = RestartOutcome::Restarted { connection: self.header.connection.clone() };
            self.restarts.awaiting.drain(..).for_each(|caller| caller.tell(outcome.clone()));
        }
    }

    /// Records the ending, and returns when the next process is due. `None` if the connection ends instead.
    pub(super) fn await_restart(
        &mut self,
        ending: &Ending,
        planned: Option<RestartCause>,
    ) -> Option<RestartCause> {
        let progress = self.traffic.lock().progress();
        let what =
            if planned.is_some() { "was restarted".into() } else { self.describe(ending, progress.fault) };
        if progress.keeps_alive || progress.is_holding {
            self.traffic.with(|traffic| traffic.converse(|conversation| conversation.server_ended(&what)));
        }
        if !progress.keeps_alive {
            self.traffic.with(|traffic| traffic.end());
            self.recorder.end(&ending.event());
            return None;
        }
        let pause = if planned.is_some() { Some(Duration::ZERO) } else { self.failed(&what, &progress) };
        self.recorder.end(&ending.event());
        // A client that was never served gains nothing from a connection that only `scry restart` would revive.
        if pause.is_none() && !self.traffic.lock().is_worth_keeping() {
            return None;
        }
        if let Some(server) = self.server.take() {
            server.reap();
            os::sweep(server.id());
        }
        self.watchdog.iter().for_each(|watchdog| watchdog.forget_server());
        if planned.is_none() {
            self.restarts.saves.start_ended(progress.first_answer.unwrap_or_else(SystemTime::now));
        }
        let due = pause.map(|pause| Instant::now() + pause);
        // A signal may have come during the sweep.
        self.wait(&[Some(Instant::now())]);
        while self.traffic.lock().progress().keeps_alive {
            let now = Instant::now();
            let wanted = planned.or(self.restarts.wanted(now));
            if wanted.is_some() {
                self.restarts.backoff = Backoff::default();
            }
            if let Some(cause) = wanted.or(due.filter(|due| *due <= now).map(|_| RestartCause::Crash)) {
                self.input.done.store(false, Relaxed);
                return Some(cause);
            }
            self.wait(&[due, self.restarts.next_due()]);
        }
        None
    }

    /// The pause before the next attempt, or `None` once it has given up.
    fn failed(&mut self, what: &str, progress: &Progress) -> Option<Duration> {
        for caller in self.restarts.awaiting.drain(..) {
            caller.tell(RestartOutcome::Failed { cause: format!("the new server {what}") });
        }
        let lived = progress.first_answer.and_then(|answer| answer.elapsed().ok()).unwrap_or_default();
        let has_served = self.traffic.lock().conversation().is_some_and(Conversation::has_served);
        let pause = self.restarts.backoff.failed(lived, has_served);
        if pause.is_none() {
            let (attempts, name) = (self.restarts.backoff.attempts(), &self.header.server);
            let message = format!(
                "The server is down. It failed {attempts} times in a row, so Scry has given up starting it. The last \
                 time it {what}. `scry connections` shows why, and `scry restart {name}` tries again."
            );
            self.stderr.notify(&message);
            self.recorder.event(&Event::GaveUp { attempts });
            self.traffic.with(|traffic| traffic.converse(|conversation| conversation.give_up(message)));
        }
        pause
    }

    /// Completes "The server …". A model may read it, so it holds nothing of the server's stderr or environment.
    fn describe(&self, ending: &Ending, fault: Option<Fault>) -> String {
        match (ending, fault) {
            (Ending::NotStarted(error), _) => match error.cause() {
                StartCause::NotFound | StartCause::NoInterpreter => "could not be found".into(),
                _ => "could not be started".into(),
            },
            (_, Some(Fault::Handshake(why))) => why.into(),
            (_, Some(Fault::ClosedPipe)) if self.restarts.is_forced => "closed its stdin or stdout".into(),
            (Ending::Exited(status), _) => match os::fatal_signal(*status) {
                Some(signal) => format!("was ended by signal {signal}"),
                None => format!("exited with code {}", status.code().unwrap_or(1)),
            },
        }
    }
}
