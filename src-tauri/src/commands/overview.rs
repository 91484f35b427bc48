use chrono::{DateTime, Local, Utc};
use scry_api::Error;
use scry_traces::{Notice, NoticeId, NoticeKind, Overview, Scope, Selection, Timeline};
use tauri::State;

use crate::{config_watch::Reviewed, running::Ticket, state::App};

#[tauri::command]
#[specta::specta]
pub async fn timeline(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Timeline, Error> {
    app.stoppable(ticket, move |traces| traces.timeline(&Selection::new(&query, scope, Local::now())?)).await
}

#[tauri::command]
#[specta::specta]
pub async fn overview(
    app: State<'_, App>,
    query: String,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Overview, Error> {
    app.stoppable(ticket, move |traces| traces.overview(&Selection::new(&query, scope, Local::now())?)).await
}

/// When time alone will next change what the screens show.
#[tauri::command]
#[specta::specta]
pub async fn next_change(app: State<'_, App>, scope: Scope) -> Result<Option<DateTime<Utc>>, Error> {
    app.query(move |traces| traces.next_change(&Selection::new("", scope, Local::now())?)).await
}

/// Works without the store too, because then it has the most to say.
#[tauri::command]
#[specta::specta]
pub async fn list_notices(
    app: State<'_, App>,
    reviewed: State<'_, Reviewed>,
    scope: Scope,
    ticket: Option<Ticket>,
) -> Result<Vec<Notice>, Error> {
    let in_configs = reviewed.notices(scope.project.as_ref().map(AsRef::as_ref));
    let failure = app.index_failure.lock().ok().and_then(|failure| failure.clone());
    app.cancellable(ticket, move |context| {
        let data = context.data();
        let selection = Selection::new("", scope, Local::now())?;
        let stored = context.traces().and_then(|traces| {
            let unread = traces
                .import_problems()?
                .into_iter()
                .map(|problem| Notice::standing(NoticeKind::ImportFailed, None, problem));
            Ok([traces.notices(&selection)?, unread.collect()].concat())
        });
        let failure = failure.or(stored.as_ref().err().map(ToString::to_string));
        let stale = scry_configs::stale_private_entries(data).into_iter();
        Ok(failure
            .map(|message| Notice::standing(NoticeKind::IndexFailed, None, message))
            .into_iter()
            .chain(scry_traces::unstored_gaps(data))
            .chain(stored.unwrap_or_default())
            .chain(stale.map(|entry| {
                Notice::standing(NoticeKind::StaleEntry, Some(entry.server.clone()), entry.to_string())
            }))
            .chain(in_configs)
            .collect())
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn dismiss_notice(app: State<'_, App>, id: NoticeId) -> Result<(), Error> {
    app.query(move |traces| traces.dismiss(id)).await
}
