//! Sending recorded calls again, and comparing two. A [`Batch`] of stored calls and a [`CaptureTest`] share one
//! [`runner`]. The functions here are for the window.

mod batch;
mod capture;
mod listening;
mod places;
mod runner;
mod scripts;
mod step;
mod update;
mod window;

use std::path::{Path, PathBuf};

pub use batch::{Batch, Calls};
pub use capture::{CaptureTest, TestPlan, TestRun};
use scry_db::{Db, Part, Source};
pub use scry_filter::span;
use scry_host::{
    BenchKey, CallResult, Error as HostError, Judgement, Launcher, Recorded, Replayed, Replayer,
    SessionOptions, Window,
};
pub use scry_host::{Comparison, DifferenceKind, FreshKind, FreshRules, FreshValue, Judged, Verdict};
use scry_query::{calls, connections, definitions, detail, frames, handshakes};
use scry_wire::{Role, Status};
use serde::{Deserialize, Serialize};
pub use step::{Replay, ReplayOptions, Step};
pub use window::{TestOrder, TestOutcome, TestProgress, TestRunner, TestSetup, setup};

use crate::{
    Context, Result,
    launch::{self, Servers, Values},
    runs::Handshake,
    workbench::Workbench,
};

#[derive(Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ReplayPlan {
    server: BenchKey,
    /// Masked. `None` if the server cannot be started, and then `unstartable` says why unless no config has it.
    command: Option<String>,
    unstartable: Option<String>,
    handshake: Option<Handshake>,
    /// Why this call cannot be sent again.
    obstacle: Option<String>,
    /// Of its tool, as JSON text, from the server's latest list.
    input_schema: Option<String>,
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
    values: Option<Values>,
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
        outcome: CallResult,
        arguments: Comparison,
        judged: Judged,
        /// What differs and was not held against it.
        fresh: Vec<FreshValue>,
    },
}

#[derive(Serialize, specta::Type)]
pub struct CallDiff {
    arguments: Comparison,
    answer: Comparison,
}

/// Reads the configs, and starts nothing.
pub fn plan(context: &Context, servers: &Servers, id: i64, here: Option<&Path>) -> Result<ReplayPlan> {
    let (recorded, data) = (load(context, id)?, context.data());
    let server = servers.meant(data, recorded.server(here));
    let (command, unstartable) = match servers.find(data, server.clone()) {
        Ok(spec) => (Some(launch::shown(data, &spec)?), None),
        Err(HostError::UnknownServer { .. }) => (None, None),
        Err(error) => (None, Some(error.to_string())),
    };
    let obstacle =
        recorded.request(None).err().filter(|error| matches!(error, HostError::NotReplayable { .. }));
    let (server, obstacle) = (server.for_replays(), obstacle.map(|error| error.to_string()));
    let input_schema = input_schema(context.db()?, id)?;
    Ok(ReplayPlan { server, command, unstartable, handshake: recorded.handshake, obstacle, input_schema })
}

fn input_schema(db: &Db, id: i64) -> Result<Option<String>> {
    let call = calls::get(db, id)?;
    let latest = definitions::latest(db, &call.server, call.project.as_deref(), Part::Tools)?;
    let list = latest.map(|version| definitions::text(db, version)).transpose()?.unwrap_or_default();
    let tool = definitions::named_tools(&list).into_iter().find(|(name, _)| Some(name) == call.tool.as_ref());
    Ok(tool.and_then(|(_, tool)| Some(tool.get("inputSchema")?.text().to_owned())))
}

/// Sends a call again, to a process that is started for it alone.
pub async fn send(
    workbench: &Workbench,
    launcher: &dyn Launcher,
    order: ReplayOrder,
) -> Result<ReplayResult> {
    let ReplayOrder { id, here, shown, arguments, options, values, ticket } = order;
    let (command, edited) = (shown.clone(), arguments.clone());
    let prepared = workbench.blocking(move |data, servers| {
        let recorded = load(&Context::new(data), id)?;
        let (request, server) =
            (recorded.request(Some(&edited))?, servers.meant(data, recorded.server(here.as_deref())));
        let launch = servers.as_shown_with(data, (server.clone(), &shown), values)?;
        Ok((recorded, request, server, launch, scry_home::redactor(data)?))
    });
    let (recorded, request, server, launch, redactor) = prepared.await?;
    let launch = match launch {
        Ok(launch) => launch,
        Err(names) => return Ok(ReplayResult::NeedsValues { names }),
    };
    let (bench, start) = (workbench.bench(server.for_replays()), runner::now());
    let (reply, crash) = match bench.replay(launcher, (&launch, command), options, (request, ticket)).await? {
        Replayed::NotStarted => return Ok(ReplayResult::NotRunning),
        Replayed::NeedsConsent { ticket } => return Ok(ReplayResult::NeedsConsent { ticket }),
        Replayed::Sent(reply, crash) => (reply, crash),
    };
    let ran = Window { start, end: runner::now() };
    let judging = workbench.blocking(move |_, _| {
        let mut replayer = Replayer::new(FreshRules::default(), &[], [&recorded]);
        replayer.fresh.pass(Window { start: recorded.connected_at, end: recorded.ran.start }, ran);
        replayer.fresh.carry(&arguments);
        let Judgement { judged, outcome, .. } = replayer.judge_reply(&recorded, &reply, ran, &redactor);
        let arguments = Comparison::of_json(&redactor.text(&recorded.arguments), &redactor.text(&arguments));
        let (judged, fresh) = (judged.ending_in(crash), replayer.fresh.take_found());
        Ok(ReplayResult::Sent { outcome, arguments, judged, fresh })
    });
    judging.await
}

pub fn diff(context: &Context, before: i64, after: i64) -> Result<CallDiff> {
    let (before, after) = (load(context, before)?, load(context, after)?);
    let redactor = scry_home::redactor(context.data())?;
    let arguments = Comparison::of_json(&redactor.text(&before.arguments), &redactor.text(&after.arguments));
    Ok(CallDiff { arguments, answer: before.compare(&after.outcome.redacted(&redactor), &redactor, &[]) })
}

fn load(context: &Context, id: i64) -> Result<Recorded> {
    let db = context.db()?;
    let detail::CallDetail { call, arguments, result, error, .. } = detail::get(db, id)?;
    let (frames, is_from_transcript) = (frames::of_call(db, id)?, call.source != Source::Wire);
    let request = frames.iter().find(|frame| frame.role == Role::Request && !frame.cut);
    // A refusal that a check asked for is not stored as a failure, but its replay is one.
    let status =
        if call.status == Status::Closed && error.is_some() { Status::RpcError } else { call.status };
    let start = call.started_at.timestamp_micros();
    let connection = call.connection_id.map(|id| connections::get(db, id)).transpose()?;
    Ok(Recorded {
        id,
        server: call.server,
        project: call.project,
        direction: call.direction,
        method: call.method,
        handshake: call.connection_id.map(|id| handshakes::of_connection(db, id)).transpose()?.flatten(),
        frame: request.map(|frame| frames::text(db, frame.id)).transpose()?,
        arguments: arguments.unwrap_or_else(|| "{}".into()),
        outcome: CallResult { status, result, error, message: None, duration_ms: call.duration_ms },
        // A transcript has only what the model was shown of an answer.
        answer_is_cut: is_from_transcript
            || frames.iter().any(|frame| frame.cut && matches!(frame.role, Role::Response | Role::Late)),
        is_imported: is_from_transcript || context.writer()?.is_imported(id)?,
        ran: Window { start, end: start + (call.duration_ms.unwrap_or_default() * 1000.0) as i64 },
        connected_at: connection.map_or(start, |connection| connection.started_at.timestamp_micros()),
        answers: Vec::new(),
    })
}
