//! Trying a remote server's sign-in before it is wrapped, and unwrapping one that Scry cannot sign in to.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use scry_configs::{ConfigScope, ConfiguredServer, Definition, Machine, Plan, Request, WrapAction};
use scry_host::{Environment, Era, Recipe, Session, SessionOptions};
use tauri::{AppHandle, State};

use super::setup::FilePlan;
use scry_api::Error;

use crate::{launcher::Shell, state::App};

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
) -> Result<(), Error> {
    let launch = app.blocking(move |data| {
        let project = scry_configs::project_of(&file).map(PathBuf::from).or(project);
        let entries = scry_configs::all_servers(&Machine::current(data)?, project.as_slice()).servers;
        let is_meant = |entry: &&ConfiguredServer| {
            // One file holds the local scopes of all projects.
            let is_here = entry.scope != ConfigScope::Local
                || entry
                    .project
                    .as_ref()
                    .zip(project.as_ref())
                    .is_some_and(|(own, it)| is_same_path(own, it));
            let is_remote = matches!(entry.definition, Definition::Remote(_));
            entry.name == name && is_remote && is_here && is_same_path(&entry.file, &file)
        };
        let entry = entries.iter().find(is_meant).ok_or_else(|| {
            Error::refused("no client is known to read this file. Try it with `scry tools --url URL`")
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
        Err(scry_host::Error::Opening { reason, .. }) => Err(Error::refused(reason)),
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
) -> Result<Vec<FilePlan>, Error> {
    app.blocking(move |data| {
        let machine = Machine::current(data)?;
        let folder = project.map_or_else(scry_home::user_home, Ok)?;
        let (mut plans, mut written) = (Vec::new(), HashSet::new());
        for request in scry_configs::requests_in_reach(&machine, &folder, WrapAction::Unwrap) {
            let request = Request { servers: Some(vec![name.clone()]), ..request };
            let Ok(plan) = Plan::new(&machine, &request) else { continue };
            // A private copy is reached both through its shared file and through the file that holds it.
            let is_new = plan.preview.diffs.iter().any(|diff| !written.contains(&diff.file));
            if is_new && plan.preview.servers.iter().any(|row| row.picked && row.remote) {
                written.extend(plan.preview.diffs.iter().map(|diff| diff.file.clone()));
                plans.push(FilePlan::new(request, Ok(plan)));
            }
        }
        Ok(plans)
    })
    .await
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    dunce::canonicalize(one).is_ok_and(|one| dunce::canonicalize(other).is_ok_and(|other| one == other))
}
