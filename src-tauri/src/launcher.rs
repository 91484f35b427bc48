//! Starting a server or a browser from the window.

use std::{
    io,
    process::{Command, Stdio},
};

use scry_api::launch::{Launch, Launcher};
use tauri::AppHandle;
use tauri_plugin_shell::ShellExt;

/// The shell plugin, which only Rust may use. Its own child handle cannot close stdin and then wait, as
/// MCP's shutdown asks, so the command is taken out of it.
pub struct Shell(pub AppHandle);

impl Launcher for Shell {
    fn command(&self, launch: &Launch) -> Command {
        let command = self.0.shell().command(&launch.program);
        let mut command: Command =
            command.args(&launch.args).envs(&launch.env).current_dir(&launch.cwd).into();
        leave(&mut command);
        command
    }
}

/// Makes `command` start with the user's environment, not the window's.
fn leave(command: &mut Command) -> &mut Command {
    scry_home::appimage::leave(crate::memory::leave(command))
}

/// Opens a web address in the user's browser, and does not wait for it.
pub fn browse(address: &str) -> io::Result<()> {
    let mut failure = io::ErrorKind::NotFound.into();
    for mut opener in open::commands(address) {
        opener.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Ctrl+C in the app's terminal is not meant for the browser.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut opener, 0);
        match leave(&mut opener).spawn() {
            Ok(mut child) => {
                std::thread::spawn(move || child.wait());
                return Ok(());
            }
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}
