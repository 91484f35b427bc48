use chrono::Local;
use scry_api::Error;
use scry_traces::{
    Call, CallDetail, ConnectionDetail, Counts, Page, ProgressUpdate, Scope, Selection,
    filter::{Completions, Filter, Term},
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
    app.stoppable(ticket, move |traces| traces.calls(&Selection::new(&query, scope, Local::now())?, page))
        .await
}

#[tauri::command]
#[specta::specta]
pub async fn count_calls(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Counts, Error> {
    app.stoppable(ticket, move |traces| traces.count(&Selection::new(&query, scope, Local::now())?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn list_progress(app: State<'_, App>, call: i64) -> Result<Vec<ProgressUpdate>, Error> {
    app.query(move |traces| traces.progress(call)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_call(app: State<'_, App>, id: i64) -> Result<CallDetail, Error> {
    app.query(move |traces| traces.call_detail(id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_frame(app: State<'_, App>, id: i64) -> Result<String, Error> {
    app.query(move |traces| traces.frame_text(id)).await
}

#[tauri::command]
#[specta::specta]
pub async fn get_connection(app: State<'_, App>, id: i64) -> Result<ConnectionDetail, Error> {
    app.query(move |traces| traces.connection_detail(id)).await
}

/// Spans are in UTF-16 units.
#[tauri::command]
#[specta::specta]
pub fn parse_filter(text: String) -> Result<Vec<Term>, Error> {
    let terms = Filter::terms(&text, &Local::now()).map_err(scry_traces::Error::from)?;
    Ok(terms.into_iter().map(|term| Term { span: term.span.to_utf16(&text), ..term }).collect())
}

/// The cursor and the span are in UTF-16 units.
#[tauri::command]
#[specta::specta]
pub async fn complete_filter(app: State<'_, App>, text: String, cursor: usize) -> Result<Completions, Error> {
    app.query(move |traces| {
        let before: Vec<u16> = text.encode_utf16().take(cursor).collect();
        let found = traces.complete(&text, String::from_utf16_lossy(&before).len())?;
        Ok(Completions { span: found.span.to_utf16(&text), ..found })
    })
    .await
}
