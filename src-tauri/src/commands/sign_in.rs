//! Trying a remote server's sign-in before it is wrapped, and unwrapping one that Scry cannot sign in to.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use scry_configs::{ConfigScope, ConfiguredServer, Definition, Machine, Plan, Request, WrapAction};
use scry_host::{Environment, Era, Recipe, Session, SessionOptions};
use tauri::{AppHandle, State};

use super::setup::FilePlan;
use crate::{launcher::Shell, problem::Problem, state::App};

const TIMEOUT_SECONDS: u32 = 30;

/// Connects through the bridge as the wrapped entry would, which keeps the sign-in. It writes no config.
#[tauri::command]
#[specta::specta]
pub async fn try_sign_in(
    handle: AppHandle,
    app: State<'_, App>,
    file: PathBuf,
    name: String,
    project: Option<PathBuf>,
) -> Result<(), Problem> {
    let launch = app.blocking(move |data| {
        let project = scry_configs::project_of(&file).map(PathBuf::from).or(project);
        let entries = remote_entries(&Machine::current(data)?, &name, project.as_deref());
        let entry = entries.iter().find(|entry| is_same_path(&entry.file, &file)).ok_or_else(|| {
            Problem::refused("no client is known to read this file. Try it with `scry tools --url URL`")
        })?;
        Ok(Recipe::of(entry, project.as_deref())?.launch(data, &Environment::of_login_shell())?)
    });
    let options = SessionOptions {
        era: Era::Auto,
        handshake: None,
        roots: Vec::new(),
        timeout_seconds: TIMEOUT_SECONDS,
        attended: false,
    };
    match Session::start(&Shell(handle), &launch.await?, options, Arc::new(|_| {})).await {
        Ok(session) => {
            session.stop().await;
            Ok(())
        }
        Err(scry_host::Error::Opening { reason, .. }) => Err(Problem::refused(reason)),
        Err(error) => Err(error.into()),
    }
}

/// What would take the bridge out of the entries of that name which `project` uses. Writes nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_unwrapping_server(
    app: State<'_, App>,
    name: String,
    project: Option<PathBuf>,
) -> Result<Vec<FilePlan>, Problem> {
    app.blocking(move |data| {
        let machine = Machine::current(data)?;
        let plan = |entry: ConfiguredServer| {
            let request = Request {
                servers: Some(vec![entry.name]),
                scope: Some(entry.scope).filter(|_| entry.copy_of.is_none()),
                project: entry.project.filter(|_| entry.scope == ConfigScope::Local),
                ..Request::new(WrapAction::Unwrap, entry.copy_of.unwrap_or(entry.file))
            };
            let plan = Plan::new(&machine, &request);
            FilePlan::new(request, plan)
        };
        let entries = remote_entries(&machine, &name, project.as_deref());
        Ok(entries.into_iter().filter(|entry| entry.wrapped).map(plan).collect())
    })
    .await
}

/// The user's own, and those of `project`.
fn remote_entries(machine: &Machine, name: &str, project: Option<&Path>) -> Vec<ConfiguredServer> {
    let mut entries = scry_configs::all_servers(machine, project.map(PathBuf::from).as_slice()).servers;
    entries.retain(|entry| {
        let is_used =
            entry.project.as_ref().is_none_or(|own| project.is_some_and(|it| is_same_path(own, it)));
        entry.name == name && is_used && matches!(entry.definition, Definition::Remote(_))
    });
    entries
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    dunce::canonicalize(one).is_ok_and(|one| dunce::canonicalize(other).is_ok_and(|other| one == other))
}
