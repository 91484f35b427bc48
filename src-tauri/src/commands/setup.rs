use std::path::PathBuf;

use scry_api::Error as Problem;
use scry_configs::{
    Applied, ConfigChange, ConfigListing, ConfigProblem, Error, Machine, Plan, Preview, Request, WrapAction,
};
use scry_home::Settings;
use serde::Serialize;
use tauri::{AppHandle, State};

use crate::{
    config_watch::{self, Reviewed},
    state::App,
};

/// A request with either its preview or what is wrong with its file.
#[derive(Serialize, specta::Type)]
pub struct FilePlan {
    request: Request,
    preview: Option<Preview>,
    problem: Option<ConfigProblem>,
}

impl FilePlan {
    pub(super) fn new(request: Request, plan: Result<Plan, Error>) -> Self {
        let problem = plan.as_ref().err().map(ConfigProblem::from);
        Self { request, preview: plan.ok().map(|plan| plan.preview), problem }
    }
}

#[derive(Serialize, specta::Type)]
pub struct OpenedConfig {
    file: PathBuf,
    /// Set if the file is a project's `.mcp.json`.
    project: Option<PathBuf>,
}

/// Resolves a folder or file that the user picked or dropped, and remembers it if it is a project.
#[tauri::command]
#[specta::specta]
pub async fn open_config(app: State<'_, App>, path: PathBuf) -> Result<OpenedConfig, Problem> {
    app.blocking(move |data| {
        let file = scry_configs::config_path(&path);
        let project = scry_configs::project_of(&file).map(PathBuf::from);
        if let Some(project) = project.clone() {
            // Broken settings have their own notice, and must not bar the way to Unwrap.
            let _ = Settings::update(data, |settings| settings.remember_project(project));
        }
        Ok(OpenedConfig { file, project })
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn list_configs(
    app: State<'_, App>,
    project: Option<PathBuf>,
    added: Vec<PathBuf>,
) -> Result<ConfigListing, Problem> {
    app.blocking(move |data| {
        Ok(scry_configs::list_configs(&Machine::current(data)?, project.as_deref(), &added))
    })
    .await
}

/// Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_config(app: State<'_, App>, request: Request) -> Result<FilePlan, Problem> {
    app.blocking(move |data| {
        let plan = Plan::new(&Machine::current(data)?, &request);
        Ok(FilePlan::new(request, plan))
    })
    .await
}

/// What `scry unwrap --all` would do in `project`. Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_unwrapping_all(
    app: State<'_, App>,
    project: Option<PathBuf>,
) -> Result<Vec<FilePlan>, Problem> {
    app.blocking(move |data| {
        let machine = Machine::current(data)?;
        let plan = |request| match Plan::new(&machine, &request) {
            Err(error) if error.means_no_servers() => None,
            Ok(plan) if !plan.is_of_interest(&machine) => None,
            plan => Some(FilePlan::new(request, plan)),
        };
        let requests = scry_configs::requests_for_all(&machine, project.as_deref(), WrapAction::Unwrap);
        Ok(requests.into_iter().filter_map(plan).collect())
    })
    .await
}

/// The servers that are new or have lost their relay.
#[tauri::command]
#[specta::specta]
pub fn list_config_changes(reviewed: State<Reviewed>, project: Option<PathBuf>) -> Vec<ConfigChange> {
    reviewed.changes(project.as_deref())
}

#[tauri::command]
#[specta::specta]
pub async fn dismiss_config_changes(
    handle: AppHandle,
    app: State<'_, App>,
    changes: Vec<ConfigChange>,
) -> Result<(), Problem> {
    let launched = app.launch_project.clone();
    let review =
        app.blocking(move |data| Ok(scry_configs::review_configs(data, launched.as_deref(), &changes)?));
    config_watch::publish(&handle, review.await?);
    Ok(())
}

/// Writes the change that `fingerprint` stands for, or nothing.
#[tauri::command]
#[specta::specta]
pub async fn apply_config(
    app: State<'_, App>,
    request: Request,
    fingerprint: String,
) -> Result<Applied, Problem> {
    app.blocking(move |data| Ok(Plan::apply_previewed(data, &request, &fingerprint)?)).await
}
