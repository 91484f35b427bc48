//! The relay's own signals: taking them from the client, and giving the server the ones it was due.

use std::{
    fs::File,
    io,
    mem::MaybeUninit,
    os::unix::{process::ExitStatusExt, thread::JoinHandleExt},
    process::{self, ExitStatus},
    thread::{self, JoinHandle},
};

use libc::{SIG_DFL, SIG_IGN, c_int, sighandler_t, sigset_t};

const STOPPING: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];
const PASSING: [c_int; 5] = [libc::SIGUSR1, libc::SIGUSR2, libc::SIGALRM, libc::SIGWINCH, libc::SIGCONT];
/// Breaks a pump out of a blocking read, which spares every message a `poll`.
const INTERRUPT: c_int = libc::SIGURG;

/// The dispositions and mask that the relay was started with.
#[derive(Clone)]
pub struct Signals {
    dispositions: Vec<(c_int, sighandler_t)>,
    mask: sigset_t,
}

impl Signals {
    /// Holds the forwarded signals back until [`Self::listen`], in this thread and all later ones.
    pub fn take_over() -> Self {
        extern "C" fn nothing(_: c_int) {}
        let handler = nothing as extern "C" fn(c_int) as sighandler_t;
        let mask = change_mask(libc::SIG_BLOCK, &set_of(forwarded()));
        // A file size limit must fail a journal write and not kill; an ignored SIGCHLD would lose the status.
        let own = [(INTERRUPT, handler), (libc::SIGXFSZ, SIG_IGN), (libc::SIGCHLD, SIG_DFL)];
        // Ignored signals may be discarded even while they are blocked, hence the handler.
        let wanted = forwarded().map(|signal| (signal, handler)).chain(own);
        let dispositions = wanted.map(|(signal, action)| (signal, set_disposition(signal, action))).collect();
        change_mask(libc::SIG_UNBLOCK, &set_of([INTERRUPT]));
        Self { dispositions, mask }
    }

    pub fn listen(&self, on_signal: impl Fn(i32) + Send + 'static) -> io::Result<()> {
        let listen = move || {
            let (set, mut signal) = (set_of(forwarded()), 0);
            loop {
                // SAFETY: both pointers are to live locals.
                if unsafe { libc::sigwait(&set, &mut signal) } == 0 {
                    on_signal(signal);
                }
            }
        };
        thread::Builder::new().name("signals".into()).spawn(listen).map(drop)
    }

    /// Undoes [`Self::take_over`]. Safe between fork and exec.
    pub(super) fn restore(&self) {
        for (signal, action) in &self.dispositions {
            set_disposition(*signal, *action);
        }
        change_mask(libc::SIG_SETMASK, &self.mask);
    }
}

pub fn asks_to_stop(signal: i32) -> bool {
    STOPPING.contains(&signal)
}

pub fn interrupt_read(reader: &JoinHandle<()>, _source: &File) {
    // SAFETY: a thread's id is valid while its handle is held.
    unsafe { libc::pthread_kill(reader.as_pthread_t() as libc::pthread_t, INTERRUPT) };
}

pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Exits with the same code, or dies by the same signal.
pub fn exit_as(status: ExitStatus) -> ! {
    let Some(signal) = status.signal() else { process::exit(status.code().unwrap_or(1)) };
    set_disposition(signal, SIG_DFL);
    // SAFETY: plain calls with valid arguments.
    unsafe {
        // A core of the relay would hold traffic, and could overwrite the server's.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_DUMPABLE, 0);
        change_mask(libc::SIG_UNBLOCK, &set_of([signal]));
        libc::raise(signal);
    }
    // The first process of a container cannot kill itself.
    process::exit(128 + signal)
}

/// Blocks exactly the signals that ask to stop, or none. Safe between fork and exec.
pub(super) fn shield_from_stopping(shield: bool) {
    change_mask(libc::SIG_SETMASK, &set_of(STOPPING.into_iter().filter(|_| shield)));
}

fn forwarded() -> impl Iterator<Item = c_int> {
    STOPPING.into_iter().chain(PASSING)
}

fn set_of(signals: impl IntoIterator<Item = c_int>) -> sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: the set is initialised before it is added to or read.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}

/// Returns the mask as it was.
fn change_mask(how: c_int, set: &sigset_t) -> sigset_t {
    let mut before = set_of([]);
    // SAFETY: both pointers are to initialised sets.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}

/// Returns the disposition as it was. Interrupted calls are not restarted.
fn set_disposition(signal: c_int, handler: sighandler_t) -> sighandler_t {
    // SAFETY: all zeroes is a valid `sigaction`, and the only handler in use does nothing.
    unsafe {
        let [mut action, mut before]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handler;
        libc::sigaction(signal, &action, &mut before);
        before.sa_sigaction
    }
}
