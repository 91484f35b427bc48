//! A server's findings, the changes to its tools, and what they cost.

use scry_api::{
    Diff, Result, Scope,
    checks::{self, Probe, Report},
    definitions::{self, Change, Drift},
    filter,
    launch::ServerKey,
    reports::{self, Cost},
};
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
) -> Result<ServerChecks> {
    app.cancellable(ticket, move |context| {
        let probed = checks::last_probe(context, &server, scope.project.as_deref())?;
        Ok(ServerChecks {
            probed,
            recorded: checks::recorded(context, Some(&server), &filter::select("", scope)?)?,
        })
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn call_checks(app: State<'_, App>, call: i64) -> Result<Report> {
    app.call(move |context| checks::of_call(context, call)).await
}

/// The command that the probe would start, with its secrets masked.
#[tauri::command]
#[specta::specta]
pub async fn probe_command(app: State<'_, App>, key: ServerKey) -> Result<String> {
    let servers = app.servers.clone();
    app.blocking(move |data| servers.command(data, key)).await
}

/// Probes a server, but only if its command is still the one that the user was `shown`.
#[tauri::command]
#[specta::specta]
pub async fn run_probe(
    handle: AppHandle,
    app: State<'_, App>,
    key: ServerKey,
    shown: String,
) -> Result<Report> {
    let servers = app.servers.clone();
    app.blocking(move |data| {
        checks::probe(&servers.as_shown(data, key, &shown)?.1, &Shell(handle), &Probe::default())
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
pub async fn mute_rule(app: State<'_, App>, server: String, rule: String, muted: bool) -> Result<()> {
    app.blocking(move |data| checks::set_muted(data, &server, &rule, muted)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_drifts(app: State<'_, App>, server: String, project: Option<String>) -> Result<Vec<Drift>> {
    app.call(move |context| definitions::drifts(context, Some(&server), project.as_deref())).await
}

#[tauri::command]
#[specta::specta]
pub async fn drift_changes(app: State<'_, App>, id: i64) -> Result<Vec<DefinitionChange>> {
    let show = |change: Change| DefinitionChange {
        diff: Diff::between(change.subject(), &change.before, &change.after),
        summary: change.summary,
    };
    app.call(move |context| Ok(definitions::changes(context, id)?.into_iter().map(show).collect())).await
}

#[tauri::command]
#[specta::specta]
pub async fn accept_drift(app: State<'_, App>, id: i64) -> Result<()> {
    app.call(move |context| definitions::accept(context, id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn server_cost(
    app: State<'_, App>,
    server: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Cost> {
    app.cancellable(ticket, move |context| reports::cost(context, &server, &filter::select("", scope)?)).await
}
