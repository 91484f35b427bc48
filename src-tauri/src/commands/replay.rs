//! Sending a recorded call again, and comparing two.

use scry_host::{Comparison, Error, ItemKind, Outcome, Recorded, ServerKey};
use scry_traces::{Handshake, Traces};
use serde::Serialize;
use tauri::State;

use crate::{problem::Problem, state::App};

#[derive(Serialize, specta::Type)]
pub struct ReplayPlan {
    handshake: Option<Handshake>,
    /// Why this call cannot be sent again.
    obstacle: Option<String>,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Replayed {
    /// Nothing was sent: the tool is not marked read-only.
    NeedsConsent,
    Sent {
        outcome: Outcome,
        diff: CallDiff,
    },
}

#[derive(Serialize, specta::Type)]
pub struct CallDiff {
    arguments: Comparison,
    answer: Comparison,
}

impl App {
    async fn recorded(&self, id: i64) -> Result<Recorded, Problem> {
        self.blocking(move |data| Ok(Recorded::load(&Traces::open(data)?, id)?)).await
    }
}

#[tauri::command]
#[specta::specta]
pub async fn plan_replay(app: State<'_, App>, id: i64) -> Result<ReplayPlan, Problem> {
    let recorded = app.recorded(id).await?;
    let obstacle = recorded.request(None).err().filter(|error| matches!(error, Error::NotReplayable { .. }));
    Ok(ReplayPlan { handshake: recorded.handshake, obstacle: obstacle.map(|error| error.to_string()) })
}

/// Sends call `id` with the `edited` arguments to a server that runs on the workbench.
#[tauri::command]
#[specta::specta]
pub async fn replay_call(
    app: State<'_, App>,
    id: i64,
    key: ServerKey,
    edited: String,
    consent: bool,
) -> Result<Replayed, Problem> {
    let (recorded, redactor, bench) =
        (app.recorded(id).await?, app.redactor().await?, app.workbench.bench(&key));
    let request = recorded.request(Some(&edited))?;
    let tools = match recorded.call.tool {
        Some(_) => bench.session()?.list(ItemKind::Tool).await.unwrap_or_default(),
        None => Vec::new(),
    };
    let reply = match recorded.approve(request, &tools, consent) {
        Err(Error::NotReadOnly { .. }) => return Ok(Replayed::NeedsConsent),
        request => bench.send(request?).await?,
    };
    app.blocking(move |_| {
        let outcome = reply.outcome(Some(&redactor));
        let arguments = Comparison::of_json(&redactor.text(&recorded.arguments), &redactor.text(&edited));
        let diff = CallDiff { arguments, answer: recorded.compare(&outcome, &redactor, &[]) };
        Ok(Replayed::Sent { outcome, diff })
    })
    .await
}

#[tauri::command]
#[specta::specta]
pub async fn diff_calls(app: State<'_, App>, before: i64, after: i64) -> Result<CallDiff, Problem> {
    let (before, after, redactor) =
        (app.recorded(before).await?, app.recorded(after).await?, app.redactor().await?);
    app.blocking(move |_| {
        let arguments =
            Comparison::of_json(&redactor.text(&before.arguments), &redactor.text(&after.arguments));
        Ok(CallDiff { arguments, answer: before.compare(&after.outcome.redacted(&redactor), &redactor, &[]) })
    })
    .await
}
