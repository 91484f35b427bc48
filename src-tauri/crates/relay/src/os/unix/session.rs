//! Ending every process of a session, whichever group it has moved to.

use std::{
    thread,
    time::{Duration, Instant},
};

use libc::{SIGCONT, SIGKILL, SIGTERM, c_int, pid_t};

use crate::supervisor::TERM_TO_KILL;

const CHECK: Duration = Duration::from_millis(20);
/// A process may fork while it is being killed, so killing is repeated, though not for ever.
const KILL_LIMIT: Duration = Duration::from_millis(500);

/// Sends TERM, and KILL to what is left a second later.
pub fn sweep(session: u32) {
    // To `kill`, the ids below 2 mean "my own group" and "everybody".
    let Ok(session @ 2..) = pid_t::try_from(session) else { return };
    if !signal_all(session, SIGTERM) {
        return;
    }
    // A stopped process cannot act on TERM.
    signal_all(session, SIGCONT);
    let start = Instant::now();
    while start.elapsed() < TERM_TO_KILL + KILL_LIMIT
        && signal_all(session, if start.elapsed() < TERM_TO_KILL { 0 } else { SIGKILL })
    {
        thread::sleep(CHECK);
    }
}

/// Says whether the signal reached anything. Signal 0 only asks.
pub(super) fn send(target: pid_t, signal: c_int) -> bool {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(target, signal) == 0 }
}

fn signal_all(session: pid_t, signal: c_int) -> bool {
    // SAFETY: neither call takes a pointer.
    let strayed = |pid: &pid_t| unsafe { libc::getsid(*pid) == session && libc::getpgid(*pid) != session };
    let strays: Vec<_> = processes().into_iter().filter(|pid| *pid > 1).filter(strayed).collect();
    strays.into_iter().fold(send(-session, signal), |reached, pid| send(pid, signal) | reached)
}

#[cfg(not(target_os = "macos"))]
fn processes() -> Vec<pid_t> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

#[cfg(target_os = "macos")]
fn processes() -> Vec<pid_t> {
    // SAFETY: a null buffer asks for the count.
    let count = unsafe { libc::proc_listallpids(std::ptr::null_mut(), 0) };
    let mut pids: Vec<pid_t> = vec![0; count.max(0) as usize + 256];
    // SAFETY: the size is the buffer's, in bytes.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&pids[..]) as c_int) };
    pids.truncate(count.max(0) as usize);
    pids
}
