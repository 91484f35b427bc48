use std::path::PathBuf;

use scry_api::Error;
use scry_api::contexts::ContextSubject;
use scry_configs::{Addition, AdditionTarget, Applied, Machine, Plan, Preview};
use scry_servers::{ToolSummary, game, library, traces};
use serde::Serialize;
use tauri::State;

use crate::state::App;

#[derive(Serialize, specta::Type)]
pub struct BuiltInServer {
    /// What follows `scry serve`.
    name: &'static str,
    about: &'static str,
    tools: Vec<ToolSummary>,
}

#[tauri::command]
#[specta::specta]
pub async fn built_in_servers() -> Vec<BuiltInServer> {
    let server = |name, about, tools| BuiltInServer { name, about, tools };
    vec![
        server("content", "Your notes and bookmarks", library::tools(ContextSubject::Content)),
        server("prompts", "Your prompt templates", library::tools(ContextSubject::Prompts)),
        server("traces", "The project’s recorded calls and tools playbook", traces::tools()),
        server("game", "A role-playing game that an agent narrates", game::tools()),
    ]
}

#[tauri::command]
#[specta::specta]
pub async fn addition_targets(
    app: State<'_, App>,
    project: Option<PathBuf>,
) -> Result<Vec<AdditionTarget>, Error> {
    app.blocking(move |data| Ok(scry_configs::addition_targets(&Machine::current(data)?, project.as_deref())))
        .await
}

/// Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_addition(app: State<'_, App>, addition: Addition) -> Result<Preview, Error> {
    app.blocking(move |data| Ok(Plan::add(&Machine::current(data)?, &addition)?.preview)).await
}

/// Writes the change that `fingerprint` stands for, or nothing.
#[tauri::command]
#[specta::specta]
pub async fn apply_addition(
    app: State<'_, App>,
    addition: Addition,
    fingerprint: String,
) -> Result<Applied, Error> {
    app.blocking(move |data| Ok(Plan::add_previewed(data, &addition, &fingerprint)?)).await
}
