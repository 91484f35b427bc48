//! A server's findings, the changes to its tools, and what they cost.

use chrono::Local;
use scry_api::Error as Problem;
use scry_checks::Report;
use scry_configs::{Diff, Machine};
use scry_host::{Error, Probe, ServerKey};
use scry_traces::{Cost, Drift, Scope, Selection};
use serde::Serialize;
use tauri::{AppHandle, State};

use crate::{launcher::Shell, running::Ticket, state::App};

#[derive(Serialize, specta::Type)]
pub struct ServerChecks {
    probed: Option<Report>,
    recorded: Report,
}

#[derive(Serialize, specta::Type)]
pub struct DefinitionChange {
    summary: String,
    diff: Diff,
}

#[tauri::command]
#[specta::specta]
pub async fn server_checks(
    app: State<'_, App>,
    server: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<ServerChecks, Problem> {
    app.stoppable(ticket, move |traces| {
        Ok(ServerChecks {
            probed: traces.last_probe(&server, scope.project.as_deref())?,
            recorded: traces.recorded_findings(Some(&server), &Selection::new("", scope, Local::now())?)?,
        })
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn call_checks(app: State<'_, App>, call: i64) -> Result<Report, Problem> {
    app.query(move |traces| traces.call_findings(call)).await
}

/// The command that the probe would start, with its secrets masked.
#[tauri::command]
#[specta::specta]
pub async fn probe_command(app: State<'_, App>, key: ServerKey) -> Result<String, Problem> {
    let added = app.added.clone();
    app.blocking(move |data| Ok(added.find(data, key.into())?.shown(&Machine::current(data)?))).await
}

/// Probes a server, but only if its command is still the one that the user was `shown`.
#[tauri::command]
#[specta::specta]
pub async fn run_probe(
    handle: AppHandle,
    app: State<'_, App>,
    key: ServerKey,
    shown: String,
) -> Result<Report, Problem> {
    let (added, answers) = (app.added.clone(), app.answers.clone());
    app.blocking(move |data| {
        let recipe = added.find(data, key.into())?;
        if recipe.shown(&Machine::current(data)?) != shown {
            return Err(Error::CommandChanged { server: recipe.name }.into());
        }
        Ok(Probe::default().run(&answers.launch(data, &recipe)?, &Shell(handle), data)?)
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub fn report_markdown(report: Report) -> String {
    report.markdown()
}

#[tauri::command]
#[specta::specta]
pub async fn mute_rule(
    app: State<'_, App>,
    server: String,
    rule: String,
    muted: bool,
) -> Result<(), Problem> {
    app.blocking(move |data| Ok(scry_traces::set_muted(data, &server, &rule, muted)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_drifts(
    app: State<'_, App>,
    server: String,
    project: Option<String>,
) -> Result<Vec<Drift>, Problem> {
    app.query(move |traces| traces.drifts(Some(&server), project.as_deref())).await
}

#[tauri::command]
#[specta::specta]
pub async fn drift_changes(app: State<'_, App>, id: i64) -> Result<Vec<DefinitionChange>, Problem> {
    let show = |change: scry_checks::drift::Change| DefinitionChange {
        diff: Diff::between(change.subject(), &change.before, &change.after),
        summary: change.summary,
    };
    app.query(move |traces| Ok(traces.changes(id)?.into_iter().map(show).collect())).await
}

#[tauri::command]
#[specta::specta]
pub async fn accept_drift(app: State<'_, App>, id: i64) -> Result<(), Problem> {
    app.query(move |traces| traces.accept(id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn server_cost(
    app: State<'_, App>,
    server: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Cost, Problem> {
    app.stoppable(ticket, move |traces| traces.cost(&server, &Selection::new("", scope, Local::now())?)).await
}
