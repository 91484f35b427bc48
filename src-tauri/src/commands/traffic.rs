use scry_api::{
    Error, Scope,
    calls::{self, Call, CallDetail, Counts, Page, ProgressUpdate},
    filter::{self, Completions, Term, select},
    runs::{self, ConnectionDetail},
};
use tauri::State;

use crate::{running::Ticket, state::App};

#[tauri::command]
#[specta::specta]
pub async fn list_calls(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    page: Page,
    ticket: Option<Ticket>,
) -> Result<Vec<Call>, Error> {
    app.cancellable(ticket, move |context| calls::page(context, &select(&query, scope)?, page)).await
}

#[tauri::command]
#[specta::specta]
pub async fn count_calls(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Counts, Error> {
    app.cancellable(ticket, move |context| calls::count(context, &select(&query, scope)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_progress(app: State<'_, App>, call: i64) -> Result<Vec<ProgressUpdate>, Error> {
    app.call(move |context| calls::progress(context, call)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_call(app: State<'_, App>, id: i64) -> Result<CallDetail, Error> {
    app.call(move |context| calls::detail(context, id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_frame(app: State<'_, App>, id: i64) -> Result<String, Error> {
    app.call(move |context| calls::frame_text(context, id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_connection(app: State<'_, App>, id: i64) -> Result<ConnectionDetail, Error> {
    app.call(move |context| runs::detail(context, id)).await
}

/// Spans are in UTF-16 units.
#[tauri::command]
#[specta::specta]
pub fn parse_filter(text: String) -> Result<Vec<Term>, Error> {
    filter::terms(&text)
}

/// The cursor and the span are in UTF-16 units.
#[tauri::command]
#[specta::specta]
pub async fn complete_filter(app: State<'_, App>, text: String, cursor: usize) -> Result<Completions, Error> {
    app.call(move |context| filter::complete(context, &text, cursor)).await
}
