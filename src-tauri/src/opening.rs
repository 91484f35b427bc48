//! What a start of `scry-app` asks to see, whether it opens the window or finds it open.

use std::{
    env,
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use clap::Parser;
use scry_api::launch::{CommandTarget, ServerKey};
use scry_home::{DataDir, appimage, instance::Instance, log};
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, Manager};

use crate::{
    events::{OpeningWaits, emit},
    state::App,
    window,
};

/// Scry's app. If it is already open, it comes to the front and shows what is asked for.
#[derive(Parser)]
#[command(name = "scry-app", version, after_help = "Example:\n  scry-app ~/code/shop")]
struct Args {
    /// The project to open
    #[arg(value_name = "DIR")]
    project: Option<PathBuf>,
    /// Where Scry keeps its data [default: $SCRY_DATA_DIR, else the platform's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Log Scry's own steps, redacted, on stderr and in scry.log. $SCRY_LOG chooses levels and targets
    #[arg(long)]
    verbose: bool,
    /// A server to start on the workbench
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// A server comes with all the variables of the shell that named it, so this may hold secrets.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub project: Option<PathBuf>,
    server: Option<CommandTarget>,
}

/// A request as the page sees it.
#[derive(Serialize, specta::Type)]
pub struct Opening {
    project: Option<PathBuf>,
    server: Option<ServerKey>,
}

/// They wait here because the page may not have loaded yet.
#[derive(Default)]
pub struct Openings {
    waiting: Mutex<Vec<Opening>>,
    closed: AtomicBool,
}

/// Also starts the log.
pub fn from_command_line() -> Result<(DataDir, Request), scry_api::Error> {
    let args = Args::parse();
    let resolve =
        |dir: PathBuf| dunce::canonicalize(&dir).map_err(scry_home::Error::io("open the project", dir));
    let project = args.project.map(appimage::typed_path).map(resolve).transpose()?;
    let variables = env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter_map(|name| variable(&name).map(|value| (name, value)));
    let server = (!args.command.is_empty()).then(|| CommandTarget {
        name: None,
        command: args.command,
        env: variables.collect(),
        cwd: project.clone().or_else(|| appimage::working_dir().ok()),
    });
    server.as_ref().map(CommandTarget::spec).transpose()?;
    let data = DataDir::locate(args.data_dir)?;
    log::start(Some(&data), "scry-app", args.verbose, true);
    Ok((data, Request { project, server }))
}

fn variable(name: &str) -> Option<String> {
    appimage::variable(name)?.into_string().ok()
}

impl Openings {
    pub fn take(&self) -> Vec<Opening> {
        std::mem::take(&mut self.waiting.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// From now on a later start waits, and opens a window of its own.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
    }
}

impl App {
    pub fn open(&self, Request { project, server }: Request) {
        let server = server.and_then(|mut server| {
            // A server inherits the others.
            server.env.retain(|(name, value)| variable(name).as_ref() != Some(value));
            Some(self.servers.add(server.spec().ok()?))
        });
        if project.is_some() || server.is_some() {
            let mut waiting = self.openings.waiting.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.push(Opening { project, server });
        }
    }
}

/// Takes over the requests of later starts, for as long as the process lives.
pub fn follow(handle: AppHandle, instance: Instance) {
    std::thread::spawn(move || {
        let app = handle.state::<App>();
        let failure = instance.serve(|request| {
            let is_open = !app.openings.closed.load(Ordering::Relaxed) && window::raise(&handle);
            if is_open {
                app.open(request);
                emit(&handle, OpeningWaits);
            }
            is_open
        });
        tracing::error!("cannot listen for later starts: {failure}");
    });
}
