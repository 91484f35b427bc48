//! Seeing one process to its end: stopping it for a restart, outliving no client, draining the output.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use scry_journal::Event;
use scry_wire::RestartCause;

use super::{Ending, Supervisor};
use crate::{
    keep_alive::Conversation,
    os::Server,
    streams::Output,
    traffic::{Progress, Traffic},
};

/// How often the client is looked for, once it can send no more. Before that nothing is polled.
const CLIENT_CHECK: Duration = Duration::from_millis(100);
/// What a server gets to end by itself after its client died, or only closed both pipes.
const GRACE_WHEN_DEAD: Duration = Duration::from_millis(500);
const GRACE_WHEN_CLOSED: Duration = Duration::from_secs(5);
pub const TERM_TO_KILL: Duration = Duration::from_secs(1);
/// What calls in flight get before a restart for changed files, and the server then, once its stdin is closed.
const GRACE_FOR_CALLS: Duration = Duration::from_secs(3);
const GRACE_AT_RESTART: Duration = Duration::from_millis(300);

/// What the server's children, such as a `tee`, get to finish its output.
const LATE_OUTPUT: Duration = Duration::from_millis(250);
/// How long output may stand still before it is dropped, where the client need not be reading.
const STALL_LIMIT: Duration = Duration::from_secs(2);
const DRAIN_CHECK: Duration = Duration::from_millis(20);

pub struct Process {
    pub server: Arc<Server>,
    pub stdout: Output,
    pub stderr: Output,
}

/// How far the ending of a server without a client has come, and since when.
enum Abandoned {
    No,
    Since(Instant),
    Terminated(Instant),
}

/// How far the stopping of a server for a restart has come, and when the next step is due.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    No,
    FinishingCalls(Instant),
    Closed(Instant),
    Terminated(Instant),
    Killed,
}

impl Supervisor<'_> {
    /// Returns once the server has ended and its output is delivered, with the cause if Scry stopped it on purpose.
    pub(super) fn see_to_end(&mut self, process: &Process) -> (Ending, Option<RestartCause>) {
        let (mut abandoned, mut stop, mut planned) = (Abandoned::No, Stop::No, None);
        let status = loop {
            if let Some(status) = self.status {
                break status;
            }
            let progress = self.traffic.lock().progress();
            if stop == Stop::No {
                self.note_start(&progress);
            }
            if self.has_input_ended {
                abandoned = self.end_if_abandoned(&process.server, abandoned);
            }
            stop = self.stop_if_due(&process.server, stop, &progress, &mut planned);
            let next_step = match stop {
                Stop::No => self.restarts.next_due().filter(|_| progress.keeps_alive),
                Stop::FinishingCalls(due) | Stop::Closed(due) | Stop::Terminated(due) => Some(due),
                Stop::Killed => None,
            };
            self.wait(&[next_step, self.has_input_ended.then(|| Instant::now() + CLIENT_CHECK)]);
        };
        tracing::info!("the server ended with {status}");
        // From here on, a client that closes stdin is reacting to the exit and did not ask for it.
        self.input.done.store(true, Relaxed);
        self.traffic.with(Traffic::server_exited);
        self.drain(process);
        (Ending::Exited(status), planned)
    }

    fn stop_if_due(
        &mut self,
        server: &Server,
        stop: Stop,
        progress: &Progress,
        planned: &mut Option<RestartCause>,
    ) -> Stop {
        let now = Instant::now();
        let wanted = self.restarts.wanted(now).filter(|_| progress.keeps_alive);
        match (stop, wanted) {
            (Stop::No | Stop::FinishingCalls(_), _) if progress.fault.is_some() => {
                self.traffic.with(Traffic::stop_server);
                Stop::Closed(now + GRACE_AT_RESTART)
            }
            (Stop::No, Some(RestartCause::Files)) if !progress.is_holding => {
                self.traffic.with(|traffic| traffic.converse(Conversation::finish_calls));
                Stop::FinishingCalls(now + GRACE_FOR_CALLS)
            }
            (Stop::FinishingCalls(due), Some(RestartCause::Files)) if progress.awaits_calls && now < due => {
                stop
            }
            (Stop::FinishingCalls(_), None) => {
                self.traffic.with(|traffic| traffic.converse(Conversation::resume));
                Stop::No
            }
            (Stop::No | Stop::FinishingCalls(_), Some(cause)) => {
                tracing::info!(?cause, "restarting the server");
                *planned = Some(cause);
                self.restarts.process_stops();
                self.recorder.event(&Event::Restarting { cause });
                self.traffic.with(Traffic::stop_server);
                Stop::Closed(now + GRACE_AT_RESTART)
            }
            (Stop::Closed(due), _) if due <= now => {
                server.terminate();
                self.restarts.is_forced = true;
                Stop::Terminated(now + TERM_TO_KILL)
            }
            (Stop::Terminated(due), _) if due <= now => {
                server.kill();
                Stop::Killed
            }
            _ => stop,
        }
    }

    fn end_if_abandoned(&self, server: &Server, abandoned: Abandoned) -> Abandoned {
        let grace = || if self.parent.is_dead() { GRACE_WHEN_DEAD } else { GRACE_WHEN_CLOSED };
        match abandoned {
            Abandoned::No if self.parent.stopped_reading(self.to_client.file().as_deref()) => {
                Abandoned::Since(Instant::now())
            }
            Abandoned::Since(start) if start.elapsed() >= grace() => {
                self.recorder.event(&Event::StopRequested { signal: None });
                server.terminate();
                tracing::info!("asked the server to end, as its client has gone");
                Abandoned::Terminated(Instant::now())
            }
            Abandoned::Terminated(start) if start.elapsed() >= TERM_TO_KILL => {
                server.kill();
                abandoned
            }
            _ => abandoned,
        }
    }

    /// Not until end of file, which never comes while a grandchild holds the pipe.
    fn drain(&mut self, Process { stdout, stderr, .. }: &Process) {
        let exited = Instant::now();
        let (mut chunks, mut moved) = (0, exited);
        loop {
            let now = stdout.flow.chunks.load(Relaxed) + stderr.flow.chunks.load(Relaxed);
            if now != chunks {
                (chunks, moved) = (now, Instant::now());
            }
            // Replies wait for a slow client as long as it takes, unless it has asked to stop.
            let stalled = moved.elapsed() >= STALL_LIMIT;
            if (stdout.is_done() || (stalled && self.is_signalled)) && (stderr.is_done() || stalled) {
                return;
            }
            if exited.elapsed() >= LATE_OUTPUT {
                stdout.cut_off();
                stderr.cut_off();
            }
            self.wait(&[Some(Instant::now() + if stalled { STALL_LIMIT } else { DRAIN_CHECK })]);
        }
    }

    /// Gives the client time to read what Scry has said in the place of a server that was being restarted.
    pub(super) fn deliver_own_lines(&mut self) {
        let until = Instant::now() + STALL_LIMIT;
        while self.traffic.lock().conversation().is_some_and(|it| !it.is_running())
            && !self.to_client.is_empty()
            && Instant::now() < until
        {
            self.wait(&[Some(Instant::now() + DRAIN_CHECK)]);
        }
    }
}
