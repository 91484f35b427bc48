//! Starting servers and calling them by hand.

use std::collections::HashMap;

use scry_configs::Machine;
use scry_host::{
    BenchView, Comparison, Error, InputFault, ItemKind, ItemPage, LogLine, Outcome, Request, ServerKey,
    SessionOptions, parse_object,
};
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::{launcher::Shell, problem::Problem, state::App};

/// What `bench_views` returns has changed.
#[derive(Debug, Clone, Serialize, specta::Type, Event)]
pub struct BenchChanged;

pub fn announce_changes(handle: AppHandle) {
    tauri::async_runtime::spawn(async move {
        loop {
            handle.state::<App>().workbench.changed().await;
            // This fails only while the window is closing.
            let _ = BenchChanged.emit(&handle);
        }
    });
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum StartResult {
    Running,
    /// Its view says why.
    NotRunning,
    NeedsValues {
        names: Vec<String>,
    },
}

#[derive(Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct HandCall {
    kind: ItemKind,
    /// A tool's or prompt's name, or a URI.
    subject: String,
    /// This and `meta` are JSON text.
    arguments: String,
    meta: String,
    as_task: bool,
    timeout_seconds: u32,
    reveal: bool,
}

#[tauri::command]
#[specta::specta]
pub fn bench_views(app: State<App>) -> Vec<BenchView> {
    app.workbench.views()
}

#[tauri::command]
#[specta::specta]
pub fn bench_log(app: State<App>, key: ServerKey) -> Vec<LogLine> {
    app.workbench.bench(&key).log()
}

/// Starts or restarts a server, but only if its command is still the one that the user was `shown`.
#[tauri::command]
#[specta::specta]
pub async fn start_server(
    handle: AppHandle,
    app: State<'_, App>,
    key: ServerKey,
    shown: String,
    options: SessionOptions,
    values: Option<HashMap<String, String>>,
) -> Result<StartResult, Problem> {
    let (added, answers) = (app.added.clone(), app.answers.clone());
    let (target, expected) = (key.clone().into(), shown.clone());
    let launch = app.blocking(move |data| {
        let recipe = added.find(data, target)?;
        if recipe.shown(&Machine::current(data)?) != expected {
            return Err(Error::CommandChanged { server: recipe.name }.into());
        }
        if let Some(values) = values {
            answers.give(recipe.clone(), values);
        }
        Ok(answers.launch(data, &recipe))
    });
    let launch = match launch.await? {
        Err(Error::Unresolved { names, .. }) => return Ok(StartResult::NeedsValues { names }),
        launch => launch?,
    };
    let redactor = app.redactor().await?;
    let runs = app.workbench.bench(&key).start(&Shell(handle), (&launch, shown), options, redactor).await;
    Ok(if runs { StartResult::Running } else { StartResult::NotRunning })
}

#[tauri::command]
#[specta::specta]
pub async fn stop_server(app: State<'_, App>, key: ServerKey) -> Result<(), Problem> {
    app.workbench.bench(&key).stop().await;
    Ok(())
}

/// Forgets what was typed for a server's variables, so that the next start asks again.
#[tauri::command]
#[specta::specta]
pub async fn forget_values(app: State<'_, App>, key: ServerKey) -> Result<(), Problem> {
    let (added, answers) = (app.added.clone(), app.answers.clone());
    app.blocking(move |data| {
        answers.give(added.find(data, key.into())?, HashMap::new());
        Ok(())
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn watch_server(app: State<'_, App>, key: ServerKey, on: bool) -> Result<(), Problem> {
    let bench = app.workbench.bench(&key);
    let launch = if on { Some(app.launch(key.into()).await?) } else { None };
    app.blocking(move |_| Ok(bench.watch(launch.as_ref())?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_items(
    app: State<'_, App>,
    key: ServerKey,
    kind: ItemKind,
    cursor: Option<String>,
) -> Result<ItemPage, Problem> {
    Ok(app.workbench.bench(&key).session()?.page(kind, cursor).await?)
}

#[tauri::command]
#[specta::specta]
pub async fn send_call(app: State<'_, App>, key: ServerKey, call: HandCall) -> Result<Outcome, Problem> {
    let arguments = parse_object("the arguments", &call.arguments)?;
    let mut request = match call.kind {
        ItemKind::Tool => Request::call(&call.subject, arguments, call.as_task),
        ItemKind::Prompt => Request::prompt(&call.subject, arguments),
        ItemKind::Resource | ItemKind::Template => Request::read(&call.subject),
    };
    request.meta = parse_object("`_meta`", &call.meta)?;
    request.timeout_seconds = Some(call.timeout_seconds);
    let redactor = Some(app.redactor().await?).filter(|_| !call.reveal);
    let reply = app.workbench.bench(&key).send(request).await?;
    app.blocking(move |_| Ok(reply.outcome(redactor.as_ref()))).await
}

#[tauri::command]
#[specta::specta]
pub fn cancel_call(app: State<App>, key: ServerKey) {
    app.workbench.bench(&key).cancel();
}

/// `answer` is the result as JSON text, or `None` to decline.
#[tauri::command]
#[specta::specta]
pub fn answer_question(
    app: State<App>,
    key: ServerKey,
    id: u32,
    answer: Option<String>,
) -> Result<(), Problem> {
    let answer = answer.map(|text| parse_object("the answer", &text)).transpose()?;
    app.workbench.bench(&key).answer(id, answer.map(Into::into));
    Ok(())
}

#[tauri::command]
#[specta::specta]
pub async fn validate_input(
    app: State<'_, App>,
    schema: String,
    text: String,
) -> Result<Vec<InputFault>, Problem> {
    app.blocking(move |_| Ok(scry_host::validate(&schema, &text))).await
}

#[tauri::command]
#[specta::specta]
pub async fn compare_outcomes(
    app: State<'_, App>,
    before: Outcome,
    after: Outcome,
) -> Result<Comparison, Problem> {
    app.blocking(move |_| Ok(Comparison::of_outcomes(&before, &after, &[]))).await
}
