//! Tools as typed functions of a server's handler.

use std::{pin::Pin, sync::Arc};

use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolRequestParams, CallToolResult, JsonObject, MetaObject, ProgressNotificationParam, Tool,
        ToolAnnotations,
    },
    service::RequestContext,
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Answer, Failure,
    arguments::{Arguments, output_schema},
    invalid_params,
    session::unsent,
};

/// A tool's definition, but for the input schema, which its function's argument type gives.
pub struct Spec(pub Tool);

impl Spec {
    /// A tool that changes nothing.
    pub fn reads(name: &'static str, description: &'static str) -> Self {
        Self::new(name, description, ToolAnnotations::new().read_only(true))
    }

    /// A tool that adds, and loses nothing that was there.
    pub fn adds(name: &'static str, description: &'static str) -> Self {
        Self::new(name, description, ToolAnnotations::new().read_only(false).destructive(false))
    }

    /// A tool that may replace or remove what was there.
    pub fn changes(name: &'static str, description: &'static str) -> Self {
        Self::new(name, description, ToolAnnotations::new().read_only(false).destructive(true))
    }

    fn new(name: &'static str, description: &'static str, hints: ToolAnnotations) -> Self {
        Self(Tool::new(name, description, JsonObject::new()).annotate(hints.open_world(false)))
    }

    /// Says that the tool reaches beyond this machine.
    pub fn open_world(mut self) -> Self {
        self.0.annotations = self.0.annotations.map(|hints| hints.open_world(true));
        self
    }

    /// Declares that `structuredContent` is a `T`.
    pub fn output<T: JsonSchema>(self) -> Self {
        Self(self.0.with_raw_output_schema(output_schema::<T>().into()))
    }

    pub fn meta(self, meta: MetaObject) -> Self {
        Self(self.0.with_meta(meta))
    }
}

/// A tool as Settings lists it.
#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolSummary {
    pub name: String,
    pub description: String,
    pub read_only: bool,
}

/// The request that a slow tool is answering.
pub struct Call {
    context: RequestContext<RoleServer>,
    reported: tokio::sync::Mutex<u32>,
}

impl Call {
    /// Reports one more step, if the client asked for progress.
    pub async fn progress(&self, message: impl Into<String>) {
        let Some(token) = self.context.meta.get_progress_token() else { return };
        // Held while sending, so that the count rises on the wire too.
        let mut steps = self.reported.lock().await;
        *steps += 1;
        let step = ProgressNotificationParam::new(token, f64::from(*steps)).with_message(message);
        self.context.peer.notify_progress(step).await.unwrap_or_else(unsent);
    }
}

type Running = Pin<Box<dyn Future<Output = Result<Answer, Failure>> + Send>>;
type Start<H> = Box<dyn Fn(Arc<H>, JsonObject, Call) -> Result<Running, Failure> + Send + Sync>;
type Run = Box<dyn Fn(JsonObject, Call) -> Running + Send + Sync>;
type Reword<H> = fn(&H, &str, &JsonObject, Failure) -> Result<Answer, Failure>;

/// The tools of a server whose handler is `H`, in the order that they are listed.
pub struct Toolbox<H>(Vec<(Tool, Start<H>)>, Option<Reword<H>>);

impl<H> Default for Toolbox<H> {
    fn default() -> Self {
        Self(Vec::new(), None)
    }
}

impl<H: Send + Sync + 'static> Toolbox<H> {
    /// Adds a tool that may block, as on SQLite. It runs on a thread of its own.
    pub fn tool<A>(
        self,
        spec: Spec,
        run: impl Fn(&H, A) -> Result<Answer, Failure> + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + Send + 'static,
    {
        let run = Arc::new(run);
        self.async_tool(spec, move |handler, arguments, _| {
            let run = run.clone();
            async move { tokio::task::spawn_blocking(move || run(&handler, arguments)).await? }
        })
    }

    /// Adds a tool that waits. Its future is dropped if the client cancels.
    pub fn async_tool<A, F>(
        mut self,
        Spec(mut tool): Spec,
        run: impl Fn(Arc<H>, A, Call) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = Result<Answer, Failure>> + Send + 'static,
    {
        let arguments = Arguments::of::<A>();
        tool.input_schema = arguments.schema().into();
        let start: Start<H> =
            Box::new(move |handler, given, call| Ok(Box::pin(run(handler, arguments.parse(given)?, call))));
        self.0.push((tool, start));
        self
    }

    /// For a server whose refusals have a form of their own: `reword` gets the tool's name and the arguments
    /// that did not fit its schema. It may block.
    pub fn reword_bad_arguments(mut self, reword: Reword<H>) -> Self {
        self.1 = Some(reword);
        self
    }

    pub fn summaries(&self) -> Vec<ToolSummary> {
        let summary = |(tool, _): &(Tool, _)| ToolSummary {
            name: tool.name.to_string(),
            description: tool.description.as_deref().unwrap_or_default().to_owned(),
            read_only: tool.annotations.as_ref().and_then(|hints| hints.read_only_hint) == Some(true),
        };
        self.0.iter().map(summary).collect()
    }

    pub(crate) fn bind(self, handler: &Arc<H>) -> Tools {
        let bind = |(tool, start): (Tool, Start<H>)| {
            let (handler, name) = (handler.clone(), tool.name.clone());
            let run: Run = Box::new(move |arguments, call| {
                let kept = self.1.map(|reword| (reword, handler.clone(), name.clone(), arguments.clone()));
                start(handler.clone(), arguments, call).unwrap_or_else(|failure| {
                    Box::pin(async {
                        let Some((reword, handler, name, arguments)) = kept else { return Err(failure) };
                        tokio::task::spawn_blocking(move || reword(&handler, &name, &arguments, failure))
                            .await?
                    })
                })
            });
            (tool, run)
        };
        Tools(self.0.into_iter().map(bind).collect())
    }
}

/// A [`Toolbox`] with its handler.
pub(crate) struct Tools(Vec<(Tool, Run)>);

impl Tools {
    pub fn list(&self) -> Vec<Tool> {
        self.0.iter().map(|(tool, _)| tool.clone()).collect()
    }

    pub async fn call(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        let Some((_, run)) = self.0.iter().find(|(tool, _)| tool.name == request.name) else {
            let names = Vec::from_iter(self.0.iter().map(|(tool, _)| tool.name.as_ref())).join(", ");
            return Err(invalid_params(format!(
                "There is no tool `{:.128}`. There are: {names}.",
                request.name
            )));
        };
        let cancelled = context.ct.clone();
        let running =
            run(request.arguments.unwrap_or_default(), Call { context, reported: Default::default() });
        // In a task of its own, a panic becomes a failure rather than a request without an answer.
        let outcome = match tokio::spawn(cancelled.run_until_cancelled_owned(running)).await {
            Ok(finished) => finished.unwrap_or_else(|| Err(Failure::new("The call was cancelled."))),
            Err(panic) => Err(panic.into()),
        };
        Ok(outcome.map_or_else(Into::into, |answer| answer.0))
    }
}
