use std::{
    env,
    ffi::OsString,
    io,
    path::PathBuf,
    process::{Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use scry_home::{DataDir, log};

/// A window that cannot open, as without a display, has failed by then. One that found another open has left.
const EARLY: Duration = Duration::from_millis(700);

/// Open the app on a project, or on one server's workbench
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scry open ~/code/shop\n  scry open -- node build/server.js")]
pub struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// A server to start there, with this shell's variables
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        if !self.dir.is_dir() {
            bail!(
                "{} is not a folder. Name a project's folder; a server's command goes after `--`",
                self.dir.display()
            );
        }
        let name = format!("scry-app{}", env::consts::EXE_SUFFIX);
        // On macOS `scry` is a link into the app's bundle.
        let scry = env::current_exe().and_then(dunce::canonicalize);
        let beside = scry.ok().map(|scry| scry.with_file_name(&name)).filter(|app| app.is_file());
        let program = beside.unwrap_or(name.into());
        let mut app = Command::new(&program);
        app.arg("--data-dir")
            .arg(data.root())
            .arg(std::path::absolute(&self.dir)?)
            .arg("--")
            .args(&self.command);
        app.envs(log::asked().map(|asked| (log::VARIABLE, asked)));
        app.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Ctrl+C in this terminal is no longer meant for the window.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut app, 0);
        let mut window = match app.spawn() {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                bail!(
                    "the app, scry-app, is not beside scry or on PATH. Install Scry with its default features"
                )
            }
            spawned => spawned.with_context(|| format!("cannot start {}", program.display()))?,
        };
        let started = Instant::now();
        while started.elapsed() < EARLY && window.try_wait()?.is_none() {
            std::thread::sleep(Duration::from_millis(20));
        }
        if let Some(status) = window.try_wait()?.filter(|status| !status.success()) {
            bail!(
                "the app did not open ({status}). Is there a display? Run {} to see why",
                program.display()
            );
        }
        Ok(ExitCode::SUCCESS)
    }
}
