//! Input past the limits of `docs/reference/limits.md` is refused or cut, with a clear message and in bounded memory.
#![cfg(unix)]

mod files;
mod filters;
mod traffic;

use std::{os::unix::process::CommandExt, process::Output};

use scry_sandbox::Sandbox;

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_scry"))
}

/// Runs `scry`, which aborts if it asks for more memory than this. Only Linux enforces that.
fn within(mib: u64, sandbox: &Sandbox, args: &[&str]) -> Output {
    let (mut scry, limit) = (sandbox.scry(args), libc::rlimit { rlim_cur: mib << 20, rlim_max: mib << 20 });
    // SAFETY: the call is safe between fork and exec, and the pointer is to a live value.
    unsafe {
        scry.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_DATA, &limit);
            Ok(())
        });
    }
    scry.output().unwrap()
}

#[track_caller]
fn assert_refused(output: &Output, code: i32, cause: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(code) && said.contains(cause), "{}: {said:.600}", output.status);
}
