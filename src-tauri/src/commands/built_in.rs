use std::path::PathBuf;

use scry_api::{
    Error,
    built_in::{self, Addition, AdditionTarget},
    contexts::ContextSubject,
    wrap::{Applied, Preview},
};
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
    app.call(move |context| built_in::targets(context, project.as_deref())).await
}

/// Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_addition(app: State<'_, App>, addition: Addition) -> Result<Preview, Error> {
    app.call(move |context| built_in::plan(context, &addition)).await
}

/// Writes the change that `fingerprint` stands for, or nothing.
#[tauri::command]
#[specta::specta]
pub async fn apply_addition(
    app: State<'_, App>,
    addition: Addition,
    fingerprint: String,
) -> Result<Applied, Error> {
    app.call(move |context| built_in::apply(context, &addition, &fingerprint)).await
}
