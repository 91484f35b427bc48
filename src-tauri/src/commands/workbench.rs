//! Starting servers and calling them by hand.

use std::collections::HashMap;

use scry_api::Error as Problem;
use scry_host::{
    BenchKey, BenchView, Comparison, Error, InputFault, Item, ItemKind, ItemPage, LogLine, Outcome, Paging,
    Request, ServerKey, SessionOptions, parse_object,
};
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, Manager, State};
use tauri_specta::Event;

use crate::{launcher::Shell, state::App};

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

impl HandCall {
    fn request(&self) -> Result<Request, Error> {
        let arguments = parse_object("the arguments", &self.arguments)?;
        let request = match self.kind {
            ItemKind::Tool => Request::call(&self.subject, arguments, self.as_task),
            ItemKind::Prompt => Request::prompt(&self.subject, arguments),
            ItemKind::Resource | ItemKind::Template => Request::read(&self.subject),
        };
        let (meta, timeout_seconds) = (parse_object("`_meta`", &self.meta)?, Some(self.timeout_seconds));
        Ok(Request { meta, timeout_seconds, ..request })
    }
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
    let launch = match app.launch_as_shown(key.clone(), shown.clone(), values).await? {
        Err(Error::Unresolved { names, .. }) => return Ok(StartResult::NeedsValues { names }),
        launch => launch?,
    };
    let redactor = app.redactor().await?;
    let runs = app.workbench.bench(&key).start(&Shell(handle), (&launch, shown), options, redactor).await;
    Ok(if runs { StartResult::Running } else { StartResult::NotRunning })
}

#[tauri::command]
#[specta::specta]
pub async fn stop_server(app: State<'_, App>, key: BenchKey) -> Result<(), Problem> {
    app.workbench.bench_at(&key).stop().await;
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
    at: Option<Paging>,
) -> Result<ItemPage, Problem> {
    Ok(app.workbench.bench(&key).session()?.page(kind, at.unwrap_or_default()).await?)
}

/// The item as the running server lists it now, on whichever page.
#[tauri::command]
#[specta::specta]
pub async fn find_item(
    app: State<'_, App>,
    key: ServerKey,
    kind: ItemKind,
    id: String,
) -> Result<Option<Item>, Problem> {
    let (items, failure) = app.workbench.bench(&key).session()?.list_as_far_as_possible(kind).await;
    match (items.into_iter().find(|item| item.id == id), failure) {
        (None, Some(failure)) => Err(failure.into()),
        (found, _) => Ok(found),
    }
}

/// For a call that the user has just asked for.
#[tauri::command]
#[specta::specta]
pub async fn send_call(app: State<'_, App>, key: ServerKey, call: HandCall) -> Result<Outcome, Problem> {
    let redactor = Some(app.redactor().await?).filter(|_| !call.reveal);
    let reply = app.workbench.bench(&key).send(call.request()?).await?;
    app.blocking(move |_| Ok(reply.outcome(redactor.as_ref()))).await
}

/// For a call after a restart. `None` if its tool is not marked read-only, and then nothing was sent.
#[tauri::command]
#[specta::specta]
pub async fn repeat_call(
    app: State<'_, App>,
    key: ServerKey,
    call: HandCall,
) -> Result<Option<Outcome>, Problem> {
    let redactor = Some(app.redactor().await?).filter(|_| !call.reveal);
    let reply = match app.workbench.bench(&key).repeat(call.request()?).await {
        Err(Error::NotReadOnly { .. }) => return Ok(None),
        reply => reply?,
    };
    app.blocking(move |_| Ok(Some(reply.outcome(redactor.as_ref())))).await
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
    key: BenchKey,
    id: u32,
    answer: Option<String>,
) -> Result<(), Problem> {
    let answer = answer.map(|text| parse_object("the answer", &text)).transpose()?;
    app.workbench.bench_at(&key).answer(id, answer.map(Into::into));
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
