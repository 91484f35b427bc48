//! The relay's process, from its start to its end.

use std::{fmt, process::ExitStatus, time::Duration};

use tokio::{
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::{mpsc, watch},
    time::timeout,
};

use crate::{Error, Launch, Launcher};

/// How long a server has to end after its stdin closes, and again after TERM.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Process {
    /// Closing it stops the process too, so that a dropped session leaves nothing behind.
    stop: mpsc::Sender<()>,
    ending: watch::Receiver<Option<Ending>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ending {
    status: Option<ExitStatus>,
    /// It did not end until Scry sent it a signal.
    forced: bool,
}

impl Process {
    pub fn start(
        launcher: &dyn Launcher,
        launch: &Launch,
    ) -> Result<(Self, ChildStdin, ChildStdout, ChildStderr), Error> {
        let mut command = Command::from(launcher.command(launch));
        let mut child = command.kill_on_drop(true).spawn().map_err(Error::io("start the relay"))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("a launcher pipes all three streams")
        };
        let ((stop, mut stopping), (ended, ending)) = (mpsc::channel(1), watch::channel(None));
        tokio::spawn(async move {
            let ending = tokio::select! {
                status = child.wait() => Ending { status: status.ok(), forced: false },
                _ = stopping.recv() => match timeout(GRACE, child.wait()).await {
                    Ok(status) => Ending { status: status.ok(), forced: false },
                    Err(_) => Ending { status: force(&mut child).await.ok(), forced: true },
                },
            };
            ended.send_replace(Some(ending));
        });
        Ok((Self { stop, ending }, stdin, stdout, stderr))
    }

    /// The caller has closed stdin.
    pub async fn stop(&self) -> Ending {
        let _ = self.stop.try_send(());
        self.ended().await
    }

    pub async fn ended(&self) -> Ending {
        let mut ending = self.ending.clone();
        ending.wait_for(Option::is_some).await.ok().and_then(|ending| *ending).unwrap_or_default()
    }
}

/// Killing the relay is enough: its watchdog ends the server's whole tree.
async fn force(child: &mut Child) -> std::io::Result<ExitStatus> {
    #[cfg(unix)]
    if let Some(id) = child.id() {
        // SAFETY: the child has not been reaped, so the id is still its own.
        unsafe { libc::kill(id.cast_signed(), libc::SIGTERM) };
        if let Ok(status) = timeout(GRACE, child.wait()).await {
            return status;
        }
    }
    child.kill().await?;
    child.wait().await
}

impl Ending {
    pub fn is_crash(self) -> bool {
        !self.forced && self.status.is_some_and(|status| !status.success())
    }

    /// The relay exits as a shell would when it cannot run the command.
    pub fn never_ran(self) -> bool {
        matches!(self.status.and_then(|status| status.code()), Some(126 | 127))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.status.map(|status| (status.code(), status)) {
            Some((Some(code), _)) => write!(out, "exited with code {code}"),
            Some((None, status)) => write!(out, "was ended by {status}"),
            None => write!(out, "ended"),
        }
    }
}
