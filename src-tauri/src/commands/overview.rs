use chrono::{DateTime, Utc};
use scry_api::{
    Error, Scope,
    charts::{self, Overview, Timeline},
    config_changes::ConfigChanges,
    filter::select,
    notices::{self, Notice, NoticeId},
};
use tauri::State;

use crate::{running::Ticket, state::App};

#[tauri::command]
#[specta::specta]
pub async fn timeline(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Timeline, Error> {
    app.cancellable(ticket, move |context| charts::timeline(context, &select(&query, scope)?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn overview(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Overview, Error> {
    app.cancellable(ticket, move |context| charts::overview(context, &select(&query, scope)?)).await
}

/// When time alone will next change what the screens show.
#[tauri::command]
#[specta::specta]
pub async fn next_change(app: State<'_, App>, scope: Scope) -> Result<Option<DateTime<Utc>>, Error> {
    app.call(move |context| charts::next_change(context, &select("", scope)?)).await
}

/// Works without the store too, because then it has the most to say.
#[tauri::command]
#[specta::specta]
pub async fn list_notices(
    app: State<'_, App>,
    changes: State<'_, ConfigChanges>,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Vec<Notice>, Error> {
    let in_configs = changes.notices(scope.project.as_ref().map(AsRef::as_ref));
    let failure = app.index_failure.lock().ok().and_then(|failure| failure.clone());
    app.cancellable(ticket, move |context| {
        Ok([notices::list(context, &select("", scope)?, failure), in_configs].concat())
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn dismiss_notice(app: State<'_, App>, id: NoticeId) -> Result<(), Error> {
    app.call(move |context| notices::dismiss(context, id)).await
}
