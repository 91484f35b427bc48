//! Sending a recorded call again, and comparing two.

use std::{collections::HashMap, path::PathBuf};

use scry_api::Error as Problem;
use scry_configs::Machine;
use scry_host::{
    BenchKey, Comparison, Error, Judged, Outcome, Recorded, Replayed, ServerKey, SessionOptions,
};
use scry_traces::{Handshake, Traces};
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, State};

use crate::{launcher::Shell, state::App};

#[derive(Serialize, specta::Type)]
pub struct ReplayPlan {
    server: BenchKey,
    /// Masked. `None` if the server cannot be started, and then `unstartable` says why unless no config has it.
    command: Option<String>,
    unstartable: Option<String>,
    handshake: Option<Handshake>,
    /// Why this call cannot be sent again.
    obstacle: Option<String>,
}

#[derive(Deserialize, specta::Type)]
pub struct ReplayOrder {
    id: i64,
    /// The project that the window shows.
    here: Option<PathBuf>,
    /// The command, as the user saw it.
    shown: String,
    arguments: String,
    options: SessionOptions,
    values: Option<HashMap<String, String>>,
    /// From `NeedsConsent`, once the user has agreed.
    ticket: Option<u32>,
}

#[derive(Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum ReplayResult {
    NeedsValues {
        names: Vec<String>,
    },
    /// The server's view says why.
    NotRunning,
    /// Nothing was sent: the tool is not marked read-only.
    NeedsConsent {
        ticket: u32,
    },
    Sent {
        outcome: Outcome,
        arguments: Comparison,
        judged: Judged,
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

    /// A server that the user added by hand under the call's name is meant in any project, unless a config has one.
    async fn server_of(&self, recorded: &Recorded, here: Option<PathBuf>) -> Result<ServerKey, Problem> {
        let (key, added) = (recorded.server(here.as_deref()), self.added.clone());
        self.blocking(move |data| {
            let is_unknown = matches!(added.find(data, key.clone().into()), Err(Error::UnknownServer { .. }));
            let by_hand = added.all().into_iter().find(|recipe| is_unknown && recipe.name == key.name);
            Ok(by_hand.map_or(key, |recipe| recipe.key()))
        })
        .await
    }
}

/// Reads the configs, and starts nothing.
#[tauri::command]
#[specta::specta]
pub async fn plan_replay(app: State<'_, App>, id: i64, here: Option<PathBuf>) -> Result<ReplayPlan, Problem> {
    let recorded = app.recorded(id).await?;
    let (server, added) = (app.server_of(&recorded, here).await?, app.added.clone());
    let obstacle = recorded.request(None).err().filter(|error| matches!(error, Error::NotReplayable { .. }));
    app.blocking(move |data| {
        let (command, unstartable) = match added.find(data, server.clone().into()) {
            Ok(recipe) => (Some(recipe.shown(&Machine::current(data)?)), None),
            Err(Error::UnknownServer { .. }) => (None, None),
            Err(error) => (None, Some(error.to_string())),
        };
        let (server, obstacle) = (server.for_replays(), obstacle.map(|error| error.to_string()));
        Ok(ReplayPlan { server, command, unstartable, handshake: recorded.handshake, obstacle })
    })
    .await
}

/// Sends a call again, to a process that is started for it alone.
#[tauri::command]
#[specta::specta]
pub async fn replay_call(
    handle: AppHandle,
    app: State<'_, App>,
    order: ReplayOrder,
) -> Result<ReplayResult, Problem> {
    let ReplayOrder { id, here, shown, arguments, options, values, ticket } = order;
    let (recorded, redactor) = (app.recorded(id).await?, app.redactor().await?);
    let (request, server) = (recorded.request(Some(&arguments))?, app.server_of(&recorded, here).await?);
    let launch = match app.launch_as_shown(server.clone(), shown.clone(), values).await? {
        Err(Error::Unresolved { names, .. }) => return Ok(ReplayResult::NeedsValues { names }),
        launch => launch?,
    };
    let (bench, shell) = (app.workbench.bench_at(&server.for_replays()), Shell(handle));
    let replayed =
        bench.replay(&shell, (&launch, shown), options, redactor.clone(), (request, ticket)).await?;
    let (reply, crash) = match replayed {
        Replayed::NotStarted => return Ok(ReplayResult::NotRunning),
        Replayed::NeedsConsent { ticket } => return Ok(ReplayResult::NeedsConsent { ticket }),
        Replayed::Sent(reply, crash) => (reply, crash),
    };
    app.blocking(move |_| {
        let outcome = reply.outcome(Some(&redactor));
        let arguments = Comparison::of_json(&redactor.text(&recorded.arguments), &redactor.text(&arguments));
        let judged = recorded.judge(&outcome, &redactor, &[]).ending_in(crash);
        Ok(ReplayResult::Sent { outcome, arguments, judged })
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
