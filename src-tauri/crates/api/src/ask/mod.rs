//! Ask: the window's one conversation with the model, in which a person approves each tool that may change something.

mod view;

use std::{
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use scry_home::DataDir;
use scry_host::Launcher;
use scry_model::{
    AgentCache, Answer, CancellationToken, Conversation, Ending, Event, Supervisor, ToolCall, ToolServer,
};
use serde::Deserialize;
use tokio::sync::{Notify, oneshot};

use crate::{
    Error, ErrorCode, Result,
    launch::{ServerKey, Servers},
    model::blocking,
};
use view::AskPhase;
pub use view::AskView;

const AGENT: &str = "ask";
const DECLINED: &str = "The user declined this call. Do not repeat it.";
/// However fast the model writes, the window hears of it at most this often.
const REST: Duration = Duration::from_millis(50);

#[derive(Deserialize, specta::Type)]
pub struct PickedServer {
    key: ServerKey,
    /// Its command as the user saw it. It starts only if that is still its command.
    shown: String,
}

#[derive(Default)]
pub struct Ask {
    state: Mutex<State>,
    changed: Notify,
    /// Held for the whole of a turn.
    conversation: tokio::sync::Mutex<Option<Conversation>>,
    agents: AgentCache,
}

#[derive(Default)]
struct State {
    view: AskView,
    cancel: CancellationToken,
    questions: u32,
    approval: Option<oneshot::Sender<bool>>,
}

impl Ask {
    pub fn view(&self) -> AskView {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).view.clone()
    }

    /// Waits until the view has changed since the last wait.
    pub async fn changed(&self) {
        tokio::time::sleep(REST).await;
        self.changed.notified().await;
    }

    /// Runs a turn to its end. Once it has begun, the view says how it went.
    ///
    /// Without a prompt, the turn that failed goes on from where it was.
    pub async fn send(
        &self,
        data: &DataDir,
        (launcher, known): (&dyn Launcher, &Servers),
        picked: Vec<PickedServer>,
        project: Option<PathBuf>,
        prompt: Option<String>,
    ) -> Result<()> {
        let (model, refused) = (crate::model::load(data).await?, |why| Error::new(ErrorCode::Model, why));
        let known = known.clone();
        let servers = blocking(data, move |data| {
            let launches =
                picked.into_iter().map(|PickedServer { key, shown }| known.as_shown(data, key, &shown));
            launches.map(|found| found.map(|(spec, launch)| ToolServer::of(&spec, launch))).collect()
        })
        .await?;
        let mut conversation = self
            .conversation
            .try_lock()
            .map_err(|_| refused("the model is still answering. Wait for it, or cancel"))?;
        let conversation = conversation.get_or_insert_with(|| Conversation::new(""));
        if prompt.is_some() {
            conversation.interrupted = None;
        }
        let begun = self.change(|state| {
            let prompt = state.view.begin(prompt, model.name())?;
            state.view.session = Some(conversation.id.clone());
            state.cancel = CancellationToken::new();
            Some((prompt, state.cancel.clone()))
        });
        let (prompt, cancel) =
            begun.ok_or_else(|| refused("the last turn did not fail, so there is nothing to try again"))?;
        let answer =
            match cancel.run_until_cancelled(self.agents.agent(model, AGENT, launcher, servers)).await {
                Some(Ok(mut agent)) => {
                    agent.project = project.or(agent.project);
                    agent.resume(conversation, &prompt, self, &cancel).await
                }
                Some(Err(error)) => Err(error),
                None => Ok(Answer { ending: Ending::Cancelled, ..Answer::default() }),
            };
        self.change(|state| {
            state.enter(match answer {
                Ok(Answer { ending, usage, .. }) => AskPhase::Ended {
                    shortfall: ending.shortfall().map(Into::into),
                    tokens: usage
                        .map(|usage| (usage.input + usage.cache_creation + usage.cache_read, usage.output)),
                },
                Err(error) => AskPhase::Failed { message: error.to_string() },
            });
        });
        Ok(())
    }

    pub fn decide(&self, question: u32, allow: bool) {
        let approval = self.change(|state| state.approval.take_if(|_| state.questions == question));
        // It fails only if the turn has been cancelled meanwhile.
        let _ = approval.map(|approval| approval.send(allow));
    }

    pub fn cancel(&self) {
        self.change(|state| state.cancel.cancel());
    }

    /// Forgets the conversation, and stops its servers.
    pub async fn clear(&self) {
        self.cancel();
        let mut conversation = self.conversation.lock().await;
        self.agents.stop().await;
        *conversation = None;
        self.change(|state| state.view = AskView::default());
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let changed = change(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner));
        self.changed.notify_one();
        changed
    }
}

impl State {
    fn enter(&mut self, phase: AskPhase) {
        if let Some(turn) = self.view.turns.last_mut() {
            turn.phase = phase;
        }
    }
}

impl Supervisor for Ask {
    fn on_event(&self, event: Event) {
        self.change(|state| state.view.turns.last_mut().map(|turn| turn.on_event(event)));
    }

    async fn approve(&self, call: &ToolCall) -> Result<(), String> {
        let (approval, decision) = oneshot::channel();
        self.change(|state| {
            (state.questions, state.approval) = (state.questions + 1, Some(approval));
            state.enter(AskPhase::Approving { question: state.questions, call: call.clone() });
        });
        if decision.await == Ok(true) { Ok(()) } else { Err(DECLINED.into()) }
    }
}
