//! Sending one logical request: its rounds of input, its task, its progress and its time limit.

use std::pin::{Pin, pin};

use rmcp::{
    RoleClient,
    model::{ClientRequest, CustomRequest, CustomResult, ServerResult},
    service::{PeerRequestOptions, RequestHandle},
};
use scry_wire::{Status, describe::Progress};
use serde_json::{Map, Value, json};
use tokio::time::{Instant, sleep_until};

use super::{Reply, Session, pipes::MAX_REPLY_MIB};
use crate::Error;

const MAX_ROUNDS: usize = 32;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// An object, without `_meta`.
    pub params: Value,
    pub meta: Map<String, Value>,
    /// In place of the session's.
    pub timeout_seconds: Option<u32>,
}

/// A sign of life, which gives a request its full time again.
#[derive(Clone)]
pub(super) enum Sign {
    Progress { token: String, progress: Progress },
    Answered,
}

/// Why a request has no answer.
pub(super) struct Unanswered(pub Status, pub String);

type Cancel<'a> = Pin<&'a mut (dyn Future<Output = ()> + Send)>;
type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);

impl Request {
    pub fn new(method: &str, params: Value) -> Self {
        Self { method: method.into(), params, meta: Map::new(), timeout_seconds: None }
    }

    pub fn call(tool: &str, arguments: Map<String, Value>, as_task: bool) -> Self {
        let mut request = Self::new("tools/call", json!({ "name": tool, "arguments": arguments }));
        if as_task {
            request.params["task"] = json!({});
        }
        request
    }

    pub fn prompt(name: &str, arguments: Map<String, Value>) -> Self {
        Self::new("prompts/get", json!({ "name": name, "arguments": arguments }))
    }

    pub fn read(uri: &str) -> Self {
        Self::new("resources/read", json!({ "uri": uri }))
    }
}

/// For text that will be sent, so a number that would be rounded is refused. Blank text is an empty object.
pub fn parse_object(what: &'static str, text: &str) -> Result<Map<String, Value>, Error> {
    let text = if text.trim().is_empty() { "{}" } else { text };
    crate::numbers::check(what, text)?;
    serde_json::from_str(text).map_err(|cause| Error::BadJson { what, cause })
}

impl Session {
    pub async fn request(&self, request: Request) -> Reply {
        self.send(request, &|_| {}, std::future::pending()).await
    }

    /// Whatever the server does, the reply says it. When `cancel` completes, the server is told to stop.
    pub async fn send(
        &self,
        request: Request,
        on_progress: OnProgress<'_>,
        cancel: impl Future<Output = ()> + Send,
    ) -> Reply {
        let started = Instant::now();
        let answer = self.converse(request, on_progress, pin!(cancel)).await;
        Reply::new(answer, started.elapsed(), self.secrets.clone(), self.is_remote)
    }

    async fn converse(
        &self,
        mut request: Request,
        on_progress: OnProgress<'_>,
        mut cancel: Cancel<'_>,
    ) -> Result<String, Unanswered> {
        for _ in 0..MAX_ROUNDS {
            let frame = self.exchange(&request, on_progress, cancel.as_mut()).await?;
            let result = scry_wire::json::Object::parse(&frame).unwrap_or_default().object("result");
            if let Some(task) =
                result.object("task").string("taskId").filter(|_| request.params.get("task").is_some())
            {
                return self.await_task(&task, request.timeout_seconds, cancel).await;
            }
            if result.string("resultType").is_none_or(|kind| kind != "input_required") {
                return Ok(frame);
            }
            let mut responses = Map::new();
            for (key, asked) in result.object("inputRequests").members() {
                let mut asked: Map<_, _> = serde_json::from_str(asked.text()).unwrap_or_default();
                let params = asked.remove("params").unwrap_or_default();
                let method = asked.get("method").and_then(Value::as_str).unwrap_or_default();
                let response = tokio::select! {
                    response = self.service.service().answer(method, params) => response,
                    () = &mut cancel => return Err(cancelled()),
                };
                // This era has no way to send a refusal, so the call ends here.
                let response =
                    response.map_err(|error| Unanswered(Status::Cancelled, format!("{}.", error.message)))?;
                responses.insert(key.into(), response);
            }
            let state = result.string("requestState").map(|state| Value::from(state.as_ref()));
            let responses = Some(Value::from(responses)).filter(|_| result.has("inputRequests"));
            if let Some(params) = request.params.as_object_mut() {
                for (key, value) in [("inputResponses", responses), ("requestState", state)] {
                    params.remove(key);
                    params.extend(value.map(|value| (key.into(), value)));
                }
            }
        }
        Err(Unanswered(
            Status::Cancelled,
            format!("The server still asked for input after {MAX_ROUNDS} rounds."),
        ))
    }

    async fn await_task(
        &self,
        task: &str,
        timeout_seconds: Option<u32>,
        cancel: Cancel<'_>,
    ) -> Result<String, Unanswered> {
        let about = |method| Request { timeout_seconds, ..Request::new(method, json!({ "taskId": task })) };
        let answer = self.exchange(&about("tasks/result"), &|_| {}, cancel).await;
        if answer.is_err()
            && let Some(handle) = self.submit(&about("tasks/cancel")).await
        {
            tokio::spawn(handle.await_response());
        }
        answer
    }

    /// `None` if the connection has ended.
    pub(super) async fn submit(&self, request: &Request) -> Option<RequestHandle<RoleClient>> {
        let mut meta = request.meta.clone();
        if self.greeting.modern && self.options.attended {
            meta.entry("io.modelcontextprotocol/logLevel").or_insert("debug".into());
        }
        let custom = CustomRequest::new(&request.method, Some(request.params.clone()));
        let options = PeerRequestOptions::no_options().with_meta(meta.into());
        self.service.send_cancellable_request(ClientRequest::CustomRequest(custom), options).await.ok()
    }

    /// One JSON-RPC request, and the frame that answers it.
    async fn exchange(
        &self,
        request: &Request,
        on_progress: OnProgress<'_>,
        mut cancel: Cancel<'_>,
    ) -> Result<String, Unanswered> {
        let lost = || Unanswered(Status::Lost, "The server ended before it answered.".into());
        let mut signs = self.signs.subscribe();
        let mut handle = self.submit(request).await.ok_or_else(lost)?;
        let own_token = handle.progress_token.0.to_string();
        let seconds = request.timeout_seconds.unwrap_or(self.options.timeout_seconds);
        let limit = std::time::Duration::from_secs(seconds.into());
        let later = || Instant::now() + limit;
        let mut deadline = later();
        let (reason, unanswered) = loop {
            tokio::select! {
                biased;
                () = &mut cancel => break ("cancelled by the user", cancelled()),
                answer = &mut handle.rx => return match answer {
                    Ok(Ok(ServerResult::CustomResult(CustomResult(Value::String(frame))))) => Ok(frame),
                    Ok(Ok(_)) => Err(Unanswered(Status::Lost, format!("The answer is over {MAX_REPLY_MIB} MiB. Traffic has its start."))),
                    Ok(Err(rmcp::ServiceError::Cancelled { .. })) => Err(Unanswered(Status::Cancelled, "The server cancelled the request.".into())),
                    _ => Err(lost()),
                },
                () = sleep_until(deadline) => match self.service.service().is_waiting_for_user() || self.sign_in.took_part_of(limit) {
                    true => deadline = later(),
                    false => break ("timeout", Unanswered(Status::Lost, format!("The server gave no answer within {seconds} s."))),
                },
                sign = signs.recv() => match sign {
                    Ok(Sign::Progress { token, progress }) if token == own_token => {
                        on_progress(progress);
                        deadline = later();
                    }
                    Ok(Sign::Answered) => deadline = later(),
                    _ => {}
                },
            }
        };
        let _ = handle.cancel(Some(reason.into())).await;
        Err(unanswered)
    }
}

fn cancelled() -> Unanswered {
    Unanswered(Status::Cancelled, "The call was cancelled.".into())
}
