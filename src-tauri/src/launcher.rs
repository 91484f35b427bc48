//! Starting a server from the window.

use std::process::Command;

use scry_api::launch::{Launch, Launcher};
use tauri::AppHandle;
use tauri_plugin_shell::ShellExt;

/// The shell plugin, which only Rust may use. Its own child handle cannot close stdin and then wait, as
/// MCP's shutdown asks, so the command is taken out of it.
pub struct Shell(pub AppHandle);

impl Launcher for Shell {
    fn command(&self, launch: &Launch) -> Command {
        let command = self.0.shell().command(&launch.program);
        command.args(&launch.args).envs(&launch.env).current_dir(&launch.cwd).into()
    }
}
