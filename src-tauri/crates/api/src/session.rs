//! Starting a server for one job: listing its tools, or calling one. These functions block.

use chrono::{DateTime, Utc};
pub use scry_host::{CallResult, Era, Event, Item, Listener, SessionOptions, parse_object};
use scry_host::{Direct, ItemKind, Launch, Launcher, Request, Session};
pub use scry_remote::SignInEvent;
use scry_wire::json::{Json, Object};
use serde_json::{Map, Value};

use crate::{
    Context, Error, ErrorCode, Result,
    runs::{self, Cause, Diagnosis, Handshake},
};

/// A server that does not start is the thing checked, not bad input, so this is no [`Error`].
pub struct StartFailure {
    /// Redacted.
    pub reason: String,
    pub explanation: Option<Explanation>,
    /// Only one era was tried, and the server may speak the other.
    pub may_need_other_era: bool,
}

/// What the record shows of a run that has just ended.
pub struct Explanation {
    pub diagnosis: Diagnosis,
    /// Its message only quotes the error that the bridge has given.
    pub repeats_the_error: bool,
}

pub struct ToolList {
    /// With their descriptions redacted.
    pub tools: Vec<Item>,
    /// Their whole definitions, redacted, as a JSON array.
    pub definitions: String,
    /// Why the list may be incomplete.
    pub failure: Option<Error>,
}

pub struct ToolCall {
    pub tool: String,
    pub arguments: Map<String, Value>,
    pub meta: Map<String, Value>,
    /// Leaves the secrets in the answer.
    pub reveal: bool,
}

/// The latest handshake that a client of this name was recorded with.
pub fn handshake_of(context: &Context, client: &str) -> Result<Handshake> {
    let known = runs::handshakes(context)?;
    known.iter().find(|handshake| handshake.client.eq_ignore_ascii_case(client)).cloned().ok_or_else(|| {
        let names: std::collections::BTreeSet<_> = known.iter().map(|it| it.client.as_str()).collect();
        let message = match Vec::from_iter(names).join(", ") {
            names if names.is_empty() => {
                "no client has been recorded yet. Run `scry wrap`, then use the client".into()
            }
            names => format!("no client called `{client}` has been recorded. There are: {names}"),
        };
        Error::new(ErrorCode::NotFound, message)
    })
}

pub fn tools(
    launch: &Launch,
    options: SessionOptions,
    listener: Listener,
) -> Result<Result<ToolList, StartFailure>> {
    let redactor = scry_home::redactor(&launch.data)?.knowing(&launch.secrets());
    let listed = with_session(launch, options, listener, async |session| {
        match session.greeting.offers.contains(&ItemKind::Tool) {
            true => session.list_as_far_as_possible(ItemKind::Tool).await,
            false => (Vec::new(), None),
        }
    });
    Ok(listed?.map(|(mut tools, failure)| {
        let definitions: Vec<_> = tools.iter().map(|tool| tool.definition.as_str()).collect();
        let frame = format!(r#"{{"result":{{"tools":[{}]}}}}"#, definitions.join(","));
        let frame = redactor.frame(&frame);
        let definitions = Object::parse(&frame).unwrap_or_default().object("result").get("tools");
        for description in tools.iter_mut().filter_map(|tool| tool.description.as_mut()) {
            *description = redactor.text(description).into_owned();
        }
        ToolList {
            tools,
            definitions: definitions.map_or("[]", Json::text).into(),
            failure: failure.map(Into::into),
        }
    }))
}

pub fn call(
    launch: &Launch,
    options: SessionOptions,
    listener: Listener,
    ToolCall { tool, arguments, meta, reveal }: ToolCall,
) -> Result<Result<CallResult, StartFailure>> {
    let redactor = Some(scry_home::redactor(&launch.data)?).filter(|_| !reveal);
    with_session(launch, options, listener, async |session| {
        // Only the list says which tools must run as tasks. An unlisted tool is for the server to refuse.
        let runs_tasks = Object::parse(&session.greeting.capabilities).is_some_and(|it| it.has("tasks"));
        let tools =
            if runs_tasks { session.list_as_far_as_possible(ItemKind::Tool).await.0 } else { Vec::new() };
        let as_task = tools.iter().any(|listed| listed.id == tool && listed.needs_task);
        session
            .request(Request { meta, ..Request::call(&tool, arguments, as_task) })
            .await
            .outcome(redactor.as_ref())
    })
}

/// Of the server's latest run, if that began after `since` and the store can be read.
pub fn explain(launch: &Launch, since: DateTime<Utc>) -> Option<Explanation> {
    let mut context = Context::new(&launch.data);
    let indexed = context.writer_mut().and_then(|writer| Ok(writer.index_readable()?));
    let runs = indexed.and_then(|()| runs::list(&context, Some(&launch.server), None, 1));
    let run = runs.inspect_err(|error| tracing::warn!(%error, "cannot diagnose a run")).ok()?.pop();
    let diagnosis = run.filter(|run| run.connection.started_at >= since)?.diagnosis?;
    Some(Explanation {
        repeats_the_error: launch.remote.is_some() && !may_be_the_era(diagnosis.cause),
        diagnosis,
    })
}

pub(crate) async fn start_with(
    launcher: &dyn Launcher,
    launch: &Launch,
    options: SessionOptions,
    listener: Listener,
) -> Result<Result<Session, StartFailure>> {
    let (since, is_one_era) = (Utc::now(), options.handshake.is_some() || options.era != Era::Auto);
    let error = match Session::start(launcher, launch, options, listener).await {
        Err(error @ scry_host::Error::Opening { .. }) => error,
        started => return Ok(Ok(started?)),
    };
    let reason = scry_home::redactor(&launch.data)?.text(&error.to_string()).into_owned();
    let explanation = launch.is_recorded().then(|| explain(launch, since)).flatten();
    let has_run = matches!(error, scry_host::Error::Opening { never_ran: false, .. });
    let may_need_other_era =
        is_one_era && has_run && explanation.as_ref().is_none_or(|it| may_be_the_era(it.diagnosis.cause));
    Ok(Err(StartFailure { reason, explanation, may_need_other_era }))
}

/// The runtime starts here and nowhere earlier, because the same program is the relay.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::internal)?
        .block_on(work))
}

fn with_session<T>(
    launch: &Launch,
    options: SessionOptions,
    listener: Listener,
    work: impl AsyncFnOnce(&Session) -> T,
) -> Result<Result<T, StartFailure>> {
    block_on(async {
        let session = match start_with(&Direct, launch, options, listener).await? {
            Ok(session) => session,
            Err(failure) => return Ok(Err(failure)),
        };
        let done = work(&session).await;
        session.stop().await;
        Ok(Ok(done))
    })?
}

/// A server may refuse the other era's opening, ignore it or die of it.
fn may_be_the_era(cause: Cause) -> bool {
    matches!(cause, Cause::VersionMismatch | Cause::NoAnswer | Cause::CrashAtStart)
}
