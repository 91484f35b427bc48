//! `scry serve agent`: the loop as an MCP server with one tool.

mod envelope;
mod handler;
mod history;

use std::{path::PathBuf, sync::Arc};

use schemars::JsonSchema;
use scry_home::DataDir;
use scry_host::{Direct, Environment};
use scry_serve::{Call, Failure, Server, Spec, Toolbox, Transport};
use serde::Deserialize;
use tokio::{sync::mpsc, task::spawn_blocking};
use tokio_util::sync::CancellationToken;

use crate::{
    Attendant, Conversation, Ending, Error, Event, Model, Overrides, ToolCall, ToolChoice, ToolServer,
    kept::Kept,
};
use envelope::{Envelope, Session};

/// Counts the agent servers above this one, so that one which names itself cannot go on for ever.
const DEPTH: &str = "SCRY_QUERY_DEPTH";
const MAX_DEPTH: u32 = 3;

const DESCRIPTION: &str = "Gives a prompt to a language model that can call the tools of other MCP servers, and \
    returns its answer with a session id. Pass that id as sessionId to continue the conversation.";

/// What is fixed when the server starts. The model's settings are read for each query.
pub struct QueryServer {
    pub data: DataDir,
    pub project: PathBuf,
    /// The agent that its calls are recorded under.
    pub agent: String,
    pub instructions: String,
    pub overrides: Overrides,
    pub servers: Vec<ToolServer>,
    pub tools: ToolChoice,
}

struct Handler {
    given: QueryServer,
    kept: Kept,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Query {
    /// The question or the task.
    #[schemars(length(min = 1))]
    prompt: String,
    /// The id that an earlier answer gave, to continue that conversation. Leave it out to start a new one.
    session_id: Option<String>,
    /// `text` (the default) is the answer with a short footer. `json` adds the servers, tools, thinking and tokens.
    response_format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Text,
    Json,
}

impl QueryServer {
    /// Blocks until the client leaves. The servers start with the first query.
    pub fn run(mut self, transport: Transport) -> Result<(), Error> {
        let depth = std::env::var(DEPTH).ok().and_then(|depth| depth.parse::<u32>().ok()).unwrap_or(0);
        if depth >= MAX_DEPTH {
            return Err(Error::Nested(MAX_DEPTH));
        }
        for server in &mut self.servers {
            server.launch.env.insert(DEPTH.into(), (depth + 1).to_string());
        }
        if self.overrides != Overrides::default() {
            self.overrides.settings(&self.data)?;
        }
        let spec =
            if self.tools.allows_all || !self.tools.allowed.is_empty() { Spec::changes } else { Spec::adds };
        let tools = Toolbox::new().async_tool(spec("query", DESCRIPTION).open_world(), query);
        let data = self.data.clone();
        Ok(Server::new(Handler { given: self, kept: Kept::default() }).tools(tools).run(transport, &data)?)
    }
}

async fn query(handler: Arc<Handler>, query: Query, call: Call) -> Result<scry_serve::Answer, Failure> {
    let format = query.response_format.unwrap_or(Format::Text);
    // This future is dropped when the client cancels. The turn outlives it, to cancel the tool that it is in.
    let cancel = CancellationToken::new();
    let _cancels = cancel.clone().drop_guard();
    let (progress, mut steps) = mpsc::unbounded_channel();
    let turn = tokio::spawn(handler.turn(query, Progress(progress), cancel));
    while let Some(step) = steps.recv().await {
        call.progress(step).await;
    }
    let envelope = turn.await??;
    let mut answer = match format {
        Format::Text => scry_serve::Answer::text(envelope.text()),
        Format::Json => scry_serve::Answer::structured(serde_json::to_string_pretty(&envelope)?, &envelope)?,
    };
    answer.0.is_error = Some(envelope.stop_reason == Ending::TurnLimit);
    Ok(answer)
}

impl Handler {
    async fn turn(
        self: Arc<Self>,
        query: Query,
        progress: Progress,
        cancel: CancellationToken,
    ) -> Result<Envelope, Failure> {
        let (handler, given) = (self.clone(), &self.given);
        let (model, mut conversation) = spawn_blocking(move || handler.prepare(query.session_id)).await??;
        let mut agent = self.kept.agent(model, &given.agent, &Direct, given.servers.clone()).await?;
        (agent.tools, agent.project, agent.starts_indexer) =
            (given.tools.clone(), Some(given.project.clone()), true);
        let answer = agent.ask(&mut conversation, &query.prompt, &progress, &cancel).await;
        let answer = answer.map_err(|cause| match &conversation.interrupted {
            Some(so_far) => cause.after(&so_far.tools),
            None => cause,
        })?;
        if answer.ending == Ending::Cancelled {
            return Err(Failure::new("The query was cancelled."));
        }
        let [prompt, said] =
            [&query.prompt, &answer.text].map(|text| agent.redacted(text, history::RECALLED_BYTES));
        let (data, id) = (given.data.clone(), conversation.id.clone());
        let message_count = spawn_blocking(move || history::add(&data, &id, &prompt, &said)).await??;
        Ok(Envelope::of(answer, Session { session_id: conversation.id, message_count }))
    }

    fn prepare(&self, session: Option<String>) -> Result<(Model, Conversation), Error> {
        let QueryServer { data, instructions, overrides, .. } = &self.given;
        let mut conversation = Conversation::new(instructions);
        // Some clients fill every optional argument with an empty string.
        match session.map(|id| id.trim().to_owned()).filter(|id| !id.is_empty()) {
            Some(id) => history::recall(data, id, &mut conversation)?,
            // A library that cannot take the answer should fail before the model is paid for it.
            None => drop(scry_store::open_library(data)?),
        }
        Ok((Model::new(data, overrides.settings(data)?, &Environment::inherited())?, conversation))
    }
}

struct Progress(mpsc::UnboundedSender<String>);

impl Attendant for Progress {
    fn hear(&self, event: Event) {
        let _ = self.0.send(match event {
            Event::Asking(number) => format!("Asking the model, turn {number}"),
            Event::Waiting(seconds) => format!("The endpoint is busy; trying again in {} s", seconds.ceil()),
            Event::ToolStarted(call) => format!("Calling {}", call.tool),
            _ => return,
        });
    }

    /// Nobody is there to ask, and the caller is a model too, so only the command line can allow a tool.
    async fn approve(&self, call: &ToolCall) -> Result<(), String> {
        let tool = call.path();
        Err(format!(
            "`{tool}` was not run, because it is not marked read-only and may change something. Only the user can \
             allow it, by starting `scry serve agent` with `--allow {tool}`."
        ))
    }
}
