//! A server's process behind its relay, from its start to its end. Sessions and the probe both speak through it.

use std::{
    fmt,
    process::ExitStatus,
    sync::{Arc, Mutex},
    time::Duration,
};

use scry_remote::SignInEvent;
use scry_wire::Piece;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, ChildStderr, ChildStdout, Command},
    sync::{mpsc, watch},
    task::JoinHandle,
    time::{Instant, timeout},
};

use super::{Event, Listener, OutputSource, framing::LineReader};
use crate::{Error, Launch, Launcher, lock};

/// How long a server has to end after its stdin closes, and again after TERM.
pub(crate) const EXIT_GRACE: Duration = Duration::from_secs(1);
const MAX_STDERR_LINE: usize = 16 << 10;

/// Dropping it ends the server as [`Self::stop`] does, if the runtime lasts that long, and otherwise at once.
pub(crate) struct Process {
    pub input: Input,
    pub waits: UserWaits,
    /// The process is then the bridge, which may answer in the server's place.
    pub is_remote: bool,
    /// It ends when stderr does.
    pub stderr_reader: JoinHandle<()>,
    stop: mpsc::Sender<()>,
    exit: watch::Receiver<Option<Exit>>,
}

/// The server's stdin. A task does the writing, so that a server that does not read holds up no timeout.
#[derive(Clone)]
pub(crate) struct Input(mpsc::UnboundedSender<Option<String>>);

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Exit {
    status: Option<ExitStatus>,
    /// It did not end until Scry sent it a signal.
    forced: bool,
}

impl Process {
    /// `listener` is told of stderr and of sign-ins. Lines of stdout are kept whole up to `max_line` bytes.
    pub fn start(
        launcher: &dyn Launcher,
        launch: &Launch,
        max_line: usize,
        listener: Listener,
    ) -> Result<(Self, LineReader<ChildStdout>), Error> {
        let mut command = Command::from(launcher.command(launch));
        let mut child = command.kill_on_drop(true).spawn().map_err(Error::io("start the relay"))?;
        let streams = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = streams.expect("a launcher pipes all three streams");
        tracing::info!(server = launch.server, pid = child.id(), "started a server");

        let (input, mut lines) = mpsc::unbounded_channel::<Option<String>>();
        tokio::spawn(async move {
            while let Some(Some(line)) = lines.recv().await
                && stdin.write_all((line + "\n").as_bytes()).await.is_ok()
            {}
        });
        let (waits, is_remote) = (UserWaits::default(), launch.remote.is_some());
        let stderr_reader = tokio::spawn(read_stderr(stderr, is_remote, waits.clone(), listener));
        let ((stop, stopping), (exited, exit)) = (mpsc::channel(1), watch::channel(None));
        tokio::spawn(async move { exited.send_replace(Some(supervise(child, stopping).await)) });
        let process = Self { input: Input(input), waits, is_remote, stderr_reader, stop, exit };
        Ok((process, LineReader::new(stdout, max_line)))
    }

    pub async fn stop(&self) -> Exit {
        self.input.close();
        // It fails if the process has been told already, or has gone.
        let _ = self.stop.try_send(());
        self.exited().await
    }

    pub async fn exited(&self) -> Exit {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some).await.ok().and_then(|exit| *exit).unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.input.close();
    }
}

impl Input {
    /// If the server has gone, the end of its stdout says so.
    pub fn send(&self, line: String) {
        let _ = self.0.send(Some(line));
    }

    /// After what has been sent.
    pub fn close(&self) {
        let _ = self.0.send(None);
    }
}

async fn read_stderr(stderr: ChildStderr, is_remote: bool, waits: UserWaits, listener: Listener) {
    let (mut lines, mut _signing_in) = (LineReader::new(stderr, MAX_STDERR_LINE), None);
    while let Some(piece) = lines.piece().await {
        let (Some(Piece::Frame(line)) | Some(Piece::Head(line))) = piece else { continue };
        // A stdio server could print the same, so only a bridge is believed.
        listener(match is_remote.then(|| SignInEvent::from_json(&line)).flatten() {
            Some(event) => {
                _signing_in = (event != SignInEvent::Over).then(|| waits.begin());
                Event::SignIn(event)
            }
            None => Event::Output(OutputSource::Stderr, String::from_utf8_lossy(&line).into()),
        });
    }
}

async fn supervise(mut child: Child, mut stopping: mpsc::Receiver<()>) -> Exit {
    let pid = child.id();
    let (status, forced) = tokio::select! {
        status = child.wait() => (status, false),
        _ = stopping.recv() => match timeout(EXIT_GRACE, child.wait()).await {
            Ok(status) => (status, false),
            Err(_) => (force(&mut child).await, true),
        },
    };
    let status = status.inspect_err(|error| tracing::warn!(pid, %error, "cannot wait for a server"));
    let exit = Exit { status: status.ok(), forced };
    tracing::info!(pid, forced, "a server {exit}");
    exit
}

/// Killing the relay is enough: its watchdog ends the server's whole tree.
async fn force(child: &mut Child) -> std::io::Result<ExitStatus> {
    #[cfg(unix)]
    if let Some(id) = child.id() {
        // SAFETY: the child has not been reaped, so the id is still its own.
        unsafe { libc::kill(id.cast_signed(), libc::SIGTERM) };
        if let Ok(status) = timeout(EXIT_GRACE, child.wait()).await {
            return status;
        }
    }
    child.kill().await?;
    child.wait().await
}

impl Exit {
    pub fn code(self) -> Option<i32> {
        self.status?.code()
    }

    pub fn is_crash(self) -> bool {
        !self.forced && self.status.is_some_and(|status| !status.success())
    }

    /// The relay exits as a shell would when it cannot run the command.
    pub fn never_ran(self) -> bool {
        matches!(self.code(), Some(126 | 127))
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.code(), self.status) {
            (Some(code), _) => write!(out, "exited with code {code}"),
            (None, Some(status)) => write!(out, "was ended by {status}"),
            (None, None) => write!(out, "ended"),
        }
    }
}

/// The time that the user takes to sign in or to answer a question, which is not held against the server.
#[derive(Clone, Default)]
pub(crate) struct UserWaits(Arc<Mutex<Waits>>);

#[derive(Default)]
struct Waits {
    open: usize,
    last_ended: Option<Instant>,
}

/// The wait lasts until this is dropped.
pub(super) struct UserWait(UserWaits);

impl UserWaits {
    pub(super) fn begin(&self) -> UserWait {
        lock(&self.0).open += 1;
        UserWait(self.clone())
    }

    /// For a request whose time is up: its new deadline, if a wait has taken part of the last `limit`.
    pub fn extension(&self, limit: Duration) -> Option<Instant> {
        let (waits, now) = (lock(&self.0), Instant::now());
        let since = if waits.open > 0 { now } else { waits.last_ended? };
        Some(since + limit).filter(|deadline| *deadline > now)
    }
}

impl Drop for UserWait {
    fn drop(&mut self) {
        let mut waits = lock(&self.0.0);
        *waits = Waits { open: waits.open - 1, last_ended: Some(Instant::now()) };
    }
}
