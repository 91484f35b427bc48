use std::{path::PathBuf, sync::Mutex};

use clap::Parser;
use scry_home::DataDir;
use scry_traces::Traces;

use crate::{launcher::Answers, problem::Problem};

/// Scry's window.
#[derive(Parser)]
#[command(name = "scry-app", version, after_help = "Example:\n  scry-app ~/code/shop")]
struct Args {
    /// The project to open
    #[arg(value_name = "DIR")]
    project: Option<PathBuf>,
    /// Where Scry keeps its data [default: $SCRY_DATA_DIR, else the platform's data folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

/// What every command can reach.
pub struct App {
    pub data: DataDir,
    pub launch_project: Option<PathBuf>,
    /// Why the last attempt to index failed, if it did.
    pub index_failure: Mutex<Option<String>>,
    pub answers: Answers,
}

impl App {
    pub fn from_command_line() -> Result<Self, scry_home::Error> {
        let args = Args::parse();
        let resolve =
            |dir: PathBuf| dunce::canonicalize(&dir).map_err(scry_home::Error::io("open the project", dir));
        Ok(Self {
            data: DataDir::locate(args.data_dir)?,
            launch_project: args.project.map(resolve).transpose()?,
            index_failure: Mutex::default(),
            answers: Answers::default(),
        })
    }

    /// Runs `work` off the async threads, where it may block on files and locks.
    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&DataDir) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let data = self.data.clone();
        tauri::async_runtime::spawn_blocking(move || work(&data)).await?
    }

    /// Runs a query on a connection of its own, so that a slow one holds up no other.
    pub async fn query<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Traces) -> Result<T, scry_traces::Error> + Send + 'static,
    ) -> Result<T, Problem> {
        self.blocking(|data| Ok(ask(&Traces::open(data)?)?)).await
    }
}
