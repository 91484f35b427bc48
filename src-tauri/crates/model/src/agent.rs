//! The loop: ask the model, run the tools that it wants, and ask again.

use std::{path::PathBuf, sync::Arc};

use futures_util::{FutureExt, future::join_all};
use scry_host::{Launcher, Session};
use scry_redact::{Fingerprints, MASK, Redactor};
use scry_wire::Status;
use tokio_util::sync::CancellationToken;

use crate::{
    Answer, Conversation, Ending, Error, Event, Model, ModelSettings, Supervisor, ToolCall, ToolChoice,
    ToolRun, ToolServer,
    conversation::{Call, Message, ToolResult},
    provider::{Reply, Request},
    recording::Recording,
    tools::{Tool, Toolset, secrets},
};

const RESULT_SHOWN: usize = 4000;
const WRITES_MASK: &str = "The arguments hold [REDACTED], which stands for a secret that was kept from you. Sending \
    it could overwrite the real value. Make the change without that part.";
const NOT_RUN: &str = "The turn ended before this call was made.";

/// A model with running servers. Dropping it ends those that it started, once no clone is left.
#[derive(Clone)]
pub struct Agent {
    pub model: Model,
    pub tools: ToolChoice,
    /// The folder that its turns are listed under: by default, its first server's.
    pub project: Option<PathBuf>,
    /// For `scry` to set. The window indexes by itself.
    pub starts_indexer: bool,
    pub(crate) name: String,
    pub(crate) secrets: Fingerprints,
    servers: Vec<(String, Arc<Session>)>,
}

struct Turn<'a, A> {
    agent: &'a Agent,
    supervisor: &'a A,
    cancel: &'a CancellationToken,
    recording: &'a Recording<'a>,
    /// For all that a server says, before the model gets it.
    redactor: Redactor,
    answer: Answer,
}

impl Agent {
    /// Starts the servers, all at once. `name` is the agent that its calls are recorded under.
    pub async fn start(
        model: Model,
        name: &str,
        launcher: &dyn Launcher,
        servers: Vec<ToolServer>,
    ) -> Result<Self, Error> {
        let started = join_all(servers.iter().map(|server| server.start(&model, name, launcher))).await;
        let mut agent = Self::over(model, name, Vec::new());
        let mut failure = None;
        for (server, session) in servers.iter().zip(started) {
            match session {
                Ok(session) => agent.servers.push((server.launch.server.clone(), session.into())),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        if let Some(error) = failure {
            agent.stop().await;
            return Err(error);
        }
        agent.project =
            servers.first().and_then(|it| it.launch.env.get("CLAUDE_PROJECT_DIR")).map(Into::into);
        agent.learn_secrets(&servers);
        Ok(agent)
    }

    pub(crate) fn learn_secrets(&mut self, servers: &[ToolServer]) {
        self.secrets = secrets::of(servers.iter().map(|server| &server.launch), &self.model.redactor);
    }

    /// Over servers that run already, each with its name.
    pub fn over(model: Model, name: &str, servers: Vec<(String, Arc<Session>)>) -> Self {
        let (name, secrets) = (name.into(), Fingerprints::of_environment([]));
        Self {
            model,
            tools: ToolChoice::default(),
            project: None,
            starts_indexer: false,
            name,
            secrets,
            servers,
        }
    }

    /// False once one of its servers has ended.
    pub fn is_whole(&self) -> bool {
        self.servers.iter().all(|(_, session)| session.ended().now_or_never().is_none())
    }

    pub async fn stop(&self) {
        join_all(self.servers.iter().map(|(_, session)| session.stop())).await;
    }

    /// Runs one turn. However it ends, the conversation can go on afterwards.
    pub async fn ask(
        &self,
        conversation: &mut Conversation,
        prompt: &str,
        supervisor: &impl Supervisor,
        cancel: &CancellationToken,
    ) -> Result<Answer, Error> {
        conversation.interrupted = None;
        self.resume(conversation, prompt, supervisor, cancel).await
    }

    /// Goes on from the tools' results if the turn for this prompt was interrupted, and else starts it.
    pub async fn resume(
        &self,
        conversation: &mut Conversation,
        prompt: &str,
        supervisor: &impl Supervisor,
        cancel: &CancellationToken,
    ) -> Result<Answer, Error> {
        if prompt.trim().is_empty() {
            return Err(Error::EmptyPrompt);
        }
        let recording = Recording::begin(self, &conversation.id, prompt);
        conversation.continue_with(self.model.identity());
        let (mut messages, earlier) = (conversation.messages.clone(), conversation.interrupted.take());
        if earlier.is_none() {
            // A model that never sees its key cannot pass it to a tool.
            messages.push(Message::Prompt(self.model.hide_key(prompt)));
        }
        let (asked, redactor) = (messages.len(), self.model.redactor.knowing(&self.secrets));
        let answer = earlier.unwrap_or_default();
        let mut turn = Turn { agent: self, supervisor, cancel, recording: &recording, redactor, answer };
        let ending = turn.run(&conversation.instructions, &mut messages).await;
        // A prompt that got no reply is left out, so that asking again does not say it twice.
        if messages.len() > asked {
            conversation.messages = messages;
        }
        if ending.is_err() && !turn.answer.tools.is_empty() {
            conversation.interrupted = Some(turn.answer.clone());
        }
        recording.end(match &ending {
            Ok(ending) => ending.shortfall().map(Into::into),
            Err(error) => Some(format!("Failed: {error}.")),
        });
        Ok(Answer { ending: ending?, text: self.model.hide_key(&turn.answer.text), ..turn.answer })
    }

    /// For text that is kept: without the key, the servers' secrets, and whatever the rules hide.
    pub fn redacted(&self, text: &str, limit: usize) -> String {
        self.model.redactor.knowing(&self.secrets).excerpt(&self.model.hide_key(text), limit)
    }
}

impl<A: Supervisor> Turn<'_, A> {
    fn system_prompt(&self, own: &str) -> Option<String> {
        let of_servers = self.agent.servers.iter().filter_map(|(name, session)| {
            let said = self.redactor.text(session.greeting.instructions.as_ref()?);
            Some(format!("The server `{name}` says of its tools:\n{}", self.agent.model.hide_key(&said)))
        });
        let parts: Vec<_> =
            [own.to_owned()].into_iter().chain(of_servers).filter(|it| !it.is_empty()).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }

    async fn run(&mut self, instructions: &str, messages: &mut Vec<Message>) -> Result<Ending, Error> {
        let Agent { model, servers, tools: choice, .. } = self.agent;
        // Listed for each turn, because a server's tools may change.
        let listing = Toolset::list(servers, choice, &self.redactor);
        let Some(tools) = self.cancel.run_until_cancelled(listing).await.transpose()? else {
            return Ok(Ending::Cancelled);
        };
        let system = self.system_prompt(instructions);
        tracing::debug!(agent = self.agent.name, tools = tools.definitions.len(), "began a turn");
        let limit = model.settings.max_turns.unwrap_or(ModelSettings::DEFAULT_TURNS);
        for number in 1..=limit {
            self.supervisor.on_event(Event::Asking(number));
            let request = Request { system: system.as_deref(), messages, tools: &tools.definitions };
            let mut reply = Reply::default();
            let replied =
                self.cancel.run_until_cancelled(model.reply(request, self.supervisor, &mut reply)).await;
            if matches!(replied, Some(Ok(()))) || !reply.is_blank() {
                self.keep(&reply);
            }
            let is_cancelled = replied.transpose()?.is_none();
            messages.extend(reply.message());
            if is_cancelled {
                return Ok(Ending::Cancelled);
            }
            if reply.calls.is_empty() {
                return Ok(reply.cut.unwrap_or(Ending::Answered));
            }
            let saw_mask = messages.iter().any(Message::has_masked_result);
            // Each call needs a result, or the provider refuses the conversation from here on.
            let (mut results, mut ending) = (Vec::new(), (number == limit).then_some(Ending::TurnLimit));
            for wanted in &reply.calls {
                let told = match ending {
                    Some(_) => NOT_RUN.to_owned(),
                    None => {
                        let (told, is_done) = self.call(&tools, wanted, saw_mask).await;
                        let cancelled = self.cancel.is_cancelled().then_some(Ending::Cancelled);
                        ending = cancelled.or(is_done.then_some(Ending::Stopped));
                        told
                    }
                };
                results.push(ToolResult { id: wanted.id.clone(), text: model.hide_key(&told) });
            }
            messages.push(Message::Results(results));
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
        Ok(Ending::TurnLimit)
    }

    fn keep(&mut self, reply: &Reply) {
        self.recording.reply(reply);
        let (answer, text) = (&mut self.answer, reply.text.trim());
        if !text.is_empty() {
            answer.text += if answer.text.is_empty() { "" } else { "\n\n" };
            answer.text += text;
        }
        answer.thoughts.extend(reply.thoughts.iter().cloned());
        answer.usage = answer.usage.into_iter().chain(reply.usage).reduce(|sum, more| sum + more);
    }

    /// What to tell the model, and whether the supervisor has had enough.
    async fn call(&mut self, tools: &Toolset, wanted: &Call, saw_mask: bool) -> (String, bool) {
        let found = tools.find(&wanted.name);
        let call = ToolCall {
            index: self.answer.tools.len() as u32,
            server: found.as_ref().ok().map(|tool| tool.server.clone()),
            tool: found
                .as_ref()
                .map_or_else(|_| format!("{:.128}", wanted.name), |tool| tool.item.id.clone()),
            arguments: if wanted.arguments.trim().is_empty() {
                "{}".into()
            } else {
                wanted.arguments.clone()
            },
        };
        let (status, duration_ms, said) = match found
            .and_then(|tool| Ok((tool, tool.arguments(&call.arguments)?)))
        {
            // A fault may quote the server's schema.
            Err(fault) => (Status::ToolError, None, self.redactor.text(&fault).into()),
            Ok((tool, arguments)) => {
                match self.cancel.run_until_cancelled(self.consent(tool, &call, saw_mask)).await {
                    None => (Status::Cancelled, None, NOT_RUN.into()),
                    Some(Err((status, reason))) => (status, None, reason),
                    Some(Ok(())) => {
                        self.supervisor.on_event(Event::ToolStarted(call.clone()));
                        tool.send(arguments, self.recording.meta.clone(), &self.redactor, self.cancel).await
                    }
                }
            }
        };
        let run = ToolRun { call, status, duration_ms, result: self.agent.redacted(&said, RESULT_SHOWN) };
        tracing::debug!(status = status.word(), sent = duration_ms.is_some(), "the model called a tool");
        self.recording.tool(&run);
        self.supervisor.on_event(Event::ToolEnded(run.clone()));
        let is_done = self.supervisor.is_done(&run);
        self.answer.tools.push(run);
        (if status.is_error() { format!("Error: {said}") } else { said }, is_done)
    }

    /// Whether a call may be sent. If not, its status and what to tell the model.
    async fn consent(&self, tool: &Tool, call: &ToolCall, saw_mask: bool) -> Result<(), (Status, String)> {
        let unsure = |reason: String| (Status::ToolError, self.redactor.text(&reason).into_owned());
        let only_reads = match tool.is_allowed {
            true => tool.item.read_only,
            false => tool.is_read_only_now().await.map_err(unsure)?,
        };
        if !only_reads && saw_mask && call.arguments.contains(MASK) {
            return Err((Status::ToolError, WRITES_MASK.into()));
        }
        if only_reads || tool.is_allowed {
            return Ok(());
        }
        self.supervisor.approve(call).await.map_err(|reason| (Status::Cancelled, reason))
    }
}
