//! Starting servers and calling them by hand.

use scry_api::{
    Result,
    launch::{ServerKey, Values},
    replay::Comparison,
    session::{CallResult, Item, SessionOptions},
    workbench::{
        BenchKey, BenchView, HandCall, InputFault, ItemKind, ItemPage, LogLine, Paging, StartResult,
    },
};
use serde::Serialize;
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

#[tauri::command]
#[specta::specta]
pub fn bench_views(app: State<App>) -> Vec<BenchView> {
    app.workbench.views()
}

#[tauri::command]
#[specta::specta]
pub fn bench_log(app: State<App>, key: ServerKey) -> Vec<LogLine> {
    app.workbench.bench(key.by_hand()).log()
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
    values: Option<Values>,
) -> Result<StartResult> {
    app.workbench.start(&Shell(handle), (key, shown), options, values).await
}

#[tauri::command]
#[specta::specta]
pub async fn stop_server(app: State<'_, App>, key: BenchKey) -> Result<()> {
    app.workbench.bench(key).stop().await;
    Ok(())
}

/// Forgets what was typed for a server's variables, so that the next start asks again.
#[tauri::command]
#[specta::specta]
pub async fn forget_values(app: State<'_, App>, key: ServerKey) -> Result<()> {
    let servers = app.servers.clone();
    app.blocking(move |data| servers.forget_values(data, key)).await
}

#[tauri::command]
#[specta::specta]
pub async fn watch_server(app: State<'_, App>, key: ServerKey, on: bool) -> Result<()> {
    app.workbench.watch(key, on).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_items(
    app: State<'_, App>,
    key: ServerKey,
    kind: ItemKind,
    at: Option<Paging>,
) -> Result<ItemPage> {
    app.workbench.page(key, kind, at.unwrap_or_default()).await
}

/// The item as the running server lists it now, on whichever page.
#[tauri::command]
#[specta::specta]
pub async fn find_item(
    app: State<'_, App>,
    key: ServerKey,
    kind: ItemKind,
    id: String,
) -> Result<Option<Item>> {
    app.workbench.find(key, kind, &id).await
}

/// For a call that the user has just asked for.
#[tauri::command]
#[specta::specta]
pub async fn send_call(app: State<'_, App>, key: ServerKey, call: HandCall) -> Result<CallResult> {
    app.workbench.send(key, call).await
}

/// For a call after a restart. `None` if its tool is not marked read-only, and then nothing was sent.
#[tauri::command]
#[specta::specta]
pub async fn repeat_call(app: State<'_, App>, key: ServerKey, call: HandCall) -> Result<Option<CallResult>> {
    app.workbench.repeat(key, call).await
}

#[tauri::command]
#[specta::specta]
pub fn cancel_call(app: State<App>, key: ServerKey) {
    app.workbench.bench(key.by_hand()).cancel();
}

/// `answer` is the result as JSON text, or `None` to decline.
#[tauri::command]
#[specta::specta]
pub fn answer_question(app: State<App>, key: BenchKey, id: u32, answer: Option<String>) -> Result<()> {
    app.workbench.answer(key, id, answer.as_deref())
}

#[tauri::command]
#[specta::specta]
pub async fn validate_input(app: State<'_, App>, schema: String, text: String) -> Result<Vec<InputFault>> {
    app.blocking(move |_| Ok(scry_api::workbench::validate(&schema, &text))).await
}

#[tauri::command]
#[specta::specta]
pub async fn compare_outcomes(
    app: State<'_, App>,
    before: CallResult,
    after: CallResult,
) -> Result<Comparison> {
    app.blocking(move |_| Ok(Comparison::of_outcomes(&before, &after, &[]))).await
}
