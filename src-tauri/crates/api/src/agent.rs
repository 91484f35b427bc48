//! `scry serve agent`: a model that answers queries with the tools of some servers, while nobody watches.

use std::{path::PathBuf, sync::Arc};

use scry_home::DataDir;
use scry_host::{CommandTarget, Direct, Environment, ServerKey};
use scry_model::{
    AgentCache, Answer, Event, Model, ModelSettings, Overrides, Supervisor, ToolCall, ToolServer, history,
};
pub use scry_model::{CancellationToken, Ending, ToolChoice, ToolRun};
use tokio::sync::mpsc::UnboundedSender;

use crate::{Context, Error, ErrorCode, Result, model::blocking};

/// Counts the agent servers above this one, so that one which names itself cannot go on for ever.
const DEPTH: &str = "SCRY_QUERY_DEPTH";
const MAX_DEPTH: u32 = 3;

/// What is fixed when the server starts. The model's settings are read for each query.
pub struct AgentOptions {
    pub project: PathBuf,
    /// The agent that its calls are recorded under.
    pub name: String,
    pub instructions: String,
    pub overrides: Overrides,
    /// Servers of the project's configs or the user's.
    pub servers: Vec<String>,
    /// One more server, unless it is empty.
    pub command: Vec<String>,
    pub tools: ToolChoice,
}

pub struct QueryAgent {
    pub options: AgentOptions,
    data: DataDir,
    servers: Vec<ToolServer>,
    agents: AgentCache,
}

/// An answer, and the conversation that it is now a part of.
pub struct Answered {
    pub answer: Answer,
    pub session_id: String,
    pub message_count: u32,
}

impl QueryAgent {
    /// Checks the options. The servers start with the first query.
    pub fn new(context: &Context, mut options: AgentOptions) -> Result<Self> {
        let (data, project) = (context.data(), Some(options.project.clone()));
        let depth = std::env::var(DEPTH).ok().and_then(|depth| depth.parse::<u32>().ok()).unwrap_or(0);
        options.servers.sort();
        options.servers.dedup();
        let named = options
            .servers
            .iter()
            .map(|name| ServerKey { name: name.clone(), project: project.clone() }.find(data));
        let typed = CommandTarget {
            command: options.command.clone(),
            cwd: project.clone(),
            ..CommandTarget::default()
        };
        let mut servers = Vec::new();
        for spec in named.chain((!typed.command.is_empty()).then(|| typed.spec())) {
            let spec = spec?;
            let mut launch = spec.launch(data, &Environment::inherited())?;
            launch.env.insert(DEPTH.into(), depth.saturating_add(1).to_string());
            servers.push(ToolServer::of(&spec, launch));
        }
        if servers.is_empty() && !(options.tools.only.is_empty() && options.tools.allowed.is_empty()) {
            return Err(Error::refused(
                "`--tool` and `--allow` choose among the tools of the servers. Name one: `--server NAME`, or `-- COMMAND [ARG…]`",
            ));
        }
        if depth >= MAX_DEPTH {
            let why =
                format!("agent servers are nested {MAX_DEPTH} deep. Does one name itself with --server?");
            return Err(Error::refused(why));
        }
        if options.overrides != Overrides::default() {
            options.overrides.settings(data)?;
        }
        Ok(Self { options, data: data.clone(), servers, agents: AgentCache::default() })
    }

    pub fn server_names(&self) -> Vec<&str> {
        self.servers.iter().map(|server| server.launch.server.as_str()).collect()
    }

    /// Today's.
    pub fn settings(&self) -> Result<ModelSettings> {
        Ok(self.options.overrides.settings(&self.data)?)
    }

    /// Runs one turn of a new conversation, or of the one called `session`. Each step is told to `progress`.
    pub async fn query(
        self: Arc<Self>,
        prompt: String,
        session: Option<String>,
        progress: UnboundedSender<String>,
        cancel: CancellationToken,
    ) -> Result<Answered> {
        let (this, options) = (self.clone(), &self.options);
        let (mut conversation, model) = blocking(&self.data, move |data| {
            let conversation = history::open(data, &this.options.instructions, session)?;
            Ok((conversation, Model::new(data, this.settings()?, &Environment::inherited())?))
        })
        .await?;
        let mut agent = self.agents.agent(model, &options.name, &Direct, self.servers.clone()).await?;
        (agent.tools, agent.project, agent.starts_indexer) =
            (options.tools.clone(), Some(options.project.clone()), true);

        let answer = agent.ask(&mut conversation, &prompt, &Unattended(progress), &cancel).await;
        let answer = answer.map_err(|cause| match &conversation.interrupted {
            Some(so_far) => cause.after(&so_far.tools),
            None => cause,
        })?;
        if answer.ending == Ending::Cancelled {
            return Err(Error::new(ErrorCode::Cancelled, "The query was cancelled."));
        }
        let [prompt, said] =
            [&prompt, &answer.text].map(|text| agent.redacted(text, history::RECALLED_BYTES));
        let id = conversation.id.clone();
        let message_count =
            blocking(&self.data, move |data| Ok(history::add(data, &id, &prompt, &said)?)).await?;
        Ok(Answered { answer, session_id: conversation.id, message_count })
    }
}

struct Unattended(UnboundedSender<String>);

impl Supervisor for Unattended {
    fn on_event(&self, event: Event) {
        // It fails only once the caller has gone.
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
