//! The two other runs of `scry` that a relay starts: its watchdog and the background indexer.
//!
//! Neither gets the client's pipes, its environment or its working directory.

use std::{
    env,
    fs::{File, TryLockError},
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, Command, Stdio},
    thread,
};

use scry_home::{DataDir, Os, log, stable_copy};

use crate::os;

/// The hidden subcommand of `scry` that calls [`watch_over_relay`].
pub const WATCHDOG_COMMAND: &str = "watchdog";

const NO_SESSION: u32 = 0;

/// Starts them. The running program must be `scry`.
#[derive(Clone)]
pub struct BackgroundJobs {
    /// Where `scry` was when this process began. An update puts a newer one there, and it is that
    /// one which must index, since it may have migrated the database.
    scry: Option<PathBuf>,
    data: Option<DataDir>,
}

/// Ends what is left of the server's session when the relay ends, however it does.
pub struct Watchdog(Child);

impl BackgroundJobs {
    pub fn new(data: Option<DataDir>) -> Self {
        Self { scry: stable_copy::running().ok(), data }
    }

    pub fn start_watchdog(&self) -> Option<Watchdog> {
        self.spawn(|command| os::detach_watchdog(command.arg(WATCHDOG_COMMAND).stdin(Stdio::piped())))
            .map(Watchdog)
    }

    /// Starts `scry index`, unless one is already waiting for its turn.
    pub fn index(&self) {
        let Some(data) = self.data.as_ref().filter(|data| data.journal().is_dir()) else { return };
        let is_held = |lock: File| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock));
        if File::open(data.lock_file("index-waiting")).is_ok_and(is_held) {
            return;
        }
        let indexer = self.spawn(|command| os::detach_indexer(command.args(["index", "--background"])));
        if let Some(mut indexer) = indexer {
            tracing::debug!(pid = indexer.id(), "started the indexer");
            // A relay lives for days, and must not collect zombies.
            if let Err(cause) = thread::Builder::new().name("reaper".into()).spawn(move || indexer.wait()) {
                tracing::warn!("cannot wait for the indexer: {cause}");
            }
        }
    }

    fn spawn(&self, configure: impl Fn(&mut Command)) -> Option<Child> {
        // Linux can still run a program whose file has been deleted.
        let running = (Os::CURRENT == Os::Linux).then_some(Path::new("/proc/self/exe"));
        self.scry.as_deref().into_iter().chain(running).find_map(|scry| {
            let mut command = Command::new(scry);
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            command.current_dir(scry.ancestors().last()?).env_clear();
            command
                .envs(kept_variables(Os::CURRENT).iter().filter_map(|name| Some((name, env::var_os(name)?))));
            command.envs(log::asked().map(|asked| (log::VARIABLE, asked)));
            configure(&mut command);
            if let Some(data) = &self.data {
                command.arg("--data-dir").arg(data.root());
            }
            command
                .spawn()
                .inspect_err(|cause| tracing::error!("cannot start {}: {cause}", scry.display()))
                .ok()
        })
    }
}

/// What it takes to find the home directory, and on Windows for the system's libraries to work.
fn kept_variables(os: Os) -> &'static [&'static str] {
    match os {
        Os::Linux | Os::Mac => &["HOME"],
        Os::Windows => &["HOME", "USERPROFILE", "LOCALAPPDATA", "SystemRoot", "TEMP", "TMP"],
    }
}

impl Watchdog {
    /// The server writes its session's id here before it starts, and the relay's end closes it.
    pub fn lifeline(&self) -> Option<&ChildStdin> {
        self.0.stdin.as_ref()
    }

    /// The last server's session is empty, and its id may pass to a stranger.
    pub fn forget_server(&self) {
        if let Some(mut lifeline) = self.lifeline() {
            let _ = lifeline.write_all(&NO_SESSION.to_ne_bytes());
        }
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }
}

/// The watchdog's life: waits for stdin to close, ends the last session named there, and indexes.
pub fn watch_over_relay(data: Option<DataDir>) {
    let jobs = BackgroundJobs::new(data);
    let (mut message, mut session) = ([0; 4], NO_SESSION);
    let end = loop {
        match io::stdin().read_exact(&mut message) {
            Ok(()) => session = u32::from_ne_bytes(message),
            Err(cause) => break cause,
        }
    };
    if end.kind() != io::ErrorKind::UnexpectedEof {
        tracing::error!("cannot wait for the relay: {end}");
    }
    if session != NO_SESSION {
        os::sweep(session);
        tracing::debug!(pid = session, "ended what was left of the server");
    }
    jobs.index();
}
