//! One run of `scry relay`, from the command line to the server's exit status.

use std::{
    ffi::OsString,
    io,
    process::{Command, ExitStatus},
    sync::{Arc, mpsc},
    thread,
};

use scry_home::DataDir;
use scry_journal::{Event, Header, Recorder};
use scry_redact::Fingerprints;

use crate::{
    background::{BackgroundJobs, Watchdog},
    name::name_for,
    os,
    start_error::StartError,
    stderr::Stderr,
    streams::{ServerPipes, Streams},
    supervisor::{Change, Supervisor},
};

/// A server to start and stand in front of.
pub struct Relay {
    /// Taken from the command if absent.
    pub name: Option<String>,
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Recorded in place of `args`, by a caller that knows where it has put a secret.
    pub recorded_args: Option<Vec<OsString>>,
}

impl Relay {
    /// Relays this process's stdio, then ends the process as the server ended.
    ///
    /// It takes over the process's signals, so call it before starting any thread. The running
    /// program must be `scry`, which it starts again as the watchdog and the indexer.
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> ! {
        let (signals, parent) = (os::Signals::take_over(), os::Parent::find());
        let (stdin, stdout, stderr) = os::take_stdio();
        let stderr = Stderr::new(stderr);
        let jobs = BackgroundJobs::new(data.as_ref().ok().cloned());
        // Before the server, so that there is no moment at which a kill would leave it behind.
        let mut watchdog = jobs.start_watchdog();
        let recorder = self.record(data, jobs, &stderr);

        let supervise = || -> Result<_, StartError> {
            let (server, pipes) = self.start(&signals, watchdog.as_ref())?;
            tracing::info!(program = %self.program.display(), pid = server.id(), "started the server");
            let (sender, changes) = mpsc::channel();
            let client = (stdin, stdout, stderr.clone());
            let streams = Streams::start(client, pipes, &recorder, &sender)
                .and_then(|streams| watch(&server, &signals, &sender).map(|()| streams))
                .map_err(|cause| StartError::other(&self.program, cause))?;
            Ok((Supervisor { server: &server, parent, streams, recorder: &recorder, changes }.run(), server))
        };
        match supervise() {
            Ok((status, server)) => {
                recorder.finish(&exit_event(status));
                tracing::info!("the server ended with {status}");
                stderr.flush();
                server.reap();
                if !watchdog.as_mut().is_some_and(Watchdog::is_alive) {
                    os::sweep(server.id());
                }
                os::exit_as(status)
            }
            Err(error) => {
                let exit_code = error.exit_code();
                recorder.finish(&Event::StartFailed {
                    message: error.to_string(),
                    exit_code,
                    cause: Some(error.cause()),
                });
                tracing::warn!("{error}");
                stderr.notify(error);
                stderr.flush();
                std::process::exit(exit_code)
            }
        }
    }

    fn record(
        &self,
        data: Result<DataDir, scry_home::Error>,
        jobs: BackgroundJobs,
        stderr: &Arc<Stderr>,
    ) -> Recorder {
        let stderr = stderr.clone();
        let tell = move |cause: &dyn std::error::Error| {
            stderr.notify(format_args!("there is a gap in the recording (the server goes on): {cause}"));
        };
        match data {
            Ok(data) => Recorder::start(&data, self.header(), move |cause| tell(cause), move || jobs.index()),
            Err(cause) => {
                tell(&cause);
                Recorder::off()
            }
        }
    }

    fn header(&self) -> Header {
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        let args = self.recorded_args.as_ref().unwrap_or(&self.args);
        let command: Vec<_> = [&self.program].into_iter().chain(args).map(text).collect();
        let name = self.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| name_for(&command));
        Header { command, secrets: Fingerprints::of_environment([]), ..Header::started_by_client(name) }
    }

    fn start(
        &self,
        signals: &os::Signals,
        watchdog: Option<&Watchdog>,
    ) -> Result<(Arc<os::Server>, ServerPipes), StartError> {
        let start = || {
            let (stdin, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
            let mut command = Command::new(os::resolve(&self.program));
            command.args(&self.args).stdin(stdin.0).stdout(stdout.1).stderr(stderr.1);
            let server = os::Server::spawn(command, signals, watchdog.and_then(Watchdog::lifeline))?;
            let (stdin, stdout, stderr) = (os::file(stdin.1), os::file(stdout.0), os::file(stderr.0));
            Ok((Arc::new(server), ServerPipes { stdin, stdout, stderr }))
        };
        start().map_err(|cause| StartError::diagnose(&self.program, cause))
    }
}

/// Turns signals and the server's exit into [`Change`]s.
fn watch(server: &Arc<os::Server>, signals: &os::Signals, changes: &mpsc::Sender<Change>) -> io::Result<()> {
    let sender = changes.clone();
    signals.listen(move |signal| drop(sender.send(Change::Signal(signal))))?;
    let (server, sender) = (server.clone(), changes.clone());
    thread::Builder::new().name("waiter".into()).spawn(move || sender.send(Change::Exited(server.wait())))?;
    Ok(())
}

fn exit_event(status: ExitStatus) -> Event {
    Event::Exit { code: status.code(), signal: os::fatal_signal(status) }
}
