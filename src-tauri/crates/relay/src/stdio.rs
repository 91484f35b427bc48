//! One run of `scry relay`, from the command line to the server's exit status.

use std::{ffi::OsString, io, sync::Arc};

use scry_home::DataDir;
use scry_journal::{Header, Recorder};
use scry_redact::Fingerprints;

use crate::{
    background::{BackgroundJobs, Watchdog},
    name::name_for,
    os,
    start_error::StartError,
    stderr::Stderr,
    streams::ServerPipes,
    supervisor::{Ending, Supervisor},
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

/// Where the relay's connections are recorded, and whom it tells if they cannot be.
pub(crate) struct Journal {
    pub data: Option<DataDir>,
    pub jobs: BackgroundJobs,
    pub stderr: Arc<Stderr>,
}

impl Relay {
    /// Relays this process's stdio, then ends the process as the server ended.
    ///
    /// It takes over the process's signals, so call it before starting any thread. The running
    /// program must be `scry`, which it starts again as the watchdog and the indexer.
    pub fn run(self, data: Result<DataDir, scry_home::Error>) -> ! {
        let process = (os::Signals::take_over(), os::Parent::find());
        let (stdin, stdout, stderr) = os::take_stdio();
        let stderr = Stderr::new(stderr);
        let data = data.inspect_err(|cause| tell_of_gap(&stderr, cause)).ok();
        let journal = Journal { jobs: BackgroundJobs::new(data.clone()), data, stderr };
        let mut supervisor = Supervisor::new(&self, process, (stdin, stdout), journal, self.header());
        // It is not dropped, since the watchdog is to act only once this process has ended.
        match supervisor.run() {
            Ending::Exited(status) => os::exit_as(status),
            Ending::NotStarted(error) => std::process::exit(error.exit_code()),
        }
    }

    fn header(&self) -> Header {
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        let args = self.recorded_args.as_ref().unwrap_or(&self.args);
        let command: Vec<_> = [&self.program].into_iter().chain(args).map(text).collect();
        let name = self.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| name_for(&command));
        Header { command, secrets: Fingerprints::of_environment([]), ..Header::started_by_client(name) }
    }

    pub(crate) fn start(
        &self,
        signals: &os::Signals,
        watchdog: Option<&Watchdog>,
    ) -> Result<(Arc<os::Server>, ServerPipes), StartError> {
        let start = || {
            let (stdin, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
            let mut command = scry_home::program::command(&self.program, std::env::var_os("PATH"));
            command.args(&self.args).stdin(stdin.0).stdout(stdout.1).stderr(stderr.1);
            let server = os::Server::spawn(command, signals, watchdog.and_then(Watchdog::lifeline))?;
            let (stdin, stdout, stderr) = (os::file(stdin.1), os::file(stdout.0), os::file(stderr.0));
            Ok((Arc::new(server), ServerPipes { stdin, stdout, stderr }))
        };
        start().map_err(|cause| StartError::diagnose(&self.program, cause))
    }
}

impl Journal {
    pub fn record(&self, header: &Header) -> Recorder {
        let Some(data) = &self.data else { return Recorder::off() };
        let (stderr, jobs) = (self.stderr.clone(), self.jobs.clone());
        Recorder::start(data, header.clone(), move |cause| tell_of_gap(&stderr, cause), move || jobs.index())
    }
}

fn tell_of_gap(stderr: &Arc<Stderr>, cause: &dyn std::error::Error) {
    stderr.notify(format_args!("there is a gap in the recording (the server goes on): {cause}"));
}
