//! Keeps the memory of a window that is open all day level. On Linux neither glibc nor WebKit does so by itself.

use std::process::Command;

/// JavaScriptCore otherwise collects only young objects for minutes. It does not count the elements that the old ones
/// hold, so the rows that a live list has dropped pile up.
const GENERATIONAL_GC: &str = "JSC_useGenerationalGC";

/// # Safety
///
/// No other thread may have started.
pub unsafe fn set_up() {
    if cfg!(target_os = "linux") {
        // SAFETY: no other thread reads the environment. The page's process inherits it, and has no other way in.
        unsafe { std::env::set_var(GENERATIONAL_GC, "false") };
    }
    // glibc otherwise gives each thread an arena and raises this threshold as blocks are freed. Every thread then keeps
    // its largest query's memory.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes only numbers.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Keeps [`set_up`] from a server or a browser, which may run WebKit too.
pub fn leave(command: &mut Command) -> &mut Command {
    if command.get_envs().all(|(name, _)| name != GENERATIONAL_GC) {
        command.env_remove(GENERATIONAL_GC);
    }
    command
}

/// For after large work. glibc gives back only the free end of its heap, and not the gaps below.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes only a number, and locks the heap.
    unsafe {
        libc::malloc_trim(0);
    }
}
