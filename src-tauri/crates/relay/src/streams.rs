//! The three pumps between client and server, and what each does when one end closes.
//!
//! The one for stdin lasts as long as the client. Each process has its own two for output.

use std::{
    fs::File,
    io,
    sync::{Arc, Weak, atomic::Ordering::Relaxed, mpsc::Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use scry_journal::{Recorder, Stream};

use crate::{
    control::Control,
    os,
    pump::{self, End, Flow},
    stderr::Stderr,
    supervisor::Change,
    traffic::{Shared, Traffic},
};

/// A dying server's pipes close just before its status is known. A client that saw them close at
/// once might kill the relay before the exit is recorded.
const CLOSE_DELAY: Duration = Duration::from_millis(100);
/// Of Scry's own answers, for a client that goes on asking and does not read.
const MAX_UNREAD: usize = 64 << 20;
const DELAY_CHECK: Duration = Duration::from_millis(20);

/// The relay's ends of the server's pipes.
pub struct ServerPipes {
    pub stdin: File,
    pub stdout: File,
    pub stderr: File,
}

/// A pump that reads from the server.
pub struct Output {
    pub flow: Arc<Flow>,
    thread: JoinHandle<()>,
    source: Weak<File>,
}

/// The pump that reads from the client.
pub struct Input {
    pub traffic: Shared,
    /// Set to `done` once the last server has ended.
    pub flow: Arc<Flow>,
    pub control: Option<Arc<Control>>,
    pub changes: Sender<Change>,
}

impl Output {
    pub fn of_stdout(
        source: File,
        traffic: Shared,
        recorder: Recorder,
        changes: Sender<Change>,
    ) -> io::Result<Self> {
        let to_client = traffic.lock().to_client.clone();
        Self::start(source, move |source, flow| {
            pump::copy(Stream::Server, &source, flow, |chunk| {
                // Recorded first, so that the journal's order is causal and a kill loses nothing that was sent.
                recorder.data(Stream::Server, chunk);
                let mut traffic = traffic.lock();
                let claimed = traffic.server_chunk(chunk).then_some(chunk);
                traffic.to_server.write_later();
                drop(traffic);
                to_client.write(claimed, os::wait_writable)
            });
            // If the client has stopped reading, the server's next write now fails as it would have.
            drop(source);
            let goes_on = traffic.with(Traffic::server_output_ended);
            if !goes_on {
                let has_reader = || to_client.file().is_some_and(|file| !os::has_no_reader(&file));
                while let Some(due) = traffic.with(|it| it.awaited_answer()).filter(|_| has_reader()) {
                    thread::sleep(due.saturating_duration_since(Instant::now()).min(DELAY_CHECK));
                    traffic.with(Traffic::tick);
                }
                traffic.with(Traffic::end);
                let _ = to_client.write(None, os::wait_writable);
            }
            flow.done.store(true, Relaxed);
            let _ = changes.send(Change::Progress);
            if !goes_on {
                thread::sleep(CLOSE_DELAY);
                to_client.close();
            }
        })
    }

    pub fn of_stderr(
        source: File,
        stderr: Arc<Stderr>,
        recorder: Recorder,
        changes: Sender<Change>,
    ) -> io::Result<Self> {
        Self::start(source, move |source, flow| {
            stderr.server_started();
            pump::copy(Stream::Stderr, &source, flow, |chunk| {
                recorder.data(Stream::Stderr, chunk);
                stderr.forward(chunk);
                Ok(())
            });
            stderr.server_done();
            drop(source);
            flow.done.store(true, Relaxed);
            let _ = changes.send(Change::Progress);
        })
    }

    fn start(source: File, run: impl FnOnce(Arc<File>, &Flow) + Send + 'static) -> io::Result<Self> {
        let (pipe, flow) = (Arc::new(source), Arc::<Flow>::default());
        let (source, shared) = (Arc::downgrade(&pipe), flow.clone());
        let thread = thread::Builder::new().name("output".into()).spawn(move || run(pipe, &shared))?;
        Ok(Self { flow, thread, source })
    }

    pub fn is_done(&self) -> bool {
        self.flow.done.load(Relaxed)
    }

    /// Ends the pump once it has delivered what the pipe holds. To be repeated until it is done,
    /// since the interruption can come just before the read that it is meant for.
    pub fn cut_off(&self) {
        self.flow.cut_off.store(true, Relaxed);
        if let Some(source) = self.source.upgrade() {
            os::interrupt_read(&self.thread, &source);
        }
    }
}

impl Input {
    pub fn start(self, client: File) -> io::Result<()> {
        thread::Builder::new().name("stdin".into()).spawn(move || self.feed_server(&client)).map(drop)
    }

    fn feed_server(&self, client: &File) {
        let (mut hung_up, to_client) = (false, self.traffic.lock().to_client.clone());
        // A server that has stopped reading must not keep the relay from seeing that the client has gone.
        let mut wait = |server: &File| {
            if hung_up {
                os::wait_writable(server);
            } else if os::hangs_up_before_writable(client, server) {
                hung_up = true;
                self.traffic.with(Traffic::client_hung_up);
                let _ = self.changes.send(Change::InputEnded);
            }
        };
        let end = pump::copy(Stream::Client, client, &self.flow, |chunk| {
            self.control.iter().for_each(|control| control.check());
            let mut traffic = self.traffic.lock();
            let (claimed, to_server) =
                (traffic.client_chunk(chunk).then_some(chunk), traffic.to_server.clone());
            drop(traffic);
            to_client.write_later();
            let written = to_server.write(claimed, &mut wait);
            to_client.wait_while_over(MAX_UNREAD);
            if written.is_err() && self.traffic.with(|it| it.server_input_closed(&to_server)) {
                return Ok(());
            }
            written
        });
        if end == End::SourceEnded {
            self.traffic.with(|traffic| traffic.input_ended(!self.flow.done.load(Relaxed)));
        }
        let _ = self.changes.send(Change::InputEnded);
        thread::sleep(CLOSE_DELAY);
    }
}
