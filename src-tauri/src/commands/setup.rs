use std::path::PathBuf;

use scry_configs::{Applied, ConfigProblem, ListedConfig, Machine, Plan, Preview, Request};
use scry_home::Settings;
use serde::Serialize;
use tauri::State;

use crate::{problem::Problem, state::App};

/// A request with either its preview or what is wrong with its file.
#[derive(Serialize, specta::Type)]
pub struct FilePlan {
    request: Request,
    preview: Option<Preview>,
    problem: Option<ConfigProblem>,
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
) -> Result<Vec<ListedConfig>, Problem> {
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
        let problem = plan.as_ref().err().map(ConfigProblem::from);
        Ok(FilePlan { request, preview: plan.ok().map(|plan| plan.preview), problem })
    })
    .await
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
