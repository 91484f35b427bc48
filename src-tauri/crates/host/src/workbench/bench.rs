//! One server on the workbench. Its log and its file watch outlast a restart.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Instant,
};

use chrono::{DateTime, Utc};
use scry_home::watch::Subscription;
use scry_redact::{Lines, Redactor};
use scry_remote::SignInEvent;
use scry_wire::describe::Progress;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::{Notify, oneshot};

use super::{BenchKey, watch};
use crate::{
    Error, Event, Greeting, ItemKind, Launch, Launcher, OutputSource, Reply, Request, Session,
    SessionOptions, consent::Consent, lock,
};

const LOG_LINES: usize = 1000;
const MAX_LINE: usize = 4000;
/// Any further question is declined.
const MAX_QUESTIONS: usize = 16;

pub struct Bench {
    key: BenchKey,
    state: Mutex<State>,
    changed: Arc<Notify>,
    /// Held from a replay's start to its end.
    replaying: tokio::sync::Mutex<Consent>,
}

pub enum Replayed {
    /// The bench's view says why.
    NotStarted,
    /// Nothing was sent. The same replay with this ticket sends it, once.
    NeedsConsent { ticket: u32 },
    /// With how the server crashed, if it did.
    Sent(Reply, Option<String>),
}

#[derive(Default)]
struct State {
    /// Counts starts and stops, so that an earlier run's news is told from this one's.
    run: u32,
    /// Without the key, the questions and the watch.
    view: BenchView,
    session: Option<Arc<Session>>,
    /// Dropping either sender cancels what it stands for.
    starting: Option<oneshot::Sender<()>>,
    calling: Option<oneshot::Sender<()>>,
    questions: Vec<(Question, oneshot::Sender<Value>)>,
    asked: u32,
    log: VecDeque<LogLine>,
    stderr: Lines,
    watch: Option<Subscription>,
    own_edits: watch::OwnEdits,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Stopped,
    Starting,
    Running {
        greeting: Greeting,
    },
    Failed {
        message: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Question {
    pub id: u32,
    pub method: String,
    /// As JSON text.
    pub params: String,
}

/// One of a server's tools, resources, templates or prompts.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct ItemKey {
    pub kind: ItemKind,
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct SignInWait {
    /// Absent if another process has opened it.
    pub page: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct LogLine {
    pub at: DateTime<Utc>,
    pub source: OutputSource,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct BenchView {
    pub key: BenchKey,
    pub phase: Phase,
    /// What was shown when it was last started.
    pub command: String,
    pub progress: Option<Progress>,
    pub questions: Vec<Question>,
    /// A remote server waits for the user to sign in.
    pub sign_in: Option<SignInWait>,
    pub watching: bool,
    /// What a restart repeats. A call that the user has cancelled is not repeated.
    pub last: Option<ItemKey>,
    /// These counters rise when the server's lists change, it logs a line, and an edit calls for a restart.
    pub lists: u32,
    pub logged: u32,
    pub edits: u32,
}

impl SignInWait {
    pub fn after(event: SignInEvent) -> Option<Self> {
        match event {
            SignInEvent::Page(page) => Some(Self { page: Some(page) }),
            SignInEvent::Elsewhere => Some(Self { page: None }),
            SignInEvent::Over => None,
        }
    }
}

impl Bench {
    /// `changed` is notified whenever its view has.
    pub fn new(key: BenchKey, changed: Arc<Notify>) -> Self {
        Self { key, state: Mutex::default(), changed, replaying: Default::default() }
    }

    pub fn view(&self) -> BenchView {
        let state = lock(&self.state);
        let open = state.questions.iter().filter(|(_, reply)| !reply.is_closed());
        let questions = open.map(|(question, _)| question.clone()).collect();
        BenchView { key: self.key.clone(), questions, watching: state.watch.is_some(), ..state.view.clone() }
    }

    pub fn log(&self) -> Vec<LogLine> {
        lock(&self.state).log.iter().cloned().collect()
    }

    pub fn session(&self) -> Result<Arc<Session>, Error> {
        lock(&self.state).session.clone().ok_or_else(|| Error::NotRunning { server: self.key.name.clone() })
    }

    /// Ends the run before, if there is one. Returns whether the server runs now; if not, its view says why.
    pub async fn start(
        self: Arc<Self>,
        launcher: &dyn Launcher,
        (launch, command): (&Launch, String),
        options: SessionOptions,
    ) -> bool {
        let (starting, abandoned) = oneshot::channel();
        let (run, before) = self.change(|state| {
            let before = state.leave(Phase::Starting);
            (state.starting, state.view.command) = (Some(starting), command);
            (state.run, before)
        });
        if let Some(before) = before {
            before.stop().await;
        }
        let (bench, redactor) = (Arc::downgrade(&self), launch.redactor());
        let rules = redactor.clone();
        let listener = Arc::new(move |event| {
            if let Some(bench) = bench.upgrade() {
                bench.change(|state| state.receive(event, run, &redactor));
            }
        });
        let started = tokio::select! {
            biased;
            _ = abandoned => return false,
            started = Session::start(launcher, launch, options, listener) => started.map(Arc::new),
        };
        let session = self.change(|state| match started {
            _ if state.run != run => None,
            Ok(session) => {
                state.view.phase = Phase::Running { greeting: session.greeting.clone() };
                state.view.lists += 1;
                Some(state.session.insert(session).clone())
            }
            Err(error) => state.leave(Phase::Failed { message: rules.text(&error.to_string()).into() }),
        });
        let Some(session) = session else { return false };
        tokio::spawn(async move {
            let message = format!("`{}` {}", self.key.name, session.ended().await);
            self.change(|state| {
                // A call under way is left to find that its server has gone, which is no cancellation.
                let calling = state.calling.take();
                if state.run == run {
                    state.leave(Phase::Failed { message });
                }
                state.calling = calling;
            });
        });
        true
    }

    pub async fn stop(&self) {
        if let Some(session) = self.change(|state| state.leave(Phase::Stopped)) {
            session.stop().await;
        }
    }

    /// Starts the server, sends `request` if it only reads or `ticket` is the consent to it, and ends the server.
    pub async fn replay(
        self: &Arc<Self>,
        launcher: &dyn Launcher,
        (launch, command): (&Launch, String),
        options: SessionOptions,
        (request, ticket): (Request, Option<u32>),
    ) -> Result<Replayed, Error> {
        let mut consent = self.replaying.try_lock().map_err(|_| self.busy())?;
        if !self.clone().start(launcher, (launch, command.clone()), options).await {
            return Ok(Replayed::NotStarted);
        }
        let Ok(session) = self.session() else { return Ok(Replayed::NotStarted) };
        let reply = match session.approve(request.clone(), consent.redeem(ticket, &command, &request)).await {
            Ok(request) => self.send(request).await,
            Err(error) => Err(error),
        };
        self.stop().await;
        match reply {
            Err(Error::NotReadOnly { .. }) => {
                Ok(Replayed::NeedsConsent { ticket: consent.ask(&command, &request) })
            }
            reply => Ok(Replayed::Sent(reply?, session.finish().await)),
        }
    }

    /// Sends what the user did not send just now, as after a restart. It refuses whatever may write.
    pub async fn repeat(&self, request: Request) -> Result<Reply, Error> {
        let session = self.session()?;
        self.send_in(&session, session.approve(request, false).await?).await
    }

    pub async fn send(&self, request: Request) -> Result<Reply, Error> {
        self.send_in(&self.session()?, request).await
    }

    /// One call at a time: a second is refused.
    async fn send_in(&self, session: &Arc<Session>, request: Request) -> Result<Reply, Error> {
        let (calling, cancelled) = oneshot::channel();
        self.change(|state| {
            if !state.runs(session) {
                return Err(Error::NotRunning { server: self.key.name.clone() });
            }
            if state.is_calling() {
                return Err(self.busy());
            }
            (state.calling, state.view.progress) = (Some(calling), None);
            Ok(())
        })?;
        let on_progress = |progress| self.change(|state| state.view.progress = Some(progress));
        let reply = session.send(request, &on_progress, async { _ = cancelled.await }).await;
        self.change(|state| {
            state.view.progress = None;
            if state.runs(session) {
                state.own_edits.call_ended = Some(Instant::now());
            }
        });
        Ok(reply)
    }

    pub fn set_last(&self, last: Option<ItemKey>) {
        self.change(|state| state.view.last = last);
    }

    /// What the server asked on the call's behalf is declined with it.
    pub fn cancel(&self) {
        self.change(|state| {
            (state.calling, state.view.last) = (None, None);
            state.questions.clear();
        });
    }

    /// `None` declines.
    pub fn answer(&self, id: u32, answer: Option<Value>) {
        let asked =
            self.change(|state| state.questions.extract_if(.., |(question, _)| question.id == id).next());
        if let Some(((_, reply), answer)) = asked.zip(answer) {
            // The server may have withdrawn the question.
            let _ = reply.send(answer);
        }
    }

    /// Counts edits to the code of `launch` from now on. It reads folders, so it blocks.
    pub fn watch(self: &Arc<Self>, launch: &Launch) -> Result<(), Error> {
        let bench = Arc::downgrade(self);
        let count = move || _ = bench.upgrade().map(|bench| bench.change(State::count_edit));
        let watch = watch::start(launch, count)?;
        self.change(|state| state.watch = Some(watch));
        Ok(())
    }

    pub fn unwatch(&self) {
        self.change(|state| state.watch = None);
    }

    fn busy(&self) -> Error {
        Error::Busy { server: self.key.name.clone() }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let changed = change(&mut lock(&self.state));
        self.changed.notify_one();
        changed
    }
}

impl State {
    fn runs(&self, session: &Arc<Session>) -> bool {
        self.session.as_ref().is_some_and(|running| Arc::ptr_eq(running, session))
    }

    fn is_calling(&self) -> bool {
        self.calling.as_ref().is_some_and(|call| !call.is_closed())
    }

    fn count_edit(&mut self) {
        if self.view.phase != Phase::Stopped && self.own_edits.admit(Instant::now(), self.is_calling()) {
            self.view.edits += 1;
        }
    }

    /// Gives up the present run, and returns its session.
    fn leave(&mut self, phase: Phase) -> Option<Arc<Session>> {
        self.run += 1;
        (self.view.phase, self.starting, self.calling, self.view.sign_in) = (phase, None, None, None);
        self.questions.clear();
        self.own_edits.call_ended = None;
        self.session.take()
    }

    fn receive(&mut self, event: Event, run: u32, redactor: &Redactor) {
        match event {
            Event::ListChanged => self.view.lists += 1,
            Event::SignIn(_) if run != self.run => {}
            Event::SignIn(event) => {
                self.receive(Event::Output(OutputSource::Stderr, format!("scry: {event}")), run, redactor);
                self.view.sign_in = SignInWait::after(event);
            }
            Event::Question { method, params, reply } => {
                self.questions.retain(|(_, reply)| !reply.is_closed());
                self.asked += 1;
                if self.questions.len() < MAX_QUESTIONS {
                    self.questions
                        .push((Question { id: self.asked, method, params: params.to_string() }, reply));
                }
            }
            Event::Output(source, text) => {
                let masked = redactor.line(&mut self.stderr, &text);
                let end = masked.floor_char_boundary(MAX_LINE);
                let text = format!("{}{}", &masked[..end], if end < masked.len() { " [cut]" } else { "" });
                if self.log.len() == LOG_LINES {
                    self.log.pop_front();
                }
                self.log.push_back(LogLine { at: Utc::now(), source, text });
                self.view.logged = self.view.logged.wrapping_add(1);
            }
        }
    }
}
