//! Starting the server and the background jobs, and telling whether the client is still there.

use std::{
    fs::{self, File},
    io,
    os::{
        fd::{AsRawFd, RawFd},
        unix::process::{CommandExt, ExitStatusExt, parent_id},
    },
    process::{ChildStdin, Command, ExitStatus},
    ptr,
};

use libc::pid_t;

use super::{Signals, pipes, session, signals};

/// The leader of a session and a process group of its own.
pub struct Server(pid_t);

impl Server {
    pub fn spawn(mut command: Command, signals: &Signals, lifeline: Option<&ChildStdin>) -> io::Result<Self> {
        let (signals, lifeline) = (signals.clone(), lifeline.map(AsRawFd::as_raw_fd));
        // SAFETY: the closure allocates nothing and makes only async-signal-safe calls.
        unsafe {
            command.pre_exec(move || {
                let session = libc::setsid();
                if let Some(lifeline) = lifeline {
                    // A watchdog that has died must not take the server with it.
                    libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                    libc::write(lifeline, ptr::from_ref(&session).cast(), size_of::<pid_t>());
                }
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                signals.restore();
                Ok(())
            })
        };
        command.spawn().map(|child| Self(child.id() as pid_t))
    }

    pub fn id(&self) -> u32 {
        self.0 as u32
    }

    /// Signals the whole process group.
    pub fn signal(&self, signal: i32) {
        session::send(-self.0, signal);
    }

    pub fn terminate(&self) {
        self.signal(libc::SIGTERM);
    }

    pub fn kill(&self) {
        self.signal(libc::SIGKILL);
    }

    /// Leaves the server a zombie until [`Self::reap`], so that its id cannot pass to a stranger
    /// while the relay may still signal it.
    pub fn wait(&self) -> ExitStatus {
        loop {
            // SAFETY: all zeroes is a valid `siginfo_t`, and `waitid` fills in the status of a child.
            let (result, how, status) = unsafe {
                let mut info: libc::siginfo_t = std::mem::zeroed();
                let result = libc::waitid(libc::P_PID, self.id(), &mut info, libc::WEXITED | libc::WNOWAIT);
                (result, info.si_code, info.si_status())
            };
            match (result, how) {
                (0, libc::CLD_EXITED) => return ExitStatus::from_raw((status & 0xff) << 8),
                (0, libc::CLD_KILLED | libc::CLD_DUMPED) => return ExitStatus::from_raw(status),
                // macOS also reports a stopped child, again and again.
                (0, _) => std::thread::sleep(std::time::Duration::from_millis(100)),
                _ if pipes::is_interruption(&io::Error::last_os_error()) => {}
                _ => return ExitStatus::from_raw(1 << 8),
            }
        }
    }

    pub fn reap(&self) {
        // SAFETY: a null status pointer is allowed.
        unsafe { libc::waitpid(self.0, ptr::null_mut(), libc::WNOHANG) };
    }
}

/// The process that started the relay.
pub struct Parent(u32);

impl Parent {
    pub fn find() -> Self {
        Self(parent_id())
    }

    pub fn is_dead(&self) -> bool {
        parent_id() != self.0
    }

    /// Goes by the pipe, because the parent may be a shell that outlives the client, or the reverse.
    pub fn stopped_reading(&self, stdout: Option<&File>) -> bool {
        stdout.is_none_or(pipes::has_no_reader)
    }
}

/// Out of reach of signals to the relay's group, and deaf to those sent down the process tree.
pub fn detach_watchdog(command: &mut Command) {
    close_inherited(command);
    // SAFETY: only async-signal-safe calls.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            signals::shield_from_stopping(true);
            Ok(())
        })
    };
}

/// A group and not a session, since Linux weighs niceness only within a session.
pub fn detach_indexer(command: &mut Command) {
    close_inherited(command.process_group(0));
    // SAFETY: only plain system calls.
    unsafe {
        command.pre_exec(|| {
            libc::setpriority(libc::PRIO_PROCESS, 0, 19);
            signals::shield_from_stopping(false);
            Ok(())
        })
    };
}

/// A client may pass descriptors beyond stdio. They are for the server alone.
fn close_inherited(command: &mut Command) {
    let entries = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // SAFETY: `fcntl` is async-signal-safe, and fails harmlessly on a descriptor closed since.
    unsafe {
        command.pre_exec(move || {
            for fd in open.iter().filter(|fd| **fd > 2) {
                libc::fcntl(*fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            Ok(())
        })
    };
}
