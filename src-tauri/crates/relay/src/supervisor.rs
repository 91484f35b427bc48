//! Waiting for the server to end: passing signals on, outliving no client, draining the output.

use std::{
    process::ExitStatus,
    sync::{atomic::Ordering::Relaxed, mpsc::Receiver},
    time::{Duration, Instant},
};

use scry_journal::{Event, Recorder};

use crate::{
    os::{self, Server},
    streams::Streams,
};

/// How often the client is looked for, once it can send no more. Before that nothing is polled.
const CLIENT_CHECK: Duration = Duration::from_millis(100);
/// What a server gets to end by itself after its client died, or only closed both pipes.
const GRACE_WHEN_DEAD: Duration = Duration::from_millis(500);
const GRACE_WHEN_CLOSED: Duration = Duration::from_secs(5);
pub const TERM_TO_KILL: Duration = Duration::from_secs(1);

/// What the server's children, such as a `tee`, get to finish its output.
const LATE_OUTPUT: Duration = Duration::from_millis(250);
/// How long output may stand still before it is dropped, where the client need not be reading.
const STALL_LIMIT: Duration = Duration::from_secs(2);
const DRAIN_CHECK: Duration = Duration::from_millis(20);

pub enum Change {
    Signal(i32),
    InputEnded,
    OutputEnded,
    Exited(ExitStatus),
}

pub struct Supervisor<'a> {
    pub server: &'a Server,
    pub parent: os::Parent,
    pub streams: Streams,
    pub recorder: &'a Recorder,
    pub changes: Receiver<Change>,
}

/// How far the ending of a server without a client has come, and since when.
enum Abandoned {
    No,
    Since(Instant),
    Terminated(Instant),
}

impl Supervisor<'_> {
    /// Returns once the server has ended and its output is delivered.
    pub fn run(self) -> ExitStatus {
        let (mut input_ended, mut stopping, mut abandoned) = (false, false, Abandoned::No);
        let status = loop {
            let timeout = if input_ended { CLIENT_CHECK } else { Duration::MAX };
            match self.changes.recv_timeout(timeout) {
                Ok(Change::Exited(status)) => break status,
                Ok(Change::Signal(signal)) => stopping |= self.forward(signal, true),
                Ok(Change::InputEnded) => {
                    tracing::debug!("the server's input has ended");
                    input_ended = true;
                }
                Ok(Change::OutputEnded) => {}
                Err(_) => abandoned = self.end_if_abandoned(abandoned),
            }
        };
        self.streams.server_exited();
        self.drain(stopping);
        status
    }

    /// Says whether the signal asks the server to stop.
    fn forward(&self, signal: i32, running: bool) -> bool {
        self.server.signal(signal);
        tracing::debug!(signal, "passed a signal on");
        let stops = os::asks_to_stop(signal);
        if stops && running {
            self.recorder.event(&Event::StopRequested { signal: Some(signal) });
        }
        stops
    }

    fn end_if_abandoned(&self, abandoned: Abandoned) -> Abandoned {
        let grace = || if self.parent.is_dead() { GRACE_WHEN_DEAD } else { GRACE_WHEN_CLOSED };
        match abandoned {
            Abandoned::No if self.parent.stopped_reading(self.streams.client_stdout().as_deref()) => {
                Abandoned::Since(Instant::now())
            }
            Abandoned::Since(start) if start.elapsed() >= grace() => {
                self.recorder.event(&Event::StopRequested { signal: None });
                self.server.terminate();
                tracing::info!("asked the server to end, as its client has gone");
                Abandoned::Terminated(Instant::now())
            }
            Abandoned::Terminated(start) if start.elapsed() >= TERM_TO_KILL => {
                self.server.kill();
                abandoned
            }
            _ => abandoned,
        }
    }

    /// Not until end of file, which never comes while a grandchild holds the pipe.
    fn drain(&self, mut stopping: bool) {
        let Streams { stdout, stderr, .. } = &self.streams;
        let exited = Instant::now();
        let (mut chunks, mut moved) = (0, exited);
        loop {
            let now = stdout.flow.chunks.load(Relaxed) + stderr.flow.chunks.load(Relaxed);
            if now != chunks {
                (chunks, moved) = (now, Instant::now());
            }
            // Replies wait for a slow client as long as it takes, unless it has asked to stop.
            let stalled = moved.elapsed() >= STALL_LIMIT;
            if (stdout.is_done() || (stalled && stopping)) && (stderr.is_done() || stalled) {
                return;
            }
            if exited.elapsed() >= LATE_OUTPUT {
                stdout.cut_off();
                stderr.cut_off();
            }
            let timeout = if stalled { STALL_LIMIT } else { DRAIN_CHECK };
            if let Ok(Change::Signal(signal)) = self.changes.recv_timeout(timeout) {
                stopping |= self.forward(signal, false);
            }
        }
    }
}
