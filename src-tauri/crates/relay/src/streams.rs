//! The three pumps between client and server, and what each does when one end closes.

use std::{
    fs::File,
    io,
    sync::{Arc, Weak, atomic::Ordering::Relaxed, mpsc::Sender},
    thread::{self, JoinHandle},
    time::Duration,
};

use scry_journal::{Event, Recorder, Stream};

use crate::{
    os,
    pump::{self, End, Flow},
    stderr::Stderr,
    supervisor::Change,
};

/// A dying server's pipes close just before its status is known. A client that saw them close at
/// once might kill the relay before the exit is recorded.
const CLOSE_DELAY: Duration = Duration::from_millis(100);

/// The relay's ends of the server's pipes.
pub struct ServerPipes {
    pub stdin: File,
    pub stdout: File,
    pub stderr: File,
}

pub struct Streams {
    input: Arc<Flow>,
    pub stdout: Output,
    pub stderr: Output,
    client_stdout: Weak<File>,
}

/// A pump that reads from the server.
pub struct Output {
    pub flow: Arc<Flow>,
    thread: JoinHandle<()>,
    source: Weak<File>,
}

impl Streams {
    pub fn start(
        (client_stdin, client_stdout, client_stderr): (File, File, Arc<Stderr>),
        server: ServerPipes,
        recorder: &Recorder,
        changes: &Sender<Change>,
    ) -> io::Result<Self> {
        let sink = Arc::new(client_stdout);
        let client_stdout = Arc::downgrade(&sink);
        let stdout = Output::start(server.stdout, recorder, changes, move |source, recorder, flow| {
            let deliver = |bytes: &[u8]| pump::write_all(&sink, bytes, || os::wait_writable(&sink));
            pump::copy(Stream::Server, source, recorder, flow, deliver);
            sink
        })?;
        let stderr = Output::start(server.stderr, recorder, changes, move |source, recorder, flow| {
            pump::copy(Stream::Stderr, source, recorder, flow, |bytes| {
                client_stderr.forward(bytes);
                Ok(())
            });
            client_stderr.server_done();
        })?;
        let input = Arc::<Flow>::default();
        let (flow, recorder, changes) = (input.clone(), recorder.clone(), changes.clone());
        thread::Builder::new()
            .name("stdin".into())
            .spawn(move || feed_server(client_stdin, server.stdin, &recorder, &flow, &changes))?;
        Ok(Self { input, stdout, stderr, client_stdout })
    }

    /// From here on, a client that closes stdin is reacting to the exit and did not ask for it.
    pub fn server_exited(&self) {
        self.input.done.store(true, Relaxed);
    }

    /// The client's stdout, unless the relay has closed it.
    pub fn client_stdout(&self) -> Option<Arc<File>> {
        self.client_stdout.upgrade()
    }
}

impl Output {
    /// `run` returns what is to be closed towards the client.
    fn start<Sink>(
        source: File,
        recorder: &Recorder,
        changes: &Sender<Change>,
        run: impl FnOnce(&File, &Recorder, &Flow) -> Sink + Send + 'static,
    ) -> io::Result<Self> {
        let (pipe, flow) = (Arc::new(source), Arc::<Flow>::default());
        let source = Arc::downgrade(&pipe);
        let (shared, recorder, changes) = (flow.clone(), recorder.clone(), changes.clone());
        let thread = thread::Builder::new().name("output".into()).spawn(move || {
            let _sink = run(&pipe, &recorder, &shared);
            // If the client has stopped reading, the server's next write now fails as it would have.
            drop(pipe);
            shared.done.store(true, Relaxed);
            let _ = changes.send(Change::OutputEnded);
            thread::sleep(CLOSE_DELAY);
        })?;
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

fn feed_server(client: File, server: File, recorder: &Recorder, flow: &Flow, changes: &Sender<Change>) {
    // A server that has stopped reading must not keep the relay from seeing that the client has gone.
    os::set_nonblocking(&server);
    let mut hung_up = false;
    let mut wait = || {
        if hung_up {
            os::wait_writable(&server);
        } else if os::hangs_up_before_writable(&client, &server) {
            hung_up = true;
            let _ = changes.send(Change::InputEnded);
        }
    };
    let deliver = |bytes: &[u8]| pump::write_all(&server, bytes, &mut wait);
    let end = pump::copy(Stream::Client, &client, recorder, flow, deliver);
    if end == End::SourceEnded && !flow.done.load(Relaxed) {
        recorder.event(&Event::StopRequested { signal: None });
    }
    drop(server);
    let _ = changes.send(Change::InputEnded);
    thread::sleep(CLOSE_DELAY);
}
