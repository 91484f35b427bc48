//! Sending one logical request: its rounds of input, its task, its progress and its time limit.

use std::{
    pin::{Pin, pin},
    time::{Duration, Instant},
};

use scry_checks::InputFault;
use scry_wire::json::Object;
use serde_json::{Map, Value, json};

use super::{Reply, Session, connection::OnProgress, reply::NoReply};
use crate::Error;

pub(super) const MAX_ROUNDS: usize = 32;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// An object, without `_meta`.
    pub params: Value,
    pub meta: Map<String, Value>,
    /// In place of the session's.
    pub timeout_seconds: Option<u32>,
}

type Cancel<'a> = Pin<&'a mut (dyn Future<Output = ()> + Send)>;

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

/// A schema that cannot be used, as one with a remote `$ref`, finds no fault: the server has the last word.
pub fn validate(schema: &str, text: &str) -> Vec<InputFault> {
    match parse_object("the text", text) {
        Ok(members) => scry_checks::input_faults(schema, &Value::from(members).to_string()),
        Err(error) => vec![InputFault { message: error.to_string(), ..InputFault::default() }],
    }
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
        let is_remote = self.connection.process.is_remote;
        Reply { answer, duration: started.elapsed(), secrets: self.secrets.clone(), is_remote }
    }

    async fn converse(
        &self,
        mut request: Request,
        on_progress: OnProgress<'_>,
        mut cancel: Cancel<'_>,
    ) -> Result<String, NoReply> {
        for _ in 0..MAX_ROUNDS {
            let frame = self.exchange(&request, on_progress, cancel.as_mut()).await?;
            let result = Object::parse(&frame).unwrap_or_default().object("result");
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
                    response = self.connection.answerer.answer(method, params) => response,
                    () = &mut cancel => return Err(NoReply::Cancelled),
                };
                // This era has no way to send a refusal, so the call ends here.
                responses.insert(key.into(), response.map_err(|error| NoReply::Declined(error.message))?);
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
        Err(NoReply::TooManyRounds)
    }

    async fn await_task(
        &self,
        task: &str,
        timeout_seconds: Option<u32>,
        cancel: Cancel<'_>,
    ) -> Result<String, NoReply> {
        let about = |method| Request { timeout_seconds, ..Request::new(method, json!({ "taskId": task })) };
        let answer = self.exchange(&about("tasks/result"), &|_| {}, cancel).await;
        if answer.is_err() {
            self.send_unawaited(&about("tasks/cancel"));
        }
        answer
    }

    pub(super) fn send_unawaited(&self, request: &Request) {
        self.connection.send(&self.hello, &request.method, self.params_of(request));
    }

    async fn exchange(
        &self,
        request: &Request,
        on_progress: OnProgress<'_>,
        cancel: Cancel<'_>,
    ) -> Result<String, NoReply> {
        let limit =
            Duration::from_secs(request.timeout_seconds.unwrap_or(self.options.timeout_seconds).into());
        let request = (request.method.as_str(), self.params_of(request));
        self.connection.exchange(&self.hello, request, limit, on_progress, cancel).await
    }

    fn params_of(&self, request: &Request) -> Value {
        let (mut params, mut meta) = (request.params.clone(), request.meta.clone());
        if self.greeting.modern && self.options.attended {
            meta.entry("io.modelcontextprotocol/logLevel").or_insert("debug".into());
        }
        params["_meta"] = meta.into();
        params
    }
}
