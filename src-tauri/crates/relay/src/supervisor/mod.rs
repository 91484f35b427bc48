//! Running the server's processes, one after another, until the client's connection ends.
//!
//! [`process`] sees one of them to its end, and [`restarts`] decides when the next is due.

mod process;
mod restarts;

use std::{
    fs::File,
    io,
    process::ExitStatus,
    sync::{
        Arc, Mutex,
        atomic::Ordering::Relaxed,
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use process::Process;
#[cfg(unix)]
pub use process::TERM_TO_KILL;
use restarts::Restarts;
use scry_journal::{Event, Header, Recorder};
use scry_wire::{RestartCause, handshake::CLIENT_NAME};

use crate::{
    background::Watchdog,
    control::{self, Control, Restart},
    keep_alive::{Claims, Save},
    os,
    outlet::Outlet,
    pump::Flow,
    requests::Requests,
    start_error::StartError,
    stderr::Stderr,
    stdio::{Journal, Relay},
    streams::{Input, Output, ServerPipes},
    traffic::{Shared, Traffic},
};

pub enum Change {
    Signal(i32),
    InputEnded,
    /// A pump has ended, or [`Traffic::progress`] has changed.
    Progress,
    Exited(ExitStatus),
    RestartAsked(Sender<Restart>),
    Saved(Vec<Save>),
}

/// How a process ended.
pub enum Ending {
    Exited(ExitStatus),
    NotStarted(StartError),
}

pub struct Supervisor<'a> {
    relay: &'a Relay,
    signals: os::Signals,
    parent: os::Parent,
    watchdog: Option<Watchdog>,
    journal: Journal,
    /// Of the latest process's connection.
    header: Header,
    recorder: Recorder,
    traffic: Shared,
    to_client: Arc<Outlet>,
    stderr: Arc<Stderr>,
    /// The client's stdin, until the first process is there to be fed.
    stdin: Option<File>,
    input: Arc<Flow>,
    control: Option<Arc<Control>>,
    sender: Sender<Change>,
    changes: Receiver<Change>,
    /// Until it is reaped.
    server: Option<Arc<os::Server>>,
    status: Option<ExitStatus>,
    has_input_ended: bool,
    is_signalled: bool,
    restarts: Restarts,
    claims: Option<Claims>,
}

impl<'a> Supervisor<'a> {
    pub fn new(
        relay: &'a Relay,
        (signals, parent): (os::Signals, os::Parent),
        (stdin, stdout): (File, File),
        journal: Journal,
        header: Header,
    ) -> Self {
        // Before the server, so that there is no moment at which a kill would leave it behind.
        let watchdog = journal.jobs.start_watchdog();
        let (recorder, (sender, changes)) = (journal.record(&header), mpsc::channel());
        let (to_client, stderr) = (Outlet::new(Some(stdout)), journal.stderr.clone());
        let client = (to_client.clone(), stderr.clone());
        Self {
            traffic: Traffic::share(header.server.clone(), recorder.clone(), client, sender.clone()),
            claims: journal.data.as_ref().map(|data| control::claims(data, &header.server)),
            relay,
            signals,
            parent,
            watchdog,
            journal,
            header,
            recorder,
            to_client,
            stderr,
            stdin: Some(stdin),
            input: Arc::default(),
            control: None,
            sender,
            changes,
            server: None,
            status: None,
            has_input_ended: false,
            is_signalled: false,
            restarts: Restarts::default(),
        }
    }

    /// Returns how the last process ended, once the client has all its output and the journal is closed.
    pub fn run(&mut self) -> Ending {
        let ending = loop {
            let (ending, planned) = match self.start() {
                Ok(process) => self.see_to_end(&process),
                Err(error) => {
                    tracing::warn!("{error}");
                    (Ending::NotStarted(error), None)
                }
            };
            let Some(cause) = self.await_restart(&ending, planned) else { break ending };
            self.continue_for(cause);
        };
        self.input.done.store(true, Relaxed);
        self.control.iter().for_each(|control| control.close());
        self.traffic.with(Traffic::end);
        self.recorder.close();
        self.deliver_own_lines();
        if let Ending::NotStarted(error) = &ending {
            self.stderr.notify(error);
        }
        self.stderr.flush();
        if let Some(server) = self.server.take() {
            server.reap();
            if !self.watchdog.as_mut().is_some_and(Watchdog::is_alive) {
                os::sweep(server.id());
            }
        }
        ending
    }

    fn start(&mut self) -> Result<Process, StartError> {
        self.restarts.process_starts();
        let (server, pipes) = self.relay.start(&self.signals, self.watchdog.as_ref())?;
        tracing::info!(program = %self.relay.program.display(), pid = server.id(), "started the server");
        self.recorder.event(&Event::Spawned { pid: server.id() });
        (self.server, self.status) = (Some(server.clone()), None);
        self.connect(server, pipes).map_err(|cause| StartError::other(&self.relay.program, cause))
    }

    fn connect(&mut self, server: Arc<os::Server>, pipes: ServerPipes) -> io::Result<Process> {
        os::set_nonblocking(&pipes.stdin);
        self.traffic.with(|traffic| traffic.server_started(pipes.stdin));
        if let Some(stdin) = self.stdin.take() {
            self.listen(stdin)?;
        }
        let (recorder, sender) = (|| self.recorder.clone(), || self.sender.clone());
        let stdout = Output::of_stdout(pipes.stdout, self.traffic.clone(), recorder(), sender())?;
        let stderr = Output::of_stderr(pipes.stderr, self.stderr.clone(), recorder(), sender())?;
        let (waited, sender) = (server.clone(), sender());
        thread::Builder::new()
            .name("waiter".into())
            .spawn(move || drop(sender.send(Change::Exited(waited.wait()))))?;
        Ok(Process { server, stdout, stderr })
    }

    /// Reads the rules, and begins to hear from commands and from the client.
    fn listen(&mut self, stdin: File) -> io::Result<()> {
        let (traffic, changes) = (self.traffic.clone(), self.sender.clone());
        // Scry's own client gets no rules, and the workbench restarts its servers itself.
        let has_rules = self.header.agent.as_deref() != Some(CLIENT_NAME);
        self.control = self.journal.data.as_ref().filter(|_| has_rules).map(|data| {
            let requests = Requests {
                data: data.clone(),
                server: self.header.server.clone(),
                agent: self.header.agent.clone(),
                traffic: traffic.clone(),
                changes: changes.clone(),
                watched: Mutex::default(),
            };
            Arc::new(Control::listen(data, &self.header.server, Arc::new(requests)))
        });
        let sender = changes.clone();
        self.signals.listen(move |signal| drop(sender.send(Change::Signal(signal))))?;
        Input { traffic, flow: self.input.clone(), control: self.control.clone(), changes }.start(stdin)
    }

    /// Each process is a connection of its own in the journal.
    fn continue_for(&mut self, cause: RestartCause) {
        self.header = self.header.continued(cause);
        let before = std::mem::replace(&mut self.recorder, self.journal.record(&self.header));
        self.traffic.with(|traffic| traffic.record_to(self.recorder.clone()));
        before.close();
    }

    /// Takes in the next change, or returns at the earliest of `limits` or when something in the traffic falls due.
    fn wait(&mut self, limits: &[Option<Instant>]) {
        let due = self.traffic.lock().progress().due;
        let until = limits.iter().chain([&due]).flatten().min();
        let timeout = until.map_or(Duration::MAX, |until| until.saturating_duration_since(Instant::now()));
        match self.changes.recv_timeout(timeout) {
            Ok(Change::Exited(status)) => self.status = Some(status),
            Ok(Change::Signal(signal)) => self.forward(signal),
            Ok(Change::InputEnded) => {
                tracing::debug!("the server's input has ended");
                self.has_input_ended = true;
            }
            Ok(Change::RestartAsked(caller)) => self.restart_asked(caller),
            Ok(Change::Saved(saves)) => self.files_saved(saves),
            Ok(Change::Progress) | Err(_) => {}
        }
        self.heed_claims();
        if due.is_some_and(|due| due <= Instant::now()) {
            self.traffic.with(Traffic::tick);
        }
    }

    fn forward(&mut self, signal: i32) {
        if os::asks_to_stop(signal) {
            // First, or the server's death by it could pass for a crash.
            self.traffic.with(Traffic::signalled);
            self.is_signalled = true;
        }
        let Some(server) = &self.server else { return };
        server.signal(signal);
        tracing::debug!(signal, "passed a signal on");
        if os::asks_to_stop(signal) && self.status.is_none() {
            self.recorder.event(&Event::StopRequested { signal: Some(signal) });
        }
    }
}

impl Ending {
    fn event(&self) -> Event {
        match self {
            Self::Exited(status) => Event::Exit { code: status.code(), signal: os::fatal_signal(*status) },
            Self::NotStarted(error) => Event::StartFailed {
                message: error.to_string(),
                exit_code: error.exit_code(),
                cause: Some(error.cause()),
            },
        }
    }
}
